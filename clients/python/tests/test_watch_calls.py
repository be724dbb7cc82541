"""What a watch looks like from the other side, against a server that each test plays by hand."""

import asyncio
import gc
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from typing import Any

import grpc
import pytest
from support import STYLES, fails

import applyd
from applyd import ErrorKind, Health, Synced
from applyd.v1 import service_pb2_grpc
from applyd.v1.watch_pb2 import WatchRequest, WatchResponse

SYNCED = WatchResponse(synced={})
TRIGGER = WatchResponse(trigger={"set_name": "web"})
LOST = Health(healthy=False)
END = grpc.StatusCode.OK


class Stream:
    """One call. It sends its events, ends at a status code, and otherwise stays open."""

    def __init__(self, steps: tuple[WatchResponse | grpc.StatusCode, ...]) -> None:
        self.steps: Queue[WatchResponse | grpc.StatusCode] = Queue()
        self.called = threading.Event()
        self.ended = threading.Event()
        self.sent = 0
        for step in steps:
            self.steps.put(step)


class Script(service_pb2_grpc.ApplyServiceServicer):
    def __init__(self) -> None:
        self.streams: Queue[Stream] = Queue()
        self.requests: list[WatchRequest] = []

    def stream(self, *steps: WatchResponse | grpc.StatusCode) -> Stream:
        stream = Stream(steps)
        self.streams.put(stream)
        return stream

    def Watch(self, request: WatchRequest, context: grpc.ServicerContext) -> Iterator[WatchResponse]:  # noqa: N802
        self.requests.append(request)
        self.time_remaining = context.time_remaining()
        if self.streams.empty():
            context.abort(grpc.StatusCode.NOT_FOUND, "the test expects no more calls")
        stream = self.streams.get()
        context.add_callback(lambda: (stream.ended.set(), stream.steps.put(END)))
        stream.called.set()
        while isinstance(step := stream.steps.get(), WatchResponse):
            yield step
            stream.sent += 1
        if step is not END:
            context.abort(step, "as scripted")


