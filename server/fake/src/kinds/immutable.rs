//! What may not change once an object exists.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;
use serde_json::Value;

use super::admission::CLAIM_SIZE;
use super::immutable_pod;
use super::quantities::is_same;
use super::service_type::Feature;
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
                object.forbidden(field, "field is immutable when `immutable` is set");
            }
        }
        "StorageClass" => {
            for field in ["parameters", "provisioner", "reclaimPolicy"]
                .into_iter()
                .filter(changed)
            {
                object.forbidden(field, format!("updates to {field} are forbidden."));
            }
        }
        "PriorityClass" if changed(&"value") => {
            object.forbidden("value", "may not be changed in an update.")
        }
        "RoleBinding" | "ClusterRoleBinding" if changed(&"roleRef") => {
            object.invalid("roleRef", "cannot change roleRef");
        }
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
    !is_same(&rest, live.at(path))
}

fn service(object: &mut Check, live: &Value) {
    let (new, old) = (object.value.at("spec"), live.at("spec"));
    let changed = |feature: Feature, field| {
        feature.is_in(new) && feature.is_in(old) && new.at(field) != old.at(field)
    };
    if changed(Feature::Address, "clusterIPs") {
        object.invalid_value(
            "spec.clusterIPs[0]",
            new.at("clusterIPs"),
            "may not change once set",
        );
    }
    if changed(Feature::Balancer, "loadBalancerClass") {
        object.invalid("spec.loadBalancerClass", "may not change once set");
    }
    if changed(Feature::HealthCheck, "healthCheckNodePort") {
        object.forbidden("spec.healthCheckNodePort", "field is immutable");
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
    } else if let completions @ Value::Number(_) = object.value.at("spec.completions")
        && ![
            live.at("spec.completions"),
            object.value.at("spec.parallelism"),
        ]
        .contains(&completions)
    {
        object.invalid(
            "spec.completions",
            "can only be modified in tandem with spec.parallelism",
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
        object.invalid("spec.template", "field is immutable");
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
