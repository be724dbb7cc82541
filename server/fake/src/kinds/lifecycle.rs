//! What the server sets, keeps and counts by itself when an object is created or changed.

use applyd_merge::Path;
use serde_json::{Value, json};

use super::defaults::TEMPLATE_GENERATION;
use super::quantities::{is_same, is_same_amount};
use crate::catalog::Resource;
use crate::clock;
use crate::json::Dotted;
use crate::store::new_uid;

/// The part of an object that a write is aimed at.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Status,
    Scale,
    /// A Namespace's `spec.finalizers`.
    Finalize,
}

impl Part {
    pub fn subresource(self) -> &'static str {
        match self {
            Self::Whole => "",
            Self::Status => "status",
            Self::Scale => "scale",
            Self::Finalize => "finalize",
        }
    }
}

#[rustfmt::skip]
const WITH_GENERATION: &[&str] = &[
    "CronJob", "CustomResourceDefinition", "DaemonSet", "Deployment", "DeviceClass", "EndpointSlice", "FlowSchema",
    "Ingress", "IngressClass", "Job", "MutatingWebhookConfiguration", "NetworkPolicy", "Pod", "PodDisruptionBudget",
    "PodTemplate", "PriorityClass", "PriorityLevelConfiguration", "ReplicaSet", "ReplicationController",
    "ResourceSlice", "StatefulSet", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

#[rustfmt::skip]
const CREATED_BY_REPLACE: &[&str] = &[
    "ClusterRole", "ClusterRoleBinding", "Endpoints", "Event", "Lease", "LimitRange", "Role", "RoleBinding",
    "RuntimeClass", "Service",
];

#[rustfmt::skip]
const REPLACED_ONLY_BY_VERSION: &[&str] = &[
    "APIService", "CSIDriver", "CSINode", "CSIStorageCapacity", "CustomResourceDefinition", "Lease",
    "MutatingWebhookConfiguration", "PodDisruptionBudget", "RuntimeClass", "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment",
];

#[rustfmt::skip]
const RETURNED_BY_DELETE: &[&str] = &[
    "CSIDriver", "CSINode", "DeviceClass", "Namespace", "PersistentVolume", "PersistentVolumeClaim", "Pod",
    "PodTemplate", "ResourceClaim", "ResourceClaimTemplate", "ResourceQuota", "ResourceSlice", "Service",
    "ServiceAccount", "StorageClass", "VolumeAttachment", "VolumeAttributesClass",
];

pub fn is_created_by_replace(resource: &Resource) -> bool {
    CREATED_BY_REPLACE.contains(&resource.builtin_kind())
}

pub fn needs_resource_version(resource: &Resource) -> bool {
    resource.definition().is_some() || REPLACED_ONLY_BY_VERSION.contains(&resource.builtin_kind())
}

/// Whether a delete answers with the object rather than with a Status.
pub fn is_returned_by_delete(resource: &Resource) -> bool {
    RETURNED_BY_DELETE.contains(&resource.builtin_kind())
}

fn has_generation(resource: &Resource) -> bool {
    resource.definition().is_some() || WITH_GENERATION.contains(&resource.builtin_kind())
}

/// The fields that a write to this part neither changes nor owns.
fn out_of_reach(resource: &Resource, part: Part) -> &'static [&'static str] {
    match (part, resource.builtin_kind()) {
        (Part::Status, "Deployment") => &["spec", "metadata.labels"],
        (Part::Status, "Pod") => &["spec", "metadata.ownerReferences"],
        (Part::Status, _) => &["spec"],
        _ if resource.has_subresource("status") => &["status"],
        _ => &[],
    }
}

pub fn unowned(resource: &Resource, part: Part) -> Vec<Path> {
    out_of_reach(resource, part)
        .iter()
        .map(|path| Path::fields(path.split('.')))
        .collect()
}

/// `blank` is the kind's object with nothing set.
pub fn prepare_new(resource: &Resource, object: &mut Value, blank: &Value) {
    if resource.has_subresource("status") && resource.builtin_kind() != "Node" {
        object.copy_from(blank, "status");
    }
    if has_generation(resource) {
        object.set("metadata.generation", 1);
    }
    match resource.builtin_kind() {
        "Namespace" if !object.lists("spec.finalizers", "kubernetes") => {
            object.push("spec.finalizers", "kubernetes")
        }
        "Pod" => object.set("status", first_pod_status(object)),
        "PersistentVolume" => object.set("status.lastPhaseTransitionTime", clock::now()),
        "LimitRange" => object.set_if_absent("metadata.name", new_uid()),
        "Job" if !object.is_true("spec.manualSelector") => generate_selector(object),
        "PersistentVolumeClaim" => mirror_data_source(object, &Value::Null),
        "DaemonSet" => set_template_generation(object, template_generation(object).max(1)),
        "CustomResourceDefinition" => note_storage_version(object),
        _ => {}
    }
}

