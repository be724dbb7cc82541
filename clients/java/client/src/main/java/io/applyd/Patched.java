package io.applyd;

import io.applyd.v1.ObjectResult;
import io.applyd.v1.PatchResponse;

/** A patch or an edit that succeeded. */
public final class Patched {
  private final PatchResponse response;
  private final Codec codec;

  Patched(PatchResponse response, Codec codec) {
    this.response = response;
    this.codec = codec;
  }

  /** CONFIGURED or UNCHANGED. It never holds the object, so it is safe to log. */
  public ObjectResult result() {
    return response.getResult().toBuilder().clearObjectJson().build();
  }

  /** What went to the API server, with secret values masked. Empty if an edit changed nothing. */
  public String sentPatch() {
    return response.getSentPatch();
  }

  /** The patched object, as a model, a Map or a String of JSON. It needs {@link PatchOptions#returnObject}. */
  public <T> T objectAs(Class<T> type) {
    String json = response.getResult().getObjectJson();
    if (json.isEmpty()) {
      throw new IllegalStateException("the object was not asked for: set returnObject(true)");
    }
    return codec.read(json, type);
  }

  @Override
  public String toString() {
    return "Patched[" + response.getResult().getAction() + "]";
  }
}
