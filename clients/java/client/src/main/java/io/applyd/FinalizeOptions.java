package io.applyd;

import io.applyd.v1.FinalizeRequest;
import java.util.Objects;

/** How an owner's sets are removed. */
public final class FinalizeOptions extends Options<FinalizeOptions> {
  private final FinalizeRequest.Builder request = FinalizeRequest.newBuilder();
  private String fieldManager;

  /** The manager whose sets go, in place of the client's. */
  public FinalizeOptions fieldManager(String fieldManager) {
    this.fieldManager = Objects.requireNonNull(fieldManager, "fieldManager");
    return this;
  }

  /** For a cluster-scoped owner: the namespace that its applies had. */
  public FinalizeOptions namespace(String namespace) {
    request.setNamespace(namespace);
    return this;
  }

  /** The one of {@link ApplyOptions#finalizer}. applyd takes it off the owner once the outcome is ready. */
  public FinalizeOptions finalizer(String finalizer) {
    request.setFinalizer(finalizer);
    return this;
  }

  /** Reports what would go, and deletes nothing. */
  public FinalizeOptions dryRun(boolean dryRun) {
    request.setDryRun(dryRun);
    return this;
  }

  /** Also deletes claims, volumes, Namespaces, CRDs and other holders of data. */
  public FinalizeOptions allowDataLoss(boolean allowDataLoss) {
    request.setAllowDataLoss(allowDataLoss);
    return this;
  }

  FinalizeRequest.Builder request(String defaultManager) {
    return request.build().toBuilder().setFieldManager(Objects.requireNonNullElse(fieldManager, defaultManager));
  }
}
