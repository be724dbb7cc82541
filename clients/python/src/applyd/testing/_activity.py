"""What the fake has recorded. Fields mean what those of the same name in proto/applyd/fake/v1 do."""

from dataclasses import dataclass

from applyd._identity import ObjectRef, read_ref
from applyd.fake.v1 import fake_pb2


@dataclass(frozen=True)
class Write:
    """One write to the Kubernetes API. An apply's verb is "patch". `changed` is false for a no-op."""

    verb: str
    object: ObjectRef
    subresource: str
    field_manager: str
    user: str
    changed: bool


@dataclass(frozen=True)
class Right:
    """One verb on one resource, such as "deployments/status". `namespace` is empty for the whole cluster."""

    verb: str
    api_group: str
    resource: str
    namespace: str = ""
    non_resource_url: str = ""


@dataclass(frozen=True)
class UsedRights:
    """The rights that were used, and as YAML the smallest roles that grant them."""

    rights: tuple[Right, ...]
    roles: str


def read_writes(reply: fake_pb2.TakeWritesResponse) -> list[Write]:
    if reply.dropped:
        raise RuntimeError(f"the fake has dropped the first {reply.dropped} writes: call take_writes more often")
    return [
        Write(write.verb, read_ref(write.object), write.subresource, write.field_manager, write.user, write.changed)
        for write in reply.writes
    ]


def read_rights(reply: fake_pb2.TakeRightsResponse) -> UsedRights:
    rights = (
        Right(right.verb, right.api_group, right.resource, right.namespace, right.non_resource_url)
        for right in reply.rights
    )
    return UsedRights(tuple(rights), reply.roles)
