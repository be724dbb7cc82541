"""The Kubernetes API as an administrator sees it, without applyd in between."""

import json
import ssl
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import httpx
import yaml

Object = dict[str, Any]
T = TypeVar("T")

_COLLECTIONS = {
    "ClusterRoleBinding": ("rbac.authorization.k8s.io/v1", "clusterrolebindings"),
    "ConfigMap": ("v1", "configmaps"),
    "CustomResourceDefinition": ("apiextensions.k8s.io/v1", "customresourcedefinitions"),
    "Deployment": ("apps/v1", "deployments"),
    "Event": ("v1", "events"),
    "Ingress": ("networking.k8s.io/v1", "ingresses"),
    "Job": ("batch/v1", "jobs"),
    "Namespace": ("v1", "namespaces"),
    "Pod": ("v1", "pods"),
    "Secret": ("v1", "secrets"),
    "Service": ("v1", "services"),
    "ServiceAccount": ("v1", "serviceaccounts"),
    "Site": ("example.com/v1", "sites"),
    "StatefulSet": ("apps/v1", "statefulsets"),
}


def eventually(what: str, check: Callable[[], T | None], *, every: float = 0.1) -> T:
    deadline = time.monotonic() + 90
    while not (value := check()):
        assert time.monotonic() < deadline, f"it never happened that {what}"
        time.sleep(every)
    return value


def api_version_of(kind: str) -> str:
    return _COLLECTIONS[kind][0]


class Api:
    """Uses the first cluster and user of a kubeconfig. An empty namespace is for cluster-scoped kinds."""

    def __init__(self, kubeconfig: Path) -> None:
        config = yaml.safe_load(kubeconfig.read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self._http = httpx.Client(
            base_url=cluster["server"],
            verify=ssl.create_default_context(cafile=cluster.get("certificate-authority")),
            headers={"Authorization": f"Bearer {user['token']}"},
            trust_env=False,
            timeout=90,
        )

    def close(self) -> None:
        self._http.close()

    def find(self, kind: str, namespace: str, name: str) -> Object | None:
        response = self._http.get(_path(kind, namespace, name))
        return None if response.status_code == 404 else _body(response)

    def list(self, kind: str, namespace: str) -> list[Object]:
        return list(_body(self._http.get(_path(kind, namespace)))["items"])

    def create(self, kind: str, namespace: str, name: str, fields: Object) -> Object:
        return _body(self._http.post(_path(kind, namespace), json=_manifest(kind, name, fields)))

    def edit(self, kind: str, namespace: str, name: str, patch: Object) -> Object:
        """A merge patch. The name may end in a subresource."""
        return self._patch(_path(kind, namespace, name), "merge-patch+json", patch, {"fieldManager": "kubectl-edit"})

    def apply_by_force(self, kind: str, namespace: str, name: str, fields: Object, *, manager: str) -> Object:
        query = {"fieldManager": manager, "force": "true"}
        return self._patch(_path(kind, namespace, name), "apply-patch+yaml", _manifest(kind, name, fields), query)

    def delete(self, kind: str, namespace: str, name: str, *, propagation: str = "Background") -> None:
        _body(self._http.request("DELETE", _path(kind, namespace, name), json={"propagationPolicy": propagation}))

    def token_of(self, namespace: str, service_account: str) -> str:
        path = _path("ServiceAccount", namespace, f"{service_account}/token")
        request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
        return str(_body(self._http.post(path, json=request))["status"]["token"])

    def _patch(self, path: str, media_type: str, patch: Object, query: dict[str, str]) -> Object:
        headers = {"Content-Type": f"application/{media_type}"}
        return _body(self._http.patch(path, content=json.dumps(patch), headers=headers, params=query))


def _path(kind: str, namespace: str, name: str = "") -> str:
    version, plural = _COLLECTIONS[kind]
    parts = ["apis" if "/" in version else "api", version, namespace and f"namespaces/{namespace}", plural, name]
    return "/" + "/".join(filter(None, parts))


def _manifest(kind: str, name: str, fields: Object) -> Object:
    return {**fields, "apiVersion": api_version_of(kind), "kind": kind, "metadata": {"name": name}}


def _body(response: httpx.Response) -> Object:
    return dict(response.raise_for_status().json())
