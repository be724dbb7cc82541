package io.applyd;

import io.applyd.v1.ExtractResponse;
import io.applyd.v1.OwnedField;
import java.util.List;

/** One manager's part of an object, and who owns the rest. */
public final class Extracted {
  private final ExtractResponse response;
  private final Codec codec;

  Extracted(ExtractResponse response, Codec codec) {
    this.response = response;
    this.codec = codec;
  }

  /** The part, ready to change and apply, as a model, a Map or a String of JSON. Secret values are not masked. */
  public <T> T objectAs(Class<T> type) {
    if (response.getObjectJson().isEmpty()) {
      throw new IllegalStateException("only the owners were extracted: name a field manager to get its part");
    }
    return codec.read(response.getObjectJson(), type);
  }

  /** Who owns what, for every manager. */
  public List<OwnedField> owners() {
    return response.getOwnersList();
  }

  /** Whether some owners were left out, to keep the reply small. */
  public boolean ownersTruncated() {
    return response.getOwnersTruncated();
  }

  @Override
  public String toString() {
    return "Extracted[" + response.getOwnersCount() + " owned fields]";
  }
}
