"""applyd.kopf while kopf runs. tests/operators has the whole life of an operator's process."""

import logging
from typing import Any

import kopf
import pytest
from sites import SITES, Object, Shop
from support import config_map, eventually, site

import applyd
from applyd import ErrorKind
from applyd.kopf import Desired, LiveObjects
from applyd.kopf._attempt import Attempt
from applyd.kopf._timing import pause_after
from applyd.testing import make_outcome

PEERING = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kopfpeerings.kopf.dev}
spec:
  group: kopf.dev
  scope: Namespaced
  names: {kind: KopfPeering, plural: kopfpeerings}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: kopf.dev/v1
kind: KopfPeering
metadata: {name: sites}
"""
DEVELOPER = {"priority": 666, "lifetime": 3600, "lastseen": "2999-01-01T00:00:00+00:00"}


def edit(shop: Shop, name: str = "settings", **data: str) -> None:
    shop.user.patch(applyd.ObjectRef("v1", "ConfigMap", name, shop.namespace), {"data": data})


def test_it_follows_the_spec_and_the_drift_and_writes_nothing_else_to_the_owner(shop: Shop) -> None:
    @shop.reconciler()
    def versioned(body: kopf.Body) -> list[Object]:
        return [config_map(version=body["spec"]["version"])]

    with shop.operator():
        eventually(lambda: shop.reason() == "Ready")
        edit(shop, version="0")
        eventually(lambda: shop.data() == {"version": "17"})
        shop.declare(version="18")
        eventually(lambda: shop.data() == {"version": "18"})
    assert not shop.body["metadata"].keys() & {"annotations", "finalizers"}


def test_a_status_that_is_new_each_time_causes_no_loop(shop: Shop) -> None:
    calls = []

    @shop.reconciler()
    def counting(name: str) -> Desired:
        calls.append(name)
        return Desired(config_map(name), status={"url": f"http://{len(calls)}"})

    with shop.operator():
        eventually(lambda: shop.reason() == "Ready")
        # Its events come after those of the first one's status.
        shop.user.apply({**site(), "metadata": {"name": "later"}}, namespace=shop.namespace)
        eventually(lambda: "status" in shop.find("sites", "later", version="apis/example.com/v1"))
    assert calls == ["shop", "later"]


def test_the_function_sees_its_live_objects_also_after_a_restart(shop: Shop) -> None:
    seen = []

    @shop.reconciler()
    def looking(live: LiveObjects) -> Desired:
        settings = live.get("ConfigMap", "settings")
        seen.append(settings is not None)
        url = settings["data"].get("theirs") if settings else None
        return Desired(applyd.item(config_map(ours="1"), watch_fields=".data.theirs"), status={"url": url})

    with shop.operator():
        eventually(lambda: shop.reason() == "Ready")
        edit(shop, theirs="http://theirs")
        eventually(lambda: shop.body["status"].get("url") == "http://theirs")

    seen.clear()
    with shop.operator():
        eventually(lambda: seen)
    assert all(seen)


def test_an_object_that_it_reads_calls_the_function_again(shop: Shop) -> None:
    shop.user.apply(config_map("theirs", colour="red"), namespace=shop.namespace)

    @shop.reconciler()
    def copying() -> Desired:
        theirs = shop.find("configmaps", "theirs")
        return Desired(config_map(**theirs["data"]), reads=theirs)

    with shop.operator():
        eventually(lambda: shop.data() == {"colour": "red"})
        edit(shop, "theirs", colour="blue")
        eventually(lambda: shop.data() == {"colour": "blue"})


def test_a_function_that_raises_is_called_until_it_succeeds(shop: Shop, caplog: pytest.LogCaptureFixture) -> None:
    errors = [*[kopf.TemporaryError("not yet", delay=0.01)] * 10, RuntimeError("the password is " + "hunter2")]

    @shop.reconciler()
    def failing() -> Object:
        if errors:
            raise errors.pop(0)
        return config_map()

    with caplog.at_level(logging.INFO), shop.operator():
        eventually(lambda: "RuntimeError" in shop.conditions().get("Ready", {}).get("message", ""))
        shop.declare(version="18")
        eventually(lambda: shop.reason() == "Ready")
    assert "in failing" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_deletion_that_it_missed_is_cleaned_up_when_it_starts(shop: Shop) -> None:
    @shop.reconciler()
    def far_away(namespace: str) -> Object:
        return {**config_map(), "metadata": {"name": namespace, "namespace": "default"}}

    with shop.operator():
        eventually(lambda: shop.reason() == "Ready")
    shop.user.delete(shop.ref)
    assert shop.body["metadata"]["finalizers"] == ["example.com/cleanup"]

    with shop.operator():
        eventually(lambda: shop.body is None)
    assert shop.cluster.read(f"/api/v1/namespaces/default/configmaps/{shop.namespace}") is None


def test_only_the_owners_that_match_are_reconciled(shop: Shop) -> None:
    @shop.reconciler(when=lambda spec, **_: spec["version"] == "18")
    def chosen(name: str, spec: kopf.Spec) -> Object:
        return config_map(name, version=spec["version"])

    with shop.operator():
        shop.user.apply({**site(version="18"), "metadata": {"name": "later"}}, namespace=shop.namespace)
        eventually(lambda: shop.data("later"))
        assert shop.data("shop") is None
        shop.declare(version="18")
        eventually(lambda: shop.data("shop"))


def test_only_the_owners_that_match_are_cleaned_up(shop: Shop) -> None:
    def far_away(namespace: str, name: str) -> Object:
        return {**config_map(), "metadata": {"name": f"{namespace}-{name}", "namespace": "default"}}

    shop.reconcile(far_away)
    shop.user.delete(shop.ref)
    shop.reconciler(when=lambda labels, **_: "ours" in labels)(far_away)

    with shop.operator():
        shop.user.apply({**site(), "metadata": {"name": "later", "labels": {"ours": ""}}}, namespace=shop.namespace)
        eventually(lambda: "status" in shop.find("sites", "later", version="apis/example.com/v1"))
        assert shop.cluster.read(f"/api/v1/namespaces/default/configmaps/{shop.namespace}-shop")

        shop.user.patch(shop.ref, {"metadata": {"labels": {"ours": ""}}})
        eventually(lambda: shop.body is None)


def test_a_standby_replica_cleans_nothing_up(shop: Shop, caplog: pytest.LogCaptureFixture) -> None:
    def far_away(namespace: str) -> Object:
        return {**config_map(), "metadata": {"name": namespace, "namespace": "default"}}

    shop.user.apply(PEERING, namespace=shop.namespace)
    peering = applyd.ObjectRef("kopf.dev/v1", "KopfPeering", "sites", shop.namespace)
    shop.reconciler()(far_away)

    with caplog.at_level(logging.DEBUG), shop.operator(standalone=False, peering_name="sites"):
        eventually(lambda: shop.reason() == "Ready")
        shop.user.patch(peering, {"status": {"developer": DEVELOPER}})
        eventually(lambda: any("Daemon" in line and "succeeded" in line for line in caplog.messages))
        shop.user.delete(shop.ref)

        # A trigger, too, must not start the clean-up.
        with shop.user.watch(field_manager="operator", namespaces=shop.namespace, observe_only=True) as watch:
            watch.wait_until_synced(90)
            shop.user.delete(applyd.ObjectRef("v1", "ConfigMap", shop.namespace, "default"))
            next(event for event in watch if getattr(event, "cause", None) is applyd.TriggerCause.DELETED)
        assert shop.body["metadata"]["finalizers"] == ["example.com/cleanup"]

        shop.user.patch(peering, {"status": {"developer": None}})
        eventually(lambda: shop.body is None)


def test_it_leaves_its_owners_alone_while_a_peer_has_precedence(shop: Shop, caplog: pytest.LogCaptureFixture) -> None:
    shop.user.apply(PEERING, namespace=shop.namespace)
    peering = applyd.ObjectRef("kopf.dev/v1", "KopfPeering", "sites", shop.namespace)
    calls = []

    @shop.reconciler()
    def counting() -> Object:
        calls.append(None)
        return config_map(colour="red")

    with caplog.at_level(logging.DEBUG), shop.operator(standalone=False, peering_name="sites"):
        eventually(lambda: shop.reason() == "Ready")
        shop.user.patch(peering, {"status": {"developer": DEVELOPER}})
        eventually(lambda: any("Daemon" in line and "succeeded" in line for line in caplog.messages))
        calls.clear()

        # The operator has had its trigger by the time that a second stream has had one and has been closed.
        with shop.user.watch(field_manager="operator", namespaces=shop.namespace, observe_only=True) as watch:
            watch.wait_until_synced(90)
            edit(shop, colour="blue")
            next(event for event in watch if getattr(event, "cause", None) is applyd.TriggerCause.DRIFTED)
        assert (shop.data(), calls) == ({"colour": "blue"}, [])

        shop.user.patch(peering, {"status": {"developer": None}})
        eventually(lambda: shop.data() == {"colour": "red"})


def test_other_handlers_work_beside_it(shop: Shop) -> None:
    @shop.reconciler()
    def plain() -> Object:
        return config_map(colour="red")

    @kopf.on.delete(*SITES, registry=shop.registry)
    def farewell(**_: Any) -> None:
        shop.user.apply(config_map("farewell", said="yes"), namespace=shop.namespace)

    with shop.operator():
        eventually(lambda: shop.reason() == "Ready" and shop.body["metadata"].get("finalizers"))
        shop.user.delete(shop.ref)
        eventually(lambda: shop.body is None)
    assert shop.data("farewell") == {"said": "yes"}


def failure(kind: ErrorKind, *, retry_after: float | None = None) -> applyd.ApplydError:
    return applyd.ApplydError(applyd.Failure(kind, retry_after is not None, "no", retry_after=retry_after))


SETTLED, NO_CALL = make_outcome(watched=True), applyd.Outcome()
PAUSES = {
    "settled": (Attempt(SETTLED), 0, None),
    "ready, but no watch follows it": (Attempt(make_outcome()), 0, 300),
    "as applyd advises": (Attempt(make_outcome(not_ready_reason="soon", retry_after=2)), 0, 2),
    "retryable, however often": (Attempt(NO_CALL, failure(ErrorKind.UNAVAILABLE, retry_after=3)), 5000, 3),
    "not retryable": (Attempt(NO_CALL, failure(ErrorKind.FORBIDDEN)), 0, 5),
    "not retryable, again": (Attempt(NO_CALL, failure(ErrorKind.FORBIDDEN)), 2, 20),
    "a fault of the function, for long": (Attempt(NO_CALL, KeyError()), 5000, 300),
    "temporary": (Attempt(NO_CALL, kopf.TemporaryError("", delay=7)), 3, 7),
    "permanent": (Attempt(NO_CALL, kopf.PermanentError()), 0, None),
    "permanent, and not yet in the status": (Attempt(NO_CALL, kopf.PermanentError(), failure(ErrorKind.TIMEOUT)), 0, 5),
    "only the status failed": (Attempt(SETTLED, None, failure(ErrorKind.UNAVAILABLE, retry_after=1)), 0, 1),
    "the owner is gone": (Attempt(make_outcome(retry_after=1), owner_is_gone=True), 0, None),
}


@pytest.mark.parametrize(("attempt", "earlier_failures", "pause"), PAUSES.values(), ids=PAUSES)
def test_the_pause_before_the_next_attempt(attempt: Attempt, earlier_failures: int, pause: float | None) -> None:
    assert pause_after(attempt, earlier_failures) == pause
