"""Points the Kubernetes libraries at the fake, in what they have remembered from before the test."""

import asyncio
import inspect
import sys
from contextlib import closing
from pathlib import Path

import pytest

# The generated clients, which are all built alike.
_GENERATED = ("kubernetes", "kubernetes.aio", "kubernetes_asyncio")


def redirect_libraries(kubeconfig: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """A library that is not imported yet remembers nothing, and will read KUBECONFIG."""
    for package in _GENERATED:
        if f"{package}.config" in sys.modules:
            _redirect_generated(package, str(kubeconfig), monkeypatch)
    # It hands out the first client that it has made.
    if kr8s := sys.modules.get("kr8s._api"):
        monkeypatch.setattr(kr8s.Api, "_instances", {})


def _redirect_generated(package: str, kubeconfig: str, monkeypatch: pytest.MonkeyPatch) -> None:
    config, client = sys.modules[f"{package}.config"], sys.modules[f"{package}.client"]
    # They read the variable once, on import.
    for module in config, config.kube_config:
        monkeypatch.setattr(module, "KUBE_CONFIG_DEFAULT_LOCATION", kubeconfig, raising=False)

    # Operators commonly load their configuration on import too, and it is then the default of each new client.
    was_loaded = getattr(client.Configuration, "_default", None) is not None
    for cls in client.Configuration, client.ApiClient:
        monkeypatch.setattr(cls, "_default", None, raising=False)
    if was_loaded and inspect.isawaitable(loading := config.load_kube_config(kubeconfig)):
        # Not asyncio.run, which would unset the loop that a test plugin has made current.
        with closing(asyncio.new_event_loop()) as loop:
            loop.run_until_complete(loading)
