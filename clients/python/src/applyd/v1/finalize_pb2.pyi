from applyd.v1 import object_pb2 as _object_pb2
from applyd.v1 import result_pb2 as _result_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FinalizeRequest(_message.Message):
    __slots__ = ("owner", "field_manager", "namespace", "dry_run", "allow_data_loss", "required_features", "finalizer")
    OWNER_FIELD_NUMBER: _ClassVar[int]
    FIELD_MANAGER_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DATA_LOSS_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    FINALIZER_FIELD_NUMBER: _ClassVar[int]
    owner: _object_pb2.ObjectRef
    field_manager: str
    namespace: str
    dry_run: bool
    allow_data_loss: bool
    required_features: _containers.RepeatedScalarFieldContainer[str]
    finalizer: str
    def __init__(self, owner: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., field_manager: _Optional[str] = ..., namespace: _Optional[str] = ..., dry_run: bool = ..., allow_data_loss: bool = ..., required_features: _Optional[_Iterable[str]] = ..., finalizer: _Optional[str] = ...) -> None: ...

class FinalizeResponse(_message.Message):
    __slots__ = ("plan", "result", "summary")
    PLAN_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    plan: _result_pb2.Plan
    result: _result_pb2.ObjectResult
    summary: _result_pb2.Summary
    def __init__(self, plan: _Optional[_Union[_result_pb2.Plan, _Mapping]] = ..., result: _Optional[_Union[_result_pb2.ObjectResult, _Mapping]] = ..., summary: _Optional[_Union[_result_pb2.Summary, _Mapping]] = ...) -> None: ...
