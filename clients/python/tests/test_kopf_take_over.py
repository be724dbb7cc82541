"""An operator that used kopf.adopt is replaced by a reconciler."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any

import kopf
import kr8s
import kubernetes
import kubernetes_asyncio
import lightkube.codecs
import pykube
import pytest
from sites import SITES, Object, Shop
from support import actions, config_map, deployment, eventually, fails

import applyd
from applyd import Action, ErrorKind
from applyd.kopf import reconciler

Create = Callable[[str, Object], object]


def by_kubernetes(kubeconfig: str, manifest: Object) -> None:
    with kubernetes.config.new_client_from_config(kubeconfig) as client:
        kubernetes.utils.create_from_dict(client, manifest)


def by_kubernetes_asyncio(kubeconfig: str, manifest: Object) -> None:
    async def create() -> None:
        async with await kubernetes_asyncio.config.new_client_from_config(kubeconfig) as client:
            api = kubernetes_asyncio.client.CoreV1Api(client)
            await api.create_namespaced_config_map(manifest["metadata"]["namespace"], manifest)

    asyncio.run(create())


LIBRARIES: dict[str, Create] = {
    "kubernetes": by_kubernetes,
    "kubernetes_asyncio": by_kubernetes_asyncio,
    "kr8s": lambda path, manifest: kr8s.objects.ConfigMap(manifest, api=kr8s.api(kubeconfig=path)).create(),
    "pykube": lambda path, manifest: pykube.ConfigMap(
        pykube.HTTPClient(pykube.KubeConfig.from_file(path)), manifest
    ).create(),
    "lightkube": lambda path, manifest: lightkube.Client(lightkube.KubeConfig.from_file(path)).create(
        lightkube.codecs.from_dict(manifest)
    ),
}


def login() -> Object:
    data = {"password": secrets.token_urlsafe()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": data}


def legacy_service() -> Object:
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "legacy"}, "spec": {"ports": [{"port": 80}]}}


def successor() -> list[object]:
    return [config_map(colour="red"), applyd.item(login(), keep_live=".data.password"), deployment()]


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_default_managers_cover_each_library(shop: Shop, library: str) -> None:
    settings = config_map(colour="red", dropped="yes")
    kopf.adopt(settings, owner=kopf.Body(shop.body))
    LIBRARIES[library](str(shop.cluster.kubeconfig), settings)

    shop.reconcile(lambda: config_map(colour="red"), take_over=True)
    assert shop.data() == {"colour": "red"}, shop.find("configmaps", "settings")["metadata"]["managedFields"]


def test_nothing_restarts_no_password_changes_and_the_leftovers_go(shop: Shop) -> None:
    former = kopf.OperatorRegistry()

    @kopf.on.create(*SITES, registry=former)
    def create(patch: kopf.Patch, **_: Any) -> None:
        for child in config_map(colour="red"), config_map("unused"), login(), deployment(), legacy_service():
            kopf.adopt(child)
            by_kubernetes(str(shop.cluster.kubeconfig), child)
        patch.status["conditions"] = [{"type": "Deployed", "status": "True"}]

    @kopf.on.delete(*SITES, registry=former)
    def delete(**_: Any) -> None:
        pass

    def what_must_stay() -> list[object]:
        web, secret = shop.find("deployments", "web", version="apis/apps/v1"), shop.find("secrets", "login")
        uids = [found["metadata"]["uid"] for found in (web, secret, shop.find("configmaps", "settings"))]
        return [uids, web["spec"]["template"], secret["data"]]

    with shop.operator(former):
        eventually(shop.conditions)
    by_kubernetes(
        str(shop.cluster.kubeconfig), {**config_map(), "metadata": {"name": "theirs", "namespace": shop.namespace}}
    )
    before, body = what_must_stay(), shop.body
    options = {"take_over": applyd.TakeOver(kinds="Service"), "migrate_from": "kopf"}

    preview = actions(shop.reconcile(successor, dry_run=True, **options))
    assert {name for name, action in preview.items() if action is Action.DELETED} == {"unused", "legacy"}
    assert (shop.body, bool(shop.find("services", "legacy"))) == (body, True)

    shop.reconciler(**options)(successor)
    with shop.operator():
        eventually(lambda: shop.conditions().keys() == {"Ready"} and "finalizers" not in shop.body["metadata"])
    assert shop.reason() == "Progressing"
    assert what_must_stay() == before
    assert (shop.find("configmaps", "unused"), shop.find("services", "legacy")) == (None, None)
    assert shop.find("configmaps", "theirs")


def test_an_object_that_was_not_adopted_is_not_taken(shop: Shop) -> None:
    by_kubernetes(
        str(shop.cluster.kubeconfig), {**config_map(), "metadata": {"name": "settings", "namespace": shop.namespace}}
    )
    with fails(ErrorKind.NOT_OWNED):
        shop.reconcile(lambda: config_map(colour="red"), take_over=True)


def test_the_status_fields_of_those_managers_stay_until_they_are_migrated(shop: Shop) -> None:
    theirs = [
        {"type": "BackedUp", "status": "True", "reason": "Done"},
        {"type": "Ready", "status": "False", "reason": "Old"},
    ]
    shop.user.apply_status(shop.body, conditions=theirs, field_manager="kr8s")

    shop.reconcile(lambda: config_map(), take_over=True)
    assert (shop.reason(), shop.conditions().keys()) == ("Ready", {"Ready", "BackedUp"})
    shop.reconcile(lambda: config_map(), migrate_from="kr8s")
    assert shop.conditions().keys() == {"Ready"}


@pytest.mark.parametrize(("first", "second"), [("", ""), ("", "web"), ("db", "")])
def test_reconcilers_that_would_prune_each_other_are_refused(first: str, second: str) -> None:
    def register(registry: kopf.OperatorRegistry, manager: str, set_name: str) -> None:
        prune = applyd.Prune(set_name=set_name)
        reconciler(*SITES, field_manager=manager, take_over=True, prune=prune, registry=registry)(successor)

    named, clashing = kopf.OperatorRegistry(), kopf.OperatorRegistry()
    register(named, "one", "db")
    register(named, "other", "web")
    register(clashing, "one", first)
    with pytest.raises(ValueError, match="leftovers"):
        register(clashing, "other", second)
