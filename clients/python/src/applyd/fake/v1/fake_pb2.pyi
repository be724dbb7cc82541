from applyd.v1 import object_pb2 as _object_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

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

class SetAutoReadyRequest(_message.Message):
    __slots__ = ("enabled",)
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    def __init__(self, enabled: bool = ...) -> None: ...

class SetAutoReadyResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class SnapshotRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class SnapshotResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RestoreRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class RestoreResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ActAsRequest(_message.Message):
    __slots__ = ("namespace", "service_account")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SERVICE_ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    service_account: str
    def __init__(self, namespace: _Optional[str] = ..., service_account: _Optional[str] = ...) -> None: ...

class ActAsResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class TakeWritesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class TakeWritesResponse(_message.Message):
    __slots__ = ("writes", "dropped")
    WRITES_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    writes: _containers.RepeatedCompositeFieldContainer[Write]
    dropped: int
    def __init__(self, writes: _Optional[_Iterable[_Union[Write, _Mapping]]] = ..., dropped: _Optional[int] = ...) -> None: ...

class Write(_message.Message):
    __slots__ = ("verb", "object", "subresource", "field_manager", "user", "changed")
    VERB_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    SUBRESOURCE_FIELD_NUMBER: _ClassVar[int]
    FIELD_MANAGER_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    verb: str
    object: _object_pb2.ObjectRef
    subresource: str
    field_manager: str
    user: str
    changed: bool
    def __init__(self, verb: _Optional[str] = ..., object: _Optional[_Union[_object_pb2.ObjectRef, _Mapping]] = ..., subresource: _Optional[str] = ..., field_manager: _Optional[str] = ..., user: _Optional[str] = ..., changed: bool = ...) -> None: ...

class TakeRightsRequest(_message.Message):
    __slots__ = ("role_name",)
    ROLE_NAME_FIELD_NUMBER: _ClassVar[int]
    role_name: str
    def __init__(self, role_name: _Optional[str] = ...) -> None: ...

class TakeRightsResponse(_message.Message):
    __slots__ = ("rights", "roles")
    RIGHTS_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    rights: _containers.RepeatedCompositeFieldContainer[Right]
    roles: str
    def __init__(self, rights: _Optional[_Iterable[_Union[Right, _Mapping]]] = ..., roles: _Optional[str] = ...) -> None: ...

class Right(_message.Message):
    __slots__ = ("verb", "api_group", "resource", "namespace", "non_resource_url")
    VERB_FIELD_NUMBER: _ClassVar[int]
    API_GROUP_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NON_RESOURCE_URL_FIELD_NUMBER: _ClassVar[int]
    verb: str
    api_group: str
    resource: str
    namespace: str
    non_resource_url: str
    def __init__(self, verb: _Optional[str] = ..., api_group: _Optional[str] = ..., resource: _Optional[str] = ..., namespace: _Optional[str] = ..., non_resource_url: _Optional[str] = ...) -> None: ...
