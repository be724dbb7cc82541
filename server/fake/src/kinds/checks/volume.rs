//! A Pod's volumes.

use std::collections::HashSet;

use super::Table;
use super::container::{FIELDS_FOR_FILES, field_reference};
use super::rule::Rule;
use super::rule::{Condition::*, Rule::*};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::syntax::*;
use crate::names::*;

const DEFAULT_MODE: Rule = Within("defaultMode", 0, 0o777);
const FILE: &[Rule] = &[Spelt("path", projected_path), Within("mode", 0, 0o777)];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("Volume", &[Spelt("name", dns_label), By(one_source)]),
    ("ConfigMapVolumeSource", &[Required("name"), DEFAULT_MODE]),
    ("SecretVolumeSource", &[Required("secretName"), DEFAULT_MODE]),
    ("DownwardAPIVolumeSource", &[DEFAULT_MODE, By(downward_files)]),
    ("ProjectedVolumeSource", &[DEFAULT_MODE, By(projected_paths)]),
    ("VolumeProjection", &[AtMostOne(&["configMap", "downwardAPI", "secret", "serviceAccountToken"])]),
    ("ConfigMapProjection", &[Required("name")]),
    ("SecretProjection", &[Required("name")]),
    ("DownwardAPIProjection", &[By(downward_files)]),
    ("ServiceAccountTokenProjection", &[Within("expirationSeconds", 600, 1 << 32), Spelt("path", projected_path)]),
    ("KeyToPath", FILE),
    ("DownwardAPIVolumeFile", &[
        Inside("", FILE), ExactlyOne(&["fieldRef", "resourceFieldRef"]),
        When(Has("resourceFieldRef"), &[Required("resourceFieldRef.containerName")]),
    ]),
    ("EmptyDirVolumeSource", &[Spelt("sizeLimit", |it| ensure(!it.starts_with('-'), "cannot be negative"))]),
    ("HostPathVolumeSource", &[Spelt("path", without_parent_steps)]),
    ("NFSVolumeSource", &[Spelt("path", absolute_path)]),
    ("CSIVolumeSource", &[Spelt("driver", driver_name), Inside("nodePublishSecretRef", &[Required("name"), Spelt("name", dns_subdomain)])]),
    ("EphemeralVolumeSource", &[Required("volumeClaimTemplate")]),
    ("PersistentVolumeClaimTemplate", &[By(super::metadata::template)]),
];

fn one_source(volume: &mut Check) {
    let fields = volume.value.entries("").map(|(field, _)| field.as_str());
    volume.at_most_one(&Vec::from_iter(fields.filter(|it| *it != "name")));
}

fn downward_files(source: &mut Check) {
    for file in source.value.items("items") {
        field_reference(source, file, FIELDS_FOR_FILES);
    }
}

fn projected_paths(volume: &mut Check) {
    let sources = volume
        .value
        .items("sources")
        .iter()
        .flat_map(|it| it.entries(""));
    let mut seen = HashSet::new();

    for file in sources.flat_map(|(_, source)| source.items("items")) {
        if !seen.insert(file.text("path")) {
            volume.invalid_value("", file.at("path"), "two files have this path");
        }
    }
}
