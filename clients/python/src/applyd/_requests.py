"""Builds each call from a method's arguments, for the blocking and the asyncio client alike."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from typing import Any, cast

from google.protobuf.message import Message

from applyd._features import FIRST_RELEASE, used_by
from applyd._identity import ObjectRef, generation_of, identify, write_ref, write_versioned_ref
from applyd._items import consent, flatten, item, strings, write_manifests
from applyd._models import fields_of, manifest_text, to_json
from applyd._options import (
    ApplyOptions,
    DeleteOptions,
    FinalizeOptions,
    PatchOptions,
    PatchType,
    Prune,
    Seconds,
    StatusOptions,
    TakeOver,
    WatchOptions,
)
from applyd.v1 import apply_pb2, delete_pb2, diff_pb2, extract_pb2, finalize_pb2, info_pb2, patch_pb2, watch_pb2

DEFAULT_TIMEOUT = 60.0

_DIFF_DETAILS = {
    "none": diff_pb2.DIFF_DETAIL_NONE,
    "fields": diff_pb2.DIFF_DETAIL_FIELDS,
    "unified": diff_pb2.DIFF_DETAIL_UNIFIED,
}
_PATCH_FIELDS = {"merge": "merge_patch", "json": "json_patch", "strategic": "strategic_merge_patch"}


@dataclass(frozen=True)
class Call:
    """An RPC that is ready to send."""

    method: str
    request: Message = field(repr=False)
    timeout: float
    new_features: frozenset[str] = frozenset()
    """Those that it requires and the first release lacks. GetInfo must list them before it is sent."""

    def until(self, deadline: float) -> "Call":
        """With the time that is left. The deadline is by `time.monotonic`."""
        return replace(self, timeout=deadline - time.monotonic())


@dataclass(frozen=True)
class Requests:
    """A client's defaults."""

    field_manager: str
    timeout: Seconds

    def apply(self, objects: object, options: ApplyOptions) -> Call:
        fields = _bundle_fields(options, ApplyOptions)
        fields["field_manager"] = fields.get("field_manager", self.field_manager)
        fields["prune"] = consent(fields.get("prune", False), Prune)
        fields["migrate_from"] = strings(fields.get("migrate_from", ()))
        fields["readiness_rules"] = [asdict(rule) for rule in fields.get("readiness_rules", ())]
        fields["reads"] = [write_versioned_ref(read) for read in flatten(fields.get("reads"))]
        fields["events"] = [asdict(event) for event in fields.get("events", ())]
        if "take_over" in fields:
            fields["take_over"] = _take_over_fields(fields["take_over"])
        fields["diff"] = _choose("diff", fields.get("diff", "fields"), _DIFF_DETAILS)
        if "owner" in fields:
            fields["owner_generation"] = generation_of(options["owner"])
        request = apply_pb2.ApplyRequest(manifests=write_manifests(objects), **fields)
        return self._call("Apply", request, options)

    def apply_status(
        self, target: object, conditions: Iterable[object] | None, status: object, options: StatusOptions
    ) -> Call:
        _fields(options, StatusOptions)
        manifest = _status_manifest(target, conditions, status)
        widened = cast(ApplyOptions, dict(options))
        if events := list(options.get("events") or ()):
            widened |= {"events": events, "owner": target, "record_events": True}
        return self.apply(item(manifest, subresource="status"), widened)

    def delete(self, objects: object, options: DeleteOptions) -> Call:
        given = list(flatten(objects))
        request = delete_pb2.DeleteRequest(
            manifests=write_manifests(member for member in given if not isinstance(member, ObjectRef)),
            objects=[write_ref(member) for member in given if isinstance(member, ObjectRef)],
            **_bundle_fields(options, DeleteOptions),
        )
        return self._call("Delete", request, options)

    def finalize(self, owner: object, options: FinalizeOptions) -> Call:
        fields = {"field_manager": self.field_manager, **_fields(options, FinalizeOptions)}
        return self._call("Finalize", finalize_pb2.FinalizeRequest(owner=write_ref(owner), **fields), options)

    def patch(self, target: object, patch: object, patch_type: PatchType, options: PatchOptions) -> Call:
        text = patch if isinstance(patch, str) else to_json(patch)
        return self._patch({"object": write_ref(target), _choose("type", patch_type, _PATCH_FIELDS): text}, options)

    def edit(self, original: object, modified: object, options: PatchOptions) -> Call:
        if original is modified and not isinstance(original, str):
            raise ValueError("original and modified are the same instance: make the changes in a copy.deepcopy of it")
        edit = patch_pb2.Edit(original=manifest_text(original), modified=manifest_text(modified))
        return self._patch({"edit": edit}, options)

    def extract(self, target: object, field_manager: str | None, subresource: str, **options: Any) -> Call:
        manager = self.field_manager if field_manager is None else field_manager
        request = extract_pb2.ExtractRequest(object=write_ref(target), field_manager=manager, subresource=subresource)
        return self._call("Extract", request, options)

    def watch(self, options: WatchOptions) -> watch_pb2.WatchRequest:
        fields: dict[str, Any] = {"field_manager": self.field_manager, **_fields(options, WatchOptions)}
        fields["namespaces"] = strings(fields.get("namespaces", ()))
        # Its fields come with it, and every server that has it checks the features, so GetInfo is not asked.
        required = {"watch", *strings(options.get("required_features") or ())}
        return watch_pb2.WatchRequest(required_features=sorted(required), **fields)

    def info(self, timeout: Seconds | None) -> Call:
        return Call("GetInfo", info_pb2.GetInfoRequest(), self._seconds(timeout))

    def _patch(self, change: dict[str, Any], options: PatchOptions) -> Call:
        fields = {"field_manager": self.field_manager, **_fields(options, PatchOptions), **change}
        return self._call("Patch", patch_pb2.PatchRequest(**fields), options)

    def _call(self, method: str, request: Any, options: Mapping[str, Any]) -> Call:
        required = used_by(request).union(strings(options.get("required_features") or ()))
        request.required_features.extend(sorted(required))
        seconds = self._seconds(options.get("timeout"), options.get("wait"))
        return Call(method, request, seconds, required - FIRST_RELEASE)

    def _seconds(self, timeout: Seconds | None, wait: Seconds | None = None) -> float:
        total = duration(self.timeout) + duration(wait or 0) if timeout is None else duration(timeout)
        return total.total_seconds()


