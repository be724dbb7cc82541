from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FieldPolicy(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FIELD_POLICY_UNSPECIFIED: _ClassVar[FieldPolicy]
    FIELD_POLICY_KEEP_LIVE: _ClassVar[FieldPolicy]
    FIELD_POLICY_YIELD: _ClassVar[FieldPolicy]
    FIELD_POLICY_FORCE: _ClassVar[FieldPolicy]
FIELD_POLICY_UNSPECIFIED: FieldPolicy
FIELD_POLICY_KEEP_LIVE: FieldPolicy
FIELD_POLICY_YIELD: FieldPolicy
FIELD_POLICY_FORCE: FieldPolicy

class Manifest(_message.Message):
    __slots__ = ("content", "source", "subresource", "rules", "create_only", "retain", "recreate", "observed_resource_version", "after", "ready_when", "failed_when", "run_once", "restart_on", "grow_claims", "adopt", "watch_fields")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SUBRESOURCE_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    CREATE_ONLY_FIELD_NUMBER: _ClassVar[int]
    RETAIN_FIELD_NUMBER: _ClassVar[int]
    RECREATE_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_RESOURCE_VERSION_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    READY_WHEN_FIELD_NUMBER: _ClassVar[int]
    FAILED_WHEN_FIELD_NUMBER: _ClassVar[int]
    RUN_ONCE_FIELD_NUMBER: _ClassVar[int]
    RESTART_ON_FIELD_NUMBER: _ClassVar[int]
    GROW_CLAIMS_FIELD_NUMBER: _ClassVar[int]
    ADOPT_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELDS_FIELD_NUMBER: _ClassVar[int]
    content: str
    source: str
    subresource: str
    rules: _containers.RepeatedCompositeFieldContainer[FieldRule]
    create_only: bool
    retain: bool
    recreate: Recreate
    observed_resource_version: str
    after: _containers.RepeatedScalarFieldContainer[str]
    ready_when: str
    failed_when: str
    run_once: bool
    restart_on: _containers.RepeatedScalarFieldContainer[str]
    grow_claims: bool
    adopt: bool
    watch_fields: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, content: _Optional[str] = ..., source: _Optional[str] = ..., subresource: _Optional[str] = ..., rules: _Optional[_Iterable[_Union[FieldRule, _Mapping]]] = ..., create_only: bool = ..., retain: bool = ..., recreate: _Optional[_Union[Recreate, _Mapping]] = ..., observed_resource_version: _Optional[str] = ..., after: _Optional[_Iterable[str]] = ..., ready_when: _Optional[str] = ..., failed_when: _Optional[str] = ..., run_once: bool = ..., restart_on: _Optional[_Iterable[str]] = ..., grow_claims: bool = ..., adopt: bool = ..., watch_fields: _Optional[_Iterable[str]] = ...) -> None: ...

class FieldRule(_message.Message):
    __slots__ = ("path", "policy")
    PATH_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    path: str
    policy: FieldPolicy
    def __init__(self, path: _Optional[str] = ..., policy: _Optional[_Union[FieldPolicy, str]] = ...) -> None: ...

class Recreate(_message.Message):
    __slots__ = ("enabled", "orphan_dependents", "allow_data_loss")
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    ORPHAN_DEPENDENTS_FIELD_NUMBER: _ClassVar[int]
    ALLOW_DATA_LOSS_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    orphan_dependents: bool
    allow_data_loss: bool
    def __init__(self, enabled: bool = ..., orphan_dependents: bool = ..., allow_data_loss: bool = ...) -> None: ...
