package io.applyd;

import com.google.gson.JsonObject;
import io.applyd.v1.ApplyRequest;
import io.applyd.v1.DiffDetail;
import io.applyd.v1.ObjectRef;
import io.applyd.v1.OwnerEvent;
import io.applyd.v1.PreviousSet;
import io.applyd.v1.ReadinessRule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** How an apply treats all of its objects. See {@link Item} for the options of one. */
public final class ApplyOptions extends Options<ApplyOptions> {
  private final ApplyRequest.Builder request = ApplyRequest.newBuilder();
  private final List<Object> reads = new ArrayList<>();
  private String fieldManager;
  private Object owner;

  /** The name under which fields are owned, in place of the client's. */
  public ApplyOptions fieldManager(String fieldManager) {
    this.fieldManager = Objects.requireNonNull(fieldManager, "fieldManager");
    return this;
  }

  /** Takes conflicting fields. It never deletes an object. */
  public ApplyOptions force(boolean force) {
    request.setForce(force);
    return this;
  }

  /** Reports what would happen, and writes nothing. */
  public ApplyOptions dryRun(boolean dryRun) {
    request.setDryRun(dryRun);
    return this;
  }

  /** For objects that name none. The default is the owner's, then that of applyd's credentials. */
  public ApplyOptions namespace(String namespace) {
    request.setNamespace(namespace);
    return this;
  }

  /** Makes this object, as it was read from the cluster, the controller of every object. */
  public ApplyOptions owner(Object owner) {
    this.owner = Objects.requireNonNull(owner, "owner");
    return this;
  }

  /** With an owner: a foreground deletion of it waits for these objects. */
  public ApplyOptions blockOwnerDeletion(boolean block) {
    request.setBlockOwnerDeletion(block);
    return this;
  }

  /**
   * With an owner and {@link #prune}: a finalizer, such as "example.com/cleanup", that applyd puts on the owner if the
   * garbage collector would not delete every member. {@link FinalizeOptions#finalizer} takes it off.
   */
  public ApplyOptions finalizer(String finalizer) {
    request.setFinalizer(finalizer);
    return this;
  }

  /**
   * With an owner and {@link #prune}: succeeds an operator that wrote under these managers. Of its objects that refer
   * to the owner, those of the call become ours and the others are pruned.
   */
  public ApplyOptions takeOver(String... managers) {
    request.getTakeOverBuilder().addAllManagers(List.of(managers));
    return this;
  }

  /** With {@link #takeOver}: kinds of leftovers that the call has no object of, such as "Ingress.networking.k8s.io". */
  public ApplyOptions takeOverKinds(String... kinds) {
    request.getTakeOverBuilder().addAllKinds(List.of(kinds));
    return this;
  }

  /** With an owner or prune: accepts existing objects that belong to nobody. */
  public ApplyOptions adopt(boolean adopt) {
    request.setAdopt(adopt);
    return this;
  }

  /** Managers whose fields become ours, so that those which we leave out are removed. "kubectl*" is a prefix. */
  public ApplyOptions migrateFrom(String... managers) {
    request.addAllMigrateFrom(List.of(managers));
    return this;
  }

  /** Deletes what earlier calls applied and this one does not. */
  public ApplyOptions prune(boolean prune) {
    request.getPruneBuilder().setEnabled(prune);
    return this;
  }

  /** With {@link #prune}: tells apart several sets of one manager and owner. Required without an owner. */
  public ApplyOptions setName(String name) {
    request.getPruneBuilder().setSetName(name);
    return this;
  }

  /** With {@link #prune}: accepts a call with no objects, which deletes the whole set. */
  public ApplyOptions allowEmpty(boolean allowEmpty) {
    request.getPruneBuilder().setAllowEmpty(allowEmpty);
    return this;
  }

  /** With {@link #prune}: also deletes claims, volumes, Namespaces, CRDs and other holders of data. */
  public ApplyOptions allowDataLoss(boolean allowDataLoss) {
    request.getPruneBuilder().setAllowDataLoss(allowDataLoss);
    return this;
  }

