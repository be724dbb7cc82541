"""Nothing here imports a Kubernetes library before a test needs it, so some files run with pytest alone."""

import json
import os
import re
import ssl
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest
from support import CRD, TRANSPORTS, running, sidecar

import applyd


@dataclass
class Cluster:
    """A cluster with a sidecar, and a way to look at it that does not pass through applyd."""

    kubeconfig: Path
    endpoints: dict[str, str]

    def new_namespace(self):
        name = f"test-{uuid.uuid4().hex[:8]}"
        with applyd.Client(field_manager="test", endpoint=self.endpoints["tcp"]) as client:
            client.apply([CRD, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}])
        return name

    def read(self, path):
        """The object at a path of the Kubernetes API, or None."""
        request = Request(self._setting("server") + path, headers={"Authorization": f"Bearer {self._setting('token')}"})
        try:
            with self._opener.open(request, timeout=90) as response:
                return json.load(response)
        except HTTPError as error:
            with error:
                if error.code != 404:
                    raise
            return None

    @cached_property
    def _opener(self):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if authority := self._setting("certificate-authority"):
            tls.load_verify_locations(authority)
        return build_opener(ProxyHandler({}), HTTPSHandler(context=tls))

    def _setting(self, name):
        """Enough for our own kubeconfigs, whose first cluster and user are an administrator's, in YAML or JSON."""
        found = re.search(rf'\b{name}"?: *"?([^"\r\n]+)', self.kubeconfig.read_text(encoding="utf-8"))
        return found and found[1]


@contextmanager
def served(kubeconfig, *flags):
    with tempfile.TemporaryDirectory() as folder:
        endpoints = {"unix": f"unix://{folder}/s", "tcp": "127.0.0.1:0"}
        with sidecar(*flags, kubeconfig, *(f"--listen={endpoints[name]}" for name in TRANSPORTS)) as process:
            yield Cluster(kubeconfig, dict(zip(TRANSPORTS, process.endpoints, strict=True)))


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


@pytest.fixture
def socket_folder():
    """pytest's own folders can be too long for a socket's path."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture(params=["fake", "real"])
def shop(request, monkeypatch):
    from sites import shop_in

    with shop_in(request.getfixturevalue(request.param), monkeypatch) as shop:
        yield shop
