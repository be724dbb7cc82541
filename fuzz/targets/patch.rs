//! Any body, sent to the fake as each type of patch, is refused with a Status
//! or gives a valid object, and the object is the one that the RFCs define.

#![no_main]

mod cluster;

use std::sync::LazyLock;

use applyd_manifest::{Limits, read_value};
use serde_json::Value;

use crate::cluster::Cluster;

const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";

static CLUSTER: LazyLock<Cluster> = LazyLock::new(Cluster::start);

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&CLUSTER), |body: &[u8]| {
    let patch = read_value(&String::from_utf8_lossy(body), Limits::default());
    let patch = patch.unwrap_or_default();

    // A patch that names a kind goes to the object of that kind.
    let kind = patch["kind"].as_str().unwrap_or_default();
    let live = CLUSTER.object(kind).or(CLUSTER.object("Deployment"));
    let live = live.expect("there is a Deployment");

    send(live, JSON_PATCH, body);
    let merged = send(live, MERGE_PATCH, body);
    let strategic = send(live, STRATEGIC_PATCH, body);

    // Only lists and directives set the two merges apart.
    if let (Some(merged), Some(strategic)) = (merged, strategic)
        && is_plain(&patch)
    {
        assert_eq!(content(merged), content(strategic));
    }

    check_against_rfcs(body, &patch);
});

/// A Widget's spec has no schema, so it is stored just as the patch leaves it.
fn check_against_rfcs(body: &[u8], patch: &Value) {
    let widget = CLUSTER.object("Widget").expect("there is a Widget");

    if let Some(patched) = send(widget, MERGE_PATCH, body) {
        check_merged(&widget["spec"], patch.get("spec"), &patched["spec"]);
    }

    // The API server takes more than RFC 6902 does, such as negative indices.
    if let Some(patched) = send(widget, JSON_PATCH, body)
        && let Ok(operations) = serde_json::from_value::<json_patch::Patch>(patch.clone())
    {
        let mut expected = widget.clone();
        if json_patch::patch(&mut expected, &operations).is_ok() {
            assert_eq!(patched["spec"], expected["spec"]);
        }
    }
}

/// RFC 7386: a map merges, null removes, and anything else replaces.
fn check_merged(before: &Value, patch: Option<&Value>, after: &Value) {
    match patch {
        None => assert_eq!(after, before),
        Some(Value::Object(fields)) => {
            let all = [before, after].into_iter().filter_map(Value::as_object);

            for name in all.chain([fields]).flat_map(|map| map.keys()) {
                check_merged(&before[name], fields.get(name), &after[name]);
            }
        }
        Some(value) => assert_eq!(after, value),
    }
}

/// The patched object, unless the patch is refused.
fn send(live: &Value, media_type: &str, body: &[u8]) -> Option<Value> {
    let reply = CLUSTER.preview("PATCH", live, media_type, body);

    if !reply.code.is_success() {
        assert_eq!(reply.body["kind"], "Status");
        assert_eq!(reply.body["code"], reply.code.as_u16());
        return None;
    }

    check_identity(live, &reply.body);
    check_replaces(live, &reply.body);
    assert_eq!(&CLUSTER.get(live), live, "a dry run was stored");
    Some(reply.body)
}

fn check_identity(live: &Value, patched: &Value) {
    for pointer in [
        "/apiVersion",
        "/kind",
        "/metadata/name",
        "/metadata/namespace",
        "/metadata/uid",
        "/metadata/creationTimestamp",
    ] {
        assert_eq!(patched.pointer(pointer), live.pointer(pointer));
    }
}

/// A patch must not produce what a replace would refuse or alter.
fn check_replaces(live: &Value, patched: &Value) {
    // As on a real server, a dry run's node ports are placeholders out of range.
    let service_type = &patched["spec"]["type"];
    if service_type == "NodePort" || service_type == "LoadBalancer" {
        return;
    }

    let body = patched.to_string();
    let reply = CLUSTER.preview("PUT", live, "", body.as_bytes());

    assert!(reply.code.is_success(), "{body} gave {}", reply.body);
    assert_eq!(content(reply.body), content(patched.clone()));
}

/// The object without its managedFields, which hold the time of the request.
fn content(mut object: Value) -> Value {
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("managedFields");
    }
    object
}

fn is_plain(patch: &Value) -> bool {
    match patch {
        Value::Array(_) => false,
        Value::Object(fields) => fields
            .iter()
            .all(|(name, value)| !name.starts_with('$') && is_plain(value)),
        _ => true,
    }
}
