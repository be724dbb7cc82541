"""The blocking client's way to its sidecar."""

import threading
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import grpc

from applyd._link import Link
from applyd._spawn import Spawner, endpoint_of
from applyd._transport import CHANNEL_OPTIONS, Endpoint


class Connector:
    """Has one channel for a given endpoint, or one for each child."""

    def __init__(self, sidecar: Endpoint | Spawner) -> None:
        self.name = sidecar.name
        self._sidecar = sidecar
        self._lock = threading.Lock()
        self._link: Link | None = None
        if isinstance(sidecar, Endpoint):
            self._link = Link(grpc.insecure_channel(sidecar.target, CHANNEL_OPTIONS), sidecar, None)

    def connect(self, timeout: float | None = None, *, unless: Future[None] | None = None) -> Link:
        """Waits for a child to start, but not past the timeout or once `unless` is done."""
        if isinstance(self._sidecar, Endpoint):
            assert self._link
            return self._link

        child = self._sidecar.child()
        awaited: list[Future[Any]] = [child.started, unless] if unless else [child.started]
        wait(awaited, None if timeout is None else min(timeout, threading.TIMEOUT_MAX), FIRST_COMPLETED)
        with self._lock:
            endpoint = endpoint_of(child)
            if self._link is None or self._link.child is not child:
                channel = grpc.insecure_channel(endpoint.target, CHANNEL_OPTIONS)
                self._link = Link(channel, endpoint, child)
                # Another user could take a dead child's port.
                child.ended.add_done_callback(lambda _: channel.close())
            return self._link

    def close(self) -> None:
        if isinstance(self._sidecar, Endpoint):
            self.connect().channel.close()
        elif child := self._sidecar.stop():
            child.join()
