"""Server-side apply for Kubernetes operators, through the applyd sidecar."""

from applyd._async_client import AsyncClient
from applyd._async_watch import AsyncWatch
from applyd._client import Client
from applyd._events import (
    Action,
    Basis,
    ChangeKind,
    Condition,
    Conflict,
    Diff,
    Drift,
    Event,
    FieldChange,
    Plan,
    Progress,
    Readiness,
    ReadyState,
    Resolution,
    Result,
    Summary,
)
from applyd._failure import ErrorKind, Failure
from applyd._identity import FieldManager, ObjectRef, OwnedField
from applyd._items import Item, Recreate, item
from applyd._options import (
    ApplyOptions,
    DeleteOptions,
    FinalizeOptions,
    OwnerEvent,
    PatchOptions,
    PreviousSet,
    Prune,
    ReadinessRule,
    StatusOptions,
    TakeOver,
    WatchOptions,
)
from applyd._outcome import ApplydError, Outcome
from applyd._replies import Extracted, Info, Limits, Patched
from applyd._spawn import Spawn
from applyd._watch import Watch
from applyd._watch_events import Health, KindHealth, Member, Synced, Trigger, TriggerCause, WatchEvent, WatchState

__all__ = [
    "Action",
    "ApplyOptions",
    "ApplydError",
    "AsyncClient",
    "AsyncWatch",
    "Basis",
    "ChangeKind",
    "Client",
    "Condition",
    "Conflict",
    "DeleteOptions",
    "Diff",
    "Drift",
    "ErrorKind",
    "Event",
    "Extracted",
    "Failure",
    "FieldChange",
    "FieldManager",
    "FinalizeOptions",
    "Health",
    "Info",
    "Item",
    "KindHealth",
    "Limits",
    "Member",
    "ObjectRef",
    "Outcome",
    "OwnedField",
    "OwnerEvent",
    "PatchOptions",
    "Patched",
    "Plan",
    "PreviousSet",
    "Progress",
    "Prune",
    "Readiness",
    "ReadinessRule",
    "ReadyState",
    "Recreate",
    "Resolution",
    "Result",
    "Spawn",
    "StatusOptions",
    "Summary",
    "Synced",
    "TakeOver",
    "Trigger",
    "TriggerCause",
    "Watch",
    "WatchEvent",
    "WatchOptions",
    "WatchState",
    "item",
]
