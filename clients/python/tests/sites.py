"""A Site and its operator, for the tests of applyd.kopf."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import kopf
import pytest
from support import site

import applyd
import applyd.kopf

Object = dict[str, Any]
SITES = ("example.com", "v1", "sites")


class Shop:
    """The Site "shop" in a new namespace. The environment names its cluster."""

    def __init__(self, cluster: Any, user: applyd.Client) -> None:
        self.cluster = cluster
        self.user = user
        self.namespace = cluster.new_namespace()
        self.registry = kopf.OperatorRegistry()
        self.ref = applyd.ObjectRef("example.com/v1", "Site", "shop", self.namespace)
        self.declare()

    def declare(self, **spec: object) -> None:
        self.user.apply(site(**spec), namespace=self.namespace)

    @property
    def body(self) -> Object:
        return self.cluster.read(f"/apis/example.com/v1/namespaces/{self.namespace}/sites/shop")

    def find(self, plural: str, name: str = "", *, version: str = "api/v1") -> Object:
        return self.cluster.read(f"/{version}/namespaces/{self.namespace}/{plural}/{name}".rstrip("/"))

    def data(self, name: str = "settings") -> Object | None:
        return (self.find("configmaps", name) or {}).get("data")

    def conditions(self) -> dict[str, Object]:
        return {condition["type"]: condition for condition in self.body.get("status", {}).get("conditions", [])}

    def reason(self) -> str | None:
        return self.conditions().get("Ready", {}).get("reason")

    def reconciler(self, **options: Any) -> Callable[[Any], Any]:
        return applyd.kopf.reconciler(*SITES, **{"field_manager": "operator", "registry": self.registry, **options})

    def reconcile(self, function: Callable[..., object], *, dry_run: bool = False, **options: Any) -> applyd.Outcome:
        decorated = self.reconciler(registry=kopf.OperatorRegistry(), **options)(function)
        return asyncio.run(decorated.reconcile(self.body, dry_run=dry_run))

    @contextmanager
    def operator(self, registry: kopf.OperatorRegistry | None = None, **settings: Any) -> Iterator[None]:
        """Runs kopf in a thread."""
        registry = registry or self.registry
        kopf.on.login(registry=registry)(kopf.login_with_kubeconfig)
        stop = threading.Event()
        settings = {"standalone": True, "namespaces": [self.namespace], **settings}
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(asyncio.run, kopf.operator(registry=registry, stop_flag=stop, **settings))
            try:
                yield
            finally:
                stop.set()
                running.result()


@contextmanager
def shop_in(cluster: Any, monkeypatch: pytest.MonkeyPatch) -> Iterator[Shop]:
    monkeypatch.setenv("APPLYD_ENDPOINT", cluster.endpoints["tcp"])
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    with applyd.Client(field_manager="user") as user:
        yield Shop(cluster, user)
