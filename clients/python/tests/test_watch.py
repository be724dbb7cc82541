"""Watches of applyd itself, on the fake and on a real control plane."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from lightkube.resources.core_v1 import Secret
from support import STYLES, config_map, fails, sidecar, unused_endpoint

import applyd
from applyd import ErrorKind, Health, Member, Synced, Trigger, TriggerCause

IN_SET = applyd.Prune(set_name="web")


class Scene:
    """A client, and a namespace of its own."""

    def __init__(self, client: Any, namespace: str) -> None:
        self.client = client
        self.namespace = namespace

    def watch(self, **options: Any) -> applyd.Watch:
        return self.client.watch(namespaces=self.namespace, **options)

    def synced_watch(self) -> applyd.Watch:
        watch = self.watch()
        watch.wait_until_synced(90)
        return watch

    def apply(self, objects: object, **options: Any) -> applyd.Outcome:
        return self.client.apply(objects, namespace=self.namespace, prune=IN_SET, **options)

    def create(self, name: str) -> dict[str, Any]:
        options = {"namespace": self.namespace, "field_manager": "user", "return_objects": True}
        return self.client.apply(config_map(name, key="a"), **options).results[0].object_as(dict)

    def ref(self, name: str, kind: str = "ConfigMap") -> applyd.ObjectRef:
        return applyd.ObjectRef("v1", kind, name, self.namespace)

    def edit(self, name: str, key: str) -> None:
        self.client.patch(self.ref(name), {"data": {key: "b"}}, field_manager="editor")


@contextmanager
def connected(style: str, endpoint: str) -> Iterator[Any]:
    with STYLES[style](field_manager="operator", endpoint=endpoint) as client:
        # A blocking read has no limit of its own, and a test that hears nothing must not hang.
        limit = threading.Timer(120, client.close)
        limit.start()
        try:
            yield client
        finally:
            limit.cancel()


@pytest.fixture(params=["fake-blocking", "fake-asyncio", "real-blocking", "real-asyncio"])
def scene(request: pytest.FixtureRequest) -> Iterator[Scene]:
    name, style = request.param.split("-")
    cluster = request.getfixturevalue(name)
    with connected(style, cluster.endpoints["unix"]) as client:
        yield Scene(client, cluster.new_namespace())


def trigger(watch: applyd.Watch, cause: TriggerCause) -> Trigger:
    return next(event for event in watch if isinstance(event, Trigger) and event.cause is cause)


def test_an_edited_member_triggers_with_its_paths_and_manager(scene: Scene) -> None:
    owner = scene.create("owner")
    assert not scene.apply(config_map(key="a"), owner=owner).watched
    watch = scene.watch()
    assert next(watch) == Synced()
    assert trigger(watch, TriggerCause.RESYNC).owner.uid == owner["metadata"]["uid"]
    assert scene.apply(config_map(key="a"), owner=owner).watched

    scene.edit("settings", "key")
    event = trigger(watch, TriggerCause.DRIFTED)
    assert (event.owner.name, event.member.name, event.paths) == ("owner", "settings", (".data.key",))
    assert [manager.name for manager in event.managers] == ["editor"]


def test_a_deleted_member_triggers(scene: Scene) -> None:
    watch = scene.synced_watch()
    scene.apply(config_map())
    scene.client.delete(scene.ref("settings"))
    event = trigger(watch, TriggerCause.DELETED)
    assert (event.owner, event.namespace, event.set_name) == (None, scene.namespace, "web")
    assert event.member.name == "settings"


def test_a_changed_read_triggers(scene: Scene) -> None:
    watch = scene.synced_watch()
    scene.apply(config_map(), reads=scene.create("input"))
    scene.edit("input", "key")
    assert trigger(watch, TriggerCause.CHANGED).member.name == "input"


def test_a_read_that_changed_before_the_apply_triggers(scene: Scene) -> None:
    stale = scene.create("input")
    scene.edit("input", "key")
    watch = scene.synced_watch()
    scene.apply(config_map(), reads=[stale])
    assert trigger(watch, TriggerCause.CHANGED).member.name == "input"


def test_a_read_that_was_not_found_triggers_when_it_appears(scene: Scene) -> None:
    watch = scene.synced_watch()
    scene.apply(config_map(), reads=scene.ref("input"))
    scene.create("input")
    assert trigger(watch, TriggerCause.CHANGED).member.name == "input"


def test_a_watched_field_triggers(scene: Scene) -> None:
    watch = scene.synced_watch()
    scene.apply(applyd.item(config_map(key="a"), watch_fields=".data.address"))
    scene.edit("settings", "address")
    assert trigger(watch, TriggerCause.CHANGED).paths == (".data.address",)


def test_members_come_before_synced_and_print_no_secret(scene: Scene) -> None:
    scene.apply({**config_map("login", key="aHVudGVyMg=="), "kind": "Secret"})
    watch = scene.watch(members=True)
    member = next(watch)
    assert (member.object.name, member.owner, member.set_name) == ("login", None, "web")
    assert member.object_as(Secret).data == {"key": "aHVudGVyMg=="}
    assert "aHVudGVyMg" not in repr(member)
    assert next(watch) == Synced()

    scene.client.delete(scene.ref("login", "Secret"))
    gone = next(event for event in watch if isinstance(event, Member) and event.deleted)
    with pytest.raises(ValueError, match="holds no object"):
        gone.object_as(Secret)


def test_a_refusal_is_the_typed_error(scene: Scene) -> None:
    with fails(ErrorKind.INVALID):
        next(scene.watch(field_manager=""))
    with fails(ErrorKind.UNSUPPORTED):
        scene.watch(required_features="teleport").wait_until_synced(90)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("transport", ["unix", "tcp"])
def test_a_watch_outlives_its_sidecar(style: str, transport: str, socket_folder: Path) -> None:
    endpoint = unused_endpoint(transport, socket_folder)
    with connected(style, endpoint) as client:
        watch = client.watch()
        with fails(ErrorKind.TIMEOUT):
            watch.wait_until_synced(0.05)
        with sidecar("--fake", "--listen", endpoint) as process:
            assert next(watch) == Synced()
            process.kill()
        assert Health(healthy=False) in watch
        assert not watch.healthy

        with sidecar("--fake", "--listen", endpoint):
            assert next(watch) == Synced()
            client.delete(client.apply(config_map(), prune=IN_SET).results[0].object)
            assert trigger(watch, TriggerCause.DELETED).set_name == "web"
            assert watch.healthy
            watch.close()
            assert list(watch) == []
