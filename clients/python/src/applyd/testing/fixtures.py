"""The pytest plugin. pytest finds it by itself once applyd is installed."""

from collections.abc import Iterator

import pytest

from applyd.testing._fake import FakeCluster
from applyd.testing._fence import fenced_in
from applyd.testing._libraries import redirect_libraries

# A spawned applyd, or a library that takes itself to be in a pod, would prefer these to KUBECONFIG.
_OTHER_CLUSTERS = (
    "APPLYD_KUBECONFIG",
    "APPLYD_CONTEXT",
    "APPLYD_FAKE",
    "KUBERNETES_SERVICE_HOST",
    "KUBERNETES_SERVICE_PORT",
    "PYKUBE_KUBERNETES_SERVICE_HOST",
    "PYKUBE_KUBERNETES_SERVICE_PORT",
)


@pytest.fixture(scope="session")
def _applyd_process() -> Iterator[FakeCluster]:
    with FakeCluster() as fake:
        yield fake


@pytest.fixture
def applyd_fake(_applyd_process: FakeCluster, monkeypatch: pytest.MonkeyPatch) -> Iterator[FakeCluster]:
    """A new fake cluster. While the test runs, APPLYD_ENDPOINT and KUBECONFIG name it, and yours is out of reach."""
    fake = _applyd_process
    fake.reset()
    with fenced_in(fake.kubeconfig):
        monkeypatch.setenv("APPLYD_ENDPOINT", fake.endpoint)
        monkeypatch.setenv("KUBECONFIG", str(fake.kubeconfig))
        for name in _OTHER_CLUSTERS:
            monkeypatch.delenv(name, raising=False)
        redirect_libraries(fake.kubeconfig, monkeypatch)
        yield fake
