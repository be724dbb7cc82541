"""The blocking client."""

import threading
import time
from collections.abc import Generator, Iterable
from typing import Any
from weakref import WeakSet

import grpc
from typing_extensions import Self, Unpack

from applyd._connector import Connector
from applyd._decode import read_event
from applyd._events import Event
from applyd._features import refuse_missing
from applyd._link import Link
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
from applyd._spawn import Spawn, choose_sidecar
from applyd._watch import Watch
from applyd._watch_history import WatchHistory


class Client:
    """Calls the applyd sidecar. Make one and share it: it is safe between threads.

    An object is a mapping (a kopf body is one), a model of lightkube or the `kubernetes` package, or a
    class from `applyd generate`. A call that fails raises `ApplydError`.

    Args:
        field_manager: The name under which written fields are owned, unless a call gives another.
        endpoint: unix:///path or a loopback host:port. The default is APPLYD_ENDPOINT, then 127.0.0.1:50051.
        spawn: Start a private applyd at the first call, in place of an endpoint. It ends with the client.
        timeout: The deadline of each call, on top of its wait. It includes waiting for the sidecar to start.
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
        self._connector = Connector(choose_sidecar(endpoint, spawn))
        self._watches: WeakSet[Watch] = WeakSet()
        self._closing = threading.Lock()
        self._closed = False

    def apply(self, objects: object, **options: Unpack[ApplyOptions]) -> Outcome:
        """Makes the cluster hold an object, YAML or JSON text, an `item`, or a list of those. None is skipped."""
        return gather(list(self.apply_events(objects, **options)))

    def apply_events(self, objects: object, **options: Unpack[ApplyOptions]) -> Generator[Event, None, None]:
        """Like `apply`, but yields events as they come. Iterating starts the call, and closing cancels it."""
        return self._stream(self._requests.apply(objects, options))

    def apply_status(
        self,
        object: object,
        *,
        conditions: Iterable[object] | None = None,
        status: object = None,
        **options: Unpack[StatusOptions],
    ) -> Outcome:
        """Applies an object's status, and nothing else of it. Conditions get the object's generation.

        As in any apply, what this manager set before and now leaves out is removed.
        """
        return gather(list(self._stream(self._requests.apply_status(object, conditions, status, options))))

    def delete(self, objects: object, **options: Unpack[DeleteOptions]) -> Outcome:
        """Deletes what `apply` takes, or `ObjectRef`s. A uid or resourceVersion in one is a precondition."""
        return gather(list(self.delete_events(objects, **options)))

    def delete_events(self, objects: object, **options: Unpack[DeleteOptions]) -> Generator[Event, None, None]:
        """Like `delete`, but yields events as they come. Iterating starts the call, and closing cancels it."""
        return self._stream(self._requests.delete(objects, options))

    def finalize(self, owner: object, **options: Unpack[FinalizeOptions]) -> Outcome:
        """Removes what was applied with prune for an owner that is being deleted.

        It never waits. Call it again after `retry_after`, and remove the owner's finalizer once it is `ready`.
        """
        return gather(list(self._stream(self._requests.finalize(owner, options))))

    def patch(
        self, object: object, patch: object, *, type: PatchType = "merge", **options: Unpack[PatchOptions]
    ) -> Patched:
        """Changes part of an existing object, given as itself or an `ObjectRef`. The patch is data or text."""
        return read_patched(self._ask(self._requests.patch(object, patch, type, options)))

    def edit(self, original: object, modified: object, **options: Unpack[PatchOptions]) -> Patched:
        """Sends the difference between an object as it was read and a changed copy of it."""
        return read_patched(self._ask(self._requests.edit(original, modified, options)))

    def extract(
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
        return read_extracted(self._ask(call))

    def watch(self, **options: Unpack[WatchOptions]) -> Watch:
        """Says whenever a set that was applied with prune needs another apply, until it is closed.

        Meanwhile an apply that changes nothing costs no request. Iterating or waiting starts it.
        """
        history = WatchHistory(self._connector.name, self._requests.watch(options))
        watch = Watch(self._connector, history)
        with self._closing:
            if self._closed:
                raise ValueError("the client is closed")
            self._watches.add(watch)
        return watch

    def info(self, *, timeout: Seconds | None = None) -> Info:
        """Describes the sidecar and its cluster. Like every call, it waits for the sidecar to start."""
        return read_info(self._ask(self._requests.info(timeout)))

    def close(self) -> None:
        """Closes the connection, cancels the calls of other threads, and ends every watch and a spawned applyd."""
        with self._closing:
            self._closed = True
        for watch in list(self._watches):
            watch.close()
        self._connector.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, call: Call) -> tuple[Link, Call]:
        """Checks the features and waits for a child, both within the call's deadline."""
        deadline = time.monotonic() + call.timeout
        if call.new_features:
            refuse_missing(call.new_features, self.info(timeout=call.timeout))
        return self._connector.connect(deadline - time.monotonic()), call.until(deadline)

    def _ask(self, call: Call) -> Any:
        link, call = self._prepare(call)
        with link.typed_errors(call):
            return link.start(call)

    def _stream(self, call: Call) -> Generator[Event, None, None]:
        link, call = self._prepare(call)
        events: list[Event] = []
        failure = None
        deadline = time.monotonic() + call.timeout
        stream = link.start(call)
        try:
            for response in stream:
                if event := read_event(response):
                    events.append(event)
                    yield event
        except grpc.RpcError as status:
            failure = link.failure(status, deadline)
        finally:
            stream.cancel()
        raise_if_failed(events, failure)
