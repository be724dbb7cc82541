"""Runs the reconciles of one kind: each owner's in turn, and several owners' side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from applyd.kopf._attempt import Attempt, is_being_deleted
from applyd.kopf._timing import is_news, pause_after

_AT_ONCE = 16


@dataclass
class Owner:
    """A custom resource, and where its reconciles stand."""

    body: Mapping[str, Any]
    context: Mapping[str, Any]
    """The other arguments that kopf gave with it, such as `logger` and `memo`."""
    is_served: bool = False
    """kopf has this operator handle it: the filter matches, and no peer has precedence."""
    is_ours_to_clean_up: bool = False
    """It is being deleted and the filter matches. kopf runs no daemon for it then, so `is_served` cannot tell."""
    is_gone: bool = False
    is_due: bool = False
    failures: int = 0
    forgotten: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] | None = None
    timer: asyncio.TimerHandle | None = None

    @property
    def is_ours(self) -> bool:
        return self.is_ours_to_clean_up if is_being_deleted(self.body) else self.is_served


class Queue:
    def __init__(self, ready: asyncio.Event, reconcile: Callable[[Owner], Awaitable[Attempt]]) -> None:
        self.owners: dict[str, Owner] = {}
        """By uid."""
        self._ready = ready
        self._reconcile = reconcile
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()

    def note(self, body: Mapping[str, Any], context: Mapping[str, Any], *, is_ours_to_clean_up: bool) -> None:
        uid = body["metadata"]["uid"]
        is_new = uid not in self.owners
        owner = self.owners.setdefault(uid, Owner(body, context))
        needs_reconcile = is_new or owner.is_gone or is_news(owner.body, body)
        needs_reconcile |= is_ours_to_clean_up != owner.is_ours_to_clean_up

        owner.body, owner.context, owner.is_gone = body, context, False
        owner.is_ours_to_clean_up = is_ours_to_clean_up
        if needs_reconcile:
            owner.failures = 0
            self.wake(uid)

    def forget(self, uid: str) -> None:
        """A reconcile that is under way ends by itself."""
        if owner := self.owners.pop(uid, None):
            owner.is_gone = True
            owner.forgotten.set()
            if owner.timer:
                owner.timer.cancel()

    def wake(self, uid: str) -> None:
        """An owner that kopf has yet to report is reconciled when it does."""
        if owner := self.owners.get(uid):
            owner.is_due = True
            if owner.task is None or owner.task.done():
                owner.task = asyncio.create_task(self._work(owner))
                self._tasks.add(owner.task)
                owner.task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for uid in list(self.owners):
            self.forget(uid)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _work(self, owner: Owner) -> None:
        while owner.is_due:
            async with self._slots:
                # The stream can be lost again before this task's turn comes.
                while not self._ready.is_set():
                    await self._ready.wait()
                owner.is_due = False
                if owner.is_ours and not owner.is_gone:
                    self._plan_next(owner, await self._reconcile(owner))

    def _plan_next(self, owner: Owner, attempt: Attempt) -> None:
        pause = pause_after(attempt, owner.failures)
        owner.failures = owner.failures + 1 if attempt.error or attempt.status_error else 0
        # kopf reports no deletion that falls into a gap of its watch.
        owner.is_gone = owner.is_gone or attempt.owner_is_gone

        if owner.timer:
            owner.timer.cancel()
        if pause is not None and not owner.is_gone:
            owner.timer = asyncio.get_running_loop().call_later(pause, self.wake, owner.body["metadata"]["uid"])
