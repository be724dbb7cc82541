"""The blocking client."""

import threading
import time
from collections.abc import Generator, Iterable
from typing import Any
from weakref import WeakSet

import grpc
from typing_extensions import Self, Unpack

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
from applyd._watch import Watch
from applyd._watch_history import WatchHistory
from applyd.v1.service_pb2_grpc import ApplyServiceStub


class Client:
    """Calls the applyd sidecar. Make one and share it: it is safe between threads.

    An object is a mapping (a kopf body is one), a model of lightkube or the `kubernetes` package, or a
    class from `applyd generate`. A call that fails raises `ApplydError`.

    Args:
        field_manager: The name under which written fields are owned, unless a call gives another.
        endpoint: unix:///path or a loopback host:port. The default is APPLYD_ENDPOINT, then 127.0.0.1:50051.
        timeout: The deadline of each call, on top of its wait. It includes waiting for the sidecar to start.
    """

    def __init__(
        self, *, field_manager: str = "", endpoint: str | None = None, timeout: Seconds = DEFAULT_TIMEOUT
    ) -> None:
        self._requests = Requests(field_manager, timeout)
        self._endpoint = Endpoint.resolve(endpoint)
        self._channel = grpc.insecure_channel(self._endpoint.target, CHANNEL_OPTIONS)
        self._stub = ApplyServiceStub(self._channel)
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
        history = WatchHistory(self._endpoint.name, self._requests.watch(options))
        watch = Watch(lambda: self._stub.Watch(history.request, wait_for_ready=True), history)
        with self._closing:
            if self._closed:
                raise ValueError("the client is closed")
            self._watches.add(watch)
        return watch

    def info(self, *, timeout: Seconds | None = None) -> Info:
        """Describes the sidecar and its cluster. Like every call, it waits for the sidecar to start."""
        return read_info(self._ask(self._requests.info(timeout)))

    def close(self) -> None:
        """Closes the connection, cancels the calls of other threads, and ends every watch."""
        with self._closing:
            self._closed = True
        for watch in list(self._watches):
            watch.close()
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, call: Call) -> Call:
        if not call.new_features:
            return call
        deadline = time.monotonic() + call.timeout
        refuse_missing(call.new_features, self.info(timeout=call.timeout))
        return call.until(deadline)

    def _ask(self, call: Call) -> Any:
        call = self._checked(call)
        with self._endpoint.typed_errors(call):
            return start(self._stub, call)

    def _stream(self, call: Call) -> Generator[Event, None, None]:
        call = self._checked(call)
        events: list[Event] = []
        failure = None
        deadline = time.monotonic() + call.timeout
        stream = start(self._stub, call)
        try:
            for response in stream:
                if event := read_event(response):
                    events.append(event)
                    yield event
        except grpc.RpcError as status:
            failure = read_status(status, self._endpoint.name, deadline)
        finally:
            stream.cancel()
        raise_if_failed(events, failure)
