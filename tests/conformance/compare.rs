//! What two servers' replies must have in common.

use applyd_harness::Reply;
use serde_json::{Value, json};

/// A reply without its times, uids, resourceVersions, allocated addresses and prose. Of a failure, that leaves
/// the code, the reason and the field conflicts.
pub fn essence(reply: &Reply) -> Value {
    let Reply { status, body } = reply;
    if *status >= 400 {
        let causes = body["details"]["causes"].as_array().into_iter().flatten();
        let mut conflicts: Vec<_> = causes
            .filter(|cause| cause["reason"] == "FieldManagerConflict")
            .collect();
        // Their messages count, since applyd reads the manager from them.
        conflicts.sort_by_key(|cause| cause.to_string());
        return json!({"status": status, "reason": body["reason"], "conflicts": conflicts});
    }
    let mut object = body.clone();
    mask(&mut object, "", body["details"]["uid"].as_str());
    json!({"status": status, "object": object})
}

fn mask(value: &mut Value, field: &str, uid: Option<&str>) {
    match value {
        Value::Object(fields) => {
            // An entry's time decides its place, and an apply that changes nothing else may or may not keep it.
            if field == "managedFields" {
                fields.remove("time");
            }
            if field == "conditions" {
                fields.remove("message");
            }
            let own_uid = fields
                .get("metadata")
                .and_then(|it| it["uid"].as_str())
                .map(str::to_owned);
            fields
                .iter_mut()
                .for_each(|(name, value)| mask(value, name, own_uid.as_deref().or(uid)));
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| mask(item, field, uid));
            if field == "managedFields" {
                items.sort_by_key(|it| {
                    ["manager", "operation", "subresource"].map(|key| it[key].to_string())
                });
            }
        }
        Value::String(text) if Some(text.as_str()) == uid => *value = "(uid)".into(),
        // A LimitRange without a name gets one.
        Value::String(text) if field == "name" && is_uid(text) => *value = "(uid)".into(),
        _ if *value == "None" => {}
        _ => {
            let times = [
                "creationTimestamp",
                "deletionTimestamp",
                "lastPhaseTransitionTime",
                "lastTransitionTime",
                "resourceVersion",
            ];
            let addresses = ["clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"];
            if times.contains(&field) || addresses.contains(&field) {
                *value = format!("({field})").into();
            }
        }
    }
}

fn is_uid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// A line for each place where the two differ.
pub fn differences(real: &Value, fake: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    list_differences("", Some(real), Some(fake), &mut lines);
    lines
}

fn list_differences(
    path: &str,
    real: Option<&Value>,
    fake: Option<&Value>,
    lines: &mut Vec<String>,
) {
    match (real, fake) {
        _ if real == fake => {}
        (Some(Value::Object(real)), Some(Value::Object(fake))) => {
            for key in real
                .keys()
                .chain(fake.keys().filter(|key| !real.contains_key(*key)))
            {
                list_differences(
                    &format!("{path}.{key}"),
                    real.get(key),
                    fake.get(key),
                    lines,
                );
            }
        }
        (Some(Value::Array(real)), Some(Value::Array(fake))) if real.len() == fake.len() => {
            for (index, (real, fake)) in real.iter().zip(fake).enumerate() {
                list_differences(&format!("{path}[{index}]"), Some(real), Some(fake), lines);
            }
        }
        _ => {
            let [real, fake] =
                [real, fake].map(|value| value.map_or("nothing".to_owned(), Value::to_string));
            lines.push(format!("{path}: real has {real}, fake has {fake}"));
        }
    }
}
