//! The objects that a real server acts on and the fake only stores. A write of one says so.

use serde_json::Value;

use crate::catalog::Resource;
use crate::json::Dotted;
use crate::warnings::Warnings;

pub fn warn(resource: &Resource, object: &Value, warnings: &Warnings) {
    let mut labels = object.entries("metadata.labels");
    let what = match resource.builtin_kind() {
        "ResourceQuota" => "enforces no ResourceQuota",
        "LimitRange" => "enforces no LimitRange, and takes no defaults from one",
        "RuntimeClass" => "adds nothing of a RuntimeClass to a Pod",
        "FlowSchema" | "PriorityLevelConfiguration" => "has no API Priority and Fairness",
        "APIService" if object.has("spec.service") => "passes no request on to an APIService",
        "Namespace" if labels.any(|(key, _)| key.starts_with("pod-security.kubernetes.io/")) => {
            "does not enforce Pod Security"
        }
        "CertificateSigningRequest"
        | "CSINode"
        | "CSIStorageCapacity"
        | "DeviceClass"
        | "IPAddress"
        | "ResourceClaim"
        | "ResourceClaimTemplate"
        | "ResourceSlice"
        | "ServiceCIDR"
        | "VolumeAttachment"
        | "ReplicationController" => {
            return warnings.left_out(format!("validates little of a {}", resource.kind));
        }
        _ => return warn_of_other_versions(resource, object, warnings),
    };
    warnings.left_out(what);
}

/// The real server converts the object for each entry, to learn which fields that one means.
fn warn_of_other_versions(resource: &Resource, object: &Value, warnings: &Warnings) {
    let may_rename = resource.converts_by_webhook() || resource.builtin_kind() == "Event";
    let mut entries = object.items("metadata.managedFields").iter();

    if may_rename && entries.any(|it| it.text("apiVersion") != resource.api_version) {
        warnings.left_out(
            "compares managedFields of different versions by path, without converting them",
        );
    }
}
