from applyd.v1 import object_pb2 as _object_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExtractRequest(_message.Message):
    __slots__ = ("object", "field_manager", "subresource", "required_features")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    FIELD_MANAGER_FIELD_NUMBER: _ClassVar[int]
    SUBRESOURCE_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FEATURES_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    field_manager: str
    subresource: str
    required_features: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., field_manager: _Optional[str] = ..., subresource: _Optional[str] = ..., required_features: _Optional[_Iterable[str]] = ...) -> None: ...

class ExtractResponse(_message.Message):
    __slots__ = ("object_json", "owners", "owners_truncated")
    OBJECT_JSON_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    OWNERS_TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    object_json: str
    owners: _containers.RepeatedCompositeFieldContainer[_object_pb2.OwnedField]
    owners_truncated: bool
    def __init__(self, object_json: _Optional[str] = ..., owners: _Optional[_Iterable[_Union[_object_pb2.OwnedField, _Mapping]]] = ..., owners_truncated: bool = ...) -> None: ...
