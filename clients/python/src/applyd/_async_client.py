"""The asyncio client."""

import time
from collections.abc import AsyncGenerator, Iterable
from typing import Any
from weakref import WeakSet

import grpc
from typing_extensions import Self, Unpack

from applyd._async_connector import AsyncConnector, AsyncLink
from applyd._async_watch import AsyncWatch
from applyd._decode import read_event
from applyd._events import Event
from applyd._features import refuse_missing
from applyd._options import (
    ApplyOptions,
    DeleteOptions,
    FinalizeOptions,
    PatchOptions,
    PatchType,
    Seconds,
    StatusOptions,
    WatchOptions,
)
from applyd._outcome import ApplydError, Outcome, gather, raise_if_failed
from applyd._replies import Extracted, Info, Patched, read_extracted, read_info, read_patched
from applyd._requests import DEFAULT_TIMEOUT, Call, Requests
from applyd._spawn import Spawn, choose_sidecar
from applyd._watch_history import WatchHistory


class AsyncClient:
    """`Client` for asyncio, with the same arguments and methods. Cancelling a task cancels its call.

    It can be made before there is an event loop, and serves one loop at a time.
    """

    def __init__(
        self,
        *,
        field_manager: str = "",
        endpoint: str | None = None,
        spawn: bool | Spawn = False,
        timeout: Seconds = DEFAULT_TIMEOUT,
    ) -> None:
        self._requests = Requests(field_manager, timeout)
        self._connector = AsyncConnector(choose_sidecar(endpoint, spawn))
        self._watches: WeakSet[AsyncWatch] = WeakSet()

    async def apply(self, objects: object, **options: Unpack[ApplyOptions]) -> Outcome:
        """Makes the cluster hold an object, YAML or JSON text, an `item`, or a list of those. None is skipped."""
        return await self._finish(self._requests.apply(objects, options))

    def apply_events(self, objects: object, **options: Unpack[ApplyOptions]) -> AsyncGenerator[Event, None]:
        """Like `apply`, but yields events as they come. Iterating starts the call, and closing cancels it."""
        return self._stream(self._requests.apply(objects, options))

    async def apply_status(
        self,
        object: object,
        *,
        conditions: Iterable[object] | None = None,
        status: object = None,
        **options: Unpack[StatusOptions],
    ) -> Outcome:
        """Applies an object's status, and nothing else of it. See `Client.apply_status`."""
        return await self._finish(self._requests.apply_status(object, conditions, status, options))

    async def delete(self, objects: object, **options: Unpack[DeleteOptions]) -> Outcome:
        """Deletes what `apply` takes, or `ObjectRef`s. A uid or resourceVersion in one is a precondition."""
        return await self._finish(self._requests.delete(objects, options))

    def delete_events(self, objects: object, **options: Unpack[DeleteOptions]) -> AsyncGenerator[Event, None]:
        """Like `delete`, but yields events as they come. Iterating starts the call, and closing cancels it."""
        return self._stream(self._requests.delete(objects, options))

    async def finalize(self, owner: object, **options: Unpack[FinalizeOptions]) -> Outcome:
        """Removes what was applied with prune for an owner that is being deleted.

        It never waits. Call it again after `retry_after`, and remove the owner's finalizer once it is `ready`.
        """
        return await self._finish(self._requests.finalize(owner, options))

    async def patch(
        self, object: object, patch: object, *, type: PatchType = "merge", **options: Unpack[PatchOptions]
    ) -> Patched:
        """Changes part of an existing object, given as itself or an `ObjectRef`. The patch is data or text."""
        return read_patched(await self._ask(self._requests.patch(object, patch, type, options)))

    async def edit(self, original: object, modified: object, **options: Unpack[PatchOptions]) -> Patched:
        """Sends the difference between an object as it was read and a changed copy of it."""
        return read_patched(await self._ask(self._requests.edit(original, modified, options)))

    async def extract(
        self,
        object: object,
        *,
        field_manager: str | None = None,
        subresource: str = "",
        timeout: Seconds | None = None,
        required_features: str | Iterable[str] = (),
    ) -> Extracted:
        """Reads what a manager, by default the client's, has applied to an object, and who owns the rest."""
        call = self._requests.extract(
            object, field_manager, subresource, timeout=timeout, required_features=required_features
        )
        return read_extracted(await self._ask(call))

    def watch(self, **options: Unpack[WatchOptions]) -> AsyncWatch:
        """Says whenever a set that was applied with prune needs another apply, until it is closed.

        Meanwhile an apply that changes nothing costs no request. Iterating or waiting starts it.
        """
        history = WatchHistory(self._connector.name, self._requests.watch(options))
        watch = AsyncWatch(self._connector, history)
        if self._connector.closed:
            raise ValueError("the client is closed")
        self._watches.add(watch)
        return watch

    async def info(self, *, timeout: Seconds | None = None) -> Info:
        """Describes the sidecar and its cluster. Like every call, it waits for the sidecar to start."""
        return read_info(await self._ask(self._requests.info(timeout)))

    async def close(self) -> None:
        """Closes the connection, cancels the calls of other tasks, and ends every watch and a spawned applyd."""
        self._connector.closed = True
        for watch in list(self._watches):
            await watch.close()
        await self._connector.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _prepare(self, call: Call) -> tuple[AsyncLink, Call]:
        """Checks the features and waits for a child, both within the call's deadline."""
        deadline = time.monotonic() + call.timeout
        if call.new_features:
            refuse_missing(call.new_features, await self.info(timeout=call.timeout))
        return await self._connector.connect(deadline - time.monotonic()), call.until(deadline)

    async def _ask(self, call: Call) -> Any:
        link, call = await self._prepare(call)
        with link.typed_errors(call):
            pending = link.start(call)
            try:
                return await link.answer(pending)
            finally:
                pending.cancel()

    async def _finish(self, call: Call) -> Outcome:
        return gather([event async for event in self._stream(call)])

    async def _stream(self, call: Call) -> AsyncGenerator[Event, None]:
        link, call = await self._prepare(call)
        events: list[Event] = []
        failure = None
        deadline = time.monotonic() + call.timeout
        stream = link.start(call)
        try:
            while (response := await link.answer(stream.read())) is not grpc.aio.EOF:
                if event := read_event(response):
                    events.append(event)
                    yield event
        except (grpc.RpcError, ApplydError) as error:
            failure = link.failure(error, deadline)
        finally:
            stream.cancel()
        raise_if_failed(events, failure)
