"""The asyncio client."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterable
from typing import Any
from weakref import WeakSet

import grpc
from typing_extensions import Self, Unpack

from applyd._async_watch import AsyncWatch
from applyd._decode import read_event
from applyd._events import Event
from applyd._failure import read_status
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
from applyd._outcome import Outcome, gather, raise_if_failed
from applyd._replies import Extracted, Info, Patched, read_extracted, read_info, read_patched
from applyd._requests import DEFAULT_TIMEOUT, Call, Requests
from applyd._transport import CHANNEL_OPTIONS, Endpoint, start
from applyd._watch_history import WatchHistory
from applyd.v1.service_pb2_grpc import ApplyServiceStub


class AsyncClient:
    """`Client` for asyncio, with the same arguments and methods. Cancelling a task cancels its call.

    It can be made before there is an event loop, and serves one loop at a time.
    """

    def __init__(
        self, *, field_manager: str = "", endpoint: str | None = None, timeout: Seconds = DEFAULT_TIMEOUT
    ) -> None:
        self._requests = Requests(field_manager, timeout)
        self._endpoint = Endpoint.resolve(endpoint)
        self._connection: _Connection | None = None
        self._watches: WeakSet[AsyncWatch] = WeakSet()
        self._closed = False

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
        history = WatchHistory(self._endpoint.name, self._requests.watch(options))
        watch = AsyncWatch(lambda: self._stub().Watch(history.request, wait_for_ready=True), history)
        if self._closed:
            raise ValueError("the client is closed")
        self._watches.add(watch)
        return watch

    async def info(self, *, timeout: Seconds | None = None) -> Info:
        """Describes the sidecar and its cluster. Like every call, it waits for the sidecar to start."""
        return read_info(await self._ask(self._requests.info(timeout)))

    async def close(self) -> None:
        """Closes the connection, cancels the calls of other tasks, and ends every watch."""
        self._closed = True
        for watch in list(self._watches):
            await watch.close()
        if self._connection:
            await self._connection.channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _start(self, call: Call) -> Any:
        return start(self._stub(), call)

    def _stub(self) -> ApplyServiceStub:
        if self._closed:
            raise ValueError("the client is closed")
        connection = self._connection
        if connection is None or connection.loop is not asyncio.get_running_loop():
            connection = self._connection = _Connection(self._endpoint)
        return connection.stub

    async def _checked(self, call: Call) -> Call:
        if not call.new_features:
            return call
        deadline = time.monotonic() + call.timeout
        refuse_missing(call.new_features, await self.info(timeout=call.timeout))
        return call.until(deadline)

    async def _ask(self, call: Call) -> Any:
        call = await self._checked(call)
        with self._endpoint.typed_errors(call):
            return await self._start(call)

    async def _finish(self, call: Call) -> Outcome:
        return gather([event async for event in self._stream(call)])

    async def _stream(self, call: Call) -> AsyncGenerator[Event, None]:
        call = await self._checked(call)
        events: list[Event] = []
        failure = None
        deadline = time.monotonic() + call.timeout
        stream = self._start(call)
        try:
            async for response in stream:
                if event := read_event(response):
                    events.append(event)
                    yield event
        except grpc.RpcError as status:
            failure = read_status(status, self._endpoint.name, deadline)
        finally:
            stream.cancel()
        raise_if_failed(events, failure)


class _Connection:
    """A channel works only in the loop that made it, and tests commonly run a loop each."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.loop = asyncio.get_running_loop()
        self.channel = grpc.aio.insecure_channel(endpoint.target, CHANNEL_OPTIONS)
        self.stub = ApplyServiceStub(self.channel)
