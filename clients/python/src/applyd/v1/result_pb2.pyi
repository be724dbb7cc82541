from applyd.v1 import error_pb2 as _error_pb2
from applyd.v1 import object_pb2 as _object_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ResultAction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RESULT_ACTION_UNSPECIFIED: _ClassVar[ResultAction]
    RESULT_ACTION_CREATED: _ClassVar[ResultAction]
    RESULT_ACTION_CONFIGURED: _ClassVar[ResultAction]
    RESULT_ACTION_UNCHANGED: _ClassVar[ResultAction]
    RESULT_ACTION_RECREATED: _ClassVar[ResultAction]
    RESULT_ACTION_DELETED: _ClassVar[ResultAction]
    RESULT_ACTION_SKIPPED: _ClassVar[ResultAction]
    RESULT_ACTION_FAILED: _ClassVar[ResultAction]
    RESULT_ACTION_WAITING: _ClassVar[ResultAction]

class Basis(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    BASIS_UNSPECIFIED: _ClassVar[Basis]
    BASIS_SERVER: _ClassVar[Basis]
    BASIS_REMEMBERED: _ClassVar[Basis]
    BASIS_SIMULATED: _ClassVar[Basis]

class ReadyState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    READY_STATE_UNSPECIFIED: _ClassVar[ReadyState]
    READY_STATE_READY: _ClassVar[ReadyState]
    READY_STATE_IN_PROGRESS: _ClassVar[ReadyState]
    READY_STATE_FAILED: _ClassVar[ReadyState]
    READY_STATE_TERMINATING: _ClassVar[ReadyState]
    READY_STATE_GONE: _ClassVar[ReadyState]
RESULT_ACTION_UNSPECIFIED: ResultAction
RESULT_ACTION_CREATED: ResultAction
RESULT_ACTION_CONFIGURED: ResultAction
RESULT_ACTION_UNCHANGED: ResultAction
RESULT_ACTION_RECREATED: ResultAction
RESULT_ACTION_DELETED: ResultAction
RESULT_ACTION_SKIPPED: ResultAction
RESULT_ACTION_FAILED: ResultAction
RESULT_ACTION_WAITING: ResultAction
BASIS_UNSPECIFIED: Basis
BASIS_SERVER: Basis
BASIS_REMEMBERED: Basis
BASIS_SIMULATED: Basis
READY_STATE_UNSPECIFIED: ReadyState
READY_STATE_READY: ReadyState
READY_STATE_IN_PROGRESS: ReadyState
READY_STATE_FAILED: ReadyState
READY_STATE_TERMINATING: ReadyState
READY_STATE_GONE: ReadyState

class Plan(_message.Message):
    __slots__ = ("objects", "truncated")
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    objects: _containers.RepeatedCompositeFieldContainer[_object_pb2.ObjectRef]
    truncated: bool
    def __init__(self, objects: _Optional[_Iterable[_Union[_object_pb2.ObjectRef, _Mapping]]] = ..., truncated: bool = ...) -> None: ...

class ObjectResult(_message.Message):
    __slots__ = ("object", "action", "manifest_index", "basis", "error", "warnings", "readiness", "object_json", "subresource")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    MANIFEST_INDEX_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    READINESS_FIELD_NUMBER: _ClassVar[int]
    OBJECT_JSON_FIELD_NUMBER: _ClassVar[int]
    SUBRESOURCE_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    action: ResultAction
    manifest_index: int
    basis: Basis
    error: _error_pb2.ApplyError
    warnings: _containers.RepeatedScalarFieldContainer[str]
    readiness: Readiness
    object_json: str
    subresource: str
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., action: _Optional[_Union[ResultAction, str]] = ..., manifest_index: _Optional[int] = ..., basis: _Optional[_Union[Basis, str]] = ..., error: _Optional[_Union[_error_pb2.ApplyError, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ..., readiness: _Optional[_Union[Readiness, _Mapping]] = ..., object_json: _Optional[str] = ..., subresource: _Optional[str] = ...) -> None: ...

class Readiness(_message.Message):
    __slots__ = ("state", "reason")
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    state: ReadyState
    reason: str
    def __init__(self, state: _Optional[_Union[ReadyState, str]] = ..., reason: _Optional[str] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("object", "readiness")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    READINESS_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    readiness: Readiness
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., readiness: _Optional[_Union[Readiness, _Mapping]] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("created", "configured", "unchanged", "recreated", "deleted", "skipped", "failed", "ready", "error", "not_ready_reason", "retry_after", "waiting", "condition", "warnings", "watched")
    CREATED_FIELD_NUMBER: _ClassVar[int]
    CONFIGURED_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    RECREATED_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    NOT_READY_REASON_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    CONDITION_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    WATCHED_FIELD_NUMBER: _ClassVar[int]
    created: int
    configured: int
    unchanged: int
    recreated: int
    deleted: int
    skipped: int
    failed: int
    ready: bool
    error: _error_pb2.ApplyError
    not_ready_reason: str
    retry_after: _duration_pb2.Duration
    waiting: int
    condition: ReadyCondition
    warnings: _containers.RepeatedScalarFieldContainer[str]
    watched: bool
    def __init__(self, created: _Optional[int] = ..., configured: _Optional[int] = ..., unchanged: _Optional[int] = ..., recreated: _Optional[int] = ..., deleted: _Optional[int] = ..., skipped: _Optional[int] = ..., failed: _Optional[int] = ..., ready: bool = ..., error: _Optional[_Union[_error_pb2.ApplyError, _Mapping]] = ..., not_ready_reason: _Optional[str] = ..., retry_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., waiting: _Optional[int] = ..., condition: _Optional[_Union[ReadyCondition, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ..., watched: bool = ...) -> None: ...

class ReadyCondition(_message.Message):
    __slots__ = ("type", "status", "reason", "message")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    type: str
    status: str
    reason: str
    message: str
    def __init__(self, type: _Optional[str] = ..., status: _Optional[str] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...
