from applyd.v1 import object_pb2 as _object_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ResetRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ResetResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class MarkReadyRequest(_message.Message):
    __slots__ = ("object",)
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ...) -> None: ...

class MarkReadyResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class MarkFailedRequest(_message.Message):
    __slots__ = ("object", "message")
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    object: _object_pb2.ObjectRef
    message: str
    def __init__(self, object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., message: _Optional[str] = ...) -> None: ...

class MarkFailedResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class BindClaimRequest(_message.Message):
    __slots__ = ("namespace", "name")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class BindClaimResponse(_message.Message):
    __slots__ = ("volume_name",)
    VOLUME_NAME_FIELD_NUMBER: _ClassVar[int]
    volume_name: str
    def __init__(self, volume_name: _Optional[str] = ...) -> None: ...

class FailRequestsRequest(_message.Message):
    __slots__ = ("count", "http_status", "verb", "kind", "namespace", "name", "message", "retry_after")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    HTTP_STATUS_FIELD_NUMBER: _ClassVar[int]
    VERB_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    count: int
    http_status: int
    verb: str
    kind: str
    namespace: str
    name: str
    message: str
    retry_after: _duration_pb2.Duration
    def __init__(self, count: _Optional[int] = ..., http_status: _Optional[int] = ..., verb: _Optional[str] = ..., kind: _Optional[str] = ..., namespace: _Optional[str] = ..., name: _Optional[str] = ..., message: _Optional[str] = ..., retry_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class FailRequestsResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
