"""The scenarios of clients/README.md, which every client passes under the same names."""

import copy
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest
from support import (
    STYLES,
    TRANSPORTS,
    WINDOWS,
    actions,
    config_map,
    deployment,
    eventually,
    fails,
    sidecar,
    site,
    unused_endpoint,
)

import applyd
from applyd import Action, ChangeKind, ErrorKind, Resolution

PATHS = {
    "ConfigMap": "/api/v1/namespaces/{namespace}/configmaps/{name}",
    "Secret": "/api/v1/namespaces/{namespace}/secrets/{name}",
    "Deployment": "/apis/apps/v1/namespaces/{namespace}/deployments/{name}",
    "Site": "/apis/example.com/v1/namespaces/{namespace}/sites/{name}",
    "ClusterRole": "/apis/rbac.authorization.k8s.io/v1/clusterroles/{name}",
}
# Each pair of cluster, transport and style occurs once. Windows has neither the sockets nor a control plane.
SCENES = (
    ["fake-tcp-blocking", "fake-tcp-asyncio"]
    if WINDOWS
    else ["fake-unix-blocking", "fake-tcp-asyncio", "real-unix-asyncio", "real-tcp-blocking"]
)


@pytest.fixture(params=SCENES)
def scene(request):
    cluster_name, transport, style = request.param.split("-")
    cluster = request.getfixturevalue(cluster_name)
    namespace = cluster.new_namespace()
    with STYLES[style](field_manager="operator", endpoint=cluster.endpoints[transport]) as client:
        yield SimpleNamespace(
            client=client,
            namespace=namespace,
            apply=lambda objects, **options: client.apply(objects, namespace=namespace, **options),
            live=lambda kind="ConfigMap", name="settings": cluster.read(
                PATHS[kind].format(namespace=namespace, name=name)
            ),
        )


@pytest.fixture(params=[f"{transport}-{style}" for transport in TRANSPORTS for style in STYLES])
def lone(request, socket_folder):
    """A client whose sidecar the test starts itself."""
    transport, style = request.param.split("-")
    endpoint = unused_endpoint(transport, socket_folder)
    with STYLES[style](field_manager="operator", endpoint=endpoint) as client:
        yield SimpleNamespace(client=client, start=lambda: sidecar("--fake", "--listen", endpoint))


def test_create(scene):
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: from-text}\n"
    outcome = scene.apply([config_map(colour="red"), None, text], return_objects=True)
    assert actions(outcome) == {"settings": Action.CREATED, "from-text": Action.CREATED}
    assert (outcome.ready, outcome.retry_after, outcome.summary.created) == (True, None, 2)
    assert outcome.result("ConfigMap", "settings").object_as(dict) == scene.live()
    assert scene.live()["data"] == {"colour": "red"}


def test_no_op(scene):
    scene.apply(config_map(colour="red"))
    before = scene.live()
    outcome = scene.apply(config_map(colour="red"))
    assert (actions(outcome), outcome.diffs) == ({"settings": Action.UNCHANGED}, ())
    assert scene.live() == before


def test_conflict(scene):
    scene.apply(config_map(colour="red"), field_manager="user")
    with fails(ErrorKind.CONFLICT) as caught:
        scene.apply([config_map(colour="blue"), config_map("other")])
    error = caught.value
    assert (error.retryable, error.paths, error.outcome.retry_after) == (False, (".data.colour",), None)
    assert actions(error.outcome) == {"settings": Action.FAILED, "other": Action.CREATED}
    (conflict,) = error.outcome.conflicts
    assert (conflict.manager.name, conflict.live_json, conflict.wanted_json) == ("user", '"red"', '"blue"')
    assert conflict.resolution is Resolution.BLOCKED
    assert scene.live()["data"] == {"colour": "red"}


def test_force(scene):
    scene.apply(config_map(colour="red"), field_manager="user")
    outcome = scene.apply(config_map(colour="blue"), force=True)
    assert [conflict.resolution for conflict in outcome.conflicts] == [Resolution.FORCED]
    assert scene.live()["data"] == {"colour": "blue"}


def test_dry_run(scene):
    scene.apply(config_map(colour="red"))
    (diff,) = scene.apply(config_map(colour="blue"), dry_run=True, diff="unified").diffs
    assert diff.changes == (applyd.FieldChange(".data.colour", ChangeKind.CHANGED, '"red"', '"blue"', False),)
    assert "+  colour: blue" in diff.unified
    assert scene.live()["data"] == {"colour": "red"}


