"""A small database operator: `kopf run --standalone --namespace default database_operator.py`."""

import secrets
from collections.abc import Mapping
from typing import Any

import kopf

import applyd

Object = Mapping[str, Any]
PORT = 5432


async def reconcile(applier: applyd.AsyncClient, database: Object) -> applyd.Outcome:
    """Makes the cluster hold what a Database needs, and nothing that it needed before."""
    name, spec = database["metadata"]["name"], database["spec"]
    objects = [
        config_map(name),
        applyd.item(secret(name), keep_live=[".data.password"]),
        applyd.item(claim(name, spec["size"]), retain=True),
        service(name),
        stateful_set(name, spec["version"], spec["replicas"]),
        ingress(name, spec["host"]) if spec.get("host") else None,
    ]
    try:
        outcome = await applier.apply(objects, owner=database, prune=True)
    except applyd.ApplydError as error:
        outcome = error.outcome
    await applier.apply_status(database, conditions=outcome.conditions())
    return outcome


@kopf.on.startup()
async def start(settings: kopf.OperatorSettings, memo: Any, **_: Any) -> None:
    # By default kopf also keeps its notes in the status, whose schema has no room for them.
    settings.persistence.progress_storage = kopf.AnnotationsProgressStorage()
    memo.applier = applyd.AsyncClient(field_manager="database-operator")


@kopf.on.cleanup()
async def stop(memo: Any, **_: Any) -> None:
    await memo.applier.close()


@kopf.on.resume("example.com", "v1", "databases")
@kopf.on.create("example.com", "v1", "databases")
@kopf.on.update("example.com", "v1", "databases")
async def on_change(body: kopf.Body, memo: Any, **_: Any) -> None:
    outcome = await reconcile(memo.applier, body)
    if outcome.retry_after is not None:
        raise kopf.TemporaryError(outcome.not_ready_reason, delay=outcome.retry_after)
    if not outcome.ready:
        raise kopf.PermanentError(outcome.not_ready_reason)


def manifest(api_version: str, kind: str, name: str, **fields: object) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def labels(name: str) -> Object:
    return {"example.com/database": name}


def config_map(name: str) -> Object:
    return manifest("v1", "ConfigMap", name, data={"POSTGRES_DB": name, "PGDATA": "/data/postgres"})


def secret(name: str) -> Object:
    """Each call makes a new password. With keep_live, only the first reaches the cluster."""
    return manifest("v1", "Secret", name, stringData={"password": secrets.token_urlsafe()})


def claim(name: str, size: str) -> Object:
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return manifest("v1", "PersistentVolumeClaim", name, spec=spec)


def service(name: str) -> Object:
    return manifest("v1", "Service", name, spec={"selector": labels(name), "ports": [{"port": PORT}]})


def stateful_set(name: str, version: str, replicas: int) -> Object:
    container = {
        "name": "postgres",
        "image": f"postgres:{version}",
        "envFrom": [{"configMapRef": {"name": name}}],
        "env": [
            {"name": "POSTGRES_PASSWORD", "valueFrom": {"secretKeyRef": {"name": name, "key": "password"}}},
            {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        ],
        "volumeMounts": [{"name": "data", "mountPath": "/data", "subPathExpr": "$(POD_NAME)"}],
    }
    pod = {"containers": [container], "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}
    spec = {
        "replicas": replicas,
        "serviceName": name,
        "selector": {"matchLabels": labels(name)},
        "template": {"metadata": {"labels": labels(name)}, "spec": pod},
    }
    return manifest("apps/v1", "StatefulSet", name, spec=spec)


def ingress(name: str, host: str) -> Object:
    path = {"path": "/", "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": PORT}}}}
    return manifest(
        "networking.k8s.io/v1", "Ingress", name, spec={"rules": [{"host": host, "http": {"paths": [path]}}]}
    )
