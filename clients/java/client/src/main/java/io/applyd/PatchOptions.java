package io.applyd;

import io.applyd.v1.PatchRequest;
import java.util.Objects;

/** How a patch or an edit is made. */
public final class PatchOptions extends Options<PatchOptions> {
  private final PatchRequest.Builder request = PatchRequest.newBuilder();
  private String fieldManager;

  /** The name under which fields are owned, in place of the client's. */
  public PatchOptions fieldManager(String fieldManager) {
    this.fieldManager = Objects.requireNonNull(fieldManager, "fieldManager");
    return this;
  }

  /** Patches the "status" or "scale" subresource. */
  public PatchOptions subresource(String subresource) {
    request.setSubresource(subresource);
    return this;
  }

  /** Reports what would happen, and writes nothing. */
  public PatchOptions dryRun(boolean dryRun) {
    request.setDryRun(dryRun);
    return this;
  }

  /** Asks for the patched object, for {@link Patched#objectAs}. */
  public PatchOptions returnObject(boolean returnObject) {
    request.setReturnObject(returnObject);
    return this;
  }

  PatchRequest.Builder request(String defaultManager) {
    return request.build().toBuilder().setFieldManager(Objects.requireNonNullElse(fieldManager, defaultManager));
  }
}
