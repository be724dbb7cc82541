package io.applyd.josdk;

import io.applyd.ApplyOptions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** All that should exist for one custom resource. */
public final class Desired {
  private final List<?> objects;
  private Object status = Map.of();
  private Consumer<ApplyOptions> options = unchanged -> {};

  private Desired(List<?> objects) {
    this.objects = objects;
  }

  /** Takes objects, {@link io.applyd.Item}s and collections of them. Nulls and empty Optionals are skipped. */
  public static Desired of(Object... objects) {
    return new Desired(Arrays.asList(objects));
  }

  /** The resource's own status fields, as a model or a Map. The Ready condition is added to them. */
  public Desired status(Object status) {
    this.status = Objects.requireNonNull(status, "status");
    return this;
  }

  /** Objects that were only read, whose change reconciles again. See {@link ApplyOptions#reads}. */
  public Desired reads(Object... objects) {
    return options(apply -> apply.reads(objects));
  }

  /** Sets further options of this apply, such as its readiness rules. */
  public Desired options(Consumer<ApplyOptions> more) {
    options = options.andThen(more);
    return this;
  }

  List<?> objects() {
    return objects;
  }

  Object statusFields() {
    return status;
  }

  ApplyOptions addOptionsTo(ApplyOptions target) {
    options.accept(target);
    return target;
  }
}
