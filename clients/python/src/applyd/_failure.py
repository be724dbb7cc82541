"""Failures as data, from the API's messages and from gRPC statuses."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import grpc

from applyd._enums import OpenEnum
from applyd.v1 import error_pb2, result_pb2

_ERROR_TRAILER = "applyd-error-bin"


class ErrorKind(OpenEnum):
    """What went wrong. proto/applyd/v1/error.proto describes each kind."""

    UNKNOWN = 0
    INVALID = 1
    CONFLICT = 2
    STALE = 3
    IMMUTABLE = 4
    FORBIDDEN = 5
    ADMISSION_DENIED = 6
    UNKNOWN_KIND = 7
    NOT_FOUND = 8
    NOT_OWNED = 9
    TOO_LARGE = 10
    UNAVAILABLE = 11
    TIMEOUT = 12
    NOT_READY = 13
    DEPENDENCY_FAILED = 14
    UNSUPPORTED = 15


@dataclass(frozen=True)
class Failure:
    """Why an object or a call failed. `retry_after` is in seconds, and set if the API server asked for a pause."""

    kind: ErrorKind
    retryable: bool
    message: str
    paths: tuple[str, ...] = ()
    http_status: int = 0
    retry_after: float | None = None


# Refusals that come without a trailer, as those of gRPC itself do, and that no retry mends.
_LASTING = {
    grpc.StatusCode.INVALID_ARGUMENT: ErrorKind.INVALID,
    grpc.StatusCode.NOT_FOUND: ErrorKind.NOT_FOUND,
    grpc.StatusCode.OUT_OF_RANGE: ErrorKind.TOO_LARGE,
}


def read_retry_after(message: error_pb2.ApplyError | result_pb2.Summary) -> float | None:
    return message.retry_after.ToTimedelta().total_seconds() if message.HasField("retry_after") else None


def read_failure(error: error_pb2.ApplyError) -> Failure:
    kind = ErrorKind(error.kind)
    return Failure(kind, error.retryable, error.message, tuple(error.paths), error.http_status, read_retry_after(error))


def is_disconnect(status: grpc.RpcError) -> bool:
    """The connection has failed, as opposed to applyd reporting that the cluster is unavailable."""
    trailers: Iterable[Any] = status.trailing_metadata() or ()
    return status.code() is grpc.StatusCode.UNAVAILABLE and all(name != _ERROR_TRAILER for name, _ in trailers)


def read_status(status: grpc.RpcError, endpoint: str, deadline: float) -> Failure:
    """The failure in a call's trailers or, if applyd sent none, the one that its status code implies.

    The deadline is by `time.monotonic`.
    """
    trailers: Iterable[Any] = status.trailing_metadata() or ()
    for name, value in trailers:
        if name == _ERROR_TRAILER:
            return read_failure(error_pb2.ApplyError.FromString(value))
    code = status.code()
    if code is grpc.StatusCode.UNIMPLEMENTED:
        message = f"applyd at {endpoint} does not offer this call; upgrade it"
        return Failure(ErrorKind.UNSUPPORTED, retryable=False, message=message)
    message = f"applyd at {endpoint}: {status.details() or code.name}"
    if code in _LASTING:
        return Failure(_LASTING[code], retryable=False, message=message)
    # The sidecar's transport ends a call at its deadline too, but as CANCELLED.
    if code is grpc.StatusCode.DEADLINE_EXCEEDED or time.monotonic() >= deadline:
        return Failure(ErrorKind.TIMEOUT, retryable=True, message=f"applyd at {endpoint}: the deadline passed")
    return Failure(ErrorKind.UNAVAILABLE, retryable=True, message=message)
