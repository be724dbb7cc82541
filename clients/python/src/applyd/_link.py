"""Calls on one channel, for the blocking and the asyncio client alike."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from applyd._child import Child
from applyd._failure import Failure, is_disconnect, read_status
from applyd._outcome import ApplydError
from applyd._requests import Call
from applyd._spawn import child_ended
from applyd._transport import Endpoint, start
from applyd.v1 import watch_pb2
from applyd.v1.service_pb2_grpc import ApplyServiceStub


class Link:
    """`child` is the process at the other end, if we have spawned it."""

    def __init__(self, channel: Any, endpoint: Endpoint, child: Child | None) -> None:
        self.channel = channel
        self.child = child
        self._endpoint = endpoint
        self._stub = ApplyServiceStub(channel)

    def start(self, call: Call) -> Any:
        with self._while_usable():
            return start(self._stub, call, self._endpoint)

    def watch(self, request: watch_pb2.WatchRequest) -> Any:
        with self._while_usable():
            return self._stub.Watch(
                request, metadata=self._endpoint.metadata(), wait_for_ready=self._endpoint.may_be_late
            )

    def failure(self, error: grpc.RpcError | ApplydError, deadline: float = math.inf) -> Failure:
        """Why a call ended. The deadline is by `time.monotonic`."""
        if isinstance(error, ApplydError):
            return failure_of(error)
        # A dying process frees its port before its exit can be seen, and a retry must not dial that.
        if self.child and is_disconnect(error):
            self.child.stop()
        return read_status(error, self._endpoint.name, deadline)

    @contextmanager
    def typed_errors(self, call: Call) -> Iterator[None]:
        deadline = time.monotonic() + call.timeout
        try:
            yield
        except grpc.RpcError as status:
            raise ApplydError(self.failure(status, deadline)) from None

    @contextmanager
    def _while_usable(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, grpc.aio.UsageError):
            # So gRPC refuses a channel that has just been closed.
            if self.child and not self.child.usable:
                raise child_ended() from None
            raise


def failure_of(error: ApplydError) -> Failure:
    assert error.outcome.error
    return error.outcome.error
