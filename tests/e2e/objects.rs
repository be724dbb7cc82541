//! Small objects to apply, and ways to vary and to inspect them.

use applyd_harness::Scene;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub const RBAC: &str = "rbac.authorization.k8s.io/v1";
pub const SET_LABEL: &str = "applyset.kubernetes.io/part-of";

pub trait Object {
    /// A copy after a merge patch.
    fn with(&self, patch: Value) -> Value;
    /// A copy after a merge patch of its metadata.
    fn with_metadata(&self, patch: Value) -> Value {
        self.with(json!({"metadata": patch}))
    }
    /// A copy after a merge patch of its spec.
    fn with_spec(&self, patch: Value) -> Value {
        self.with(json!({"spec": patch}))
    }
    /// A copy with this annotation.
    fn annotated(&self, key: &str, value: &str) -> Value {
        self.with_metadata(json!({"annotations": {key: value}}))
    }
    /// A copy of a workload that runs this version of the image.
    fn at_version(&self, version: u32) -> Value {
        self.with_container(json!({"image": format!("example.invalid/app:{version}")}))
    }
    /// A copy of a workload after a merge patch of its first container.
    fn with_container(&self, patch: Value) -> Value;
    /// A workload's first container.
    fn container(&self) -> &Value;
    fn uid(&self) -> &str;
    fn version(&self) -> &str;
    /// Its managedFields entries, sorted, such as `operator Apply` or `hpa Update scale`.
    fn managers(&self) -> Vec<String>;
    /// Its values and owners, without what a write that changes neither may still move.
    fn substance(&self) -> Value;
}

impl Object for Value {
    fn with(&self, patch: Value) -> Value {
        let mut copy = self.clone();
        json_patch::merge(&mut copy, &patch);
        copy
    }

    fn with_container(&self, patch: Value) -> Value {
        let mut copy = self.clone();
        copy["spec"]["template"]["spec"]["containers"][0] = self.container().with(patch);
        copy
    }

    fn container(&self) -> &Value {
        &self["spec"]["template"]["spec"]["containers"][0]
    }

    fn uid(&self) -> &str {
        self["metadata"]["uid"].as_str().unwrap()
    }

    fn version(&self) -> &str {
        self["metadata"]["resourceVersion"].as_str().unwrap()
    }

    fn managers(&self) -> Vec<String> {
        let words = |entry: &Value| {
            let parts = ["manager", "operation", "subresource"].map(|key| entry[key].as_str());
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        let mut managers: Vec<_> = entries(self).map(words).collect();
        managers.sort();
        managers
    }

    fn substance(&self) -> Value {
        let mut owners: Vec<_> = entries(self)
            .map(|entry| entry.with(json!({"time": null})))
            .collect();
        owners.sort_by_key(Value::to_string);
        self.with_metadata(
            json!({"managedFields": owners, "resourceVersion": null, "generation": null}),
        )
    }
}

fn entries(object: &Value) -> impl Iterator<Item = &Value> {
    object["metadata"]["managedFields"]
        .as_array()
        .into_iter()
        .flatten()
}

pub fn base64(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

pub fn namespace(name: &str) -> Value {
    object("v1", "Namespace", name)
}

pub fn config_map(name: &str, data: Value) -> Value {
    object("v1", "ConfigMap", name).with(json!({"data": data}))
}

/// The ConfigMap `settings`, with one key.
pub fn settings(colour: &str) -> Value {
    config_map("settings", json!({"colour": colour}))
}

/// A ConfigMap whose content does not matter.
pub fn note(name: &str) -> Value {
    config_map(name, json!({"text": "hello"}))
}

/// The Secret `login`, with one key.
pub fn login(password: &str) -> Value {
    object("v1", "Secret", "login").with(json!({"stringData": {"password": password}}))
}

pub fn service(name: &str) -> Value {
    object("v1", "Service", name).with_spec(json!({"ports": [{"name": "web", "port": 7000}]}))
}

pub fn claim(name: &str, size: &str) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    object("v1", "PersistentVolumeClaim", name).with_spec(spec)
}

pub fn storage_class(name: &str) -> Value {
    object("storage.k8s.io/v1", "StorageClass", name)
        .with(json!({"provisioner": "example.com/none"}))
}

fn workload(api_version: &str, kind: &str, name: &str) -> Value {
    let containers = json!([{"name": "main", "image": "example.invalid/app:1"}]);
    let template =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": containers}});
    object(api_version, kind, name)
        .with_spec(json!({"selector": {"matchLabels": {"app": name}}, "template": template}))
}

pub fn deployment(name: &str) -> Value {
    workload("apps/v1", "Deployment", name)
}

pub fn stateful_set(name: &str) -> Value {
    workload("apps/v1", "StatefulSet", name).with_spec(json!({"serviceName": name}))
}

pub fn job(name: &str) -> Value {
    let spec = json!({"selector": null, "template": {"spec": {"restartPolicy": "Never"}}});
    workload("batch/v1", "Job", name).with_spec(spec)
}

pub fn widget(scene: &Scene, spec: Value) -> Value {
    object(&format!("{}/v1", scene.group), "Widget", "sample").with_spec(spec)
}

/// A CRD with each type of list, a default, a bound, CEL rules, and both subresources.
pub fn widget_crd(scene: &Scene) -> Value {
    let (text, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let keyed_by = |key: &str, properties: Value| {
        json!({
            "type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key],
            "items": {"type": "object", "required": [key], "properties": properties},
        })
    };
    let spec = json!({
        "type": "object",
        "properties": {
            "size": {"type": "integer", "maximum": 100},
            "replicas": {"type": "integer", "format": "int32"},
            "colour": text, "blob": text,
            "finish": {"type": "string", "default": "matt"},
            "serial": {"type": "string", "maxLength": 20, "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
            "steps": {"type": "array", "items": text},
            "tags": {"type": "array", "items": text, "x-kubernetes-list-type": "set"},
            "parts": keyed_by("name", json!({"name": text, "count": integer})),
        },
        "x-kubernetes-validations": [{"rule": "!has(self.size) || self.size != 13", "message": "unlucky size"}],
    });
    let condition = json!({"type": text, "status": text, "reason": text, "message": text, "lastTransitionTime": text});
    let status = json!({
        "type": "object",
        "properties": {
            "phase": text, "replicas": integer, "observedGeneration": integer,
            "conditions": keyed_by("type", condition),
        },
    });
    let scale =
        json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("widgets.{}", scene.group)).with_spec(json!({
        "group": scene.group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{
            "name": "v1", "served": true, "storage": true,
            "subresources": {"status": {}, "scale": scale},
            "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}},
        }],
    }))
}
