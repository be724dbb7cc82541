package io.applyd.internal;

import io.applyd.v1.ApplyError;
import io.applyd.v1.ErrorKind;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.ProtoUtils;

/** Explains a call that did not end well. */
public final class Failures {
  private static final Metadata.Key<ApplyError> TRAILER =
      Metadata.Key.of("applyd-error-bin", ProtoUtils.metadataMarshaller(ApplyError.getDefaultInstance()));

  private Failures() {}

  /** The failure in the trailers, or else the one that the status implies. Trailers and deadline may be null. */
  public static ApplyError of(Status status, Metadata trailers, Deadline deadline, String endpoint) {
    ApplyError sent = trailers == null ? null : trailers.get(TRAILER);
    if (sent != null) {
      return sent;
    }
    boolean late = deadline != null && deadline.isExpired();
    ErrorKind kind = switch (status.getCode()) {
      case DEADLINE_EXCEEDED -> ErrorKind.ERROR_KIND_TIMEOUT;
      case INVALID_ARGUMENT -> ErrorKind.ERROR_KIND_INVALID;
      case UNIMPLEMENTED -> ErrorKind.ERROR_KIND_UNSUPPORTED;
      case NOT_FOUND -> ErrorKind.ERROR_KIND_NOT_FOUND;
      case OUT_OF_RANGE -> ErrorKind.ERROR_KIND_TOO_LARGE;
      default -> late ? ErrorKind.ERROR_KIND_TIMEOUT : ErrorKind.ERROR_KIND_UNAVAILABLE;
    };
    return ApplyError.newBuilder()
        .setKind(kind)
        .setRetryable(kind == ErrorKind.ERROR_KIND_TIMEOUT || kind == ErrorKind.ERROR_KIND_UNAVAILABLE)
        .setMessage("no complete answer from applyd at " + endpoint + ": " + describe(status, kind))
        .build();
  }

  /** The end of a call that found no applyd, in the form that {@link #of} and the generated stubs read. */
  public static StatusRuntimeException unavailable(String message, boolean retryable) {
    Metadata trailers = new Metadata();
    trailers.put(TRAILER, ApplyError.newBuilder()
        .setKind(ErrorKind.ERROR_KIND_UNAVAILABLE).setRetryable(retryable).setMessage(message).build());
    return Status.UNAVAILABLE.withDescription(message).asRuntimeException(trailers);
  }

  private static String describe(Status status, ErrorKind kind) {
    // gRPC's own words hold timings. In a condition they would make every reconcile a status change.
    if (kind == ErrorKind.ERROR_KIND_TIMEOUT) {
      return "the deadline passed";
    }
    if (kind == ErrorKind.ERROR_KIND_UNSUPPORTED) {
      return "it does not offer this call; upgrade it";
    }
    if (status.isOk()) {
      return "the stream ended early";
    }
    return status.getDescription() == null ? status.getCode().name() : status.getDescription();
  }
}
