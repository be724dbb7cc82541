"""The asyncio watch."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc
from typing_extensions import Self

from applyd._async_connector import AsyncConnector, AsyncLink
from applyd._link import failure_of
from applyd._options import Seconds
from applyd._outcome import ApplydError
from applyd._requests import duration
from applyd._watch_events import WatchEvent
from applyd._watch_history import WatchHistory


class AsyncWatch:
    """`Watch` for asyncio. `AsyncClient.watch` makes one. Cancelling a task that waits for an event closes it."""

    def __init__(self, connector: AsyncConnector, history: WatchHistory) -> None:
        self._connector = connector
        self._history = history
        self._link: AsyncLink | None = None
        self._call: Any = None
        # Each read is a task of its own, so that a close can cancel it and leave the reader's task alone.
        self._next: asyncio.Task[WatchEvent | None] | None = None
        self._reading = asyncio.Lock()
        self._closed = False
        self._synced_or_closed = asyncio.Event()

    @property
    def healthy(self) -> bool:
        """For a probe: by the events read so far, the stream is up and has synced, and applyd's Health is good."""
        return self._history.healthy and not self._closed

    async def wait_until_synced(self, timeout: Seconds | None = None) -> None:
        """Waits for the first `Synced`, and takes no event away. After a TIMEOUT the watch goes on.

        With `members`, those come first, so another task must be iterating.
        """
        if not self._synced_or_closed.is_set() and not self._history.members:
            self._begin_read()
        seconds = None if timeout is None else duration(timeout).total_seconds()
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._synced_or_closed.wait(), seconds)
        self._history.raise_unless_synced(closed=self._closed)

    async def close(self) -> None:
        """Cancels the call, and ends the iteration."""
        self._end()
        if self._next:
            self._next.cancel()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> WatchEvent:
        async with self._reading:
            read = self._begin_read()
            try:
                await asyncio.wait([read])
            except asyncio.CancelledError:
                await self.close()
                raise
            self._next = None

        event = None if read.cancelled() else read.result()
        self._history.raise_if_failed()
        if event is None or self._closed:
            raise StopAsyncIteration
        return event

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _end(self) -> None:
        self._closed = True
        if self._call:
            self._call.cancel()
        self._synced_or_closed.set()

    def _begin_read(self) -> "asyncio.Task[WatchEvent | None]":
        if self._next is None:
            self._next = asyncio.create_task(self._read())
        return self._next

    async def _read(self) -> WatchEvent | None:
        """None once the watch has ended."""
        event = None
        try:
            while event is None and not self._closed and not self._history.failed:
                if self._call is None:
                    await self._open()
                else:
                    event = await self._read_from_call()
        finally:
            if event is None:
                self._end()
        if self._history.ever_synced:
            self._synced_or_closed.set()
        return event

    async def _open(self) -> None:
        await asyncio.sleep(self._history.pause)
        self._history.opened()
        try:
            self._link = await self._connector.connect()
            self._call = self._link.watch(self._history.request)
        except ApplydError as error:
            self._history.lost(failure_of(error))

    async def _read_from_call(self) -> WatchEvent | None:
        assert self._link
        failure = None
        try:
            response = await asyncio.wait_for(self._link.answer(self._call.read()), self._history.silence_limit)
            if response is not grpc.aio.EOF:
                return self._history.received(response)
        except (grpc.RpcError, ApplydError) as error:
            failure = self._link.failure(error)
        except asyncio.TimeoutError:
            pass
        self._call.cancel()
        self._call = None
        return self._history.lost(failure)
