"""When an owner is reconciled again."""

from collections.abc import Mapping
from typing import Any

import kopf

from applyd._outcome import ApplydError
from applyd.kopf._attempt import Attempt

_FIRST_PAUSE = 5.0
_LONGEST_PAUSE = 300.0


def is_news(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Whether an owner has changed in more than its status, which each reconcile may write."""
    return _without_status(before) != _without_status(after)


def _without_status(owner: Mapping[str, Any]) -> dict[str, Any]:
    return {**owner, "status": None, "metadata": {**owner["metadata"], "resourceVersion": None, "managedFields": None}}


def pause_after(attempt: Attempt, earlier_failures: int) -> float | None:
    """Seconds until the next attempt, or None if only a change or a trigger calls for one."""
    if attempt.owner_is_gone:
        return None

    backoff = min(_FIRST_PAUSE * 2.0 ** min(earlier_failures, 16), _LONGEST_PAUSE)
    pauses = [_pause_for(error, backoff) for error in (attempt.error, attempt.status_error) if error]
    if attempt.error is None:
        pauses.append(attempt.outcome.retry_after)
        if not attempt.outcome.watched:
            pauses.append(_LONGEST_PAUSE)
    return min((pause for pause in pauses if pause is not None), default=None)


def _pause_for(error: Exception, backoff: float) -> float | None:
    if isinstance(error, kopf.PermanentError):
        return None
    if isinstance(error, kopf.TemporaryError) and error.delay:
        return error.delay
    if isinstance(error, ApplydError) and error.outcome.retry_after is not None:
        return error.outcome.retry_after
    # Even what no retry mends can end without a trigger, as when a right is granted or a foreign object goes.
    return backoff
