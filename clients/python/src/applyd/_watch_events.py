"""What a watch reports. Fields mean what those of the same name in proto/applyd/v1/watch.proto do."""

from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from applyd._enums import OpenEnum
from applyd._events import Readiness
from applyd._identity import FieldManager, ObjectRef
from applyd._models import from_json

T = TypeVar("T")


class TriggerCause(OpenEnum):
    """Why a set needs another apply."""

    UNKNOWN = 0
    DRIFTED = 1
    DELETED = 2
    READINESS = 3
    CHANGED = 4
    RESYNC = 5


class WatchState(OpenEnum):
    """How applyd's watch of one kind is doing."""

    UNKNOWN = 0
    WATCHING = 1
    RECONNECTING = 2
    FORBIDDEN = 3


@dataclass(frozen=True)
class Synced:
    """applyd has caught up with the cluster. It comes again after each gap."""


@dataclass(frozen=True)
class Trigger:
    """A set needs another apply: reconcile its owner. `member` is None for a RESYNC of the whole set."""

    owner: ObjectRef | None
    set_name: str
    namespace: str
    member: ObjectRef | None
    cause: TriggerCause
    paths: tuple[str, ...] = ()
    managers: tuple[FieldManager, ...] = ()
    readiness: Readiness | None = None


@dataclass(frozen=True)
class KindHealth:
    """applyd's watch of one kind. `namespace` is empty for all of them."""

    api_version: str
    kind: str
    namespace: str
    state: WatchState
    reason: str


@dataclass(frozen=True)
class Health:
    """How applyd's own watches are doing. An unhealthy one with no `kinds` says that the stream was lost."""

    healthy: bool
    kinds: tuple[KindHealth, ...] = ()
    truncated: bool = False


@dataclass(frozen=True)
class Member:
    """The latest state of an object that a set applies or reads.

    `object_json` is empty if it is deleted, too large for an event, or past applyd's --watch-memory.
    """

    object: ObjectRef
    deleted: bool
    owner: ObjectRef | None
    set_name: str
    object_json: str = field(repr=False)

    def object_as(self, cls: type[T]) -> T:
        """The object, secret values included, as a dict or a model class."""
        if not self.object_json:
            raise ValueError(f"the event for {self.object} holds no object: it is deleted, or applyd left it out")
        return from_json(self.object_json, cls)


WatchEvent: TypeAlias = Synced | Trigger | Health | Member
