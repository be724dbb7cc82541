from applyd.v1 import diff_pb2 as _diff_pb2
from applyd.v1 import manifest_pb2 as _manifest_pb2
from applyd.v1 import object_pb2 as _object_pb2
from applyd.v1 import result_pb2 as _result_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Resolution(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RESOLUTION_UNSPECIFIED: _ClassVar[Resolution]
    RESOLUTION_BLOCKED: _ClassVar[Resolution]
    RESOLUTION_FORCED: _ClassVar[Resolution]
    RESOLUTION_YIELDED: _ClassVar[Resolution]
RESOLUTION_UNSPECIFIED: Resolution
RESOLUTION_BLOCKED: Resolution
RESOLUTION_FORCED: Resolution
RESOLUTION_YIELDED: Resolution

class ApplyRequest(_message.Message):
    __slots__ = ("manifests", "field_manager", "force", "dry_run", "namespace", "owner", "adopt", "migrate_from", "prune", "wait", "preflight", "return_objects", "always_send", "report_drift", "diff", "required_features", "owner_generation", "readiness_rules", "helm_hooks", "record_events", "reads", "block_owner_deletion", "take_over", "finalizer", "events")
    MANIFESTS_FIELD_NUMBER: _ClassVar[int]
    FIELD_MANAGER_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    ADOPT_FIELD_NUMBER: _ClassVar[int]
    MIGRATE_FROM_FIELD_NUMBER: _ClassVar[int]
    PRUNE_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    PREFLIGHT_FIELD_NUMBER: _ClassVar[int]
    RETURN_OBJECTS_FIELD_NUMBER: _ClassVar[int]
    ALWAYS_SEND_FIELD_NUMBER: _ClassVar[int]
    REPORT_DRIFT_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    OWNER_GENERATION_FIELD_NUMBER: _ClassVar[int]
    READINESS_RULES_FIELD_NUMBER: _ClassVar[int]
    HELM_HOOKS_FIELD_NUMBER: _ClassVar[int]
    RECORD_EVENTS_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    BLOCK_OWNER_DELETION_FIELD_NUMBER: _ClassVar[int]
    TAKE_OVER_FIELD_NUMBER: _ClassVar[int]
    FINALIZER_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    manifests: _containers.RepeatedCompositeFieldContainer[_manifest_pb2.Manifest]
    field_manager: str
    force: bool
    dry_run: bool
    namespace: str
    owner: _object_pb2.ObjectRef
    adopt: bool
    migrate_from: _containers.RepeatedScalarFieldContainer[str]
    prune: Prune
    wait: _duration_pb2.Duration
    preflight: bool
    return_objects: bool
    always_send: bool
    report_drift: bool
    diff: _diff_pb2.DiffDetail
    required_features: _containers.RepeatedScalarFieldContainer[str]
    owner_generation: int
    readiness_rules: _containers.RepeatedCompositeFieldContainer[ReadinessRule]
    helm_hooks: bool
    record_events: bool
    reads: _containers.RepeatedCompositeFieldContainer[_object_pb2.ObjectRef]
    block_owner_deletion: bool
    take_over: TakeOver
    finalizer: str
    events: _containers.RepeatedCompositeFieldContainer[OwnerEvent]
    def __init__(self, manifests: _Optional[_Iterable[_Union[_manifest_pb2.Manifest, _Mapping]]] = ..., field_manager: _Optional[str] = ..., force: bool = ..., dry_run: bool = ..., namespace: _Optional[str] = ..., owner: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., adopt: bool = ..., migrate_from: _Optional[_Iterable[str]] = ..., prune: _Optional[_Union[Prune, _Mapping]] = ..., wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., preflight: bool = ..., return_objects: bool = ..., always_send: bool = ..., report_drift: bool = ..., diff: _Optional[_Union[_diff_pb2.DiffDetail, str]] = ..., required_features: _Optional[_Iterable[str]] = ..., owner_generation: _Optional[int] = ..., readiness_rules: _Optional[_Iterable[_Union[ReadinessRule, _Mapping]]] = ..., helm_hooks: bool = ..., record_events: bool = ..., reads: _Optional[_Iterable[_Union[_object_pb2.ObjectRef, _Mapping]]] = ..., block_owner_deletion: bool = ..., take_over: _Optional[_Union[TakeOver, _Mapping]] = ..., finalizer: _Optional[str] = ..., events: _Optional[_Iterable[_Union[OwnerEvent, _Mapping]]] = ...) -> None: ...

class TakeOver(_message.Message):
    __slots__ = ("managers", "kinds")
    MANAGERS_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    managers: _containers.RepeatedScalarFieldContainer[str]
    kinds: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, managers: _Optional[_Iterable[str]] = ..., kinds: _Optional[_Iterable[str]] = ...) -> None: ...

