package io.applyd;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ErrorKind;
import java.util.List;

/** A call that failed, with all that happened before it did. It holds no secret value in any text. */
public final class ApplydException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ApplyError error;
  private final transient Outcome outcome;

  ApplydException(Outcome outcome) {
    super(outcome.summary().getError().getMessage());
    this.error = outcome.summary().getError();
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