pub fn prepare_changed(resource: &Resource, part: Part, object: &mut Value, live: &Value) {
    if part == Part::Status && resource.definition().is_some() {
        let written = std::mem::replace(object, live.clone());
        object.copy_from(&written, "status");
        object.copy_from(&written, "metadata.managedFields");
    }
    for path in out_of_reach(resource, part) {
        object.copy_from(live, path);
    }
    match resource.builtin_kind() {
        "Namespace" if part != Part::Finalize => object.copy_from(live, "spec"),
        "Pod" if !object.has("status.qosClass") => object.copy_from(live, "status.qosClass"),
        "PersistentVolumeClaim" => mirror_data_source(object, live),
        "PersistentVolume" if object.at("status.phase") != live.at("status.phase") => {
            object.set("status.lastPhaseTransitionTime", clock::now())
        }
        "DaemonSet" => {
            let changed = !is_same(object.at("spec.template"), live.at("spec.template"));
            set_template_generation(
                object,
                template_generation(live).saturating_add(changed.into()),
            );
        }
        "CustomResourceDefinition" if part == Part::Whole => note_storage_version(object),
        _ => {}
    }
    object.copy_from(live, "metadata.generation");
    if part != Part::Status && has_generation(resource) && is_new_generation(resource, object, live)
    {
        next_generation(object);
    }
}

pub fn next_generation(object: &mut Value) {
    object.set(
        "metadata.generation",
        object.number("metadata.generation").saturating_add(1),
    );
}

fn is_new_generation(resource: &Resource, object: &Value, live: &Value) -> bool {
    let content = |object| Value::entries(object, "").filter(|(field, _)| *field != "metadata");
    let kind = resource.builtin_kind();
    let is_unchanged = |((field, new), (other, old))| {
        field == other
            && if matches!(kind, "" | "CustomResourceDefinition") {
                new == old
            } else {
                is_same(new, old)
            }
    };
    content(object).count() != content(live).count()
        || !content(object).zip(content(live)).all(is_unchanged)
        || (kind == "Deployment"
            && object.at("metadata.annotations") != live.at("metadata.annotations"))
}

/// A claim names its source in an old field and a new one, and either fills the other. Given alone, the
/// old one is dropped unless it names a claim or a snapshot.
fn mirror_data_source(claim: &mut Value, live: &Value) {
    let (old, new) = ("spec.dataSource", "spec.dataSourceRef");
    // Sources in other namespaces are behind a feature gate.
    if claim.at(new).has("namespace") {
        claim.unset(new);
    }
    let source = (claim.at(old).text("apiGroup"), claim.at(old).text("kind"));
    let is_known = matches!(
        source,
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    if claim.has(new) {
        claim.set_if_absent(old, claim.at(new).clone());
    } else if is_known || (claim.has(old) && live.has(old)) {
        claim.set(new, claim.at(old).clone());
    } else {
        claim.unset(old);
    }
}

fn generate_selector(job: &mut Value) {
    let (name, uid) = (
        job.at("metadata.name").clone(),
        job.at("metadata.uid").clone(),
    );
    let mut add = |labels: &str, key: &str, value: &Value| {
        if job.at(labels).get(key).is_none() {
            job.insert_at(labels, key, value.clone());
        }
    };
    for prefix in ["", "batch.kubernetes.io/"] {
        add(
            "spec.template.metadata.labels",
            &format!("{prefix}job-name"),
            &name,
        );
        add(
            "spec.template.metadata.labels",
            &format!("{prefix}controller-uid"),
            &uid,
        );
    }
    add(
        "spec.selector.matchLabels",
        "batch.kubernetes.io/controller-uid",
        &uid,
    );
}

fn template_generation(daemon_set: &Value) -> i64 {
    let annotation = daemon_set
        .at("metadata.annotations")
        .get(TEMPLATE_GENERATION);
    annotation
        .and_then(|it| it.text("").parse().ok())
        .unwrap_or_default()
}

fn set_template_generation(daemon_set: &mut Value, generation: i64) {
    daemon_set.insert_at(
        "metadata.annotations",
        TEMPLATE_GENERATION,
        generation.to_string(),
    );
}

fn note_storage_version(crd: &mut Value) {
    let storage = crd
        .items("spec.versions")
        .iter()
        .find(|version| version.is_true("storage"));
    if let Some(name) = storage.map(|version| version.text("name").to_owned())
        && !crd.lists("status.storedVersions", &name)
    {
        crd.push("status.storedVersions", name);
    }
}

fn first_pod_status(pod: &Value) -> Value {
    let mut status = json!({"phase": "Pending", "qosClass": quality_of_service(pod)});
    if pod.has("spec.schedulingGates") {
        let gated = json!({
            "type": "PodScheduled", "status": "False", "reason": "SchedulingGated",
            "message": "it waits for its scheduling gates",
            "lastProbeTime": null, "lastTransitionTime": clock::now(),
        });
        status.push("conditions", gated);
    }
    status
}

fn quality_of_service(pod: &Value) -> &'static str {
    let containers = pod
        .items("spec.containers")
        .iter()
        .chain(pod.items("spec.initContainers"));
    let amounts: Vec<_> = containers
        .flat_map(|container| {
            ["cpu", "memory"].map(|resource| (container.at("resources"), resource))
        })
        .map(|(all, resource)| {
            ["requests", "limits"].map(|bound| all.at(bound).get(resource).filter(|it| *it != "0"))
        })
        .collect();
    if amounts.iter().flatten().all(Option::is_none) {
        "BestEffort"
    } else if amounts.iter().all(|[request, limit]| {
        request
            .zip(*limit)
            .is_some_and(|(a, b)| is_same_amount(a, b))
    }) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}
