"""All that a call reported, as one value, and the error that carries it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from applyd._events import Conflict, Diff, Drift, Event, Progress, Result, Summary
from applyd._failure import ErrorKind, Failure
from applyd._identity import ObjectRef

# The pause to suggest when applyd could not send one of its own.
_DEFAULT_RETRY_AFTER = 5.0


@dataclass(frozen=True)
class Outcome:
    """What became of an apply, a delete or a finalize.

    Each result has its object's final readiness, after any wait. `summary` is None if the call was
    refused or cut before it, and `error` is None unless the outcome comes from an `ApplydError`.
    """

    results: tuple[Result, ...] = ()
    diffs: tuple[Diff, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    drift: tuple[Drift, ...] = ()
    summary: Summary | None = None
    error: Failure | None = None

    @property
    def ready(self) -> bool:
        """Nothing failed and every object is ready; for a delete or a finalize, gone."""
        return self.error is None and self.summary is not None and self.summary.ready

    @property
    def not_ready_reason(self) -> str:
        """One line on why `ready` is false."""
        if self.summary and self.summary.not_ready_reason:
            return self.summary.not_ready_reason
        return self.error.message if self.error else ""

    @property
    def retry_after(self) -> float | None:
        """Seconds until the call is worth repeating. None if all is done or watched, or only a change can help."""
        if self.summary and self.summary.retry_after is not None:
            return self.summary.retry_after
        if self.error and self.error.retryable:
            return _DEFAULT_RETRY_AFTER if self.error.retry_after is None else self.error.retry_after
        return None

    @property
    def watched(self) -> bool:
        """A watch follows every object of this apply, so drift and readiness need no polling."""
        return self.summary is not None and self.summary.watched

    def result(self, kind: str, name: str, *, namespace: str | None = None) -> Result:
        """The result for one object. Raises LookupError unless exactly one matches."""
        found = [
            result
            for result in self.results
            if (result.object.kind, result.object.name) == (kind, name) and namespace in (None, result.object.namespace)
        ]
        if len(found) != 1:
            raise LookupError(f"the outcome has {len(found)} results for {kind} {name}")
        return found[0]

    def conditions(self) -> list[dict[str, Any]]:
        """One Ready condition, for `apply_status`. Its reason is Ready, Progressing, Failed or the error's kind."""
        # A call that broke after a good summary has failed, whatever that says.
        if self.summary and self.summary.condition and (self.summary.error or not self.error):
            return [asdict(self.summary.condition)]

        # applyd sent none: the call was refused or cut, or the sidecar is older.
        if self.error:
            kind = self.error.kind
            reason = "Failed" if kind is ErrorKind.UNKNOWN else kind.name.title().replace("_", "")
        else:
            reason = "Ready" if self.ready else "Progressing"
        return [{"type": "Ready", "status": str(self.ready), "reason": reason, "message": self.not_ready_reason}]


class ApplydError(Exception):
    """A call failed. `outcome` holds all that it reported up to then, such as the conflicts that blocked it."""

    def __init__(self, failure: Failure, outcome: Outcome | None = None) -> None:
        super().__init__(failure.message)
        self.kind: ErrorKind = failure.kind
        self.retryable: bool = failure.retryable
        self.paths: tuple[str, ...] = failure.paths
        self.outcome: Outcome = replace(outcome or Outcome(), error=failure)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.outcome.error, self.outcome)


def gather(events: Sequence[Event]) -> Outcome:
    latest = {_identity(event.object): event.readiness for event in events if isinstance(event, Progress)}
    return Outcome(
        results=tuple(
            replace(event, readiness=latest.get(_identity(event.object), event.readiness))
            for event in events
            if isinstance(event, Result)
        ),
        diffs=tuple(event for event in events if isinstance(event, Diff)),
        conflicts=tuple(event for event in events if isinstance(event, Conflict)),
        drift=tuple(event for event in events if isinstance(event, Drift)),
        summary=next((event for event in events if isinstance(event, Summary)), None),
    )


def raise_if_failed(events: Sequence[Event], status: Failure | None) -> None:
    """Judges a stream that has ended. Only an OK status after a Summary without an error is a success."""
    summary = next((event for event in reversed(events) if isinstance(event, Summary)), None)
    if summary:
        # The status holds the same error, but cut to fit in the trailers.
        failure = summary.error or status
    else:
        failure = status or Failure(ErrorKind.UNAVAILABLE, retryable=True, message="applyd's stream was cut short")
    if failure:
        raise ApplydError(failure, gather(events))


def _identity(ref: ObjectRef) -> ObjectRef:
    return replace(ref, uid="", resource_version="")
