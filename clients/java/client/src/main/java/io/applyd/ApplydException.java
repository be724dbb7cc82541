package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ErrorKind;
import java.util.List;
import java.util.Map;

/** A call that failed, with all that happened before it did. It holds no secret value in any text. */
public final class ApplydException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ApplyError error;
  private final transient Outcome outcome;

  /** A failure before any event. */
  public ApplydException(ApplyError error) {
    this(new Outcome(List.of(), Map.of(), error, new Codec(null)));
  }

  /** A failure with what happened before it. The outcome must have an {@link Outcome#error}. */
  public ApplydException(Outcome outcome) {
    super(outcome.error().orElseThrow().getMessage());
    this.error = outcome.error().orElseThrow();
    this.outcome = outcome;
  }

  /** What went wrong. */
  public ErrorKind kind() {
    return error.getKind();
  }

  /** Whether the same call may succeed later. */
  public boolean retryable() {
    return error.getRetryable();
  }

  /** The fields at fault, where they are known. */
  public List<String> paths() {
    return error.getPathsList();
  }

  /** The failure in full. */
  public ApplyError error() {
    return error;
  }

  /** The results and conflicts so far, and a condition that tells of the failure. It is not serialized. */
  public Outcome outcome() {
    return outcome;
  }
}