def test_immutable(scene):
    scene.apply(deployment("old"))
    with fails(ErrorKind.IMMUTABLE) as caught:
        scene.apply(deployment("new"))
    assert caught.value.paths == (".spec.selector",)
    assert actions(scene.apply(applyd.item(deployment("new"), recreate=True))) == {"web": Action.RECREATED}
    assert scene.live("Deployment", "web")["spec"]["selector"]["matchLabels"] == {"app": "new"}


def test_prune(scene):
    scene.apply(site())
    owner = scene.live("Site", "shop")
    objects = [config_map(), config_map("extra"), applyd.item(config_map("kept"), retain=True)]
    scene.client.apply(objects, owner=owner, prune=True)
    outcome = scene.client.apply(config_map(), owner=owner, prune=True)
    assert actions(outcome) == {"settings": Action.UNCHANGED, "extra": Action.DELETED}
    assert scene.live(name="extra") is None
    assert "ownerReferences" not in scene.live(name="kept")["metadata"]
    assert scene.live()["metadata"]["ownerReferences"][0]["uid"] == owner["metadata"]["uid"]


def owner_of_a_role(scene):
    """A Site that a finalizer holds, with a member that the garbage collector cannot remove."""
    scene.apply({**site(), "metadata": {"name": "shop", "finalizers": ["example.com/tidy"]}})
    owner = scene.live("Site", "shop")
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": scene.namespace}}
    scene.client.apply(role, owner=owner, prune=True)
    return owner, applyd.ObjectRef("example.com/v1", "Site", "shop", scene.namespace)


def test_finalize(scene):
    owner, ref = owner_of_a_role(scene)
    scene.client.delete(ref)
    assert actions(scene.client.finalize(owner, dry_run=True)) == {scene.namespace: Action.DELETED}
    assert scene.client.finalize(owner, field_manager="other").results == ()
    assert scene.live("ClusterRole", scene.namespace)
    assert actions(scene.client.finalize(owner)) == {scene.namespace: Action.DELETED}
    eventually(lambda: scene.client.finalize(owner).ready)
    assert scene.live("ClusterRole", scene.namespace) is None


def test_finalize_after_orphaning(scene):
    owner, ref = owner_of_a_role(scene)
    scene.client.delete(ref, orphan_dependents=True)
    outcome = scene.client.finalize(owner)
    assert (outcome.ready, outcome.summary.deleted) == (True, 0)
    assert scene.live("ClusterRole", scene.namespace)


def test_unknown_feature(scene):
    with fails(ErrorKind.UNSUPPORTED) as caught:
        scene.apply(config_map(), required_features=["finalize", "teleport"])
    assert (caught.value.retryable, '"teleport"' in str(caught.value), scene.live()) == (False, True, None)
    assert actions(scene.apply(config_map(), required_features="finalize")) == {"settings": Action.CREATED}


def test_older_generation(scene):
    scene.apply(site())
    older = scene.live("Site", "shop")
    scene.apply(site(version="18"))
    scene.client.apply(config_map(version="18"), owner=scene.live("Site", "shop"), prune=True)
    with fails(ErrorKind.STALE):
        scene.client.apply(config_map(version="17"), owner=older, prune=True)
    assert scene.live()["data"] == {"version": "18"}


def test_two_calls(scene):
    scene.apply(site())
    owner = scene.live("Site", "shop")
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"password": "a"}}
    for action in Action.CREATED, Action.UNCHANGED:
        first = scene.client.apply(secret, owner=owner, prune=applyd.Prune(set_name="login"), wait=120)
        second = scene.client.apply(deployment(), owner=owner, prune=applyd.Prune(set_name="web"))
        assert (actions(first), actions(second)) == ({"login": action}, {"web": action})
    assert scene.live("Secret", "login")
    assert scene.live("Deployment", "web")


def test_status(scene):
    scene.apply(site(), field_manager="user")
    read = scene.live("Site", "shop")
    scene.apply(site(version="18"), field_manager="user")
    scene.client.apply_status(read, conditions=scene.apply(config_map()).conditions(), status={"url": "http://shop"})
    live = scene.live("Site", "shop")
    assert live["status"]["conditions"][0].pop("lastTransitionTime")
    condition = {"type": "Ready", "status": "True", "reason": "Ready", "message": "", "observedGeneration": 1}
    assert live["status"] == {"url": "http://shop", "conditions": [condition]}
    assert live["spec"]["version"] == "18"


