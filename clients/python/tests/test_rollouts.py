"""Ordering, jobs, restarts and upgrades, on the fake."""

import lightkube
import pytest
from lightkube.resources.core_v1 import Event
from support import actions, config_map, deployment, fails

import applyd
from applyd import Action, ErrorKind, item

POD = {"restartPolicy": "Never", "containers": [{"name": "migrate", "image": "web:1"}]}
JOB = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "migrate"}, "spec": {"template": {"spec": POD}}}


@pytest.fixture
def client(applyd_fake):
    return applyd_fake.client


def reason(outcome):
    (condition,) = outcome.conditions()
    return condition["reason"]


def test_an_object_waits_for_a_job_that_runs_once(applyd_fake, client):
    objects = [item(JOB, run_once=True), item(deployment(), after="Job/migrate")]
    outcome = client.apply(objects)
    assert actions(outcome) == {"migrate": Action.CREATED, "web": Action.WAITING}
    assert "migrate" in outcome.result("Deployment", "web").readiness.reason
    assert (outcome.summary.waiting, reason(outcome)) == (1, "Progressing")

    applyd_fake.mark_ready(JOB)
    assert actions(client.apply(objects)) == {"migrate": Action.UNCHANGED, "web": Action.CREATED}
    client.delete(JOB)
    assert actions(client.apply(objects)) == {"migrate": Action.UNCHANGED, "web": Action.UNCHANGED}


def test_with_a_wait_one_call_goes_through_every_step(applyd_fake, client):
    events = []
    for event in client.apply_events([JOB, item(config_map(), after="Job/migrate")], wait=60):
        if isinstance(event, applyd.Result):
            events.append((event.object.name, event.action))
            if event.object.kind == "Job":
                applyd_fake.mark_ready(JOB)
    assert events == [("migrate", Action.CREATED), ("settings", Action.CREATED)]


def test_an_annotation_is_an_option_too(client):
    annotated = {**config_map(), "metadata": {"name": "settings", "annotations": {"applyd.io/after": "Job/migrate"}}}
    assert actions(client.apply([JOB, annotated]))["settings"] is Action.WAITING


def test_a_deployment_that_gave_up_is_failed(applyd_fake, client):
    client.apply(deployment())
    applyd_fake.mark_failed(deployment(), "no such image")
    outcome = client.apply(deployment())
    assert (reason(outcome), "no such image" in outcome.summary.condition.message) == ("Failed", True)


def test_readiness_can_be_given_for_an_object_or_a_kind(client):
    tests = {"ready_when": "self.data.phase == 'up'", "failed_when": "self.data.phase == 'down'"}
    rules = [applyd.ReadinessRule("ConfigMap", **tests)]
    for phase, expected in {"starting": "Progressing", "up": "Ready", "down": "Failed"}.items():
        assert reason(client.apply(item(config_map(phase=phase), **tests))) == expected
        assert reason(client.apply(config_map(phase=phase), readiness_rules=rules)) == expected


def test_a_changed_config_map_restarts_the_pods(client):
    web = item(deployment(), restart_on="ConfigMap/settings")
    results = [actions(client.apply([config_map(colour=colour), web]))["web"] for colour in ("red", "red", "blue")]
    assert results == [Action.CREATED, Action.UNCHANGED, Action.CONFIGURED]


def test_a_renamed_set_is_pruned_once_the_new_is_ready(applyd_fake, client):
    client.apply(config_map(), field_manager="old", prune=applyd.Prune(set_name="former"))
    former = applyd.PreviousSet(field_manager="old", set_name="former")
    prune = applyd.Prune(set_name="web", previous=[former], when_ready=True)
    assert actions(client.apply(deployment(), prune=prune)) == {"web": Action.CREATED, "settings": Action.WAITING}
    applyd_fake.mark_ready(deployment())
    assert actions(client.apply(deployment(), prune=prune)) == {"web": Action.UNCHANGED, "settings": Action.DELETED}


def test_one_object_is_adopted_and_its_owner_gets_events(applyd_fake, client):
    ours, other = config_map(colour="red"), config_map("other", colour="red")
    client.apply([ours, other], field_manager="person")
    owner = client.apply(config_map("owner")).result("ConfigMap", "owner").object
    with fails(ErrorKind.NOT_OWNED) as caught:
        client.apply([item(ours, adopt=True), other], owner=owner, record_events=True)
    assert actions(caught.value.outcome) == {"settings": Action.CONFIGURED, "other": Action.FAILED}

    api = lightkube.Client(lightkube.KubeConfig.from_file(applyd_fake.kubeconfig), trust_env=False)
    assert {event.involvedObject.uid for event in api.list(Event, namespace="default")} == {owner.uid}


def test_a_helm_hook_runs_first(client):
    hook = {**JOB, "metadata": {"name": "migrate", "annotations": {"helm.sh/hook": "pre-install"}}}
    outcome = client.apply([deployment(), hook], prune=applyd.Prune(set_name="chart"), helm_hooks=True)
    assert actions(outcome) == {"migrate": Action.CREATED, "web": Action.WAITING}
