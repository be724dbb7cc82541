"""Processes and objects that the tests share."""

import asyncio
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import applyd
from applyd._binary import find_binary

ROOT = Path(__file__).parents[3]
CRD = (ROOT / "examples" / "site" / "crd.yaml").read_text(encoding="utf-8")
WINDOWS = sys.platform == "win32"
TRANSPORTS = ["tcp"] if WINDOWS else ["unix", "tcp"]


@contextmanager
def running(*command, **options):
    """A process that stops when its stdin closes, and the first line that it prints."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as process:
        line = process.stdout.readline().strip()
        assert line, f"{command[0]} did not start"
        yield process, line


@contextmanager
def sidecar(*flags):
    with running(find_binary(), "serve", "--exit-with-stdin", *flags) as (process, announcement):
        process.endpoints = json.loads(announcement)["endpoints"]
        yield process


def unused_endpoint(transport, folder):
    if transport == "unix":
        return f"unix://{folder}/applyd.sock"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def eventually(check):
    deadline = time.monotonic() + 90
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


@contextmanager
def fails(kind):
    with pytest.raises(applyd.ApplydError) as caught:
        yield caught
    assert caught.value.kind is kind, caught.value


class Awaited:
    """An AsyncClient behind the blocking interface, so that one scenario tests both."""

    def __init__(self, **settings):
        self.client = applyd.AsyncClient(**settings)
        self.loop = asyncio.new_event_loop()

    def __getattr__(self, name):
        def call(*args, **options):
            started = getattr(self.client, name)(*args, **options)
            return self.iterate(started) if name.endswith("_events") else self.loop.run_until_complete(started)

        return call

    def watch(self, **options):
        return AwaitedWatch(self.client.watch(**options), self.loop)

    def iterate(self, events):
        try:
            while event := self.loop.run_until_complete(anext(events, None)):
                yield event
        finally:
            self.loop.run_until_complete(events.aclose())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self.loop.close()


class AwaitedWatch:
    """An AsyncWatch behind the blocking interface."""

    def __init__(self, watch: applyd.AsyncWatch, loop: asyncio.AbstractEventLoop) -> None:
        self.watch = watch
        self.run = loop.run_until_complete

    @property
    def healthy(self) -> bool:
        return self.watch.healthy

    def wait_until_synced(self, timeout: float | None = None) -> None:
        self.run(self.watch.wait_until_synced(timeout))

    def close(self) -> None:
        self.run(self.watch.close())

    def __iter__(self) -> "AwaitedWatch":
        return self

    def __next__(self) -> applyd.WatchEvent:
        # A test that hears nothing fails, and does not hang.
        if event := self.run(asyncio.wait_for(anext(self.watch, None), 90)):
            return event
        raise StopIteration


STYLES = {"blocking": applyd.Client, "asyncio": Awaited}


def config_map(name="settings", **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def deployment(app="web", **spec):
    template = {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}}
    spec = {"selector": {"matchLabels": {"app": app}}, "template": template, **spec}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}


def site(**spec):
    spec = {"image": "shop", "version": "17", **spec}
    return {"apiVersion": "example.com/v1", "kind": "Site", "metadata": {"name": "shop"}, "spec": spec}


def actions(outcome):
    return {result.object.name: result.action for result in outcome.results}
