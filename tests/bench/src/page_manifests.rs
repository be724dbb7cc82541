//! The custom resource of the operator-scale rows, and its children.

use serde_json::{Value, json};

pub const OWNER_KIND: &str = "Page.example.com";
pub const CHILDREN: usize = 5;
const PORT: u16 = 8080;

pub fn definition() -> Value {
    let text = json!({"type": "string"});
    let condition = json!({"type": "object", "required": ["type", "status"], "properties": {
        "type": text, "status": text, "reason": text, "message": text,
        "observedGeneration": {"type": "integer", "format": "int64"},
        "lastTransitionTime": {"type": "string", "format": "date-time"},
    }});
    let schema = json!({"type": "object", "properties": {
        "spec": {"type": "object", "properties": {"html": text, "host": text, "image": text}},
        "status": {"type": "object", "properties": {"conditions": {
            "type": "array", "items": condition,
            "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"],
        }}},
    }});

    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "pages.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Page", "plural": "pages"},
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}

pub fn page(namespace: &str, index: usize) -> Value {
    json!({
        "apiVersion": "example.com/v1", "kind": "Page",
        "metadata": {"name": format!("page-{index}"), "namespace": namespace},
        "spec": {
            "html": format!("<html><body><h1>Page {index}</h1></body></html>"),
            "host": format!("page-{index}.example.invalid"),
            "image": "example.invalid/web:1",
        },
    })
}

/// What every operator makes of a Page, but for the owner references and the password.
pub fn children(page: &Value) -> [Value; CHILDREN] {
    let (name, spec) = (&page["metadata"]["name"], &page["spec"]);
    let labels = json!({"example.com/page": name});
    let metadata =
        json!({"name": name, "namespace": page["metadata"]["namespace"], "labels": labels});
    let pod = json!({
        "containers": [{
            "name": "web", "image": spec["image"],
            "ports": [{"containerPort": PORT, "protocol": "TCP"}],
            "env": [{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": name, "key": "password"}}}],
            "volumeMounts": [{"name": "html", "mountPath": "/html"}],
        }],
        "volumes": [{"name": "html", "configMap": {"name": name}}],
    });
    let backend = json!({"service": {"name": name, "port": {"number": PORT}}});
    let paths = json!([{"path": "/", "pathType": "Prefix", "backend": backend}]);

    [
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"index.html": spec["html"]}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}),
        json!({
            "apiVersion": "v1", "kind": "Service", "metadata": metadata,
            "spec": {"selector": labels, "ports": [{"port": PORT, "protocol": "TCP"}]},
        }),
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata,
            "spec": {
                "replicas": 1, "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
            },
        }),
        json!({
            "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata,
            "spec": {"rules": [{"host": spec["host"], "http": {"paths": paths}}]},
        }),
    ]
}
