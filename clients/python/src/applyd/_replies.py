"""The replies of the calls that do not stream."""

from dataclasses import dataclass, field
from typing import TypeVar

from applyd._decode import read_result
from applyd._events import Result
from applyd._identity import OwnedField, read_owned_field
from applyd._models import from_json
from applyd.v1 import extract_pb2, info_pb2, patch_pb2

T = TypeVar("T")


@dataclass(frozen=True)
class Patched:
    """A patch that succeeded. `sent_patch` is masked like a diff, and empty if an edit changed nothing."""

    result: Result
    sent_patch: str


@dataclass(frozen=True)
class Extracted:
    """What one manager has applied to an object, and who owns each of the object's fields."""

    owners: tuple[OwnedField, ...]
    owners_truncated: bool
    object_json: str = field(repr=False)

    def object_as(self, cls: type[T]) -> T:
        """The manager's part, secret values included, as a dict or a model class: ready to change and apply."""
        if not self.object_json:
            raise ValueError("only the owners were extracted: name a field_manager to get its part")
        return from_json(self.object_json, cls)


@dataclass(frozen=True)
class Limits:
    """What one call may hold."""

    max_call_bytes: int
    max_objects: int
    max_depth: int


@dataclass(frozen=True)
class Info:
    """What the sidecar is and can do. `kubernetes_version` is empty while the API server does not answer."""

    version: str
    kubernetes_version: str
    fake: bool
    features: frozenset[str]
    limits: Limits


def read_patched(reply: patch_pb2.PatchResponse) -> Patched:
    return Patched(read_result(reply.result), reply.sent_patch)


def read_extracted(reply: extract_pb2.ExtractResponse) -> Extracted:
    return Extracted(tuple(map(read_owned_field, reply.owners)), reply.owners_truncated, reply.object_json)


def read_info(reply: info_pb2.GetInfoResponse) -> Info:
    limits = Limits(reply.limits.max_call_bytes, reply.limits.max_objects, reply.limits.max_depth)
    return Info(reply.version, reply.kubernetes_version, reply.fake, frozenset(reply.features), limits)
