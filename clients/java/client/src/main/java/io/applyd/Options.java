package io.applyd;

import java.time.Duration;
import java.util.Objects;

/**
 * What the options of every call share. Options are read when a call starts, and can serve many calls.
 *
 * @param <T> the class itself, for chaining
 */
public abstract sealed class Options<T extends Options<T>>
    permits ApplyOptions, DeleteOptions, ExtractOptions, InfoOptions, PatchOptions, StatusOptions {
  private Duration timeout;

  Options() {}

  /** The whole call's limit, any wait included. The default is the client's timeout plus the wait. */
  @SuppressWarnings("unchecked") // Every permitted subclass passes itself as T.
  public final T timeout(Duration timeout) {
    this.timeout = Objects.requireNonNull(timeout);
    return (T) this;
  }

  final Duration timeoutOr(Duration fallback) {
    return Objects.requireNonNullElse(timeout, fallback);
  }
}
