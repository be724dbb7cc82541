//! What may not change once an object exists.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;
use serde_json::Value;

use super::admission::CLAIM_SIZE;
use crate::causes::Check;
use crate::json::Dotted;

/// The fields whose change is reported as `field is immutable`.
fn plainly_immutable(kind: &str) -> &'static [&'static str] {
    match kind {
        "Deployment" | "DaemonSet" | "ReplicaSet" => &["spec.selector"],
        "Job" => &[
            "spec.selector",
            "spec.completionMode",
            "spec.podFailurePolicy",
            "spec.backoffLimitPerIndex",
            "spec.managedBy",
            "spec.successPolicy",
        ],
        "Secret" => &["type"],
        "StorageClass" => &["volumeBindingMode"],
        "IngressClass" => &["spec.controller"],
        "RuntimeClass" => &["handler"],
        "CustomResourceDefinition" => &["spec.scope", "spec.names.kind", "spec.group", "spec.names.plural"],
        _ => &[],
    }
}

pub fn check(kind: &str, object: &mut Check, live: &Value) {
    object.immutable(live, plainly_immutable(kind));
    let new = object.value;
    let changed = |field: &&str| new.at(field) != live.at(field);
    match kind {
        "ConfigMap" | "Secret" if live.is_true("immutable") => {
            for field in ["immutable", "data", "binaryData"].into_iter().filter(changed) {
                object.forbidden(field, "field is immutable when `immutable` is set");
            }
        }
        "StorageClass" => {
            for field in ["parameters", "provisioner", "reclaimPolicy"].into_iter().filter(changed) {
                object.forbidden(field, format!("updates to {field} are forbidden."));
            }
        }
        "PriorityClass" if changed(&"value") => object.forbidden("value", "may not be changed in an update."),
        "RoleBinding" | "ClusterRoleBinding" if changed(&"roleRef") => {
            object.invalid("roleRef", "cannot change roleRef");
        }
        "Service"
            if new.has("spec.clusterIP") && live.has("spec.clusterIP") && changed(&"spec.clusterIPs") =>
        {
            object.invalid_value("spec.clusterIPs[0]", new.at("spec.clusterIPs"), "may not change once set");
        }
        "StatefulSet" => stateful_set(object, live),
        "Job" => job(object, live),
        "Pod" => pod(object, live),
        "PersistentVolumeClaim" => claim(object, live),
        _ => {}
    }
}

/// The map that a request gives as `{}`, if it is one that the server then counts as a change to an
/// immutable object. Everywhere else, an empty map is the same as none.
pub fn emptied_map(kind: &str, requested: &Value, live: &Value) -> Option<&'static str> {
    let field = match kind {
        "ConfigMap" => "binaryData",
        "Secret" => "data",
        _ => return None,
    };
    (live.is_true("immutable") && requested.at(field).as_object()?.is_empty()).then_some(field)
}

/// Whether the two differ at `path` in more than the fields that may change.
fn differs_beyond(new: &Value, live: &Value, path: &str, mutable: &[&str]) -> bool {
    let mut rest = new.at(path).clone();
    for field in mutable {
        rest.copy_from(live.at(path), field);
    }
    rest != *live.at(path)
}

fn stateful_set(object: &mut Check, live: &Value) {
    let mutable = [
        "replicas",
        "ordinals",
        "template",
        "updateStrategy",
        "revisionHistoryLimit",
        "persistentVolumeClaimRetentionPolicy",
        "minReadySeconds",
    ];
    if differs_beyond(object.value, live, "spec", &mutable) {
        let [others @ .., last] = mutable;
        let listed = format!("'{}' and '{last}'", others.join("', '"));
        object.forbidden(
            "spec",
            format!("updates to statefulset spec for fields other than {listed} are forbidden"),
        );
    }
}

fn job(object: &mut Check, live: &Value) {
    if object.value.text("spec.completionMode") != "Indexed" {
        object.immutable(live, &["spec.completions"]);
    }
    let before_start = [
        "metadata.labels",
        "metadata.annotations",
        "spec.affinity",
        "spec.nodeSelector",
        "spec.schedulingGates",
        "spec.tolerations",
    ];
    let is_waiting = live.is_true("spec.suspend") && !live.has("status.startTime");
    if differs_beyond(object.value, live, "spec.template", if is_waiting { &before_start } else { &[] }) {
        object.invalid("spec.template", "field is immutable");
    }
}

fn pod(object: &mut Check, live: &Value) {
    let without_images = |pod: &Value| {
        let mut pod = pod.clone();
        for list in ["spec.containers", "spec.initContainers"] {
            pod.items_mut(list).iter_mut().for_each(|container| drop(container.unset("image")));
        }
        pod
    };
    let new = object.value;
    if !live.items("spec.tolerations").iter().all(|it| new.items("spec.tolerations").contains(it)) {
        let detail = "existing toleration can not be modified except its tolerationSeconds";
        object.forbidden("spec.tolerations", detail);
    }
    let mutable = ["activeDeadlineSeconds", "tolerations", "schedulingGates"];
    if differs_beyond(&without_images(new), &without_images(live), "spec", &mutable) {
        let detail = "pod updates may not change fields other than `spec.containers[*].image`,\
                      `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,\
                      `spec.tolerations` (only additions to existing tolerations)";
        object.forbidden("spec", detail);
    }
}

fn claim(object: &mut Check, live: &Value) {
    let mut mutable = Vec::new();
    mutable
        .extend(["volumeName", "storageClassName"].into_iter().filter(|field| !live.at("spec").has(field)));
    if live.text("status.phase") == "Bound" {
        mutable.extend(["resources.requests.storage", "volumeAttributesClassName"]);
    }
    if differs_beyond(object.value, live, "spec", &mutable) {
        let detail = "spec is immutable after creation except resources.requests and volumeAttributesClassName \
                      for bound claims";
        object.forbidden("spec", detail);
    }
    let size = object.value.text(CLAIM_SIZE);
    let exceeds = |field| compare_quantities(size, live.text(field)).unwrap_or(Ordering::Greater);
    if exceeds(CLAIM_SIZE).is_lt() && exceeds("status.capacity.storage").is_le() {
        object.forbidden(CLAIM_SIZE, "field can not be less than status.capacity");
    }
}
