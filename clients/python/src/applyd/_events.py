"""What an apply or a delete reports. Fields mean what those of the same name in proto/applyd/v1 do."""

from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from applyd._enums import OpenEnum
from applyd._failure import Failure
from applyd._identity import FieldManager, ObjectRef, OwnedField
from applyd._models import from_json

T = TypeVar("T")


class Action(OpenEnum):
    """What happened to an object; in a dry run, what would."""

    UNKNOWN = 0
    CREATED = 1
    CONFIGURED = 2
    UNCHANGED = 3
    RECREATED = 4
    DELETED = 5
    SKIPPED = 6
    FAILED = 7
    WAITING = 8


class Basis(OpenEnum):
    """How applyd knows a result. It is UNKNOWN for an object that failed, waits or was skipped."""

    UNKNOWN = 0
    SERVER = 1
    REMEMBERED = 2
    SIMULATED = 3


class ReadyState(OpenEnum):
    """Whether an object has become what its spec asks for."""

    UNKNOWN = 0
    READY = 1
    IN_PROGRESS = 2
    FAILED = 3
    TERMINATING = 4
    GONE = 5


class Resolution(OpenEnum):
    """What became of a conflict."""

    UNKNOWN = 0
    BLOCKED = 1
    FORCED = 2
    YIELDED = 3


class ChangeKind(OpenEnum):
    """How a field changes."""

    UNKNOWN = 0
    ADDED = 1
    CHANGED = 2
    REMOVED = 3
    REORDERED = 4


@dataclass(frozen=True)
class Plan:
    """The objects of a call, in the order of work. The first event."""

    objects: tuple[ObjectRef, ...]
    truncated: bool


@dataclass(frozen=True)
class Conflict:
    """A field for which the manifest wants another value than `manager` has set."""

    object: ObjectRef
    path: str
    manager: FieldManager
    live_json: str
    wanted_json: str
    redacted: bool
    resolution: Resolution


@dataclass(frozen=True)
class FieldChange:
    """One field's change. A value is empty where the field is absent, and a placeholder if `redacted`."""

    path: str
    kind: ChangeKind
    before_json: str
    after_json: str
    redacted: bool


@dataclass(frozen=True)
class Diff:
    """What an apply changes in one object. `unified` is set with `diff="unified"`."""

    object: ObjectRef
    changes: tuple[FieldChange, ...]
    unified: str
    truncated: bool


@dataclass(frozen=True)
class Drift:
    """Fields that other managers have set and the manifest does not mention."""

    object: ObjectRef
    fields: tuple[OwnedField, ...]
    truncated: bool


@dataclass(frozen=True)
class Readiness:
    """An object's state, and why it is not ready."""

    state: ReadyState
    reason: str


@dataclass(frozen=True)
class Result:
    """How one object ended. `manifest_index` counts the objects that were given, without the Nones."""

    object: ObjectRef
    action: Action
    basis: Basis
    error: Failure | None
    warnings: tuple[str, ...]
    readiness: Readiness | None
    subresource: str
    manifest_index: int | None
    object_json: str = field(repr=False)

    def object_as(self, cls: type[T]) -> T:
        """The live object, secret values included, as a dict or a model class."""
        if not self.object_json:
            raise ValueError(f"the result for {self.object} holds no object: see the option return_objects")
        return from_json(self.object_json, cls)


@dataclass(frozen=True)
class Progress:
    """A change of readiness during a wait."""

    object: ObjectRef
    readiness: Readiness


@dataclass(frozen=True)
class Condition:
    """The owner's Ready condition, as a call leaves it."""

    type: str
    status: str
    reason: str
    message: str


@dataclass(frozen=True)
class Summary:
    """How many results had each action, and whether the call succeeded. The last event."""

    created: int
    configured: int
    unchanged: int
    recreated: int
    deleted: int
    skipped: int
    failed: int
    ready: bool
    not_ready_reason: str
    error: Failure | None
    retry_after: float | None
    waiting: int = 0
    condition: Condition | None = None
    warnings: tuple[str, ...] = ()
    watched: bool = False


Event: TypeAlias = Plan | Conflict | Diff | Drift | Result | Progress | Summary
