"""Names of objects, and of the owners of their fields."""

from dataclasses import asdict, dataclass

from applyd._models import fields_of, manifest_of
from applyd.v1 import object_pb2


@dataclass(frozen=True)
class ObjectRef:
    """Names one object. To `patch` and `delete`, `uid` and `resource_version` are preconditions if they are set."""

    api_version: str
    kind: str
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass(frozen=True)
class FieldManager:
    """An owner of fields. `operation` is "Apply" or "Update"."""

    name: str
    operation: str
    subresource: str


@dataclass(frozen=True)
class OwnedField:
    """A field, such as `.spec.containers[name="web"].image`, and one of its owners."""

    path: str
    manager: FieldManager


def identify(target: object) -> ObjectRef:
    """Names a mapping, a model or JSON text. Its resourceVersion is left out: a cached one would fail most writes."""
    if isinstance(target, ObjectRef):
        return target
    fields = manifest_of(target)
    metadata = fields_of(fields.get("metadata") or {})
    return ObjectRef(
        api_version=fields.get("apiVersion") or "",
        kind=fields.get("kind") or "",
        name=metadata.get("name") or "",
        namespace=metadata.get("namespace") or "",
        uid=metadata.get("uid") or "",
    )


def generation_of(target: object) -> int:
    """0 for an object that has none, or is only named."""
    if isinstance(target, ObjectRef):
        return 0
    generation = fields_of(fields_of(target).get("metadata") or {}).get("generation")
    return generation if isinstance(generation, int) else 0


def write_ref(target: object) -> object_pb2.ObjectRef:
    return object_pb2.ObjectRef(**asdict(identify(target)))


def write_versioned_ref(target: object) -> object_pb2.ObjectRef:
    """With the resourceVersion, by which applyd tells whether the object has changed since it was read."""
    ref = write_ref(target)
    if not isinstance(target, ObjectRef):
        ref.resource_version = fields_of(fields_of(target).get("metadata") or {}).get("resourceVersion") or ""
    return ref


def read_ref(ref: object_pb2.ObjectRef) -> ObjectRef:
    return ObjectRef(ref.api_version, ref.kind, ref.name, ref.namespace, ref.uid, ref.resource_version)


def read_manager(manager: object_pb2.FieldManager) -> FieldManager:
    return FieldManager(manager.name, manager.operation, manager.subresource)


def read_owned_field(owned: object_pb2.OwnedField) -> OwnedField:
    return OwnedField(owned.path, read_manager(owned.manager))
