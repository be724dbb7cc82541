package io.applyd.josdk;

import io.applyd.ApplyOptions;
import io.applyd.FinalizeOptions;
import io.applyd.StatusOptions;
import io.applyd.v1.PreviousSet;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.config.ControllerConfiguration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What holds for the set of every custom resource of one controller. See {@link Desired#options} for the rest. */
public final class SetOptions {
  /** The first is for what fabric8 creates and updates, and the second for what it applies without a name. */
  private static final List<String> FABRIC8_MANAGERS = List.of("fabric8-kubernetes-client", "fabric8");

  private final List<PreviousSet> previousSets = new ArrayList<>();
  private final List<String> migrateFrom = new ArrayList<>();
  private final List<String> takeOverKinds = new ArrayList<>();
  /** Null without a take-over, and empty for the default managers. */
  private List<String> takeOver;
  private String finalizer;
  private String namespace = "";
  private boolean allowEmpty;
  private boolean allowDataLoss;
  private boolean dryRun;
  private boolean liveObjects;
  private boolean writeStatus = true;

  /**
   * Succeeds an operator that did not use applyd. Of its objects that refer to the custom resource, the desired ones
   * become ours and the others are pruned. Its status fields stay: see {@link #migrateFrom}.
   *
   * @param managers its field managers; without any, fabric8's own and this controller's
   */
  public SetOptions takeOver(String... managers) {
    takeOver = List.of(managers);
    return this;
  }

  /** With {@link #takeOver}: kinds of leftovers that may not be desired at all, such as "Ingress.networking.k8s.io". */
  public SetOptions takeOverKinds(String... kinds) {
    takeOverKinds.addAll(List.of(kinds));
    return this;
  }

  /** Managers whose fields become ours, in the objects and in the status, so that those we leave out are removed. */
  public SetOptions migrateFrom(String... managers) {
    migrateFrom.addAll(List.of(managers));
    return this;
  }

  /**
   * Adds a former name of the set. Its members become ours, and so do the status fields of a former manager.
   *
   * @param manager empty for the client's
   * @param setName empty for the set without a name
   */
  public SetOptions previousSet(String manager, String setName) {
    previousSets.add(PreviousSet.newBuilder().setFieldManager(manager).setSetName(setName).build());
    return this;
  }

  /** The finalizer for a set that the garbage collector cannot delete. The default is "GROUP/cleanup". */
  public SetOptions finalizer(String finalizer) {
    this.finalizer = Objects.requireNonNull(finalizer, "finalizer");
    return this;
  }

  /** For a cluster-scoped custom resource: where its set lives, and its objects that name no namespace. */
  public SetOptions namespace(String namespace) {
    this.namespace = Objects.requireNonNull(namespace, "namespace");
    return this;
  }

  /** Accepts that no object is desired, which deletes the whole set. */
  public SetOptions allowEmpty(boolean allowEmpty) {
    this.allowEmpty = allowEmpty;
    return this;
  }

  /** Also prunes and finalizes claims, volumes, Namespaces, CRDs and other holders of data. */
  public SetOptions allowDataLoss(boolean allowDataLoss) {
    this.allowDataLoss = allowDataLoss;
    return this;
  }

  /** Logs what each reconcile would do, and writes nothing. */
  public SetOptions dryRun(boolean dryRun) {
    this.dryRun = dryRun;
    return this;
  }

  /** Keeps the set's objects in memory, for {@code context.getSecondaryResource(LiveObjects.class)}. */
  public SetOptions liveObjects(boolean liveObjects) {
    this.liveObjects = liveObjects;
    return this;
  }

  /** False leaves the status to your own code, or serves a kind that has none. */
  public SetOptions writeStatus(boolean writeStatus) {
    this.writeStatus = writeStatus;
    return this;
  }

  boolean isDryRun() {
    return dryRun;
  }

  boolean takesOver() {
    return takeOver != null;
  }

  boolean wantsLiveObjects() {
    return liveObjects;
  }

  boolean writesStatus() {
    return writeStatus && !dryRun;
  }

  String finalizerOf(ControllerConfiguration<?> controller) {
    String group = HasMetadata.getGroup(controller.getResourceClass());
    // A finalizer needs a domain, which the groups of built-in kinds may lack.
    return Objects.requireNonNullElse(finalizer, (group.contains(".") ? group : "applyd.io") + "/cleanup");
  }

  ApplyOptions forApply(HasMetadata owner, ControllerConfiguration<?> controller) {
    ApplyOptions options = new ApplyOptions()
        .owner(owner).prune(true).force(true).recordEvents(true).finalizer(finalizerOf(controller))
        .namespace(namespace).allowEmpty(allowEmpty).allowDataLoss(allowDataLoss).dryRun(dryRun)
        .migrateFrom(migrateFrom.toArray(String[]::new));
    previousSets.forEach(former -> options.previousSet(former.getFieldManager(), former.getSetName()));

    if (takesOver()) {
      options.takeOver(formerOperator(controller).toArray(String[]::new));
      options.takeOverKinds(takeOverKinds.toArray(String[]::new));
    }
    return options;
  }

  /** It leaves out the managers of a take-over, since other programs write under their names too. */
  StatusOptions forStatus() {
    Stream<String> former = Stream.concat(previousManagers(), migrateFrom.stream());
    return new StatusOptions().force(true).migrateFrom(former.toArray(String[]::new));
  }

  /** The calls of a clean-up, in their order. Only the last takes the finalizer off. */
  List<FinalizeOptions> forFinalize(ControllerConfiguration<?> controller) {
    List<FinalizeOptions> calls = new ArrayList<>();
    previousManagers().forEach(manager -> calls.add(new FinalizeOptions().fieldManager(manager)));
    calls.add(new FinalizeOptions().finalizer(finalizerOf(controller)));

    calls.forEach(call -> call.namespace(namespace).allowDataLoss(allowDataLoss));
    return calls;
  }

  private Stream<String> previousManagers() {
    return previousSets.stream().map(PreviousSet::getFieldManager).filter(manager -> !manager.isEmpty()).distinct();
  }

  private List<String> formerOperator(ControllerConfiguration<?> controller) {
    if (takeOver.isEmpty()) {
      return Stream.concat(FABRIC8_MANAGERS.stream(), Stream.of(controller.fieldManager())).toList();
    }
    return takeOver;
  }
}
