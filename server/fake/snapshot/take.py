#!/usr/bin/env python3
"""Takes the fake's snapshot from the API server that KUBECONFIG names. Needs kubectl.

The server is a new one, whose controller manager has filled in the aggregated ClusterRoles.

    take.py SOURCES

SOURCES holds the folders api, apimachinery, apiextensions-apiserver and kube-aggregator at the server's
version, as staging/src/k8s.io does in a checkout of Kubernetes.

OpenAPI does not say which fields the server drops when they are zero, so each property is
marked with what its Go declaration says: x-go-pointer, and x-go-always if it lacks omitempty.
Nor does it have protobuf's field numbers. x-protobuf has those of the inlined structs that
lead to a property, and then its own.
"""

import argparse
import functools
import gzip
import json
import re
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
RBAC = ("clusterroles", "clusterrolebindings", "roles", "rolebindings")
INITIAL = (
    "api/v1/services",
    "apis/scheduling.k8s.io/v1/priorityclasses",
    *(f"apis/rbac.authorization.k8s.io/v1/{plural}" for plural in RBAC),
)
KEPT_METADATA = ("name", "namespace", "labels", "annotations", "generation")
STRUCT = re.compile(r"^type (\w+) struct \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
FIELD = re.compile(r'^\t(\w*)\s*(\S+)\s+`([^`]*json:"([^"]*)"[^`]*)`', re.MULTILINE)
NUMBER = re.compile(r'protobuf:"\w+,(\d+)')


@contextmanager
def proxy() -> Iterator[str]:
    """A local address for the server, since `kubectl get --raw` cannot send an Accept header."""
    with subprocess.Popen(["kubectl", "proxy", "--port=0"], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout
            yield "http://" + child.stdout.readline().split()[-1]
        finally:
            child.terminate()


def get(url: str, accept: str = "application/json") -> Any:
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept": accept})) as reply:
        return json.load(reply)


def save(name: str, value: Any) -> None:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    (HERE / f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def without_descriptions(value: Any) -> Any:
    if isinstance(value, list):
        return [without_descriptions(item) for item in value]
    if isinstance(value, dict):
        # A property may itself be called "description"; its value is then a schema.
        kept = {k: v for k, v in value.items() if not (k == "description" and isinstance(v, str))}
        return {k: without_descriptions(v) for k, v in kept.items()}
    return value


@functools.cache
def go_structs(package: Path) -> dict[str, str]:
    files = sorted(package.resolve(strict=True).glob("*types*.go"))
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    return dict(STRUCT.findall(source))


def mark_go_fields(properties: dict[str, Any], struct: str, structs: dict[str, str], within: list[int]) -> None:
    for go_name, go_type, tags, tag in FIELD.findall(structs.get(struct, "")):
        numbers = within + [int(number) for number in NUMBER.findall(tags)]
        name, *options = tag.split(",")
        if not name:
            mark_go_fields(properties, (go_name + go_type).rpartition(".")[2], structs, numbers)
        elif name in properties:
            # The envelope has these two, in place of the object.
            if numbers != within and struct != "TypeMeta":
                properties[name]["x-protobuf"] = numbers
            if go_type.startswith("*") or "omitzero" in options:
                properties[name]["x-go-pointer"] = True
            if "omitempty" not in options:
                properties[name]["x-go-always"] = True


def trimmed(document: Any, sources: Path) -> Any:
    document = without_descriptions(document)
    schemas = document["components"]["schemas"]
    for name, schema in schemas.items():
        *package, struct = name.split(".")[2:]
        mark_go_fields(schema.get("properties", {}), struct, go_structs(sources.joinpath(*package)), [])
    # Of the operations, kubectl reads only what a patch accepts.
    kept = ("parameters", "requestBody", "x-kubernetes-action", "x-kubernetes-group-version-kind")
    document["paths"] = {
        path: {"patch": {key: item["patch"][key] for key in kept}}
        for path, item in document["paths"].items()
        if "patch" in item and path.endswith("{name}")
    }
    document["components"] = {"schemas": schemas}
    return document


def initial_objects(server: str) -> Iterator[Any]:
    for path in INITIAL:
        listed = get(f"{server}/{path}")
        for item in listed["items"]:
            metadata = {key: item["metadata"][key] for key in KEPT_METADATA if key in item["metadata"]}
            if listed["kind"] == "ServiceList":
                # The first address of the fake's own range, and a port that does not change from run to run.
                item["spec"] |= {"clusterIP": "10.96.0.1", "clusterIPs": ["10.96.0.1"]}
                item["spec"]["ports"][0]["targetPort"] = 6443
            kind = listed["kind"].removesuffix("List")
            yield item | {"apiVersion": listed["apiVersion"], "kind": kind, "metadata": metadata}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    sources = parser.parse_args().sources
    with proxy() as server:
        version = get(f"{server}/version")
        groups = [group for root in ("api", "apis") for group in get(f"{server}/{root}", AGGREGATED)["items"]]
        custom = get(f"{server}/apis/apiextensions.k8s.io/v1/customresourcedefinitions")["items"]
        custom_groups = {definition["spec"]["group"] for definition in custom}
        groups = [group for group in groups if group["metadata"].get("name") not in custom_groups]
        save("server", {"version": version, "groups": groups})
        save("objects", list(initial_objects(server)))
        for group in groups:
            name = group["metadata"].get("name")
            for served in (entry["version"] for entry in group["versions"]):
                path = f"apis/{name}/{served}" if name else f"api/{served}"
                save(f"{name or 'core'}_{served}", trimmed(get(f"{server}/openapi/v3/{path}"), sources))


if __name__ == "__main__":
    main()
