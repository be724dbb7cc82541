"""The operator's unit tests, on the fake. The fixture applyd_fake comes with the applyd package."""

import asyncio
from pathlib import Path
from typing import Any

import pytest
from site_operator import site

import applyd
from applyd import Action
from applyd.testing import FakeCluster

EXAMPLES = Path(__file__).parents[3] / "examples" / "site"


@pytest.fixture
def fake(applyd_fake: FakeCluster) -> FakeCluster:
    applyd_fake.client.apply([(EXAMPLES / name).read_text() for name in ("crd.yaml", "shop.yaml")])
    return applyd_fake


def shop(fake: FakeCluster, **changes: object) -> dict[str, Any]:
    """Plays the user, and gives the Site as its operator would be handed it."""
    ref = applyd.ObjectRef("example.com/v1", "Site", "shop")
    return fake.client.patch(ref, {"spec": changes}, return_object=True).result.object_as(dict)


def reconcile(body: dict[str, Any]) -> dict[str, Action]:
    outcome = asyncio.run(site.reconcile(body))
    return {f"{result.object.kind}/{result.object.name}": result.action for result in outcome.results}


def settle(fake: FakeCluster) -> None:
    """Each reconcile goes as far as what is ready allows."""
    fake.auto_ready()
    for _ in range(4):
        reconcile(shop(fake))
    assert shop(fake)["status"]["conditions"][0]["status"] == "True"


def test_the_application_waits_for_its_database_and_its_migration(fake: FakeCluster) -> None:
    waiting = {name for name, action in reconcile(shop(fake)).items() if action is Action.WAITING}
    assert waiting == {"Job/shop-migrate", "Deployment/shop"}
    assert shop(fake)["status"]["conditions"][0]["reason"] == "Progressing"


def test_a_settled_site_changes_nothing_not_even_the_password(fake: FakeCluster) -> None:
    settle(fake)
    body = shop(fake)
    fake.take_writes()
    reconcile(body)
    assert [write for write in fake.take_writes() if write.changed] == []


def test_a_new_version_migrates_before_it_serves(fake: FakeCluster) -> None:
    settle(fake)
    fake.auto_ready(False)
    assert reconcile(shop(fake, version="2.0"))["Deployment/shop"] is Action.WAITING
    fake.mark_ready(applyd.ObjectRef("batch/v1", "Job", "shop-migrate"))
    assert reconcile(shop(fake))["Deployment/shop"] is Action.CONFIGURED


def test_new_settings_restart_the_application(fake: FakeCluster) -> None:
    settle(fake)
    assert reconcile(shop(fake, settings={"THEME": "light"}))["Deployment/shop"] is Action.CONFIGURED


def test_the_ingress_goes_when_the_host_does(fake: FakeCluster) -> None:
    settle(fake)
    assert reconcile(shop(fake, host=None))["Ingress/shop"] is Action.DELETED
    assert shop(fake)["status"]["url"] == "http://shop.default.svc"


def test_a_failure_shows_in_the_condition(fake: FakeCluster) -> None:
    fake.fail_requests(403, verb="patch", kind="StatefulSet")
    with pytest.raises(applyd.ApplydError):
        reconcile(shop(fake))
    assert shop(fake)["status"]["conditions"][0]["reason"] == "Forbidden"
