"""The example runs unchanged under `kopf run`, on the fake and on a real control plane."""

import inspect
import os
import subprocess
import sys
from contextlib import contextmanager

import database_operator
import pytest
from lightkube.resources.apps_v1 import StatefulSet
from lightkube.resources.core_v1 import Secret
from lightkube.resources.networking_v1 import Ingress
from support import database, eventually

import applyd

# kopf has no --exit-with-stdin, and must not outlive a test run that is killed.
KOPF = """
import os, sys, threading, kopf.cli
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
kopf.cli.main(sys.argv[1:])
"""


@contextmanager
def operator(cluster, namespace):
    environment = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig), "APPLYD_ENDPOINT": cluster.endpoints["unix"]}
    environment.pop("KUBERNETES_SERVICE_HOST", None)
    command = [sys.executable, "-c", KOPF, "run", "--standalone", "--namespace", namespace, database_operator.__file__]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE):
        yield


def play_the_controllers(client, stateful_set):
    """Neither cluster has a kubelet or a volume provisioner."""
    counts = dict.fromkeys(["replicas", "readyReplicas", "currentReplicas", "updatedReplicas", "availableReplicas"], 1)
    client.apply_status(stateful_set, status={"observedGeneration": stateful_set.metadata.generation, **counts})
    claim = applyd.ObjectRef("v1", "PersistentVolumeClaim", "shop", stateful_set.metadata.namespace)
    client.apply_status(claim, status={"phase": "Bound"}, force=True)


@pytest.mark.parametrize("cluster_name", ["fake", "real"])
def test_the_example_runs_as_an_operator(request, cluster_name, database_type):
    cluster = request.getfixturevalue(cluster_name)
    namespace = cluster.new_namespace()

    def live(resource):
        return cluster.find(resource, "shop", namespace)

    def condition():
        conditions = (live(database_type).status or {}).get("conditions", [])
        return [(condition["reason"], condition["observedGeneration"]) for condition in conditions]

    with applyd.Client(field_manager="user", endpoint=cluster.endpoints["unix"]) as user, operator(cluster, namespace):
        user.apply(database(host="shop.example.com"), namespace=namespace)
        eventually(lambda: condition() == [("Progressing", 1)])
        assert live(Ingress).spec.rules[0].host == "shop.example.com"
        password = live(Secret).data["password"]

        play_the_controllers(user, live(StatefulSet))
        eventually(lambda: condition() == [("Ready", 1)])

        user.apply(database(version="18"), namespace=namespace)
        eventually(lambda: condition() == [("Progressing", 2)])
        assert live(Ingress) is None
        assert live(StatefulSet).spec.template.spec.containers[0].image == "postgres:18"
        assert live(Secret).data["password"] == password


def test_the_reconcile_function_and_its_handler_together_are_under_30_lines():
    functions = [database_operator.reconcile, database_operator.on_change]
    assert sum(len(inspect.getsourcelines(function)[0]) for function in functions) < 30
