package io.applyd;

import io.applyd.v1.ApplyRequest;
import io.applyd.v1.OwnerEvent;

/** How a status is applied. It has no prune: a call that holds only a status would prune every child. */
public final class StatusOptions extends Options<StatusOptions> {
  private final ApplyOptions apply = new ApplyOptions();

  /** The name under which fields are owned, in place of the client's. */
  public StatusOptions fieldManager(String fieldManager) {
    apply.fieldManager(fieldManager);
    return this;
  }

  /** Takes conflicting fields. */
  public StatusOptions force(boolean force) {
    apply.force(force);
    return this;
  }

  /** Reports what would happen, and writes nothing. */
  public StatusOptions dryRun(boolean dryRun) {
    apply.dryRun(dryRun);
    return this;
  }

  /** Managers whose fields become ours, so that those which we leave out are removed. "kubectl*" is a prefix. */
  public StatusOptions migrateFrom(String... managers) {
    apply.migrateFrom(managers);
    return this;
  }

  /** Records these Kubernetes Events on the object, which then needs its uid. */
  public StatusOptions events(OwnerEvent... events) {
    apply.events(events);
    return this;
  }

  /** Asks for the live object, for {@link Outcome#objectAs}. */
  public StatusOptions returnObjects(boolean returnObjects) {
    apply.returnObjects(returnObjects);
    return this;
  }

  ApplyRequest.Builder request(Object object, String defaultManager, Codec codec) {
    ApplyRequest.Builder request = apply.request(defaultManager, codec);
    // Events are recorded on a call's owner.
    return request.getEventsCount() == 0 ? request : request.setOwner(codec.reference(object)).setRecordEvents(true);
  }
}
