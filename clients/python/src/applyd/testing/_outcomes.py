"""What a stubbed client returns."""

from collections import Counter

from applyd._events import Action, Basis, Readiness, Result, Summary
from applyd._identity import ObjectRef, identify
from applyd._models import manifest_text
from applyd._outcome import Outcome


def make_result(object: object, action: Action = Action.UNCHANGED, *, readiness: Readiness | None = None) -> Result:
    """The result for an `ObjectRef`, or for an object, which `object_as` then gives back."""
    return Result(
        object=identify(object),
        action=action,
        basis=Basis.UNKNOWN,
        error=None,
        warnings=(),
        readiness=readiness,
        subresource="",
        manifest_index=None,
        object_json="" if isinstance(object, ObjectRef) else manifest_text(object),
    )


def make_outcome(
    *results: Result, not_ready_reason: str = "", retry_after: float | None = None, watched: bool = False
) -> Outcome:
    """The outcome of a call that succeeded. It is ready unless it has a `not_ready_reason`.

    For one that failed, have the stub raise `ApplydError(Failure(...), outcome)`.
    """
    counts = Counter(result.action for result in results)
    summary = Summary(
        created=counts[Action.CREATED],
        configured=counts[Action.CONFIGURED],
        unchanged=counts[Action.UNCHANGED],
        recreated=counts[Action.RECREATED],
        deleted=counts[Action.DELETED],
        skipped=counts[Action.SKIPPED],
        failed=counts[Action.FAILED],
        waiting=counts[Action.WAITING],
        ready=not not_ready_reason,
        not_ready_reason=not_ready_reason,
        error=None,
        retry_after=retry_after,
        watched=watched,
    )
    return Outcome(results=results, summary=summary)
