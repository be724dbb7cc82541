package io.applyd;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * What the options of every call share. Options are read when a call starts, and can serve many calls.
 *
 * @param <T> the class itself, for chaining
 */
public abstract sealed class Options<T extends Options<T>>
    permits ApplyOptions, DeleteOptions, ExtractOptions, FinalizeOptions, InfoOptions, PatchOptions, StatusOptions {
  private final List<String> requiredFeatures = new ArrayList<>();
  private Duration timeout;

  Options() {}

  /** The whole call's limit, any wait included. The default is the client's timeout plus the wait. */
  @SuppressWarnings("unchecked") // Every permitted subclass passes itself as T.
  public final T timeout(Duration timeout) {
    this.timeout = Objects.requireNonNull(timeout);
    return (T) this;
  }

  /** Fails as UNSUPPORTED unless applyd lists these features. Those that the call uses need no mention. */
  @SuppressWarnings("unchecked") // Every permitted subclass passes itself as T.
  public final T requiredFeatures(String... features) {
    requiredFeatures.addAll(List.of(features));
    return (T) this;
  }

  final List<String> moreFeatures() {
    return requiredFeatures;
  }

  final Duration timeoutOr(Duration fallback) {
    return Objects.requireNonNullElse(timeout, fallback);
  }
}
