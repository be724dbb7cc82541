"""A reconciler while its operator runs: it hears of owners from kopf, and of their sets from applyd's watch."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import kopf

from applyd._async_client import AsyncClient
from applyd._outcome import ApplydError
from applyd._watch_events import Health, Member, Synced, Trigger, WatchEvent
from applyd.kopf._attempt import Attempt, Steps, describe, is_being_deleted
from applyd.kopf._function import Function
from applyd.kopf._live import Members
from applyd.kopf._queue import Owner, Queue
from applyd.kopf._settings import Settings

LOG = logging.getLogger("applyd.kopf")
_PAUSE_AFTER_REFUSAL = 30.0


class Controller:
    def __init__(
        self, client: AsyncClient, settings: Settings, function: Function, when: Callable[..., bool] | None
    ) -> None:
        self.client = client
        self._settings = settings
        self._function = function
        self._when = when
        self._members = Members()
        # Until the watch has synced, `live` would lack objects and no trigger would follow an apply.
        self._synced = asyncio.Event()
        self._queue = Queue(self._synced, self._reconcile)
        self._watching: asyncio.Task[None] | None = None

    def on_event(self, arguments: Mapping[str, Any]) -> None:
        """Takes the arguments of a kopf handler. A replica that is paused for a peer gets no events."""
        event, resource = arguments["event"], arguments["resource"]
        # The decorator has only the plural, so the kind is first known here.
        if self._watching is None:
            kind = f"{resource.kind}.{resource.group}".rstrip(".")
            self._watching = asyncio.create_task(self._watch(kind))
            self._watching.add_done_callback(_log_crash)

        if event["type"] == "DELETED":
            self._queue.forget(event["object"]["metadata"]["uid"])
            return

        # A reconcile comes after the event, so a patch would be lost.
        context = {name: value for name, value in arguments.items() if name not in ("event", "type", "patch")}
        is_ours = is_being_deleted(event["object"]) and (self._when is None or bool(self._when(**arguments)))
        self._queue.note(event["object"], context, is_ours_to_clean_up=is_ours)

    async def serve(self, uid: str, stopped: kopf.DaemonStopped) -> None:
        """Lets an owner be reconciled until kopf stops its daemons, as it does when a peer takes precedence."""
        if (owner := self._queue.owners.get(uid)) is None:
            return
        owner.is_served = True
        self._queue.wake(uid)

        # Without a finalizer the owner just vanishes, and kopf then stops nothing.
        waits = [asyncio.ensure_future(stopped.wait()), asyncio.ensure_future(owner.forgotten.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            owner.is_served = False
            for wait in waits:
                wait.cancel()

    async def close(self) -> None:
        await self._queue.close()
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])

    async def _watch(self, kind: str) -> None:
        while True:
            watch = self.client.watch(
                field_manager=self._settings.field_manager,
                owner_kind=kind,
                members=self._function.wants_live,
                skip_initial_resync=True,
            )
            try:
                async with watch:
                    async for event in watch:
                        self._on_watch_event(event)
                return
            except ApplydError as error:
                LOG.error("No %s is reconciled until applyd can watch: %s", kind, error)

            self._lose_sync()
            for uid in self._queue.owners:
                self._queue.wake(uid)
            await asyncio.sleep(_PAUSE_AFTER_REFUSAL)

    def _on_watch_event(self, event: WatchEvent) -> None:
        match event:
            case Synced():
                self._synced.set()
            case Health(healthy=False, kinds=()):
                LOG.warning("The connection to applyd is lost. Reconciles wait until it is back.")
                self._lose_sync()
            case Member(set_name=self._settings.set_name):
                self._members.note(event)
            case Trigger(owner=owner) if owner:
                self._queue.wake(owner.uid)

    def _lose_sync(self) -> None:
        """The next stream sends every member again."""
        self._synced.clear()
        self._members = Members()

    async def _reconcile(self, owner: Owner) -> Attempt:
        body, context = owner.body, owner.context
        function = partial(self._function.call, body, self._members.of(body), context)
        attempt = await Steps(self.client, self._settings, body).run(function)

        if attempt.error:
            _log_error(context["logger"], "The reconcile failed", attempt.error)
        if attempt.status_error:
            _log_error(context["logger"], "The status was not written", attempt.status_error)
        for warning in attempt.outcome.summary.warnings if attempt.outcome.summary else ():
            context["logger"].warning(warning)
        return attempt


def _log_error(logger: kopf.Logger, what: str, error: Exception) -> None:
    if isinstance(error, (ApplydError, kopf.PermanentError, kopf.TemporaryError)):
        logger.error("%s: %s", what, describe(error))
        return

    frames = "".join(traceback.format_tb(error.__traceback__))
    hint = "Its text may hold secrets, so only --verbose shows it."
    logger.error("%s with %s. %s\n%s", what, type(error).__name__, hint, frames)
    logger.debug("%s:", what, exc_info=error)


def _log_crash(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and task.exception():
        LOG.critical("The watch has ended, and nothing more is reconciled.", exc_info=task.exception())
