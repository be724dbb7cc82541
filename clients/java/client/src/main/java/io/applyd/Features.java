package io.applyd;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Message;
import com.google.protobuf.WireFormat;
import io.applyd.v1.ApplyError;
import io.applyd.v1.ApplyRequest;
import io.applyd.v1.DeleteRequest;
import io.applyd.v1.ErrorKind;
import io.applyd.v1.GetInfoResponse;
import io.applyd.v1.Manifest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** A request's required_features. Most features are named as their field. */
final class Features {
  /** Every server has these, so nobody needs to ask. The first release also ignores required_features. */
  static final Set<String> FIRST_RELEASE = Set.of(
      "adopt", "always_send", "apply", "create_only", "delete", "diff", "dry_run", "edit", "extract", "force",
      "migrate_from", "observed_resource_version", "owner", "patch", "preflight", "prune", "recreate", "report_drift",
      "retain", "return_objects", "rules", "subresource", "wait");

  /** Fields that come with their RPC, and one that a server may safely ignore. */
  private static final Set<String> NOT_REQUIRED = Set.of(
      "allow_data_loss", "content", "field_manager", "json_patch", "manifests", "merge_patch", "namespace", "object",
      "objects", "orphan_dependents", "return_object", "source", "strategic_merge_patch", "owner_generation");

  /** The other fields of Prune come with it. */
  private static final Set<String> PRUNE_FEATURES = Set.of("previous", "when_ready", "blockers_first");

  /** An older server would ignore these. The boundary leaves out applyd.io/retained-by, which every server writes. */
  private static final Pattern OPTION_ANNOTATION = Pattern.compile("applyd\\.io/"
      + "(after|ready-when|failed-when|run-once|restart-on|grow-claims|retain|create-only|keep-live|watch-fields)\\b");

  private Features() {}

  /** Makes a request require the features that it and its manifests use, and more. Gives all of them. */
  static Set<String> declare(Message.Builder request, Collection<String> more) {
    Set<String> required = new TreeSet<>();
    addUsedBy(request, required);
    required.removeAll(NOT_REQUIRED);
    required.addAll(more);

    request.setField(request.getDescriptorForType().findFieldByName("required_features"), List.copyOf(required));
    return required;
  }

  /** For a GetInfo, which then fails as UNSUPPORTED unless it lists these features. */
  static Receiver<GetInfoResponse, GetInfoResponse> requiring(Collection<String> required) {
    Set<String> missing = new TreeSet<>(required);
    return new Receiver<>() {
      private GetInfoResponse info;

      @Override
      public void receive(GetInfoResponse message) {
        info = message;
        info.getFeaturesList().forEach(missing::remove);
      }

      @Override
      public boolean isComplete() {
        return info != null && missing.isEmpty();
      }

      @Override
      public GetInfoResponse value() {
        return info;
      }

      @Override
      public ApplydException failure(ApplyError ending) {
        return new ApplydException(info == null || missing.isEmpty() ? ending : lacking(missing));
      }
    };
  }

  private static ApplyError lacking(Set<String> missing) {
    return ApplyError.newBuilder()
        .setKind(ErrorKind.ERROR_KIND_UNSUPPORTED)
        .setMessage("this applyd lacks \"" + String.join("\", \"", missing) + "\", which the call requires; upgrade it")
        .build();
  }

  private static void addUsedBy(Message.Builder request, Set<String> names) {
    if (request instanceof ApplyRequest.Builder apply) {
      names.addAll(fieldsOf(apply.clone().clearManifests().build()));
      apply.getManifestsList().forEach(manifest -> addUsedByManifest(manifest, names));
      for (String name : fieldsOf(apply.getPrune())) {
        if (PRUNE_FEATURES.contains(name)) {
          names.add("prune_" + name);
        }
      }
    } else if (request instanceof DeleteRequest.Builder delete) {
      names.addAll(fieldsOf(delete.clone().clearManifests().build()));
      delete.getManifestsList().forEach(manifest -> addUsedByManifest(manifest, names));
    } else {
      names.addAll(fieldsOf(request.build()));
    }
  }

  private static void addUsedByManifest(Manifest manifest, Set<String> names) {
    for (String name : fieldsOf(manifest.toBuilder().clearContent().build())) {
      names.add(name.equals("adopt") ? "adopt_one" : name);
    }
    if (!manifest.getContent().contains("applyd.io/")) {
      return;
    }
    OPTION_ANNOTATION.matcher(manifest.getContent()).results().forEach(annotation -> {
      names.add("option_annotations");
      // It is newer than the others.
      if (annotation.group(1).equals("watch-fields")) {
        names.add("watch_fields");
      }
    });
  }

  /** The fields that are set, read from the wire form: getAllFields asks for each field by reflection. */
  private static List<String> fieldsOf(Message message) {
    List<String> names = new ArrayList<>();
    CodedInputStream wire = CodedInputStream.newInstance(message.toByteArray());
    try {
      for (int tag = wire.readTag(); tag != 0; tag = wire.readTag()) {
        names.add(message.getDescriptorForType().findFieldByNumber(WireFormat.getTagFieldNumber(tag)).getName());
        wire.skipField(tag);
      }
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return names;
  }
}
