from applyd.v1 import object_pb2 as _object_pb2
from applyd.v1 import result_pb2 as _result_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PatchRequest(_message.Message):
    __slots__ = ("object", "edit", "merge_patch", "json_patch", "strategic_merge_patch", "field_manager", "subresource", "dry_run", "return_object", "required_features")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    MERGE_PATCH_FIELD_NUMBER: _ClassVar[int]
    JSON_PATCH_FIELD_NUMBER: _ClassVar[int]
    STRATEGIC_MERGE_PATCH_FIELD_NUMBER: _ClassVar[int]
    FIELD_MANAGER_FIELD_NUMBER: _ClassVar[int]
    SUBRESOURCE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    RETURN_OBJECT_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    edit: Edit
    merge_patch: str
    json_patch: str
    strategic_merge_patch: str
    field_manager: str
    subresource: str
    dry_run: bool
    return_object: bool
    required_features: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., edit: _Optional[_Union[Edit, _Mapping]] = ..., merge_patch: _Optional[str] = ..., json_patch: _Optional[str] = ..., strategic_merge_patch: _Optional[str] = ..., field_manager: _Optional[str] = ..., subresource: _Optional[str] = ..., dry_run: bool = ..., return_object: bool = ..., required_features: _Optional[_Iterable[str]] = ...) -> None: ...

class Edit(_message.Message):
    __slots__ = ("original", "modified")
    ORIGINAL_FIELD_NUMBER: _ClassVar[int]
    MODIFIED_FIELD_NUMBER: _ClassVar[int]
    original: str
    modified: str
    def __init__(self, original: _Optional[str] = ..., modified: _Optional[str] = ...) -> None: ...

class PatchResponse(_message.Message):
    __slots__ = ("result", "sent_patch")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    SENT_PATCH_FIELD_NUMBER: _ClassVar[int]
    result: _result_pb2.ObjectResult
    sent_patch: str
    def __init__(self, result: _Optional[_Union[_result_pb2.ObjectResult, _Mapping]] = ..., sent_patch: _Optional[str] = ...) -> None: ...
