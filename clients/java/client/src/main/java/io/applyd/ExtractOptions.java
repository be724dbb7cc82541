package io.applyd;

import io.applyd.v1.ExtractRequest;

/** Which part of an object is extracted. */
public final class ExtractOptions extends Options<ExtractOptions> {
  private final ExtractRequest.Builder request = ExtractRequest.newBuilder();

  /** Whose fields to extract, in place of the client's own. */
  public ExtractOptions fieldManager(String fieldManager) {
    request.setFieldManager(fieldManager);
    return this;
  }

  /** Extracts what was applied to the "status" or "scale" subresource. */
  public ExtractOptions subresource(String subresource) {
    request.setSubresource(subresource);
    return this;
  }

  ExtractRequest.Builder request() {
    return request.build().toBuilder();
  }
}
