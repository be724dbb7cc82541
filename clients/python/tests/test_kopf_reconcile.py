"""One reconcile of applyd.kopf, on the fake and on a real control plane."""

import asyncio
from collections.abc import Iterator
from typing import Any
from unittest.mock import AsyncMock, create_autospec

import kopf
import pytest
from sites import SITES, Object, Shop
from support import actions, config_map, fails, site

import applyd
from applyd import Action, ErrorKind
from applyd.kopf import Desired, LiveObjects, reconciler
from applyd.testing import make_outcome

BACKED_UP = {"type": "BackedUp", "status": "True", "reason": "Done"}


def versioned(spec: kopf.Spec) -> Desired:
    return Desired(config_map(version=spec["version"]), status={"url": "http://shop", "conditions": [BACKED_UP]})


def broken() -> None:
    raise RuntimeError("the password is hunter2")


def far_away(namespace: str) -> Object:
    """The garbage collector cannot delete it, since it cannot refer to a Site."""
    return {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": namespace}}


def test_the_objects_are_applied_and_pruned_and_the_status_says_so(shop: Shop) -> None:
    shop.reconcile(lambda body: [config_map("extra"), None, config_map(version=body["spec"]["version"])])
    assert actions(shop.reconcile(versioned)) == {"settings": Action.UNCHANGED, "extra": Action.DELETED}

    assert shop.body["status"]["url"] == "http://shop"
    summary = {name: (found["status"], found["observedGeneration"]) for name, found in shop.conditions().items()}
    assert summary == {"Ready": ("True", 1), "BackedUp": ("True", 1)}
    assert "finalizers" not in shop.body["metadata"]


def test_the_function_may_be_async_or_a_generator(shop: Shop) -> None:
    async def later(name: str, **_: Any) -> Object:
        return config_map(name=name, made="later")

    def yielding(name: str) -> Iterator[Object]:
        yield config_map(name=name, made="in turn")

    for function, made in (later, "later"), (yielding, "in turn"):
        shop.reconcile(function)
        assert shop.data("shop") == {"made": made}


def test_a_function_that_raises_keeps_the_objects_and_the_status_and_its_secrets(shop: Shop) -> None:
    shop.reconcile(versioned)
    with pytest.raises(RuntimeError, match="hunter2"):
        shop.reconcile(broken)

    assert shop.data() == {"version": "17"}
    assert (shop.reason(), shop.body["status"]["url"]) == ("ReconcileError", "http://shop")
    assert shop.conditions()["BackedUp"]["status"] == "True"
    events = shop.find("events")["items"]
    assert [event["reason"] for event in events if event["type"] == "Warning"] == ["ReconcileError"]
    assert "hunter2" not in str([events, shop.body])

    shop.reconcile(versioned)
    assert shop.reason() == "Ready"


def test_the_text_of_one_of_kopfs_errors_is_shown(shop: Shop) -> None:
    def refusing() -> None:
        raise kopf.PermanentError("version 17 is not supported")

    with pytest.raises(kopf.PermanentError):
        shop.reconcile(refusing)
    assert shop.conditions()["Ready"]["message"] == "version 17 is not supported"


def test_what_cannot_be_sent_is_an_error_of_the_function(shop: Shop) -> None:
    with pytest.raises(TypeError):
        shop.reconcile(lambda: [config_map(), 17])
    assert shop.reason() == "ReconcileError"


def test_a_function_that_returns_nothing_empties_the_set_only_if_that_is_allowed(shop: Shop) -> None:
    shop.reconcile(versioned)
    with fails(ErrorKind.INVALID):
        shop.reconcile(lambda: None)
    assert (shop.reason(), shop.data()) == ("Invalid", {"version": "17"})

    shop.reconcile(lambda: [], prune=applyd.Prune(allow_empty=True))
    assert shop.data() is None


def test_a_failed_apply_still_writes_the_functions_status(shop: Shop) -> None:
    shop.user.apply(config_map(theirs="1"), namespace=shop.namespace)
    with fails(ErrorKind.NOT_OWNED):
        shop.reconcile(versioned)
    assert (shop.reason(), shop.body["status"]["url"]) == ("NotOwned", "http://shop")


def test_a_refused_status_hides_no_earlier_error_and_shows_in_the_condition(shop: Shop) -> None:
    def with_a_wrong_status() -> Desired:
        return Desired(config_map(), status={"url": ["not", "text"]})

    shop.user.apply(config_map(theirs="1"), namespace=shop.namespace)
    with fails(ErrorKind.NOT_OWNED):
        shop.reconcile(with_a_wrong_status)
    with fails(ErrorKind.INVALID):
        shop.reconcile(with_a_wrong_status, adopt=True)
    assert (shop.reason(), ".status.url" in shop.conditions()["Ready"]["message"]) == ("ReconcileError", True)


@pytest.mark.parametrize("replaced", [False, True])
@pytest.mark.parametrize("raises", [False, True])
def test_an_owner_that_vanishes_meanwhile_is_no_error(shop: Shop, replaced: bool, raises: bool) -> None:
    def deleting() -> Object:
        shop.user.delete(shop.ref)
        if replaced:
            shop.declare()
        if raises:
            broken()
        return config_map()

    shop.reconcile(deleting)
    assert "status" not in (shop.body or {})


def test_a_renamed_manager_leaves_no_stale_condition_and_a_failure_loses_none(shop: Shop) -> None:
    shop.reconcile(versioned, field_manager="former")
    renamed = applyd.Prune(previous=[applyd.PreviousSet(field_manager="former")])
    with pytest.raises(RuntimeError):
        shop.reconcile(broken, prune=renamed)
    assert (shop.reason(), shop.conditions().keys()) == ("ReconcileError", {"Ready", "BackedUp"})

    shop.reconcile(lambda: config_map(version="17"), prune=renamed)
    assert (shop.reason(), shop.conditions().keys()) == ("Ready", {"Ready"})


@pytest.mark.parametrize("manager", ["operator", "former"])
def test_a_finalizer_holds_the_owner_until_what_is_far_away_has_gone(shop: Shop, manager: str) -> None:
    shop.reconcile(far_away, field_manager=manager)
    assert shop.body["metadata"]["finalizers"] == ["example.com/cleanup"]

    shop.user.delete(shop.ref)
    renamed = applyd.Prune(previous=[applyd.PreviousSet(field_manager="former")])
    assert any(shop.reconcile(broken, prune=renamed).ready for _ in range(5))
    assert shop.body is None
    assert shop.cluster.read(f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{shop.namespace}") is None


def test_under_anothers_finalizer_alone_the_objects_are_left_to_the_garbage_collector(shop: Shop) -> None:
    shop.reconcile(versioned)
    shop.user.patch(shop.ref, {"metadata": {"finalizers": ["backup.example.org/last-dump"]}})
    shop.user.delete(shop.ref)

    shop.reconcile(broken)
    assert shop.data() == {"version": "17"}


def test_a_failed_clean_up_shows_in_the_condition(shop: Shop, monkeypatch: pytest.MonkeyPatch) -> None:
    shop.reconcile(lambda namespace: Desired(far_away(namespace), status={"url": "http://shop"}))
    shop.user.delete(shop.ref)
    refusal = applyd.ApplydError(applyd.Failure(ErrorKind.FORBIDDEN, False, "no"))
    monkeypatch.setattr(applyd.AsyncClient, "finalize", AsyncMock(side_effect=refusal))

    with fails(ErrorKind.FORBIDDEN):
        shop.reconcile(broken)
    assert (shop.reason(), shop.body["status"]["url"]) == ("Forbidden", "http://shop")


@pytest.mark.parametrize(("group", "domain"), [("a.io", "a.io"), ("apps", "applyd.io"), ("", "applyd.io")])
def test_the_default_finalizer_has_a_domain(group: str, domain: str) -> None:
    decorate = reconciler(group, "v1", "things", field_manager="operator", registry=kopf.OperatorRegistry())
    client = create_autospec(applyd.AsyncClient, instance=True)
    client.apply.return_value = make_outcome()
    asyncio.run(decorate(versioned).reconcile(site(), client=client))
    assert client.apply.call_args.kwargs["finalizer"] == f"{domain}/cleanup"


def test_the_owners_references_can_block_its_deletion(shop: Shop) -> None:
    shop.reconcile(versioned, block_owner_deletion=True)
    assert shop.find("configmaps", "settings")["metadata"]["ownerReferences"][0]["blockOwnerDeletion"]


def test_a_stub_and_given_live_objects_need_no_cluster() -> None:
    @reconciler(*SITES, field_manager="operator", registry=kopf.OperatorRegistry())
    def copying(live: LiveObjects, memo: dict[str, str]) -> Object:
        return config_map("copy", **live.get("ConfigMap", "settings")["data"], **memo)

    client = create_autospec(applyd.AsyncClient, instance=True)
    client.apply.return_value = make_outcome(not_ready_reason="soon")
    asyncio.run(copying.reconcile(site(), client=client, live=LiveObjects([config_map(a="1")]), memo={"b": "2"}))
    assert client.apply.call_args.args == ([config_map("copy", a="1", b="2")],)
    assert client.apply_status.call_args.kwargs["conditions"][0]["message"] == "soon"


@pytest.mark.parametrize("options", [{"prune": False}, {"take_over": "kopf"}, {"wait": 5}])
def test_a_wrong_option_is_refused_on_import(options: dict[str, Any]) -> None:
    with pytest.raises(TypeError, match=next(iter(options))):
        reconciler(*SITES, field_manager="operator", **options)
