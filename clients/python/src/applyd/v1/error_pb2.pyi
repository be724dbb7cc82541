from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ErrorKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ERROR_KIND_UNSPECIFIED: _ClassVar[ErrorKind]
    ERROR_KIND_INVALID: _ClassVar[ErrorKind]
    ERROR_KIND_CONFLICT: _ClassVar[ErrorKind]
    ERROR_KIND_STALE: _ClassVar[ErrorKind]
    ERROR_KIND_IMMUTABLE: _ClassVar[ErrorKind]
    ERROR_KIND_FORBIDDEN: _ClassVar[ErrorKind]
    ERROR_KIND_ADMISSION_DENIED: _ClassVar[ErrorKind]
    ERROR_KIND_UNKNOWN_KIND: _ClassVar[ErrorKind]
    ERROR_KIND_NOT_FOUND: _ClassVar[ErrorKind]
    ERROR_KIND_NOT_OWNED: _ClassVar[ErrorKind]
    ERROR_KIND_TOO_LARGE: _ClassVar[ErrorKind]
    ERROR_KIND_UNAVAILABLE: _ClassVar[ErrorKind]
    ERROR_KIND_TIMEOUT: _ClassVar[ErrorKind]
    ERROR_KIND_NOT_READY: _ClassVar[ErrorKind]
    ERROR_KIND_DEPENDENCY_FAILED: _ClassVar[ErrorKind]
    ERROR_KIND_UNSUPPORTED: _ClassVar[ErrorKind]
ERROR_KIND_UNSPECIFIED: ErrorKind
ERROR_KIND_INVALID: ErrorKind
ERROR_KIND_CONFLICT: ErrorKind
ERROR_KIND_STALE: ErrorKind
ERROR_KIND_IMMUTABLE: ErrorKind
ERROR_KIND_FORBIDDEN: ErrorKind
ERROR_KIND_ADMISSION_DENIED: ErrorKind
ERROR_KIND_UNKNOWN_KIND: ErrorKind
ERROR_KIND_NOT_FOUND: ErrorKind
ERROR_KIND_NOT_OWNED: ErrorKind
ERROR_KIND_TOO_LARGE: ErrorKind
ERROR_KIND_UNAVAILABLE: ErrorKind
ERROR_KIND_TIMEOUT: ErrorKind
ERROR_KIND_NOT_READY: ErrorKind
ERROR_KIND_DEPENDENCY_FAILED: ErrorKind
ERROR_KIND_UNSUPPORTED: ErrorKind

class ApplyError(_message.Message):
    __slots__ = ("kind", "retryable", "message", "paths", "http_status", "retry_after")
    KIND_FIELD_NUMBER: _ClassVar[int]
    RETRYABLE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    HTTP_STATUS_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    kind: ErrorKind
    retryable: bool
    message: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    http_status: int
    retry_after: _duration_pb2.Duration
    def __init__(self, kind: _Optional[_Union[ErrorKind, str]] = ..., retryable: bool = ..., message: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., http_status: _Optional[int] = ..., retry_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...
