"""The blocking watch."""

import threading
import time
import weakref
from concurrent.futures import Future
from typing import Any

import grpc
from typing_extensions import Self

from applyd._connector import Connector
from applyd._link import Link, failure_of
from applyd._options import Seconds
from applyd._outcome import ApplydError
from applyd._requests import duration
from applyd._watch_events import WatchEvent
from applyd._watch_history import WatchHistory
from applyd.v1 import watch_pb2

_WATCHDOG_INTERVAL = 1.0


class Watch:
    """An iterator of `WatchEvent`s that reconnects by itself. `Client.watch` makes one.

    Iterating or waiting starts it. It ends when it or its client is closed, from any thread, and raises `ApplydError`
    for a failure that no retry can mend.
    """

    def __init__(self, connector: Connector, history: WatchHistory) -> None:
        self._connector = connector
        self._history = history
        self._stream: _Stream | None = None
        self._ahead: WatchEvent | None = None
        self._started = False
        self._reading = threading.Lock()
        # Held to open or close, so that no stream opens after a close.
        self._opening = threading.Lock()
        self._closed = threading.Event()
        # The same as a future, to end a wait for a child's start.
        self._given_up: Future[None] = Future()
        self._synced_or_closed = threading.Event()

    @property
    def healthy(self) -> bool:
        """For a probe: by the events read so far, the stream is up and has synced, and applyd's Health is good."""
        return self._history.healthy and not self._closed.is_set()

    def wait_until_synced(self, timeout: Seconds | None = None) -> None:
        """Waits for the first `Synced`, and takes no event away. After a TIMEOUT the watch goes on.

        With `members`, those come first, so another thread must be iterating.
        """
        if not self._started and not self._history.members:
            self._started = True
            threading.Thread(target=self._read_ahead, name="applyd-watch", daemon=True).start()
        self._synced_or_closed.wait(None if timeout is None else duration(timeout).total_seconds())
        self._history.raise_unless_synced(closed=self._closed.is_set())

    def close(self) -> None:
        """Cancels the call, and ends the iteration."""
        with self._opening:
            if not self._closed.is_set():
                self._closed.set()
                self._given_up.set_result(None)
            if self._stream:
                self._stream.cancel()
        self._synced_or_closed.set()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> WatchEvent:
        with self._reading:
            event, self._ahead = self._ahead or self._read(), None
        self._history.raise_if_failed()
        if event is None or self._closed.is_set():
            raise StopIteration
        return event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_ahead(self) -> None:
        with self._reading:
            if not self._history.ever_synced:
                self._ahead = self._read()

    def _read(self) -> WatchEvent | None:
        """None once the watch has ended."""
        event = None
        try:
            while event is None and (stream := self._connected()):
                event = self._read_from(stream)
        finally:
            if event is None:
                self.close()
        if self._history.ever_synced:
            self._synced_or_closed.set()
        return event

    def _connected(self) -> "_Stream | None":
        while self._stream is None and not self._history.failed and not self._closed.wait(self._history.pause):
            self._history.opened()
            try:
                self._open()
            except ApplydError as error:
                if not self._closed.is_set():
                    self._history.lost(failure_of(error))
            except ValueError:
                # The client has been closed since the pause.
                if not self._closed.is_set():
                    raise
        return None if self._closed.is_set() else self._stream

    def _open(self) -> None:
        link = self._connector.connect(unless=self._given_up)
        with self._opening:
            if not self._closed.is_set():
                self._stream = _Stream(link, self._history.request)

    def _read_from(self, stream: "_Stream") -> WatchEvent | None:
        failure = None
        try:
            if response := stream.read(self._history.silence_limit):
                return self._history.received(response)
        except grpc.RpcError as error:
            failure = stream.link.failure(error)
        with self._opening:
            self._stream = None
        return self._history.lost(failure)


class _Stream:
    """One call. gRPC cannot limit a single read, so a thread cancels the call if one takes too long."""

    def __init__(self, link: Link, request: watch_pb2.WatchRequest) -> None:
        self.link = link
        self._call = call = link.watch(request)
        self._read_deadline: float | None = None
        # A watch that is dropped without a close must not stay open, so the thread does not keep this alive.
        threading.Thread(target=_guard, args=(weakref.ref(self), call), name="applyd-watchdog", daemon=True).start()

    def read(self, limit: float | None) -> watch_pb2.WatchResponse | None:
        self._read_deadline = None if limit is None else time.monotonic() + limit
        try:
            return next(self._call, None)
        finally:
            self._read_deadline = None

    def is_silent(self) -> bool:
        deadline = self._read_deadline
        return deadline is not None and time.monotonic() > deadline

    def cancel(self) -> None:
        self._call.cancel()


def _guard(stream: "weakref.ref[_Stream]", call: Any) -> None:
    def is_wanted() -> bool:
        alive = stream()
        return alive is not None and not alive.is_silent()

    ended = threading.Event()
    if not call.add_callback(ended.set):
        return
    while not ended.wait(_WATCHDOG_INTERVAL):
        if not is_wanted():
            call.cancel()
            return
