"""Unit tests of the reconcile function on the fake. The fixture applyd_fake comes with the applyd package."""

import asyncio
from pathlib import Path

import pytest
from database_operator import manifest, reconcile

import applyd
from applyd import Action

CRD = Path(__file__).parents[3] / "examples" / "database-crd.yaml"


@pytest.fixture
def declare(applyd_fake):
    """Plays the user: applies a Database, and returns it as an operator would be handed it."""
    applyd_fake.client.apply(CRD.read_text())

    def declare(**spec):
        database = manifest("example.com/v1", "Database", "shop", spec={"size": "1Gi", "version": "17", **spec})
        return applyd_fake.client.apply(database, return_objects=True).results[0].object_as(dict)

    return declare


def run(database):
    async def once():
        async with applyd.AsyncClient(field_manager="database-operator") as applier:
            return await reconcile(applier, database)

    return asyncio.run(once())


def actions(outcome):
    return {result.object.kind: result.action for result in outcome.results}


def ready_condition(database):
    (condition,) = database["status"]["conditions"]
    return condition["status"], condition["reason"], condition["observedGeneration"]


def test_a_new_database_gets_its_objects_and_is_progressing(declare):
    outcome = run(declare())
    kinds = ["ConfigMap", "Secret", "PersistentVolumeClaim", "Service", "StatefulSet"]
    assert actions(outcome) == dict.fromkeys(kinds, Action.CREATED)
    assert outcome.retry_after > 0
    assert ready_condition(declare()) == ("False", "Progressing", 1)


def test_it_is_ready_once_its_claim_and_pods_are(declare, applyd_fake):
    outcome = run(declare())
    applyd_fake.bind_claim(outcome.result("PersistentVolumeClaim", "shop").object)
    applyd_fake.mark_ready(outcome.result("StatefulSet", "shop").object)
    assert run(declare()).retry_after is None
    assert ready_condition(declare()) == ("True", "Ready", 1)


def test_a_second_reconcile_changes_nothing_not_even_the_password(declare):
    run(declare())
    assert set(actions(run(declare())).values()) == {Action.UNCHANGED}


def test_the_ingress_goes_when_the_host_does(declare):
    assert actions(run(declare(host="shop.example.com")))["Ingress"] is Action.CREATED
    assert actions(run(declare()))["Ingress"] is Action.DELETED


def test_the_claim_is_not_tied_to_the_database(declare, applyd_fake):
    outcome = run(declare())

    def metadata(kind):
        ref = outcome.result(kind, "shop").object
        return applyd_fake.client.extract(ref, field_manager="database-operator").object_as(dict)["metadata"]

    assert [owner["kind"] for owner in metadata("Secret")["ownerReferences"]] == ["Database"]
    assert "ownerReferences" not in metadata("PersistentVolumeClaim")


def test_a_failure_shows_in_the_condition(declare, applyd_fake):
    database = declare()
    applyd_fake.fail_requests(403, verb="patch", kind="StatefulSet")
    assert actions(run(database))["StatefulSet"] is Action.FAILED
    assert ready_condition(declare()) == ("False", "Forbidden", 1)