class OwnerEvent(_message.Message):
    __slots__ = ("reason", "message", "warning")
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    reason: str
    message: str
    warning: bool
    def __init__(self, reason: _Optional[str] = ..., message: _Optional[str] = ..., warning: bool = ...) -> None: ...

class ReadinessRule(_message.Message):
    __slots__ = ("kind", "ready_when", "failed_when")
    KIND_FIELD_NUMBER: _ClassVar[int]
    READY_WHEN_FIELD_NUMBER: _ClassVar[int]
    FAILED_WHEN_FIELD_NUMBER: _ClassVar[int]
    kind: str
    ready_when: str
    failed_when: str
    def __init__(self, kind: _Optional[str] = ..., ready_when: _Optional[str] = ..., failed_when: _Optional[str] = ...) -> None: ...

class Prune(_message.Message):
    __slots__ = ("enabled", "set_name", "allow_empty", "allow_data_loss", "previous", "when_ready", "blockers_first")
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    SET_NAME_FIELD_NUMBER: _ClassVar[int]
    ALLOW_EMPTY_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DATA_LOSS_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    WHEN_READY_FIELD_NUMBER: _ClassVar[int]
    BLOCKERS_FIRST_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    set_name: str
    allow_empty: bool
    allow_data_loss: bool
    previous: _containers.RepeatedCompositeFieldContainer[PreviousSet]
    when_ready: bool
    blockers_first: bool
    def __init__(self, enabled: bool = ..., set_name: _Optional[str] = ..., allow_empty: bool = ..., allow_data_loss: bool = ..., previous: _Optional[_Iterable[_Union[PreviousSet, _Mapping]]] = ..., when_ready: bool = ..., blockers_first: bool = ...) -> None: ...

class PreviousSet(_message.Message):
    __slots__ = ("field_manager", "set_name")
    FIELD_MANAGER_FIELD_NUMBER: _ClassVar[int]
    SET_NAME_FIELD_NUMBER: _ClassVar[int]
    field_manager: str
    set_name: str
    def __init__(self, field_manager: _Optional[str] = ..., set_name: _Optional[str] = ...) -> None: ...

class ApplyResponse(_message.Message):
    __slots__ = ("plan", "conflict", "diff", "drift", "result", "progress", "summary")
    PLAN_FIELD_NUMBER: _ClassVar[int]
    CONFLICT_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    DRIFT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    plan: _result_pb2.Plan
    conflict: Conflict
    diff: _diff_pb2.Diff
    drift: Drift
    result: _result_pb2.ObjectResult
    progress: _result_pb2.Progress
    summary: _result_pb2.Summary
    def __init__(self, plan: _Optional[_Union[_result_pb2.Plan, _Mapping]] = ..., conflict: _Optional[_Union[Conflict, _Mapping]] = ..., diff: _Optional[_Union[_diff_pb2.Diff, _Mapping]] = ..., drift: _Optional[_Union[Drift, _Mapping]] = ..., result: _Optional[_Union[_result_pb2.ObjectResult, _Mapping]] = ..., progress: _Optional[_Union[_result_pb2.Progress, _Mapping]] = ..., summary: _Optional[_Union[_result_pb2.Summary, _Mapping]] = ...) -> None: ...

class Conflict(_message.Message):
    __slots__ = ("object", "path", "manager", "live_json", "wanted_json", "redacted", "resolution")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    MANAGER_FIELD_NUMBER: _ClassVar[int]
    LIVE_JSON_FIELD_NUMBER: _ClassVar[int]
    WANTED_JSON_FIELD_NUMBER: _ClassVar[int]
    REDACTED_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    path: str
    manager: _object_pb2.FieldManager
    live_json: str
    wanted_json: str
    redacted: bool
    resolution: Resolution
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., path: _Optional[str] = ..., manager: _Optional[_Union[_object_pb2.FieldManager, _Mapping]] = ..., live_json: _Optional[str] = ..., wanted_json: _Optional[str] = ..., redacted: bool = ..., resolution: _Optional[_Union[Resolution, str]] = ...) -> None: ...

class Drift(_message.Message):
    __slots__ = ("object", "fields", "truncated")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    fields: _containers.RepeatedCompositeFieldContainer[_object_pb2.OwnedField]
    truncated: bool
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., fields: _Optional[_Iterable[_Union[_object_pb2.OwnedField, _Mapping]]] = ..., truncated: bool = ...) -> None: ...