def test_patch(scene):
    scene.apply(config_map(colour="red"))
    read = scene.live()
    assert scene.client.patch(read, {"data": {"a": "1", "colour": None}}).result.action is Action.CONFIGURED
    scene.client.patch(read, [{"op": "add", "path": "/data/b", "value": "2"}], type="json")
    scene.client.patch(read, "data: {c: '3'}", type="strategic")
    modified = copy.deepcopy(read)
    modified["data"]["d"] = "4"
    edited = scene.client.edit(read, modified, return_object=True)
    assert edited.result.object_as(dict)["data"] == scene.live()["data"] == {"a": "1", "b": "2", "c": "3", "d": "4"}
    with fails(ErrorKind.NOT_FOUND):
        scene.client.patch(applyd.ObjectRef("v1", "ConfigMap", "absent", scene.namespace), {"data": {}})


def test_extract(scene):
    scene.apply(config_map(theirs="1"), field_manager="user")
    ref = scene.apply(config_map(ours="2")).results[0].object
    extracted = scene.client.extract(ref)
    assert extracted.object_as(dict)["data"] == {"ours": "2"}
    owners = {owned.path: owned.manager.name for owned in extracted.owners}
    assert owners == {".data.ours": "operator", ".data.theirs": "user"}
    assert actions(scene.apply(extracted.object_as(dict))) == {"settings": Action.UNCHANGED}


def test_emoji_and_64_bit_integers(scene):
    data = {"emoji": "🚀", "slash": "a/b", "del": "a\x7fb", "next-line": "a\x85b", "separator": "a\u2028b"}
    pods = deployment()
    pods["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 2**63 - 1
    outcome = scene.apply([config_map(**data), json.dumps(config_map("text", **data)), pods], return_objects=True)
    assert scene.live()["data"] == scene.live(name="text")["data"] == data
    assert outcome.result("ConfigMap", "settings").object_as(dict)["data"] == data
    for live in scene.live("Deployment", "web"), outcome.result("Deployment", "web").object_as(dict):
        assert live["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] == 2**63 - 1


def test_five_megabyte_bundle(scene):
    bundle = [config_map(f"part-{index}", text=str(index) * 2**19) for index in range(10)]
    outcome = scene.apply(bundle, return_objects=True)
    assert outcome.summary.created == 10
    returned = sorted(outcome.results, key=lambda result: result.manifest_index)
    assert [result.object_as(dict)["data"] for result in returned] == [part["data"] for part in bundle]
    assert scene.live(name="part-9")["data"] == bundle[9]["data"]


def test_sidecar_starts_late(lone):
    with fails(ErrorKind.TIMEOUT) as caught:
        lone.client.apply(config_map(), timeout=0.1)
    assert caught.value.retryable
    with ThreadPoolExecutor() as pool:
        call = pool.submit(lone.client.apply, config_map())
        with lone.start():
            assert actions(call.result()) == {"settings": Action.CREATED}


def test_sidecar_dies_mid_stream(lone):
    with lone.start() as process, fails(ErrorKind.UNAVAILABLE) as caught:
        for event in lone.client.apply_events(deployment(), wait=60):
            if isinstance(event, applyd.Result):
                # Wine never closes the socket of a process that is killed before its send has returned.
                time.sleep(0.2 if WINDOWS else 0)
                process.kill()
    outcome = caught.value.outcome
    assert (caught.value.retryable, outcome.ready, outcome.summary) == (True, False, None)
    assert (actions(outcome), outcome.retry_after) == ({"web": Action.CREATED}, 5)
    with lone.start():
        assert lone.client.info().fake


def test_delete(scene):
    ref = scene.apply([config_map(), config_map("by-name")]).result("ConfigMap", "by-name").object
    with fails(ErrorKind.STALE):
        scene.client.delete(replace(ref, uid="another"))
    planned = list(scene.client.delete_events(ref, dry_run=True))
    assert [type(event) for event in planned] == [applyd.Plan, applyd.Result, applyd.Summary]
    outcome = scene.client.delete([config_map(), ref], namespace=scene.namespace, wait=30)
    assert (actions(outcome), outcome.ready) == ({"settings": Action.DELETED, "by-name": Action.DELETED}, True)
    assert scene.live() is None
