"""Reads the messages of a stream into events."""

from collections.abc import Callable
from typing import Any

from applyd import _events as events
from applyd._failure import read_failure, read_retry_after
from applyd._identity import read_manager, read_owned_field, read_ref
from applyd.v1 import apply_pb2, delete_pb2, diff_pb2, finalize_pb2, result_pb2


def read_event(
    response: apply_pb2.ApplyResponse | delete_pb2.DeleteResponse | finalize_pb2.FinalizeResponse,
) -> events.Event | None:
    """None for an event that only a newer server knows."""
    name = response.WhichOneof("event")
    return _READERS[name](getattr(response, name)) if name else None


def read_result(result: result_pb2.ObjectResult) -> events.Result:
    return events.Result(
        object=read_ref(result.object),
        action=events.Action(result.action),
        basis=events.Basis(result.basis),
        error=read_failure(result.error) if result.HasField("error") else None,
        warnings=tuple(result.warnings),
        readiness=read_readiness(result.readiness) if result.HasField("readiness") else None,
        subresource=result.subresource,
        manifest_index=result.manifest_index if result.HasField("manifest_index") else None,
        object_json=result.object_json,
    )


def _read_plan(plan: result_pb2.Plan) -> events.Plan:
    return events.Plan(tuple(map(read_ref, plan.objects)), plan.truncated)


def _read_conflict(conflict: apply_pb2.Conflict) -> events.Conflict:
    return events.Conflict(
        object=read_ref(conflict.object),
        path=conflict.path,
        manager=read_manager(conflict.manager),
        live_json=conflict.live_json,
        wanted_json=conflict.wanted_json,
        redacted=conflict.redacted,
        resolution=events.Resolution(conflict.resolution),
    )


def _read_change(change: diff_pb2.FieldChange) -> events.FieldChange:
    kind = events.ChangeKind(change.kind)
    return events.FieldChange(change.path, kind, change.before_json, change.after_json, change.redacted)


def _read_diff(diff: diff_pb2.Diff) -> events.Diff:
    return events.Diff(read_ref(diff.object), tuple(map(_read_change, diff.changes)), diff.unified, diff.truncated)


def _read_drift(drift: apply_pb2.Drift) -> events.Drift:
    return events.Drift(read_ref(drift.object), tuple(map(read_owned_field, drift.fields)), drift.truncated)


def read_readiness(readiness: result_pb2.Readiness) -> events.Readiness:
    return events.Readiness(events.ReadyState(readiness.state), readiness.reason)


def _read_progress(progress: result_pb2.Progress) -> events.Progress:
    return events.Progress(read_ref(progress.object), read_readiness(progress.readiness))


def _read_condition(summary: result_pb2.Summary) -> events.Condition | None:
    if not summary.HasField("condition"):
        return None
    condition = summary.condition
    return events.Condition(condition.type, condition.status, condition.reason, condition.message)


def _read_summary(summary: result_pb2.Summary) -> events.Summary:
    return events.Summary(
        created=summary.created,
        configured=summary.configured,
        unchanged=summary.unchanged,
        recreated=summary.recreated,
        deleted=summary.deleted,
        skipped=summary.skipped,
        failed=summary.failed,
        ready=summary.ready,
        not_ready_reason=summary.not_ready_reason,
        error=read_failure(summary.error) if summary.HasField("error") else None,
        retry_after=read_retry_after(summary),
        waiting=summary.waiting,
        condition=_read_condition(summary),
        warnings=tuple(summary.warnings),
        watched=summary.watched,
    )


_READERS: dict[str, Callable[[Any], events.Event]] = {
    "plan": _read_plan,
    "conflict": _read_conflict,
    "diff": _read_diff,
    "drift": _read_drift,
    "result": read_result,
    "progress": _read_progress,
    "summary": _read_summary,
}
