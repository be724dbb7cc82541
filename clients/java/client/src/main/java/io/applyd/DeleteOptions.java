package io.applyd;

import io.applyd.v1.DeleteRequest;
import java.time.Duration;
import java.util.Objects;

/** How a delete treats its objects. */
public final class DeleteOptions extends Options<DeleteOptions> {
  private final DeleteRequest.Builder request = DeleteRequest.newBuilder();
  private Object owner;

  /** Refuses, as NOT_OWNED, any object that this one does not control. */
  public DeleteOptions owner(Object owner) {
    this.owner = Objects.requireNonNull(owner, "owner");
    return this;
  }

  /** For objects that name none. The default is the owner's, then that of applyd's credentials. */
  public DeleteOptions namespace(String namespace) {
    request.setNamespace(namespace);
    return this;
  }

  /** Reports what would happen, and writes nothing. */
  public DeleteOptions dryRun(boolean dryRun) {
    request.setDryRun(dryRun);
    return this;
  }

  /** Leaves the objects' dependents in place. */
  public DeleteOptions orphanDependents(boolean orphanDependents) {
    request.setOrphanDependents(orphanDependents);
    return this;
  }

  /** Waits this long for every object to be gone. */
  public DeleteOptions waitFor(Duration wait) {
    request.setWait(Durations.toProto(wait));
    return this;
  }

  DeleteRequest.Builder request(Codec codec) {
    DeleteRequest.Builder copy = request.build().toBuilder();
    return owner == null ? copy : copy.setOwner(codec.reference(owner));
  }
}