def duration(given: Seconds) -> timedelta:
    return given if isinstance(given, timedelta) else timedelta(seconds=given)


def _fields(options: Mapping[str, Any], declared: type) -> dict[str, Any]:
    """The options that are fields of the request. Python does not check a TypedDict's keys, so we do."""
    for name in options:
        if name not in declared.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    given = {name: value for name, value in options.items() if value is not None}
    return {name: value for name, value in given.items() if name not in ("timeout", "required_features")}


def _bundle_fields(options: Mapping[str, Any], declared: type) -> dict[str, Any]:
    fields = _fields(options, declared)
    if "owner" in fields:
        fields["owner"] = write_ref(fields["owner"])
    if "wait" in fields:
        # wait=True would be one second, where kubectl's --wait has no end.
        if isinstance(fields["wait"], bool):
            raise TypeError("wait takes seconds or a timedelta, not a bool")
        fields["wait"] = duration(fields["wait"])
        # It would shorten the deadline, and the mistake could then pass for a retryable timeout.
        if fields["wait"] < timedelta(0):
            raise ValueError("a wait cannot be negative")
    return fields


def _take_over_fields(given: object) -> dict[str, Any]:
    if not isinstance(given, TakeOver):
        raise TypeError(f"take_over takes an applyd.TakeOver, not {type(given).__name__}")
    return {"managers": strings(given.managers), "kinds": strings(given.kinds)}


def _choose(option: str, given: str, choices: Mapping[str, Any]) -> Any:
    if given not in choices:
        raise ValueError(f"{option} must be one of {', '.join(choices)}, not {given!r}")
    return choices[given]


def _status_manifest(target: object, conditions: Iterable[object] | None, status: object) -> dict[str, Any]:
    """Only identity and status. The uid keeps the status off a later object of the same name."""
    if conditions is None and status is None:
        raise TypeError("apply_status needs conditions, status or both")
    ref = identify(target)
    live_metadata = {} if isinstance(target, ObjectRef) else fields_of(fields_of(target).get("metadata") or {})
    fields = {} if status is None else fields_of(status)
    given = map(fields_of, flatten([fields.get("conditions"), conditions]))
    # A status that was read from the cluster may hold an older condition of the same type.
    if by_type := {condition.get("type"): condition for condition in given}:
        fields["conditions"] = list(by_type.values())
    for condition in by_type.values():
        if live_metadata.get("generation") and condition.get("observedGeneration") is None:
            condition["observedGeneration"] = live_metadata["generation"]
    identity = {"name": ref.name, "namespace": ref.namespace, "uid": ref.uid}
    metadata = {name: value for name, value in identity.items() if value}
    return {"apiVersion": ref.api_version, "kind": ref.kind, "metadata": metadata, "status": fields}
