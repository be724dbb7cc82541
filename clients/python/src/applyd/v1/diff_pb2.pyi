from applyd.v1 import object_pb2 as _object_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DiffDetail(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DIFF_DETAIL_UNSPECIFIED: _ClassVar[DiffDetail]
    DIFF_DETAIL_NONE: _ClassVar[DiffDetail]
    DIFF_DETAIL_FIELDS: _ClassVar[DiffDetail]
    DIFF_DETAIL_UNIFIED: _ClassVar[DiffDetail]

class ChangeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_KIND_UNSPECIFIED: _ClassVar[ChangeKind]
    CHANGE_KIND_ADDED: _ClassVar[ChangeKind]
    CHANGE_KIND_CHANGED: _ClassVar[ChangeKind]
    CHANGE_KIND_REMOVED: _ClassVar[ChangeKind]
    CHANGE_KIND_REORDERED: _ClassVar[ChangeKind]
DIFF_DETAIL_UNSPECIFIED: DiffDetail
DIFF_DETAIL_NONE: DiffDetail
DIFF_DETAIL_FIELDS: DiffDetail
DIFF_DETAIL_UNIFIED: DiffDetail
CHANGE_KIND_UNSPECIFIED: ChangeKind
CHANGE_KIND_ADDED: ChangeKind
CHANGE_KIND_CHANGED: ChangeKind
CHANGE_KIND_REMOVED: ChangeKind
CHANGE_KIND_REORDERED: ChangeKind

class Diff(_message.Message):
    __slots__ = ("object", "changes", "unified", "truncated")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    UNIFIED_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    changes: _containers.RepeatedCompositeFieldContainer[FieldChange]
    unified: str
    truncated: bool
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[FieldChange, _Mapping]]] = ..., unified: _Optional[str] = ..., truncated: bool = ...) -> None: ...

class FieldChange(_message.Message):
    __slots__ = ("path", "kind", "before_json", "after_json", "redacted")
    PATH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    BEFORE_JSON_FIELD_NUMBER: _ClassVar[int]
    AFTER_JSON_FIELD_NUMBER: _ClassVar[int]
    REDACTED_FIELD_NUMBER: _ClassVar[int]
    path: str
    kind: ChangeKind
    before_json: str
    after_json: str
    redacted: bool
    def __init__(self, path: _Optional[str] = ..., kind: _Optional[_Union[ChangeKind, str]] = ..., before_json: _Optional[str] = ..., after_json: _Optional[str] = ..., redacted: bool = ...) -> None: ...
