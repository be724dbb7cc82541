package io.applyd;

import io.applyd.v1.PatchRequest;
import java.util.Objects;
import java.util.function.BiConsumer;

/** A change to part of an object, as YAML or JSON text, or as maps and lists. */
public final class Patch {
  private final Object body;
  private final BiConsumer<PatchRequest.Builder, String> field;

  private Patch(Object body, BiConsumer<PatchRequest.Builder, String> field) {
    this.body = Objects.requireNonNull(body, "body");
    this.field = field;
  }

  /** A JSON merge patch (RFC 7386). A null in a map removes the field. */
  public static Patch merge(Object body) {
    return new Patch(body, PatchRequest.Builder::setMergePatch);
  }

  /** A JSON patch (RFC 6902): a list of operations. */
  public static Patch json(Object operations) {
    return new Patch(operations, PatchRequest.Builder::setJsonPatch);
  }

  /** A strategic merge patch, for built-in kinds only. */
  public static Patch strategic(Object body) {
    return new Patch(body, PatchRequest.Builder::setStrategicMergePatch);
  }

  void addTo(PatchRequest.Builder request, Codec codec) {
    field.accept(request, codec.text(body));
  }
}
