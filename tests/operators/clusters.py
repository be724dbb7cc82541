"""The two clusters. Neither has a kubelet, so each offers a way to play its part."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

import httpx
import yaml

from api import Api, Object, api_version_of
from applyd import ObjectRef
from applyd.testing import FakeCluster

_ACCOUNT = "site-operator"


class Cluster(Protocol):
    api: Api
    kubeconfig: Path
    """For the operator and its sidecar."""

    def run_pods(self, kind: str, workload: Object) -> None:
        """Lets the pods that a workload has by now become ready or, for a Job, succeed."""

    def take_requests(self) -> list[str]:
        """What was asked with `kubeconfig` since the last such call, watches aside."""


class Fake:
    """It runs in a process of its own, so that the sidecar can restart."""

    def __init__(self, fake: FakeCluster) -> None:
        self.api = Api(fake.kubeconfig)
        self.kubeconfig = fake.kubeconfig
        self._fake = fake

    def run_pods(self, kind: str, workload: Object) -> None:
        metadata = workload["metadata"]
        self._fake.mark_ready(ObjectRef(api_version_of(kind), kind, metadata["name"], metadata["namespace"]))

    def take_requests(self) -> list[str]:
        """Each kind of request once. Discovery takes no right, so only the real cluster shows it."""
        return [f"{right.verb} {right.resource}" for right in self._fake.take_rights().rights if right.verb != "watch"]


class Real:
    """etcd, kube-apiserver and kube-controller-manager. The operator has an account, which the audit log names."""

    def __init__(self, administrator: Path, folder: Path) -> None:
        self.api = Api(administrator)
        self._audit_log = administrator.with_name("audit.log")
        self._audited = 0

        self.api.create("ServiceAccount", "default", _ACCOUNT, {})
        binding = {
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": _ACCOUNT}],
        }
        self.api.create("ClusterRoleBinding", "", _ACCOUNT, binding)

        config = yaml.safe_load(administrator.read_text())
        config["users"][0]["user"] = {"token": self.api.token_of("default", _ACCOUNT)}
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(yaml.safe_dump(config))

    def run_pods(self, kind: str, workload: Object) -> None:
        namespace = workload["metadata"]["namespace"]
        labels = workload["spec"]["template"]["metadata"]["labels"]
        running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        status = {"phase": "Succeeded"} if kind == "Job" else running

        for pod in self.api.list("Pod", namespace):
            if pod["status"]["phase"] == "Pending" and labels.items() <= pod["metadata"]["labels"].items():
                try:
                    self.api.edit("Pod", namespace, f"{pod['metadata']['name']}/status", {"status": status})
                except httpx.HTTPStatusError as error:
                    # Its controller may have deleted it meanwhile.
                    if error.response.status_code != 404:
                        raise

    def take_requests(self) -> list[str]:
        with self._audit_log.open("rb") as log:
            log.seek(self._audited)
            lines = [line for line in log if line.endswith(b"\n")]
        self._audited += sum(map(len, lines))

        user = f"system:serviceaccount:default:{_ACCOUNT}"
        ours = [event for event in map(json.loads, lines) if event["user"].get("username") == user]
        return [f"{event['verb']} {event['requestURI']}" for event in ours if event["verb"] != "watch"]


@contextmanager
def fake_cluster(_folder: Path) -> Iterator[Cluster]:
    with FakeCluster() as fake:
        cluster = Fake(fake)
        with closing(cluster.api):
            yield cluster


@contextmanager
def real_cluster(folder: Path) -> Iterator[Cluster]:
    # KubeOps watches without a resourceVersion, which the API server otherwise refuses on an etcd as old as ours.
    command = [os.environ["APPLYD_CONTROL_PLANE_BIN"], "--controllers", "--", "--feature-gates=WatchList=false"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as plane:
        assert plane.stdout
        kubeconfig = plane.stdout.readline().strip()
        assert kubeconfig, "the control plane did not start"
        cluster = Real(Path(kubeconfig), folder)
        with closing(cluster.api):
            yield cluster


CLUSTERS = {"fake": fake_cluster, "real": real_cluster}
