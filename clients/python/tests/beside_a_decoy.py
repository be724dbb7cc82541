"""The tests of a developer whose kubeconfigs and pod variables all name a decoy on loopback. See test_isolation.py."""

import asyncio
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest
import yaml
from support import config_map

import applyd.testing._fence
from applyd.testing import FakeCluster

CONNECTIONS: list[object] = []


class Decoy(BaseHTTPRequestHandler):
    def setup(self) -> None:
        CONNECTIONS.append(self.client_address)
        super().setup()

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        reply = {"gitVersion": "v1.34.3"} if self.path.startswith("/version") else config_map(cluster="decoy")
        self.wfile.write(json.dumps(reply).encode())


DECOY = ThreadingHTTPServer(("127.0.0.1", 0), Decoy)
threading.Thread(target=DECOY.serve_forever, daemon=True).start()
DECOY_URL = f"http://127.0.0.1:{DECOY.server_port}"
DECOY_CONFIG = {
    "current-context": "decoy",
    "contexts": [{"name": "decoy", "context": {"cluster": "decoy", "user": "decoy"}}],
    "clusters": [{"name": "decoy", "cluster": {"server": DECOY_URL}}],
    "users": [{"name": "decoy", "user": {"token": "decoy"}}],
}

FOLDER = TemporaryDirectory()
HOME = Path(FOLDER.name)
(HOME / ".kube").mkdir()
(HOME / ".kube" / "config").write_text(yaml.safe_dump(DECOY_CONFIG))
(HOME / "named").write_text(json.dumps(DECOY_CONFIG))
for file in "token", "namespace", "ca.crt":
    (HOME / file).write_text("decoy")
