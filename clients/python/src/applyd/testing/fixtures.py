"""The pytest plugin. pytest finds it by itself once applyd is installed."""

import sys
from collections.abc import Iterator

import pytest

from applyd.testing._fake import FakeCluster


@pytest.fixture(scope="session")
def _applyd_process() -> Iterator[FakeCluster]:
    with FakeCluster() as fake:
        yield fake


@pytest.fixture
def applyd_fake(_applyd_process: FakeCluster, monkeypatch: pytest.MonkeyPatch) -> FakeCluster:
    """An empty fake cluster. APPLYD_ENDPOINT and KUBECONFIG name it while the test runs."""
    _applyd_process.reset()
    monkeypatch.setenv("APPLYD_ENDPOINT", _applyd_process.endpoint)
    monkeypatch.setenv("KUBECONFIG", str(_applyd_process.kubeconfig))
    # A spawned applyd would prefer these to KUBECONFIG.
    for name in ("APPLYD_KUBECONFIG", "APPLYD_CONTEXT", "APPLYD_FAKE"):
        monkeypatch.delenv(name, raising=False)
    # The `kubernetes` package reads the variable once, on import, and would reach the developer's own cluster.
    for name in ("kubernetes.config.kube_config", "kubernetes.aio.config.kube_config"):
        if loader := sys.modules.get(name):
            monkeypatch.setattr(loader, "KUBE_CONFIG_DEFAULT_LOCATION", str(_applyd_process.kubeconfig), raising=False)
    return _applyd_process
