"""The asyncio client's way to its sidecar."""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import grpc

from applyd._child import Child
from applyd._link import Link
from applyd._spawn import Spawner, child_ended, endpoint_of
from applyd._transport import CHANNEL_OPTIONS, Endpoint


class AsyncLink(Link):
    """A channel works only in the loop that made it, and tests commonly run a loop each."""

    def __init__(self, endpoint: Endpoint, child: Child | None) -> None:
        super().__init__(grpc.aio.insecure_channel(endpoint.target, CHANNEL_OPTIONS), endpoint, child)
        self.loop = asyncio.get_running_loop()
        self._ended = _in_loop(child.ended) if child else None
        if self._ended:
            # Another user could take a dead child's port.
            self._ended.add_done_callback(self._close_soon)

    async def answer(self, pending: Awaitable[Any]) -> Any:
        """Awaits a reply or a read. Closing a dead child's channel cancels those, which must not cancel the caller."""
        if self._ended is None:
            return await pending
        task = asyncio.ensure_future(pending)
        try:
            await asyncio.wait([task, self._ended], return_when=asyncio.FIRST_COMPLETED)
            if self._ended.done() and (task.cancelled() or not task.done()):
                raise child_ended()
            return task.result()
        finally:
            task.cancel()

    def _close_soon(self, _: object) -> None:
        # The loop alone would not keep the task alive.
        self._closing = self.loop.create_task(self.channel.close())


class AsyncConnector:
    """Has one channel for each loop and child, of which only the latest is used."""

    def __init__(self, sidecar: Endpoint | Spawner) -> None:
        self.name = sidecar.name
        self.closed = False
        self._sidecar = sidecar
        self._link: AsyncLink | None = None

    async def connect(self, seconds: float | None = None) -> AsyncLink:
        """Waits that long for a child to start."""
        if self.closed:
            raise ValueError("the client is closed")
        if isinstance(self._sidecar, Endpoint):
            child, endpoint = None, self._sidecar
        else:
            child = self._sidecar.child()
            if not child.started.done():
                await asyncio.wait([_in_loop(child.started)], timeout=seconds)
            endpoint = endpoint_of(child)

        link = self._link
        if link is None or link.child is not child or link.loop is not asyncio.get_running_loop():
            link = self._link = AsyncLink(endpoint, child)
        return link

    async def close(self) -> None:
        self.closed = True
        if self._link:
            await self._link.channel.close()
        if isinstance(self._sidecar, Spawner) and (child := self._sidecar.stop()):
            await asyncio.to_thread(child.join)


def _in_loop(future: Future[Any]) -> asyncio.Future[None]:
    """Done when the given one is. Unlike `asyncio.wrap_future`, it may outlive its loop, and passes no cancel on."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()

    def tell(_: object) -> None:
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(done.set_result, None)

    future.add_done_callback(tell)
    return done
