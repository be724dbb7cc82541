"""Clients that start their own applyd. These run on Windows too, with pytest alone."""

import asyncio
import gc
import json
import os
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import STYLES, TRANSPORTS, WINDOWS, actions, config_map, deployment, eventually, fails, running

import applyd
from applyd import Action, ErrorKind, Health, Spawn, Synced, Trigger, TriggerCause
from applyd.testing import FakeCluster

FAKE = Spawn(args=["--fake"])
SILENT = "import sys; sys.stdin.read()"


class Children(list):
    """The processes that were started. `stand_in` is Python code to run in applyd's place."""

    stand_in = None


@pytest.fixture(autouse=True)
def _no_cluster_of_the_developer(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("APPLYD_") and name != "APPLYD_BIN":
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))


@pytest.fixture
def children(monkeypatch, socket_folder):
    started = Children()

    class Recorded(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__([sys.executable, "-c", started.stand_in] if started.stand_in else command, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    # A child that is killed leaves its socket behind.
    monkeypatch.setenv("TMPDIR", str(socket_folder))
    return started


@pytest.fixture(params=STYLES)
def style(request):
    return STYLES[request.param]


@pytest.fixture(params=TRANSPORTS)
def client(request, style, children, monkeypatch, tmp_path):
    if request.param == "tcp" and not WINDOWS:
        # Without a folder for its socket, applyd takes a port.
        monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    with style(field_manager="operator", spawn=FAKE) as client:
        yield client


def test_the_child_lives_from_the_first_call_until_the_close(style, children, monkeypatch, capfd):
    monkeypatch.setenv("APPLYD_ENDPOINT", "not an endpoint")
    with style(field_manager="operator", spawn=FAKE) as client:
        assert children == []
        assert client.info().fake
        assert actions(client.apply(config_map())) == {"settings": Action.CREATED}
    assert [child.poll() for child in children] == [0]
    assert "standard input closed" in capfd.readouterr().err
    with style(spawn=FAKE) as unused:
        unused.close()
        with pytest.raises(ValueError, match="closed"):
            unused.info()
    assert len(children) == 1


def test_threads_share_one_child(children):
    with applyd.Client(spawn=FAKE) as client, ThreadPoolExecutor(8) as threads:
        assert all(threads.map(lambda _: client.info().fake, range(8)))
    assert len(children) == 1


def test_tasks_and_successive_loops_share_one_child(children):
    client = applyd.AsyncClient(spawn=FAKE)

    async def ask():
        return all(info.fake for info in await asyncio.gather(*(client.info() for _ in range(8))))

    assert asyncio.run(ask())
    assert asyncio.run(ask())
    asyncio.run(client.close())
    assert [child.poll() for child in children] == [0]


def test_mistakes_in_the_arguments_are_refused():
    for make in applyd.Client, applyd.AsyncClient:
        with pytest.raises(ValueError, match="not both"):
            make(endpoint="127.0.0.1:1", spawn=True)
        with pytest.raises(TypeError, match="bool or an applyd"):
            make(spawn="kubeconfig")
    with pytest.raises(TypeError, match="list of flags"):
        Spawn(args="--fake")


def test_plain_spawn_reaches_the_fixtures_cluster(style, applyd_fake):
    with style(field_manager="test", spawn=True) as client:
        client.apply(config_map(colour="red"))
        assert not client.info().fake
    assert applyd_fake.client.extract(config_map()).object_as(dict)["data"] == {"colour": "red"}


def test_two_clients_use_two_contexts(style, tmp_path):
    with FakeCluster() as first, FakeCluster() as second:
        # Neither name would survive a shell, or being an argument of its own.
        fakes = {"--fake": first, "a b;$c": second}
        config = {"apiVersion": "v1", "kind": "Config", "clusters": [], "contexts": []}
        for name, fake in fakes.items():
            server = fake.kubeconfig.read_text().split("server:")[1].split()[0]
            config["clusters"].append({"name": name, "cluster": {"server": server}})
            config["contexts"].append({"name": name, "context": {"cluster": name}})
        kubeconfig = tmp_path / "two clusters"
        kubeconfig.write_text(json.dumps(config))

        one, other = (style(field_manager="test", spawn=Spawn(kubeconfig=kubeconfig, context=name)) for name in fakes)
        with one, other:
            for client, name in zip([one, other], fakes, strict=True):
                client.apply(config_map(context=name))
        for name, fake in fakes.items():
            assert fake.client.extract(config_map()).object_as(dict)["data"] == {"context": name}


def test_a_failed_start_quotes_the_log_and_is_tried_again(style, children):
    with style(spawn=Spawn(args=["--no-such-flag"])) as client:
        for call in client.info, lambda: client.apply(config_map()):
            with fails(ErrorKind.UNAVAILABLE) as caught:
                call()
            assert caught.value.retryable
            assert "--no-such-flag" in str(caught.value)
    assert len(children) == 2


def test_a_watch_outlasts_failed_starts(style, children):
    children.stand_in = "raise SystemExit('no cluster yet')"
    with style(field_manager="operator", spawn=FAKE) as client:
        watch = client.watch()

        def has_failed():
            with fails(ErrorKind.TIMEOUT) as caught:
                watch.wait_until_synced(0.1)
            return "no cluster yet" in str(caught.value)

        eventually(has_failed)
        children.stand_in = None
        watch.wait_until_synced(90)
        assert next(watch) == Synced()


@pytest.mark.parametrize("variable", ["", "no-such-applyd"])
def test_a_missing_binary_names_the_cure(style, monkeypatch, tmp_path, variable):
    monkeypatch.setenv("APPLYD_BIN", variable)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("applyd._binary._from_wheel", tuple)
    with style(spawn=FAKE) as client:
        for call in client.info, lambda: next(client.watch()):
            with fails(ErrorKind.UNAVAILABLE) as caught:
                call()
            assert not caught.value.retryable
            assert "put applyd on PATH, or its path in APPLYD_BIN" in str(caught.value)


def test_a_slow_start_counts_against_the_deadline_and_a_close_ends_it(style, children):
    children.stand_in = SILENT
    with style(spawn=FAKE) as client:
        for wait in lambda: client.info(timeout=0.1), lambda: client.watch().wait_until_synced(0.1):
            with fails(ErrorKind.TIMEOUT):
                wait()
    assert [child.poll() for child in children] == [0]


def test_a_start_blocks_neither_the_loop_nor_a_cancel(children):
    children.stand_in = SILENT

    async def cancel():
        async with applyd.AsyncClient(spawn=FAKE) as client:
            call = asyncio.create_task(client.info())
            await asyncio.to_thread(eventually, lambda: children)
            assert call.cancel()
            with pytest.raises(asyncio.CancelledError):
                await call

    asyncio.run(cancel())


def test_closing_a_watch_ends_its_wait_for_the_start(children):
    children.stand_in = SILENT
    with ThreadPoolExecutor() as threads, applyd.Client(spawn=FAKE) as client, client.watch() as watch:
        reader = threads.submit(list, watch)
        eventually(lambda: children)
        watch.close()
        assert reader.result(90) == []


def test_a_child_that_does_not_stop_is_killed(style, children, monkeypatch):
    monkeypatch.setattr("applyd._spawn._GRACE", 0.1)
    children.stand_in = "import time; time.sleep(600)"
    with style(spawn=FAKE) as client, fails(ErrorKind.TIMEOUT):
        client.info(timeout=0.1)
    assert children[0].poll() not in (None, 0)


def test_a_stream_fails_when_the_child_dies_and_the_next_call_has_another(client, children):
    with fails(ErrorKind.UNAVAILABLE) as caught:
        for event in client.apply_events(deployment(), wait=600):
            if isinstance(event, applyd.Result):
                children[0].kill()
    assert (caught.value.retryable, actions(caught.value.outcome)) == (True, {"web": Action.CREATED})
    assert actions(client.apply(deployment())) == {"web": Action.CREATED}
    assert len(children) == 2


def test_an_unanswered_call_fails_when_the_child_dies(style, children):
    children.stand_in = """
import json, socket
listener = socket.create_server(("127.0.0.1", 0))
print(json.dumps({"endpoints": [f"127.0.0.1:{listener.getsockname()[1]}"], "token": "hidden"}), flush=True)
listener.accept()[0].recv(1)
"""
    with style(spawn=FAKE) as client:
        with fails(ErrorKind.UNAVAILABLE) as caught:
            client.info()
        assert caught.value.retryable
        assert "hidden" not in "".join(traceback.format_exception(caught.value))
        children.stand_in = None
        assert client.info().fake


def test_a_garbled_announcement_is_not_quoted(style, children):
    children.stand_in = """print('{"token": "hidden"')"""
    with style(spawn=FAKE) as client, fails(ErrorKind.UNAVAILABLE) as caught:
        client.info()
    assert "names no endpoint" in str(caught.value)
    assert "hidden" not in "".join(traceback.format_exception(caught.value))


def test_an_unavailable_cluster_costs_no_child(style, applyd_fake, children):
    with style(field_manager="test", spawn=True) as client:
        client.apply(config_map())
        applyd_fake.fail_requests(503, count=100, verb="patch")
        with fails(ErrorKind.UNAVAILABLE):
            client.patch(config_map(), {"data": {"a": "b"}})
        client.info()
    assert len(children) == 1


def test_a_watch_carries_on_with_the_next_child(style, applyd_fake, children):
    with style(field_manager="operator", spawn=True) as client:
        # A blocking read has no limit of its own.
        limit = threading.Timer(120, client.close)
        limit.daemon = True
        limit.start()
        client.apply(config_map(), prune=applyd.Prune(set_name="web"))
        watch = client.watch(skip_initial_resync=True)
        assert next(watch) == Synced()
        children[0].kill()
        assert Health(healthy=False) in watch
        assert Synced() in watch
        trigger = next(event for event in watch if isinstance(event, Trigger))
        assert (trigger.cause, trigger.set_name, len(children)) == (TriggerCause.RESYNC, "web", 2)
        limit.cancel()


def test_a_call_without_the_token_is_refused(client, capfd):
    client.info()
    log = []

    def logged_endpoint():
        log.append(capfd.readouterr().err)
        return "".join(log).partition('endpoints="')[2].partition('"')[0]

    with applyd.Client(endpoint=eventually(logged_endpoint)) as other, pytest.raises(applyd.ApplydError) as caught:
        other.info()
    assert "serves only the process that started it" in str(caught.value)
    assert client.info().fake


def test_a_client_that_is_dropped_ends_its_child(children):
    applyd.Client(spawn=FAKE).info()
    gc.collect()
    assert children[0].wait(90) == 0


PARENT = """
import functools, os, subprocess
import applyd

# The child inherits a copy of our output, which therefore ends only when both have gone.
os.set_inheritable(os.dup(1), True)
subprocess.Popen = functools.partial(subprocess.Popen, close_fds=False)
client = applyd.Client(spawn=applyd.Spawn(args=["--fake"]))
print(client.info().fake, flush=True)
input()
"""


def test_a_parent_that_is_killed_leaves_no_child():
    with running(sys.executable, "-c", PARENT) as (parent, answer):
        assert answer == "True"
        parent.kill()
        assert parent.communicate(timeout=90)[0] == ""