@pytest.fixture
def script(monkeypatch: pytest.MonkeyPatch) -> Iterator[Script]:
    script = Script()
    server = grpc.server(ThreadPoolExecutor(5))
    service_pb2_grpc.add_ApplyServiceServicer_to_server(script, server)
    monkeypatch.setenv("APPLYD_ENDPOINT", f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    yield script
    server.stop(None).wait()


@pytest.fixture(params=STYLES)
def client(request: pytest.FixtureRequest, script: Script) -> Iterator[Any]:
    with STYLES[request.param](field_manager="operator") as client:
        yield client


def test_every_option_reaches_the_request_which_has_no_deadline(client: Any, script: Script) -> None:
    script.stream(SYNCED)
    options = {"field_manager": "other", "owner_kind": "Lamp.example.com", "members": True, "observe_only": True}
    options["skip_initial_resync"] = True
    next(client.watch(namespaces="shop", required_features="novelty", **options))
    assert script.requests == [WatchRequest(namespaces=["shop"], required_features=["novelty", "watch"], **options)]
    assert len(script.requests[0].ListFields()) == len(WatchRequest.DESCRIPTOR.fields)
    assert script.time_remaining is None or script.time_remaining > 10**8
    with pytest.raises(TypeError, match="unexpected keyword argument 'timeout'"):
        client.watch(timeout=1)


def test_events_are_read_and_what_only_a_newer_server_knows_is_tolerated(client: Any, script: Script) -> None:
    kind = {"api_version": "v1", "kind": "Secret", "namespace": "shop", "reason": "refused"}
    readiness = {"state": "READY_STATE_FAILED", "reason": "crashed"}
    script.stream(
        WatchResponse(),
        SYNCED,
        WatchResponse(trigger={"cause": 99, "readiness": readiness}),
        WatchResponse(health={"kinds": [{"state": "WATCH_STATE_RECONNECTING", **kind}]}),
    )
    watch = client.watch()
    assert (next(watch), watch.healthy) == (Synced(), True)
    failed = applyd.Readiness(applyd.ReadyState.FAILED, "crashed")
    assert next(watch) == applyd.Trigger(None, "", "", None, applyd.TriggerCause.UNKNOWN, readiness=failed)
    assert next(watch) == Health(False, (applyd.KindHealth(state=applyd.WatchState.RECONNECTING, **kind),))
    assert not watch.healthy


def test_an_outage_is_reported_once_however_many_attempts_fail(client: Any, script: Script) -> None:
    script.stream(SYNCED, END)
    script.stream(grpc.StatusCode.UNAVAILABLE)
    script.stream(grpc.StatusCode.CANCELLED)
    script.stream(SYNCED)
    watch = client.watch()
    assert [(next(watch), watch.healthy) for _ in range(3)] == [(Synced(), True), (LOST, False), (Synced(), True)]


def test_the_resync_is_skipped_only_until_the_first_synced(client: Any, script: Script) -> None:
    script.stream(grpc.StatusCode.UNAVAILABLE)
    script.stream(SYNCED, END)
    script.stream(grpc.StatusCode.UNAVAILABLE)
    script.stream(SYNCED)
    watch = client.watch(skip_initial_resync=True)
    assert [next(watch) for _ in range(3)] == [Synced(), LOST, Synced()]
    assert [request.skip_initial_resync for request in script.requests] == [True, True, False, False]
    assert script.requests[0].required_features == ["watch"]


def test_a_lasting_failure_ends_the_watch(client: Any, script: Script) -> None:
    script.stream(SYNCED, grpc.StatusCode.INVALID_ARGUMENT)
    watch = client.watch()
    assert next(watch) == Synced()
    with fails(ErrorKind.INVALID):
        next(watch)
    assert (watch.healthy, len(script.requests)) == (False, 1)


def test_a_wait_takes_no_event_and_its_timeout_leaves_the_watch_alone(client: Any, script: Script) -> None:
    stream = script.stream()
    watch = client.watch()
    with fails(ErrorKind.TIMEOUT):
        watch.wait_until_synced(0.01)
    stream.steps.put(SYNCED)
    watch.wait_until_synced(90)
    watch.wait_until_synced(0)
    stream.steps.put(TRIGGER)
    assert (next(watch), next(watch).set_name) == (Synced(), "web")


def test_with_members_a_wait_needs_a_reader(client: Any, script: Script) -> None:
    script.stream(WatchResponse(member={}), SYNCED)
    watch = client.watch(members=True)
    with fails(ErrorKind.TIMEOUT) as caught:
        watch.wait_until_synced(0)
    assert "must iterate" in str(caught.value)
    assert [type(next(watch)) for _ in range(2)] == [applyd.Member, Synced]
    watch.wait_until_synced(0)


def test_silence_reconnects_but_not_reading_is_no_silence(
    client: Any, script: Script, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("applyd._watch_history._SILENCE", 2)
    unread_stream, unread = script.stream(SYNCED), client.watch()
    next(unread)

    # The first watch has had longer than this one when it gives up.
    silent_stream, silent = script.stream(SYNCED), client.watch()
    script.stream(SYNCED)
    assert [next(silent) for _ in range(3)] == [Synced(), LOST, Synced()]
    assert silent_stream.ended.wait(60)

    unread_stream.steps.put(TRIGGER)
    assert next(unread).set_name == "web"


def test_a_stalled_reader_holds_the_server_back(client: Any, script: Script) -> None:
    large = [WatchResponse(member={"object_json": "x" * 2**20})] * 100
    stalled_stream, stalled = script.stream(SYNCED, *large), client.watch()
    next(stalled)

    # As much again passes through another watch meanwhile.
    script.stream(*large)
    other = client.watch()
    for _ in large:
        next(other)
    assert stalled_stream.sent < len(large)


def test_a_watch_that_is_dropped_cancels_its_call(client: Any, script: Script) -> None:
    stream = script.stream(SYNCED)
    next(client.watch())
    gc.collect()
    assert stream.ended.wait(60)


def test_a_closed_client_starts_no_watch(client: Any) -> None:
    client.close()
    with pytest.raises(ValueError, match="closed"):
        client.watch()


@pytest.mark.parametrize("whole_client", [False, True])
def test_closing_from_another_thread_ends_the_watch(script: Script, whole_client: bool) -> None:
    stream = script.stream()
    with ThreadPoolExecutor() as threads, applyd.Client() as client, client.watch() as watch:
        reader, waiter = threads.submit(list, watch), threads.submit(watch.wait_until_synced)
        assert stream.called.wait(60)
        (client if whole_client else watch).close()
        assert reader.result(60) == []
        with pytest.raises(ValueError, match="closed before"):
            waiter.result(60)
        assert stream.ended.wait(60)


@pytest.mark.parametrize("how", ["watch", "client", "cancel"])
def test_closing_from_another_task_ends_the_watch(script: Script, how: str) -> None:
    stream = script.stream()

    async def close() -> None:
        async with applyd.AsyncClient() as client, client.watch() as watch:
            reader, waiter = asyncio.ensure_future(anext(watch, None)), asyncio.create_task(watch.wait_until_synced())
            assert await asyncio.to_thread(stream.called.wait, 60)
            if how == "cancel":
                reader.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await reader
            else:
                await (client if how == "client" else watch).close()
                assert await reader is None
            with pytest.raises(ValueError, match="closed before"):
                await waiter
            assert await asyncio.to_thread(stream.ended.wait, 60)

    asyncio.run(asyncio.wait_for(close(), 90))
