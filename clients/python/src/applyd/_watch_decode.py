"""Reads the messages of a watch into events."""

from collections.abc import Callable
from typing import Any

from applyd._decode import read_readiness
from applyd._identity import read_manager, read_ref
from applyd._watch_events import Health, KindHealth, Member, Synced, Trigger, TriggerCause, WatchEvent, WatchState
from applyd.v1 import watch_pb2


def read_watch_event(response: watch_pb2.WatchResponse) -> WatchEvent | None:
    """None for an event that only a newer server knows."""
    name = response.WhichOneof("event")
    return _READERS[name](getattr(response, name)) if name else None


def _read_trigger(trigger: watch_pb2.Trigger) -> Trigger:
    return Trigger(
        owner=read_ref(trigger.owner) if trigger.HasField("owner") else None,
        set_name=trigger.set_name,
        namespace=trigger.namespace,
        member=read_ref(trigger.member) if trigger.HasField("member") else None,
        cause=TriggerCause(trigger.cause),
        paths=tuple(trigger.paths),
        managers=tuple(map(read_manager, trigger.managers)),
        readiness=read_readiness(trigger.readiness) if trigger.HasField("readiness") else None,
    )


def _read_kind(kind: watch_pb2.KindHealth) -> KindHealth:
    return KindHealth(kind.api_version, kind.kind, kind.namespace, WatchState(kind.state), kind.reason)


def _read_health(health: watch_pb2.Health) -> Health:
    return Health(health.healthy, tuple(map(_read_kind, health.kinds)), health.truncated)


def _read_member(member: watch_pb2.Member) -> Member:
    return Member(
        object=read_ref(member.object),
        deleted=member.deleted,
        owner=read_ref(member.owner) if member.HasField("owner") else None,
        set_name=member.set_name,
        object_json=member.object_json,
    )


_READERS: dict[str, Callable[[Any], WatchEvent]] = {
    "synced": lambda _: Synced(),
    "trigger": _read_trigger,
    "health": _read_health,
    "member": _read_member,
}
