package io.applyd;

import io.applyd.v1.ExtractRequest;
import java.util.Objects;

/** Which part of an object is extracted. */
public final class ExtractOptions extends Options<ExtractOptions> {
  private final ExtractRequest.Builder request = ExtractRequest.newBuilder();
  private String fieldManager;

  /** Whose fields to extract, in place of the client's own. An empty name gets the owners alone. */
  public ExtractOptions fieldManager(String fieldManager) {
    this.fieldManager = Objects.requireNonNull(fieldManager, "fieldManager");
    return this;
  }

  /** Extracts what was applied to the "status" or "scale" subresource. */
  public ExtractOptions subresource(String subresource) {
    request.setSubresource(subresource);
    return this;
  }

  ExtractRequest.Builder request(String defaultManager) {
    return request.build().toBuilder().setFieldManager(Objects.requireNonNullElse(fieldManager, defaultManager));
  }
}