  /**
   * With {@link #prune}: adds a former name of this set. Its members are taken over, or pruned if the call lacks them.
   *
   * @param manager empty for the call's own
   * @param setName empty for the set without a name
   */
  public ApplyOptions previousSet(String manager, String setName) {
    request.getPruneBuilder().addPrevious(PreviousSet.newBuilder().setFieldManager(manager).setSetName(setName));
    return this;
  }

  /** With {@link #prune}: deletes only once every object is ready. Until then the members that are due wait. */
  public ApplyOptions pruneWhenReady(boolean whenReady) {
    request.getPruneBuilder().setWhenReady(whenReady);
    return this;
  }

  /** With {@link #prune}: a member that is due, and for which an object of the call is refused, goes first. */
  public ApplyOptions pruneBlockersFirst(boolean blockersFirst) {
    request.getPruneBuilder().setBlockersFirst(blockersFirst);
    return this;
  }

  /** With {@link #prune}: runs the hooks in the output of {@code helm template} when Helm would. */
  public ApplyOptions helmHooks(boolean helmHooks) {
    request.setHelmHooks(helmHooks);
    return this;
  }

  /**
   * With {@link #prune}: adds objects that the manifests were made from. Any change of one triggers a {@link Watch}.
   * Give each as it was read, or an {@link ObjectRef} for one that was not found. Nulls are skipped.
   */
  public ApplyOptions reads(Object... objects) {
    Item.members(objects).forEach(reads::add);
    return this;
  }

  /** With an owner: records Kubernetes Events on it, for what was written or failed. */
  public ApplyOptions recordEvents(boolean recordEvents) {
    request.setRecordEvents(recordEvents);
    return this;
  }

  /** With {@link #recordEvents}: adds Events of your own. */
  public ApplyOptions events(OwnerEvent... events) {
    request.addAllEvents(List.of(events));
    return this;
  }

  /**
   * Adds a rule for the objects of one kind that have none of their own.
   *
   * @param kind such as "Certificate.cert-manager.io", or "Certificate" for any group
   * @param readyWhen as {@link Item#readyWhen}, or empty
   * @param failedWhen as {@link Item#failedWhen}, or empty
   */
  public ApplyOptions readinessRule(String kind, String readyWhen, String failedWhen) {
    request.addReadinessRules(
        ReadinessRule.newBuilder().setKind(kind).setReadyWhen(readyWhen).setFailedWhen(failedWhen));
    return this;
  }

  /** Waits this long for every object to be ready, and otherwise fails as NOT_READY. */
  public ApplyOptions waitFor(Duration wait) {
    request.setWait(Durations.toProto(wait));
    return this;
  }

  /** Dry-runs everything first, and writes nothing unless all of it passes. */
  public ApplyOptions preflight(boolean preflight) {
    request.setPreflight(preflight);
    return this;
  }

  /** Asks for the live objects, for {@link Outcome#objectAs}. */
  public ApplyOptions returnObjects(boolean returnObjects) {
    request.setReturnObjects(returnObjects);
    return this;
  }

  /** Sends every apply to the API server, also one that is known to change nothing. */
  public ApplyOptions alwaysSend(boolean alwaysSend) {
    request.setAlwaysSend(alwaysSend);
    return this;
  }

  /** Reports the fields that others have added, in {@link Outcome#drift}. */
  public ApplyOptions reportDrift(boolean reportDrift) {
    request.setReportDrift(reportDrift);
    return this;
  }

  /** How much {@link Outcome#diffs} holds. The default is the changed fields. */
  public ApplyOptions diff(DiffDetail diff) {
    request.setDiff(diff);
    return this;
  }

  ApplyRequest.Builder request(String defaultManager, Codec codec) {
    ApplyRequest.Builder copy =
        request.build().toBuilder().setFieldManager(Objects.requireNonNullElse(fieldManager, defaultManager));
    reads.forEach(object -> copy.addReads(codec.versionedReference(object)));
    if (owner instanceof ObjectRef reference) {
      copy.setOwner(reference);
    } else if (owner != null) {
      JsonObject head = codec.head(owner);
      copy.setOwner(Codec.referenceOf(head)).setOwnerGeneration(Codec.generationOf(head));
    }
    return copy;
  }
}
