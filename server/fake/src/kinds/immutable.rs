//! What may not change once an object exists.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;
use serde_json::Value;

use super::immutable_pod;
use super::plugins::CLAIM_SIZE;
use super::quantities::is_same;
use super::service_type::Feature;
use crate::causes::Check;
use crate::json::Dotted;
use crate::phrases::IS_IMMUTABLE;

/// The fields whose change is an invalid value.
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
        "RoleBinding" | "ClusterRoleBinding" => &["roleRef"],
        "EndpointSlice" => &["addressType"],
        "ControllerRevision" => &["data"],
        "ResourceQuota" => &["spec.scopes"],
        "CSIDriver" => &["spec.attachRequired", "spec.volumeLifecycleModes"],
        "StorageClass" => &["volumeBindingMode"],
        "PriorityClass" => &["preemptionPolicy"],
        "IngressClass" => &["spec.controller"],
        "RuntimeClass" => &["handler"],
        "CustomResourceDefinition" => &[
            "spec.scope",
            "spec.names.kind",
            "spec.group",
            "spec.names.plural",
        ],
        _ => &[],
    }
}

pub fn check(kind: &str, object: &mut Check, live: &Value) {
    object.immutable(live, plainly_immutable(kind));
    let new = object.value;
    let changed = |field: &&str| new.at(field) != live.at(field);
    match kind {
        "ConfigMap" | "Secret" if live.is_true("immutable") => {
            for field in ["immutable", "data", "binaryData"]
                .into_iter()
                .filter(changed)
            {
                object.forbidden(field, format!("{IS_IMMUTABLE}, as the object says"));
            }
        }
        "StorageClass" => {
            for field in ["parameters", "provisioner", "reclaimPolicy"]
                .into_iter()
                .filter(changed)
            {
                object.forbidden(field, IS_IMMUTABLE);
            }
        }
        "PriorityClass" if changed(&"value") => object.forbidden("value", IS_IMMUTABLE),
        "PersistentVolume" => volume(object, live),
        "Service" => service(object, live),
        "StatefulSet" => stateful_set(object, live),
        "Job" => job(object, live),
        "Pod" => immutable_pod::check(object, live),
        "PersistentVolumeClaim" => claim(object, live),
        _ => {}
    }
}

/// The map that a request gives as `{}`, if it is one that the server then counts as a change to an
/// immutable object. Everywhere else, an empty map is the same as none.
pub fn emptied_map(kind: &str, requested: &Value, live: &Value) -> Option<&'static str> {
    let field = match kind {
        "ConfigMap" if live.is_true("immutable") => "binaryData",
        "Secret" if live.is_true("immutable") => "data",
        "StorageClass" => "parameters",
        _ => return None,
    };
    requested.at(field).as_object()?.is_empty().then_some(field)
}

/// Whether the two differ at `path` in more than the fields that may change.
fn differs_beyond(new: &Value, live: &Value, path: &str, mutable: &[&str]) -> bool {
    let mut rest = new.at(path).clone();
    for field in mutable {
        rest.copy_from(live.at(path), field);
    }
    !is_same(&rest, live.at(path))
}

fn service(object: &mut Check, live: &Value) {
    let (new, old) = (object.value.at("spec"), live.at("spec"));
    let changed = |feature: Feature, field| {
        feature.is_in(new) && feature.is_in(old) && new.at(field) != old.at(field)
    };
    if changed(Feature::Address, "clusterIPs") {
        object.invalid_value("spec.clusterIPs[0]", new.at("clusterIPs"), IS_IMMUTABLE);
    }
    if changed(Feature::Balancer, "loadBalancerClass") {
        object.invalid("spec.loadBalancerClass", IS_IMMUTABLE);
    }
    if changed(Feature::HealthCheck, "healthCheckNodePort") {
        object.forbidden("spec.healthCheckNodePort", IS_IMMUTABLE);
    }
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
        // applyd reads from this which fields may change.
        object.forbidden(
            "spec",
            format!("{IS_IMMUTABLE}, but for {}", mutable.join(", ")),
        );
    }
}

fn job(object: &mut Check, live: &Value) {
    if object.value.text("spec.completionMode") != "Indexed" {
        object.immutable(live, &["spec.completions"]);
    } else if let completions @ Value::Number(_) = object.value.at("spec.completions")
        && ![
            live.at("spec.completions"),
            object.value.at("spec.parallelism"),
        ]
        .contains(&completions)
    {
        object.invalid(
            "spec.completions",
            format!("{IS_IMMUTABLE}, unless it stays equal to spec.parallelism"),
        );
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
    if differs_beyond(
        object.value,
        live,
        "spec.template",
        if is_waiting { &before_start } else { &[] },
    ) {
        object.invalid("spec.template", IS_IMMUTABLE);
    }
}

fn volume(object: &mut Check, live: &Value) {
    let mut mutable = vec![
        "accessModes",
        "capacity",
        "claimRef",
        "mountOptions",
        "persistentVolumeReclaimPolicy",
        "storageClassName",
        "volumeAttributesClassName",
        "volumeMode",
        "nodeAffinity",
    ];
    mutable.extend(
        ["csi.controllerExpandSecretRef"]
            .iter()
            .filter(|it| !live.at("spec").has(it)),
    );

    if differs_beyond(object.value, live, "spec", &mutable) {
        object.forbidden("spec.persistentvolumesource", IS_IMMUTABLE);
    }
    object.immutable(live, &["spec.volumeMode"]);
    if live.has("spec.nodeAffinity") {
        object.immutable(live, &["spec.nodeAffinity"]);
    }
}

fn claim(object: &mut Check, live: &Value) {
    let mut mutable = Vec::new();
    mutable.extend(
        ["volumeName", "storageClassName"]
            .into_iter()
            .filter(|field| !live.at("spec").has(field)),
    );
    if live.text("status.phase") == "Bound" {
        mutable.extend(["resources.requests.storage", "volumeAttributesClassName"]);
    }
    if differs_beyond(object.value, live, "spec", &mutable) {
        let detail =
            format!("{IS_IMMUTABLE}, but for the size and the attributes class of a bound claim");
        object.forbidden("spec", detail);
    }
    let size = object.value.text(CLAIM_SIZE);
    let exceeds = |field| compare_quantities(size, live.text(field)).unwrap_or(Ordering::Greater);
    if exceeds(CLAIM_SIZE).is_lt() && exceeds("status.capacity.storage").is_le() {
        object.forbidden(
            CLAIM_SIZE,
            format!("{IS_IMMUTABLE} downwards, once the volume has that size"),
        );
    }
}
