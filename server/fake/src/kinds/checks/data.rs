//! Configuration, claims and RBAC.

use std::cmp::Ordering;

use applyd_merge::compare_quantities;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Map;

use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::defaults::RBAC;
use crate::names;

const DOCKER_CONFIG: &str = ".dockerconfigjson";
const DATA_LIMIT: usize = 1024 * 1024;

pub fn config_map(map: &mut Check) {
    for (key, _) in map
        .value
        .entries("data")
        .filter(|(key, _)| map.value.at("binaryData").get(key).is_some())
    {
        map.invalid_value(
            &format!("data[{key}]"),
            &key.as_str().into(),
            "duplicate of key present in binaryData",
        );
    }
    if checked_size(map, "data", str::len) + checked_size(map, "binaryData", decoded_len)
        > DATA_LIMIT
    {
        map.too_long("[]", DATA_LIMIT);
    }
}

pub fn secret(secret: &mut Check) {
    if checked_size(secret, "data", decoded_len) > DATA_LIMIT {
        secret.too_long("data", DATA_LIMIT);
    }
    let needed: &[&str] = match secret.value.text("type") {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[DOCKER_CONFIG],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        _ => &[],
    };
    for key in needed
        .iter()
        .filter(|key| secret.value.at("data").get(key).is_none())
    {
        secret.required(&format!("data[{key}]"), "");
    }
    let docker_config = secret
        .value
        .at("data")
        .get(DOCKER_CONFIG)
        .filter(|_| needed == [DOCKER_CONFIG]);
    if docker_config.is_some_and(|config| !holds_json_object(config.text(""))) {
        let (field, redacted) = (
            format!("data[{DOCKER_CONFIG}]"),
            "<secret contents redacted>".into(),
        );
        secret.invalid_value(&field, &redacted, "must be a JSON object");
    }
}

fn holds_json_object(base64: &str) -> bool {
    BASE64_STANDARD
        .decode(base64)
        .is_ok_and(|text| serde_json::from_slice::<Map<_, _>>(&text).is_ok())
}

/// Checks the keys of a map, and adds up the sizes of its values.
fn checked_size(object: &mut Check, field: &str, size: fn(&str) -> usize) -> usize {
    let mut total = 0;
    for (key, value) in object.value.entries(field) {
        object.spelt(&format!("{field}[{key}]"), key, names::config_key);
        total += size(value.text(""));
    }
    total
}

fn decoded_len(base64: &str) -> usize {
    base64.trim_end_matches('=').len() * 3 / 4
}

pub fn claim(spec: &mut Check) {
    if !spec.value.has("accessModes") {
        spec.required("accessModes", "at least 1 access mode is required");
    }
    let (field, size) = (
        "resources[storage]",
        spec.value.at("resources.requests.storage"),
    );
    match compare_quantities(size.text(""), "0") {
        None => spec.required(field, ""),
        Some(Ordering::Greater) => {}
        Some(_) => spec.invalid_value(field, size, "must be greater than zero"),
    }
    if let (Some(old), Some(new)) = (
        spec.value.get("dataSource"),
        spec.value.get("dataSourceRef"),
    ) && ["apiGroup", "kind", "name"]
        .iter()
        .any(|field| old.at(field) != new.at(field))
    {
        spec.invalid_value("", old, "must match dataSourceRef");
    }
}

pub fn policy_rule(rule: &mut Check) {
    if rule.value.items("verbs").is_empty() {
        rule.required("verbs", "verbs must contain at least one value");
    }
    for (field, noun) in [("apiGroups", "api group"), ("resources", "resource")] {
        if !rule.value.has(field) && !rule.value.has("nonResourceURLs") {
            rule.required(
                field,
                &format!("resource rules must supply at least one {noun}"),
            );
        }
    }
}

pub fn binding(kind: &str, binding: &mut Check) {
    let is_cluster_wide = kind == "ClusterRoleBinding";
    binding.one_of("roleRef.apiGroup", &[RBAC]);
    binding.one_of(
        "roleRef.kind",
        if is_cluster_wide {
            &["ClusterRole"]
        } else {
            &["Role", "ClusterRole"]
        },
    );
    for (index, subject) in binding.value.items("subjects").iter().enumerate() {
        binding.inside(&format!("subjects[{index}]"), subject, |it| {
            it.one_of("kind", &["ServiceAccount", "User", "Group"]);
            match subject.text("kind") {
                "ServiceAccount" => it.one_of("apiGroup", &[""]),
                "User" | "Group" => it.one_of("apiGroup", &[RBAC]),
                _ => {}
            }
            if is_cluster_wide
                && subject.text("kind") == "ServiceAccount"
                && !subject.has("namespace")
            {
                it.required("namespace", "");
            }
        });
    }
}
