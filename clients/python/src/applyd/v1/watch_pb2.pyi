from applyd.v1 import object_pb2 as _object_pb2
from applyd.v1 import result_pb2 as _result_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TriggerCause(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TRIGGER_CAUSE_UNSPECIFIED: _ClassVar[TriggerCause]
    TRIGGER_CAUSE_DRIFTED: _ClassVar[TriggerCause]
    TRIGGER_CAUSE_DELETED: _ClassVar[TriggerCause]
    TRIGGER_CAUSE_READINESS: _ClassVar[TriggerCause]
    TRIGGER_CAUSE_CHANGED: _ClassVar[TriggerCause]
    TRIGGER_CAUSE_RESYNC: _ClassVar[TriggerCause]

class WatchState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WATCH_STATE_UNSPECIFIED: _ClassVar[WatchState]
    WATCH_STATE_WATCHING: _ClassVar[WatchState]
    WATCH_STATE_RECONNECTING: _ClassVar[WatchState]
    WATCH_STATE_FORBIDDEN: _ClassVar[WatchState]
TRIGGER_CAUSE_UNSPECIFIED: TriggerCause
TRIGGER_CAUSE_DRIFTED: TriggerCause
TRIGGER_CAUSE_DELETED: TriggerCause
TRIGGER_CAUSE_READINESS: TriggerCause
TRIGGER_CAUSE_CHANGED: TriggerCause
TRIGGER_CAUSE_RESYNC: TriggerCause
WATCH_STATE_UNSPECIFIED: WatchState
WATCH_STATE_WATCHING: WatchState
WATCH_STATE_RECONNECTING: WatchState
WATCH_STATE_FORBIDDEN: WatchState

class WatchRequest(_message.Message):
    __slots__ = ("field_manager", "namespaces", "owner_kind", "members", "observe_only", "required_features", "skip_initial_resync")
    FIELD_MANAGER_FIELD_NUMBER: _ClassVar[int]
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    OWNER_KIND_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    OBSERVE_ONLY_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    SKIP_INITIAL_RESYNC_FIELD_NUMBER: _ClassVar[int]
    field_manager: str
    namespaces: _containers.RepeatedScalarFieldContainer[str]
    owner_kind: str
    members: bool
    observe_only: bool
    required_features: _containers.RepeatedScalarFieldContainer[str]
    skip_initial_resync: bool
    def __init__(self, field_manager: _Optional[str] = ..., namespaces: _Optional[_Iterable[str]] = ..., owner_kind: _Optional[str] = ..., members: bool = ..., observe_only: bool = ..., required_features: _Optional[_Iterable[str]] = ..., skip_initial_resync: bool = ...) -> None: ...

class WatchResponse(_message.Message):
    __slots__ = ("synced", "trigger", "health", "member")
    SYNCED_FIELD_NUMBER: _ClassVar[int]
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    HEALTH_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    synced: Synced
    trigger: Trigger
    health: Health
    member: Member
    def __init__(self, synced: _Optional[_Union[Synced, _Mapping]] = ..., trigger: _Optional[_Union[Trigger, _Mapping]] = ..., health: _Optional[_Union[Health, _Mapping]] = ..., member: _Optional[_Union[Member, _Mapping]] = ...) -> None: ...

class Synced(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Trigger(_message.Message):
    __slots__ = ("owner", "set_name", "namespace", "member", "cause", "paths", "managers", "readiness")
    OWNER_FIELD_NUMBER: _ClassVar[int]
    SET_NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    MANAGERS_FIELD_NUMBER: _ClassVar[int]
    READINESS_FIELD_NUMBER: _ClassVar[int]
    owner: _object_pb2.ObjectRef
    set_name: str
    namespace: str
    member: _object_pb2.ObjectRef
    cause: TriggerCause
    paths: _containers.RepeatedScalarFieldContainer[str]
    managers: _containers.RepeatedCompositeFieldContainer[_object_pb2.FieldManager]
    readiness: _result_pb2.Readiness
    def __init__(self, owner: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., set_name: _Optional[str] = ..., namespace: _Optional[str] = ..., member: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., cause: _Optional[_Union[TriggerCause, str]] = ..., paths: _Optional[_Iterable[str]] = ..., managers: _Optional[_Iterable[_Union[_object_pb2.FieldManager, _Mapping]]] = ..., readiness: _Optional[_Union[_result_pb2.Readiness, _Mapping]] = ...) -> None: ...

class Health(_message.Message):
    __slots__ = ("healthy", "kinds", "truncated")
    HEALTHY_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    healthy: bool
    kinds: _containers.RepeatedCompositeFieldContainer[KindHealth]
    truncated: bool
    def __init__(self, healthy: bool = ..., kinds: _Optional[_Iterable[_Union[KindHealth, _Mapping]]] = ..., truncated: bool = ...) -> None: ...

class KindHealth(_message.Message):
    __slots__ = ("api_version", "kind", "namespace", "state", "reason")
    API_VERSION_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    api_version: str
    kind: str
    namespace: str
    state: WatchState
    reason: str
    def __init__(self, api_version: _Optional[str] = ..., kind: _Optional[str] = ..., namespace: _Optional[str] = ..., state: _Optional[_Union[WatchState, str]] = ..., reason: _Optional[str] = ...) -> None: ...

class Member(_message.Message):
    __slots__ = ("object", "object_json", "deleted", "owner", "set_name")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    OBJECT_JSON_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    SET_NAME_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    object_json: str
    deleted: bool
    owner: _object_pb2.ObjectRef
    set_name: str
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., object_json: _Optional[str] = ..., deleted: bool = ..., owner: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., set_name: _Optional[str] = ...) -> None: ...
