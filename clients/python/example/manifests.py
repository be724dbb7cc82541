"""The objects of a Site, as plain dicts. Models of lightkube or the `kubernetes` package would do too."""

import secrets
from collections.abc import Mapping
from typing import Any

Object = Mapping[str, Any]


def settings(name: str, spec: Object) -> Object:
    return manifest("v1", "ConfigMap", name, data=spec.get("settings"))


def password(name: str) -> Object:
    """Each call makes a new one. With keep_live, only the first reaches the cluster."""
    return manifest("v1", "Secret", f"{name}-db", stringData={"password": secrets.token_urlsafe()})


def database_service(name: str) -> Object:
    spec = {"clusterIP": "None", "selector": labels(name, "db"), "ports": [{"name": "postgres", "port": 5432}]}
    return manifest("v1", "Service", f"{name}-db", spec=spec)


def database(name: str, spec: Object) -> Object:
    container = {
        "name": "postgres",
        "image": "postgres:17",
        "env": [{"name": "PGDATA", "value": "/data/postgres"}, password_as("POSTGRES_PASSWORD", name)],
        "readinessProbe": {"exec": {"command": ["pg_isready", "--host=127.0.0.1"]}},
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": spec["storage"]}}}
    user = {"runAsNonRoot": True, "runAsUser": 999, "fsGroup": 999}
    stateful_set = {
        "replicas": 1,
        "serviceName": f"{name}-db",
        "selector": {"matchLabels": labels(name, "db")},
        "template": pod(name, "db", container, securityContext=user),
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    }
    return manifest("apps/v1", "StatefulSet", f"{name}-db", spec=stateful_set)


def migration(name: str, spec: Object) -> Object:
    container = {"name": "migrate", **application(name, spec), "args": ["migrate"]}
    template = pod(name, "migrate", container, restartPolicy="Never")
    return manifest("batch/v1", "Job", f"{name}-migrate", spec={"template": template})


def web(name: str, spec: Object) -> Object:
    container = {
        "name": "web",
        **application(name, spec),
        "envFrom": [{"configMapRef": {"name": name}}],
        "ports": [{"name": "http", "containerPort": 8080}],
        "readinessProbe": {"httpGet": {"path": "/", "port": "http"}},
    }
    deployment = {
        "replicas": spec["replicas"],
        "selector": {"matchLabels": labels(name, "web")},
        "template": pod(name, "web", container),
    }
    return manifest("apps/v1", "Deployment", name, spec=deployment)


def web_service(name: str) -> Object:
    spec = {"selector": labels(name, "web"), "ports": [{"name": "http", "port": 80, "targetPort": "http"}]}
    return manifest("v1", "Service", name, spec=spec)


def ingress(name: str, spec: Object) -> Object:
    path = {"path": "/", "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"name": "http"}}}}
    rule = {"host": spec["host"], "http": {"paths": [path]}}
    return manifest("networking.k8s.io/v1", "Ingress", name, spec={"rules": [rule]})


def manifest(api_version: str, kind: str, name: str, **fields: object) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def labels(name: str, component: str) -> Object:
    return {"app.kubernetes.io/instance": name, "app.kubernetes.io/component": component}


def pod(name: str, component: str, container: Object, **fields: object) -> Object:
    spec = {"securityContext": {"runAsNonRoot": True}, "containers": [container], **fields}
    return {"metadata": {"labels": labels(name, component)}, "spec": spec}


def application(name: str, spec: Object) -> Object:
    login = [{"name": "PGHOST", "value": f"{name}-db"}, {"name": "PGUSER", "value": "postgres"}]
    return {"image": f"{spec['image']}:{spec['version']}", "env": [*login, password_as("PGPASSWORD", name)]}


def password_as(variable: str, name: str) -> Object:
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": f"{name}-db", "key": "password"}}}
