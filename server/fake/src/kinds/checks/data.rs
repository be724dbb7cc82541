//! Configuration, accounts, Leases and Events.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Map;

use super::Table;
use super::rule::{Condition::*, Rule::*};
use super::rule::{INT32, Rule};
use crate::causes::Check;
use crate::json::Dotted;
use crate::kinds::events::NEWER_API;
use crate::names::*;

const DATA_LIMIT: usize = 1024 * 1024;

#[rustfmt::skip]
pub const RULES: Table = &[
    ("ConfigMap", &[By(config_map)]),
    ("Secret", &[By(secret)]),
    ("Namespace", &[By(pod_security)]),
    ("NamespaceSpec", &[Spelt("finalizers", qualified_name), Spelt("finalizers", |it| ensure(it == "kubernetes" || it.contains('/'), "needs a domain"))]),
    ("LeaseSpec", &[Within("leaseDurationSeconds", 1, INT32), Within("leaseTransitions", 0, INT32)]),
    ("ControllerRevision", &[Within("revision", 0, i64::MAX), Required("data")]),
];

#[rustfmt::skip]
const NEWER_EVENT: &[Rule] = &[
    Required("eventTime"), Required("type"), OneOf("type", &["Normal", "Warning"]), Spelt("metadata.name", dns_subdomain),
    Required("reportingController"), Spelt("reportingController", qualified_name), Longest("note", 1024),
    When(Has("eventTime"), &[Absent("deprecatedCount"), Absent("deprecatedFirstTimestamp"), Absent("deprecatedLastTimestamp")]),
    Inside("series", &[Within("count", 2, INT32), Required("lastObservedTime")]),
];

#[rustfmt::skip]
const TIMED_EVENT: &[Rule] = &[
    Required("reportingInstance"), Longest("reportingInstance", 128),
    Required("action"), Longest("action", 128), Required("reason"), Longest("reason", 128),
];

pub fn new_event(event: &mut Check) {
    let value = event.value;
    let is_newer = value.text("apiVersion") == NEWER_API;
    if is_newer {
        event.follow(NEWER_EVENT, &[], &String::new);
    }
    if value.has("eventTime") {
        event.follow(TIMED_EVENT, &[], &String::new);
    }

    // Those about a cluster-scoped object go to one of two namespaces.
    let field = if is_newer {
        "regarding.namespace"
    } else {
        "involvedObject.namespace"
    };
    let fits = match (
        value.text(field),
        value.text("metadata.namespace"),
        value.has("eventTime"),
    ) {
        ("", own, is_timed) => own == "default" || (is_timed && own == "kube-system"),
        (other, own, is_timed) => is_timed || other == own,
    };
    if !fits {
        event.invalid(field, "is not the namespace of the Event");
    }
}

fn pod_security(namespace: &mut Check) {
    let is_version = |it: &str| {
        it.strip_prefix("v1.")
            .is_some_and(|minor| minor.parse::<u32>().is_ok())
    };

    for (key, value) in namespace.value.entries("metadata.labels") {
        let is_valid = match (
            key.strip_prefix("pod-security.kubernetes.io/"),
            value.text(""),
        ) {
            (None, _) => true,
            (Some("enforce" | "audit" | "warn"), level) => {
                matches!(level, "privileged" | "baseline" | "restricted")
            }
            (Some("enforce-version" | "audit-version" | "warn-version"), text) => {
                text == "latest" || is_version(text)
            }
            _ => true,
        };
        if !is_valid {
            namespace.invalid_value(
                &format!("metadata.labels[{key}]"),
                value,
                "is no level or version of Pod Security",
            );
        }
    }
}

fn config_map(map: &mut Check) {
    let binary = map.value.at("binaryData");
    for (key, _) in map
        .value
        .entries("data")
        .filter(|(key, _)| binary.get(key).is_some())
    {
        map.invalid_value(
            &format!("data[{key}]"),
            &key.as_str().into(),
            "is in binaryData too",
        );
    }

    if checked_size(map, "data", str::len) + checked_size(map, "binaryData", decoded_len)
        > DATA_LIMIT
    {
        map.too_long("[]", DATA_LIMIT);
    }
}

fn secret(secret: &mut Check) {
    if checked_size(secret, "data", decoded_len) > DATA_LIMIT {
        secret.too_long("data", DATA_LIMIT);
    }

    let (value, data) = (secret.value, secret.value.at("data"));
    let needed: &[&str] = match value.text("type") {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        "kubernetes.io/basic-auth" if !data.has("username") && !data.has("password") => {
            &["username", "password"]
        }
        _ => &[],
    };
    for key in needed {
        let field = format!("data[{key}]");
        match data.get(key).map(|it| it.text("")) {
            None => secret.required(&field, ""),
            Some("") if *key == "ssh-privatekey" => secret.required(&field, ""),
            Some(text) if key.starts_with(".docker") && !holds_json_object(text) => {
                secret.invalid_value(&field, &"(secret)".into(), "is no JSON object")
            }
            Some(_) => {}
        }
    }

    let account = "kubernetes.io/service-account.name";
    if value.text("type") == "kubernetes.io/service-account-token"
        && value.at("metadata.annotations")[account]
            .text("")
            .is_empty()
    {
        secret.required(&format!("metadata.annotations[{account}]"), "");
    }
}

fn holds_json_object(base64: &str) -> bool {
    BASE64_STANDARD
        .decode(base64)
        .is_ok_and(|text| serde_json::from_slice::<Option<Map<_, _>>>(&text).is_ok())
}

/// Checks the keys of a map, and adds up the sizes of its values.
fn checked_size(object: &mut Check, field: &str, size: fn(&str) -> usize) -> usize {
    let mut total = 0;
    for (key, value) in object.value.entries(field) {
        object.spelt(&format!("{field}[{key}]"), key, config_key);
        total += size(value.text(""));
    }
    total
}

fn decoded_len(base64: &str) -> usize {
    base64.trim_end_matches('=').len() * 3 / 4
}
