from applyd.v1 import manifest_pb2 as _manifest_pb2
from applyd.v1 import object_pb2 as _object_pb2
from applyd.v1 import result_pb2 as _result_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DeleteRequest(_message.Message):
    __slots__ = ("manifests", "objects", "owner", "namespace", "dry_run", "orphan_dependents", "wait", "required_features")
    MANIFESTS_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    ORPHAN_DEPENDENTS_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    manifests: _containers.RepeatedCompositeFieldContainer[_manifest_pb2.Manifest]
    objects: _containers.RepeatedCompositeFieldContainer[_object_pb2.ObjectRef]
    owner: _object_pb2.ObjectRef
    namespace: str
    dry_run: bool
    orphan_dependents: bool
    wait: _duration_pb2.Duration
    required_features: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, manifests: _Optional[_Iterable[_Union[_manifest_pb2.Manifest, _Mapping]]] = ..., objects: _Optional[_Iterable[_Union[_object_pb2.ObjectRef, _Mapping]]] = ..., owner: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., namespace: _Optional[str] = ..., dry_run: bool = ..., orphan_dependents: bool = ..., wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., required_features: _Optional[_Iterable[str]] = ...) -> None: ...

class DeleteResponse(_message.Message):
    __slots__ = ("plan", "result", "progress", "summary")
    PLAN_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    plan: _result_pb2.Plan
    result: _result_pb2.ObjectResult
    progress: _result_pb2.Progress
    summary: _result_pb2.Summary
    def __init__(self, plan: _Optional[_Union[_result_pb2.Plan, _Mapping]] = ..., result: _Optional[_Union[_result_pb2.ObjectResult, _Mapping]] = ..., progress: _Optional[_Union[_result_pb2.Progress, _Mapping]] = ..., summary: _Optional[_Union[_result_pb2.Summary, _Mapping]] = ...) -> None: ...
