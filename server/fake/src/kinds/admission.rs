//! The default admission plugins that an operator is likely to meet.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;
use applyd_validation::Invalid;
use http::StatusCode;
use serde_json::{Value, json};

use super::well_known::{
    CLAIM_PROTECTION, DEFINITIONS, NAMESPACES, STORAGE_CLASSES, VOLUME_PROTECTION,
};
use crate::catalog::Resource;
use crate::json::Dotted;
use crate::key::Key;
use crate::status::{Result, Status, subject};
use crate::store::Store;

const PRIORITY_CLASSES: &str = "priorityclasses.scheduling.k8s.io";
pub const CLAIM_SIZE: &str = "spec.resources.requests.storage";

/// Refuses a new object that has nowhere to live, and adds to it what the plugins do.
pub fn admit_new(store: &Store, resource: &Resource, object: &mut Value) -> Result<()> {
    let name = object.text("metadata.name");
    if resource.namespaced {
        check_namespace(store, resource, object.text("metadata.namespace"), name)?;
    }
    let definition = store.get(&Key::new(DEFINITIONS, "", &resource.collection));
    if definition.is_some_and(|crd| crd.has("metadata.deletionTimestamp")) {
        let why = "create not allowed while custom resource definition is terminating";
        return Err(resource.forbidden(name, why));
    }
    match resource.builtin_kind() {
        "Pod" => {
            set_priority(store, resource, object)?;
            tolerate_node_trouble(object);
        }
        "PersistentVolumeClaim" => {
            add_finalizer(object, CLAIM_PROTECTION);
            if let Some(class) = default_storage_class(store) {
                object.set_if_absent("spec.storageClassName", class);
            }
        }
        "PersistentVolume" => add_finalizer(object, VOLUME_PROTECTION),
        _ => {}
    }
    Ok(())
}

/// Adds to a change what the plugins do, before it is validated.
pub fn complete_change(resource: &Resource, object: &mut Value, live: &Value) {
    if resource.builtin_kind() == "Pod" {
        tolerate_node_trouble(object);
        for field in ["spec.priority", "spec.preemptionPolicy"] {
            if !object.has(field) {
                object.copy_from(live, field);
            }
        }
    }
}

/// Refuses a valid change that the plugins would.
pub fn admit_change(
    store: &Store,
    resource: &Resource,
    object: &Value,
    live: &Value,
) -> Result<()> {
    if resource.builtin_kind() != "PersistentVolumeClaim"
        || compare_quantities(object.text(CLAIM_SIZE), live.text(CLAIM_SIZE))
            != Some(Ordering::Greater)
    {
        return Ok(());
    }
    let class = store.get(&Key::new(
        STORAGE_CLASSES,
        "",
        live.text("spec.storageClassName"),
    ));
    if class.is_some_and(|class| class.is_true("allowVolumeExpansion")) {
        return Ok(());
    }
    let why = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc \
               must support resize";
    Err(resource.forbidden(object.text("metadata.name"), why))
}

fn check_namespace(store: &Store, resource: &Resource, namespace: &str, name: &str) -> Result<()> {
    let Some(found) = store.get(&Key::new(NAMESPACES, "", namespace)) else {
        let status = Status::new(
            StatusCode::NOT_FOUND,
            format!("namespaces {namespace:?} not found"),
        );
        return Err(status.details(subject("", NAMESPACES, namespace)));
    };
    if found.text("status.phase") != "Terminating" {
        return Ok(());
    }
    let why = format!(
        "unable to create new content in namespace {namespace} because it is being terminated"
    );
    Err(resource.forbidden(name, why).causes(&[Invalid {
        field: "metadata.namespace".to_owned(),
        reason: "NamespaceTerminating",
        message: format!("namespace {namespace} is being terminated"),
    }]))
}

pub fn add_finalizer(object: &mut Value, finalizer: &str) {
    if !object.lists("metadata.finalizers", finalizer) {
        object.push("metadata.finalizers", finalizer);
    }
}

fn default_storage_class(store: &Store) -> Option<&str> {
    let is_default = |class: &Value| {
        let mark = class
            .at("metadata.annotations")
            .get("storageclass.kubernetes.io/is-default-class");
        mark.is_some_and(|mark| mark == "true")
    };
    let defaults = store
        .list(STORAGE_CLASSES, "")
        .filter(|(_, class)| is_default(class));
    defaults
        .max_by_key(|(_, class)| class.text("metadata.creationTimestamp"))
        .map(|(key, _)| key.name.as_str())
}

/// A Pod has the priority of its class, or of the default class, and may not ask for another.
fn set_priority(store: &Store, resource: &Resource, pod: &mut Value) -> Result<()> {
    let refusal = |pod: &Value, why: String| resource.forbidden(pod.text("metadata.name"), why);
    let class = match pod.text("spec.priorityClassName") {
        "" => {
            let defaults = store
                .list(PRIORITY_CLASSES, "")
                .filter(|(_, class)| class.is_true("globalDefault"));
            let lowest = defaults.min_by_key(|(_, class)| class.number("value"));
            lowest.map_or(Value::Null, |(_, class)| Value::clone(class))
        }
        "system-cluster-critical" => json!({"value": 2_000_000_000}),
        "system-node-critical" => json!({"value": 2_000_001_000}),
        name => match store.get(&Key::new(PRIORITY_CLASSES, "", name)) {
            Some(class) => Value::clone(&class),
            None => {
                return Err(refusal(
                    pod,
                    format!("no PriorityClass with name {name} was found"),
                ));
            }
        },
    };
    let policy = class
        .at("preemptionPolicy")
        .as_str()
        .unwrap_or("PreemptLowerPriority");
    for (field, computed) in [
        ("spec.priority", json!(class.number("value"))),
        ("spec.preemptionPolicy", json!(policy)),
    ] {
        let given = pod.at(field);
        if !given.is_null() && *given != computed {
            let why = format!(
                "the value of {field} ({given}) must not be provided in pod spec; priority admission controller \
                 computed {computed} from the given PriorityClass name"
            );
            return Err(refusal(pod, why));
        }
        pod.set(field, computed);
    }
    if class.has("metadata.name") {
        pod.set("spec.priorityClassName", class.text("metadata.name"));
    }
    Ok(())
}

fn tolerate_node_trouble(pod: &mut Value) {
    for key in [
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
    ] {
        let covers = |it: &Value| {
            [key, ""].contains(&it.text("key")) && ["NoExecute", ""].contains(&it.text("effect"))
        };
        if !pod.items("spec.tolerations").iter().any(covers) {
            let toleration = json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
            pod.push("spec.tolerations", toleration);
        }
    }
}
