"""The fake's modes and records: readiness by itself, snapshots, writes and rights."""

import pytest
import yaml
from support import actions, config_map, deployment, fails

import applyd
from applyd import Action, ErrorKind
from applyd.testing import FakeCluster, Right, Write

ACCOUNT = """
apiVersion: v1
kind: ServiceAccount
metadata: {name: robot}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: robot}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: robot}
subjects: [{kind: ServiceAccount, name: robot, namespace: default}]
"""


def test_workloads_are_ready_by_themselves_while_the_mode_is_on(applyd_fake: FakeCluster) -> None:
    applyd_fake.auto_ready()
    assert applyd_fake.client.apply(deployment(), wait=60).ready
    applyd_fake.auto_ready(False)
    assert not applyd_fake.client.apply(deployment(replicas=3)).ready


def test_a_restore_brings_back_the_objects_of_that_snapshot(applyd_fake: FakeCluster) -> None:
    client = applyd_fake.client
    uid = client.apply(config_map(colour="red")).results[0].object.uid
    applyd_fake.snapshot("red")
    client.apply([config_map(colour="blue"), config_map("other")])
    applyd_fake.snapshot()

    applyd_fake.restore("red")
    outcome = client.apply([config_map(colour="red"), config_map("other")])
    assert actions(outcome) == {"settings": Action.UNCHANGED, "other": Action.CREATED}
    assert outcome.result("ConfigMap", "settings").object.uid == uid

    applyd_fake.restore()
    assert actions(client.apply(config_map(colour="blue"))) == {"settings": Action.UNCHANGED}
    with fails(ErrorKind.NOT_FOUND):
        applyd_fake.restore("never taken")


def test_each_write_is_taken_once(applyd_fake: FakeCluster) -> None:
    applyd_fake.client.apply(config_map(colour="red"))
    applyd_fake.client.delete(config_map())
    settings = applyd.ObjectRef("v1", "ConfigMap", "settings", "default")
    assert applyd_fake.take_writes() == [
        Write("patch", settings, subresource="", field_manager="test", user="operator", changed=True),
        Write("delete", settings, subresource="", field_manager="", user="operator", changed=True),
    ]
    assert applyd_fake.take_writes() == []


def test_a_list_of_writes_that_is_not_whole_is_an_error(applyd_fake: FakeCluster, monkeypatch) -> None:
    reply = applyd.fake.v1.fake_pb2.TakeWritesResponse(dropped=3)
    monkeypatch.setattr(applyd_fake._stub, "TakeWrites", lambda *_, **__: reply)
    with pytest.raises(RuntimeError, match="first 3 writes"):
        applyd_fake.take_writes()


def test_the_rights_that_were_used_make_a_role_that_suffices_for_that_alone(applyd_fake: FakeCluster) -> None:
    client = applyd_fake.client
    client.apply(config_map(colour="red"))
    used = applyd_fake.take_rights(role_name="robot")
    assert Right("patch", "", "configmaps", "default") in used.rights
    assert [(role["kind"], role["metadata"]["name"]) for role in yaml.safe_load_all(used.roles)] == [("Role", "robot")]

    client.apply([ACCOUNT, used.roles])
    applyd_fake.act_as("robot")
    assert actions(client.apply(config_map("other", colour="red"))) == {"other": Action.CREATED}
    with fails(ErrorKind.FORBIDDEN):
        client.apply(deployment())

    applyd_fake.act_as_administrator()
    assert actions(client.apply(deployment())) == {"web": Action.CREATED}


def test_only_an_account_that_exists_can_be_acted_as(applyd_fake: FakeCluster) -> None:
    applyd_fake.client.apply(ACCOUNT)
    with fails(ErrorKind.NOT_FOUND):
        applyd_fake.act_as("robot", namespace="kube-system")
    with pytest.raises(ValueError, match="act_as_administrator"):
        applyd_fake.act_as("")
