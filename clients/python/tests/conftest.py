import os
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import lightkube
import pytest
from lightkube.generic_resource import create_namespaced_resource
from support import CRD, running, sidecar

import applyd


@dataclass
class Cluster:
    """A cluster with a sidecar, and a way to look at it that does not pass through applyd."""

    kubeconfig: Path
    endpoints: dict[str, str]

    def __post_init__(self):
        self.api = lightkube.Client(lightkube.KubeConfig.from_file(self.kubeconfig), trust_env=False)

    def new_namespace(self):
        name = f"test-{uuid.uuid4().hex[:8]}"
        with applyd.Client(field_manager="test", endpoint=self.endpoints["unix"]) as client:
            client.apply([CRD, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}])
        return name

    def find(self, resource, name, namespace):
        try:
            return self.api.get(resource, name, namespace=namespace)
        except lightkube.ApiError as error:
            if error.status.code != 404:
                raise
            return None


@contextmanager
def served(kubeconfig, *flags):
    with (
        tempfile.TemporaryDirectory() as folder,
        sidecar(*flags, kubeconfig, "--listen", f"unix://{folder}/s", "--listen", "127.0.0.1:0") as process,
    ):
        yield Cluster(kubeconfig, dict(zip(["unix", "tcp"], process.endpoints, strict=True)))


@pytest.fixture(scope="session")
def fake(tmp_path_factory):
    with served(tmp_path_factory.mktemp("fake") / "kubeconfig", "--fake", "--fake-kubeconfig") as cluster:
        yield cluster


@pytest.fixture(scope="session")
def real():
    with (
        running(os.environ["APPLYD_CONTROL_PLANE_BIN"]) as (_, kubeconfig),
        served(Path(kubeconfig), "--kubeconfig") as cluster,
    ):
        yield cluster


@pytest.fixture(scope="session")
def database_type():
    return create_namespaced_resource("example.com", "v1", "Database", "databases")


@pytest.fixture
def socket_folder():
    """pytest's own folders can be too long for a socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
