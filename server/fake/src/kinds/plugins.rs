//! The default admission plugins that an operator is likely to meet.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;
use applyd_validation::Invalid;
use serde_json::{Value, json};

use super::well_known::{
    CLAIM_PROTECTION, DEFINITIONS, NAMESPACES, STORAGE_CLASSES, VOLUME_PROTECTION,
};
use crate::catalog::Resource;
use crate::json::Dotted;
use crate::key::Key;
use crate::phrases::{IS_TERMINATING, NO_RESIZE, NOT_FOUND, WAS_FOUND, WITH_NAME};
use crate::status::{Result, Status, not_found};
use crate::store::Store;

const PRIORITY_CLASSES: &str = "priorityclasses.scheduling.k8s.io";
const INGRESS_CLASSES: &str = "ingressclasses.networking.k8s.io";
const RUNTIME_CLASSES: &str = "runtimeclasses.node.k8s.io";
pub const CLAIM_SIZE: &str = "spec.resources.requests.storage";

/// Refuses a new object that has nowhere to live, and adds to it what the plugins do.
pub fn admit_new(store: &Store, resource: &Resource, object: &mut Value) -> Result<()> {
    check_place(store, resource, object)?;

    match resource.builtin_kind() {
        "Pod" => {
            set_priority(store, resource, object)?;
            tolerate_node_trouble(object);
            check_runtime_class(store, resource, object)?;
        }
        "PersistentVolumeClaim" => {
            add_finalizer(object, CLAIM_PROTECTION);
            if let Some(class) = default_class(store, STORAGE_CLASSES, "storageclass") {
                object.set_if_absent("spec.storageClassName", class);
            }
        }
        "PersistentVolume" => add_finalizer(object, VOLUME_PROTECTION),
        "Ingress"
            if object
                .at("metadata.annotations")
                .get("kubernetes.io/ingress.class")
                .is_none() =>
        {
            if let Some(class) = default_class(store, INGRESS_CLASSES, "ingressclass") {
                object.set_if_absent("spec.ingressClassName", class);
            }
        }
        "PriorityClass" => check_one_default(store, resource, object)?,
        "Node" => {
            let taint = json!({"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"});
            if !object.items("spec.taints").contains(&taint) {
                object.push("spec.taints", taint);
            }
        }
        _ => {}
    }
    Ok(())
}

/// Refuses a new object whose namespace or CRD is missing, or is going.
pub fn check_place(store: &Store, resource: &Resource, object: &Value) -> Result<()> {
    let name = object.text("metadata.name");
    if resource.namespaced {
        check_namespace(store, resource, object.text("metadata.namespace"), name)?;
    }

    match store.get(&Key::new(DEFINITIONS, "", &resource.collection)) {
        None if resource.definition().is_some() => Err(Status::no_such_path()),
        Some(crd) if crd.has("metadata.deletionTimestamp") => {
            Err(resource.forbidden(name, format!("its CRD {IS_TERMINATING}")))
        }
        _ => Ok(()),
    }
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
    if resource.builtin_kind() == "PriorityClass" {
        return check_one_default(store, resource, object);
    }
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
    let why = format!("{NO_RESIZE}, and only if its class has allowVolumeExpansion");
    Err(resource.forbidden(object.text("metadata.name"), why))
}

fn check_namespace(store: &Store, resource: &Resource, namespace: &str, name: &str) -> Result<()> {
    let found = store.get(&Key::new(NAMESPACES, "", namespace));
    let found = found.ok_or_else(|| not_found("", NAMESPACES, namespace))?;
    if found.text("status.phase") != "Terminating" {
        return Ok(());
    }

    let why = format!("the namespace {namespace} is being deleted, and takes no new object");
    Err(resource.forbidden(name, &why).causes(&[Invalid {
        field: "metadata.namespace".to_owned(),
        reason: "NamespaceTerminating",
        message: why,
    }]))
}

pub fn add_finalizer(object: &mut Value, finalizer: &str) {
    if !object.lists("metadata.finalizers", finalizer) {
        object.push("metadata.finalizers", finalizer);
    }
}

fn check_runtime_class(store: &Store, resource: &Resource, pod: &Value) -> Result<()> {
    match pod.at("spec.runtimeClassName").as_str() {
        Some(class) if store.get(&Key::new(RUNTIME_CLASSES, "", class)).is_none() => Err(resource
            .forbidden(
                pod.text("metadata.name"),
                format!("RuntimeClass {class:?} {NOT_FOUND}"),
            )),
        _ => Ok(()),
    }
}

fn check_one_default(store: &Store, resource: &Resource, class: &Value) -> Result<()> {
    let name = class.text("metadata.name");
    let mut others = store
        .list(PRIORITY_CLASSES, "")
        .filter(|(key, _)| key.name != name);

    match others.find(|(_, other)| other.is_true("globalDefault")) {
        Some((other, _)) if class.is_true("globalDefault") => {
            Err(resource.forbidden(name, format!("{:?} is the default already", other.name)))
        }
        _ => Ok(()),
    }
}

/// The newest one that has the annotation for that kind of class.
fn default_class<'a>(store: &'a Store, collection: &'a str, kind: &str) -> Option<&'a str> {
    let annotation = format!("{kind}.kubernetes.io/is-default-class");
    let is_default = |class: &Value| {
        let mark = class.at("metadata.annotations").get(&annotation);
        mark.is_some_and(|mark| mark == "true")
    };
    let defaults = store
        .list(collection, "")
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
        name => match store.get(&Key::new(PRIORITY_CLASSES, "", name)) {
            Some(class) => Value::clone(&class),
            None => {
                return Err(refusal(
                    pod,
                    format!("no PriorityClass {WITH_NAME} {name} {WAS_FOUND}"),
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
            let why = format!("{field} is {given}, and its PriorityClass makes it {computed}");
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