os.environ.update(HOME=str(HOME), KUBECONFIG=str(HOME / "named"), NO_PROXY="*")
for prefix in "", "PYKUBE_":
    os.environ[f"{prefix}KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
    os.environ[f"{prefix}KUBERNETES_SERVICE_PORT"] = str(DECOY.server_port)

import kopf  # noqa: E402
import kr8s  # noqa: E402
import kubernetes  # noqa: E402
import kubernetes.aio.client  # noqa: E402
import kubernetes.aio.config  # noqa: E402
import kubernetes_asyncio  # noqa: E402
import lightkube  # noqa: E402
import pykube  # noqa: E402
from lightkube.resources.core_v1 import ConfigMap  # noqa: E402

# What an operator's module commonly does on import.
kubernetes.config.load_kube_config()
asyncio.run(kubernetes.aio.config.load_kube_config())
asyncio.run(kubernetes_asyncio.config.load_kube_config())
EARLY_KUBERNETES = kubernetes.client.CoreV1Api()
EARLY_LIGHTKUBE = lightkube.Client(lightkube.KubeConfig.from_file(HOME / "named"))
EARLY_KR8S = kr8s.api()

PATH = "/api/v1/namespaces/default/configmaps/settings"


def by_kubernetes(load: Callable[[], object] = lambda: None) -> str:
    load()
    return kubernetes.client.CoreV1Api().read_namespaced_config_map("settings", "default").data["cluster"]


def by_asyncio(package: Any, *, load: str = "") -> str:
    async def read() -> str:
        if load:
            await getattr(package.config, load)()
        async with package.client.ApiClient() as client:
            return (await package.client.CoreV1Api(client).read_namespaced_config_map("settings", "default")).data

    return asyncio.run(read())["cluster"]


def by_lightkube(client: lightkube.Client) -> str:
    return client.get(ConfigMap, "settings", namespace="default").data["cluster"]


def by_pykube(config: pykube.KubeConfig) -> str:
    return pykube.ConfigMap.objects(pykube.HTTPClient(config), "default").get_by_name("settings").obj["data"]["cluster"]


def by_kr8s() -> str:
    return kr8s.objects.ConfigMap.get("settings", namespace="default").data["cluster"]


def by_a_child_process() -> str:
    program = "import pykube; print(pykube.HTTPClient(pykube.KubeConfig.from_env()).get(url=URL).text)"
    program = program.replace("URL", repr(PATH.removeprefix("/api/v1/")))
    return json.loads(subprocess.check_output([sys.executable, "-c", program]))["data"]["cluster"]


READERS: dict[str, Callable[[], str]] = {
    "kubernetes as it was loaded": by_kubernetes,
    "kubernetes": lambda: by_kubernetes(kubernetes.config.load_kube_config),
    "kubernetes by load_config": lambda: by_kubernetes(kubernetes.config.load_config),
    "kubernetes.aio as it was loaded": lambda: by_asyncio(kubernetes.aio),
    "kubernetes.aio": lambda: by_asyncio(kubernetes.aio, load="load_kube_config"),
    "kubernetes_asyncio as it was loaded": lambda: by_asyncio(kubernetes_asyncio),
    "kubernetes_asyncio": lambda: by_asyncio(kubernetes_asyncio, load="load_kube_config"),
    "kubernetes_asyncio by load_config": lambda: by_asyncio(kubernetes_asyncio, load="load_config"),
    "lightkube": lambda: by_lightkube(lightkube.Client()),
    "pykube": lambda: by_pykube(pykube.KubeConfig.from_env()),
    "kr8s": by_kr8s,
    "a child process": by_a_child_process,
}
LOGINS = ["login_via_client", "login_via_async_client", "login_via_pykube", "login_with_kubeconfig"]


def server_of(login: str) -> str:
    info = getattr(kopf, login)(logger=logging.getLogger(), settings=kopf.OperatorSettings())
    return (asyncio.run(info) if asyncio.iscoroutine(info) else info).server


@pytest.fixture
def fake(applyd_fake: FakeCluster) -> Iterator[FakeCluster]:
    applyd_fake.client.apply(config_map(cluster="fake"))
    CONNECTIONS.clear()
    yield applyd_fake
    assert CONNECTIONS == []


@pytest.fixture
def in_a_pod(monkeypatch: pytest.MonkeyPatch) -> None:
    """A test cannot write to the folder where a pod has its token."""
    monkeypatch.setattr(applyd.testing._fence, "_SERVICE_ACCOUNT_TOKEN", str(HOME / "token"))


@pytest.mark.parametrize("reader", READERS)
def test_a_library_reaches_the_fake(fake: FakeCluster, reader: str) -> None:
    assert READERS[reader]() == "fake"


@pytest.mark.parametrize("login", LOGINS)
def test_kopf_logs_in_to_the_fake(fake: FakeCluster, login: str) -> None:
    assert server_of(login) == yaml.safe_load(fake.kubeconfig.read_text())["clusters"][1]["cluster"]["server"]


def test_a_client_from_before_the_test_is_refused(fake: FakeCluster) -> None:
    with pytest.raises(Exception, match="make the client inside the test"):
        EARLY_KUBERNETES.read_namespaced_config_map("settings", "default")
    with pytest.raises(Exception, match="make the client inside the test"):
        by_lightkube(EARLY_LIGHTKUBE)


@pytest.mark.parametrize("path", ["~/.kube/config", "~/named", "/var/run/secrets/kubernetes.io/serviceaccount/token"])
def test_real_credentials_are_hidden(fake: FakeCluster, path: str) -> None:
    with pytest.raises(FileNotFoundError, match="applyd_fake hides"):
        Path(path).expanduser().read_text()


def test_a_pods_account_is_passed_over(in_a_pod: None, fake: FakeCluster) -> None:
    assert by_lightkube(lightkube.Client(lightkube.KubeConfig.from_env(service_account=HOME))) == "fake"
    with pytest.raises(FileNotFoundError):
        pykube.KubeConfig.from_service_account(str(HOME))
    for package in kubernetes, kubernetes_asyncio:
        with pytest.raises(package.config.ConfigException, match="host/port is not set"):
            package.config.load_incluster_config()


def test_kopf_gets_no_token_of_a_pod(fake: FakeCluster, monkeypatch: pytest.MonkeyPatch) -> None:
    """kopf ignores a login that fails, and takes the next."""
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "exists", lambda _: True)
        with pytest.raises(FileNotFoundError, match="applyd_fake hides"):
            server_of("login_with_service_account")


@pytest.mark.parametrize("reader", [name for name in READERS if name != "kr8s"])
def test_without_the_fixture_the_same_library_reaches_the_decoy(reader: str) -> None:
    assert READERS[reader]() == "decoy"


def test_without_the_fixture_kr8s_and_kopf_choose_the_decoy() -> None:
    assert {kr8s.api().auth.server, *map(server_of, LOGINS)} == {DECOY_URL}
