"""One reconcile of one owner: the function, the apply and the status; or, while it is deleted, the clean-up."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import kopf

from applyd._async_client import AsyncClient
from applyd._failure import ErrorKind
from applyd._options import ApplyOptions, OwnerEvent
from applyd._outcome import ApplydError, Outcome
from applyd.kopf._function import Desired
from applyd.kopf._settings import Settings

_FUNCTION_FAILED = "ReconcileError"
# A condition's message may have 32 KiB, and an Event's less.
_LONGEST_MESSAGE = 1000


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    """Empty if no call was made."""
    error: Exception | None = None
    """That of the function, or of the call."""
    status_error: Exception | None = None
    owner_is_gone: bool = False


def is_being_deleted(owner: Mapping[str, Any]) -> bool:
    return bool(owner["metadata"].get("deletionTimestamp"))


def describe(error: Exception) -> str:
    """The text of an arbitrary exception may hold a secret. applyd's never does, and kopf's are written to be shown."""
    if isinstance(error, (ApplydError, kopf.PermanentError, kopf.TemporaryError)):
        return str(error)[:_LONGEST_MESSAGE]
    return f"{type(error).__name__} was raised; the operator's log says where"


@dataclass(frozen=True)
class Steps:
    client: AsyncClient
    settings: Settings
    owner: Mapping[str, Any]
    dry_run: bool = False

    async def run(self, function: Callable[[], Awaitable[Desired]]) -> Attempt:
        if is_being_deleted(self.owner):
            # Without our finalizer the objects are the garbage collector's, which waits for those of others.
            is_held = self.settings.finalizer in (self.owner["metadata"].get("finalizers") or ())
            return await self._finalize() if is_held else Attempt(Outcome())

        attempt, desired = await self._apply(function)
        if self.dry_run:
            return attempt

        try:
            await self._write_status(attempt, desired)
        except Exception as error:
            if _says_that_the_owner_is_gone(error):
                return Attempt(attempt.outcome, owner_is_gone=True)
            return replace(attempt, status_error=error)
        return attempt

    async def _apply(self, function: Callable[[], Awaitable[Desired]]) -> tuple[Attempt, Desired | None]:
        """Gives no `Desired` if the function has failed, or has returned what cannot be sent."""
        try:
            desired = await function()
        except Exception as error:
            return Attempt(Outcome(), error), None

        options: ApplyOptions = {**self.settings.apply, "owner": self.owner, "reads": desired.reads}
        if self.dry_run:
            options |= {"dry_run": True, "diff": "unified"}
        try:
            return Attempt(await self.client.apply(desired.objects, **options)), desired
        except ApplydError as error:
            return Attempt(error.outcome, error), desired
        except Exception as error:
            return Attempt(Outcome(), error), None

    async def _write_status(self, attempt: Attempt, desired: Desired | None) -> None:
        if desired is None:
            assert attempt.error
            await self._write_failure(describe(attempt.error))
            return

        try:
            await self.client.apply_status(
                self.owner,
                conditions=attempt.outcome.conditions(),
                status=desired.status,
                field_manager=self.settings.field_manager,
                force=True,
                migrate_from=self.settings.former_managers,
            )
        except Exception as error:
            # Fields of the function's that cannot be stored must not leave an earlier Ready=True standing.
            if not isinstance(error, ApplydError) or error.kind is ErrorKind.INVALID:
                with suppress(ApplydError):
                    await self._write_failure(describe(attempt.error or error))
            raise

    async def _write_failure(self, message: str) -> None:
        ready = {"type": "Ready", "status": "False", "reason": _FUNCTION_FAILED, "message": message}
        await self._write_conditions([ready], OwnerEvent(_FUNCTION_FAILED, message, warning=True))

    async def _write_conditions(self, conditions: Sequence[Mapping[str, Any]], *events: OwnerEvent) -> None:
        """An apply removes what it leaves out, so it repeats our earlier fields and takes no other manager's."""
        manager = self.settings.field_manager
        earlier = await self.client.extract(self.owner, field_manager=manager, subresource="status")
        await self.client.apply_status(
            self.owner,
            conditions=conditions,
            status=earlier.object_as(dict).get("status"),
            field_manager=manager,
            force=True,
            events=events,
        )

    async def _finalize(self) -> Attempt:
        try:
            for options in self.settings.finalizes:
                outcome = await self.client.finalize(self.owner, **(options | {"dry_run": self.dry_run}))
                if not outcome.ready:
                    break
        except ApplydError as error:
            if not self.dry_run:
                # The clean-up is tried again anyway, and this with it.
                with suppress(ApplydError):
                    await self._write_conditions(error.outcome.conditions())
            return Attempt(error.outcome, error)
        return Attempt(outcome)


def _says_that_the_owner_is_gone(error: Exception) -> bool:
    """The only precondition of a status is the owner's uid."""
    if not isinstance(error, ApplydError):
        return False
    return error.kind is ErrorKind.NOT_FOUND or (error.kind is ErrorKind.STALE and not error.retryable)
