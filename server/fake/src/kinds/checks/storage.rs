//! Claims, persistent volumes, and their classes and drivers.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;

use super::Table;
use super::rule::Rule;
use super::rule::{Condition::*, Rule::*};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;

/// Without an API group, only a claim is a source.
const DATA_SOURCE: &[Rule] = &[
    When(
        IsNot("apiGroup", &[""]),
        &[Spelt("apiGroup", dns_subdomain)],
    ),
    When(
        Is("apiGroup", &[""]),
        &[OneOf("kind", &["PersistentVolumeClaim"])],
    ),
];
#[rustfmt::skip]
const SECRET: &[Rule] = &[Required("name"), Spelt("name", dns_subdomain), Required("namespace"), Spelt("namespace", dns_label)];
const CLASSES: &[Rule] = &[By(classes), By(access_modes)];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("PersistentVolumeClaimSpec", &[
        Inside("", CLASSES), Inside("dataSource", DATA_SOURCE), Inside("dataSourceRef", DATA_SOURCE), By(claim),
    ]),
    ("PersistentVolumeSpec", &[
        Inside("", CLASSES), By(volume), When(Has("local"), &[Required("nodeAffinity")]),
        When(Has("volumeAttributesClassName"), &[Required("volumeAttributesClassName"), Required("csi")]),
    ]),
    ("VolumeNodeAffinity", &[Required("required")]),
    ("LocalVolumeSource", &[Spelt("path", without_parent_steps)]),
    ("CSIPersistentVolumeSource", &[
        Spelt("driver", driver_name), Inside("controllerExpandSecretRef", SECRET), Inside("controllerPublishSecretRef", SECRET),
        Inside("nodeExpandSecretRef", SECRET), Inside("nodePublishSecretRef", SECRET),
    ]),
    ("StorageClass", &[
        Spelt("provisioner", provisioner), OneOf("reclaimPolicy", &["Delete", "Retain"]), By(parameters), Unique("allowedTopologies", ""),
    ]),
    ("TopologySelectorTerm", &[Required("matchLabelExpressions"), Unique("matchLabelExpressions", "key")]),
    ("TopologySelectorLabelRequirement", &[Spelt("key", qualified_name), Required("values"), Unique("values", "")]),
    ("VolumeAttributesClass", &[Spelt("driverName", provisioner), Required("parameters"), By(parameters)]),
    ("CSIDriver", &[Spelt("metadata.name", driver_name)]),
    ("CSIDriverSpec", &[
        OneOf("fsGroupPolicy", &["File", "None", "ReadWriteOnceWithFSType"]), OneOf("volumeLifecycleModes", &["Ephemeral", "Persistent"]),
        Unique("tokenRequests", "audience"), Inside("tokenRequests", &[Within("expirationSeconds", 600, 1 << 32)]),
    ]),
];

/// The empty name stands for no class.
fn classes(spec: &mut Check) {
    spec.named("storageClassName", dns_subdomain);
    spec.named("volumeAttributesClassName", dns_subdomain);
}

fn access_modes(spec: &mut Check) {
    let modes = spec.value.items("accessModes");

    if modes.is_empty() {
        spec.required("accessModes", "");
    } else if spec.value.lists("accessModes", "ReadWriteOncePod")
        && modes.iter().any(|it| it != "ReadWriteOncePod")
    {
        spec.forbidden("accessModes", "ReadWriteOncePod goes with no other");
    }
}

fn size(spec: &mut Check, field: &str, path: &str) {
    let size = spec.value.at(path);

    match compare_quantities(size.text(""), "0") {
        None => spec.required(field, ""),
        Some(Ordering::Greater) => {}
        Some(_) => spec.invalid_value(field, size, "has to be above zero"),
    }
}

fn claim(spec: &mut Check) {
    size(spec, "resources[storage]", "resources.requests.storage");

    if let (Some(old), Some(new)) = (
        spec.value.get("dataSource"),
        spec.value.get("dataSourceRef"),
    ) && ["apiGroup", "kind", "name"]
        .iter()
        .any(|field| old.at(field) != new.at(field))
    {
        spec.invalid_value("", old, "dataSource and dataSourceRef differ");
    }
}

fn volume(spec: &mut Check) {
    size(spec, "capacity[storage]", "capacity.storage");
    if spec.value.entries("capacity").count() > 1 {
        spec.unsupported("capacity", spec.value.at("capacity"), &["storage"]);
    }

    let structs = spec.value.entries("").filter(|(_, it)| it.is_object());
    let structs = structs.map(|(field, _)| field.as_str());
    let sources: Vec<_> = structs
        .filter(|it| !matches!(*it, "capacity" | "claimRef" | "nodeAffinity"))
        .collect();
    if sources.is_empty() {
        spec.required("", "a source, such as csi");
    }
    spec.at_most_one(&sources);
}

fn parameters(class: &mut Check) {
    if class.value.at("parameters").get("").is_some() {
        class.invalid_value("parameters", &"".into(), "a key is empty");
    }
}
