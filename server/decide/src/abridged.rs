//! The part of a member that prune looks at.
//!
//! A set's members are all held until they are deleted. Whole, they could take
//! more memory than the call that applied them.

use serde_json::Value;

use crate::identity::{CRD, Kind, SECRET, STATEFUL_SET};
use crate::object::{Object, entries_except};

/// Its metadata and who owns that, and what else its kind is judged by.
pub fn abridged(kind: &Kind, member: &Value) -> Value {
    let needed: &[&str] = match kind.group_kind() {
        CRD | STATEFUL_SET => &["spec"],
        // An error may quote these, and has to be masked.
        SECRET => &["data"],
        _ => &[],
    };

    let is_needed =
        |key: &str| matches!(key, "apiVersion" | "kind" | "metadata") || needed.contains(&key);
    let mut abridged: Value = entries_except(member, &[])
        .filter(|(key, _)| is_needed(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    abridged.take_at(&["spec", "versions"]);

    let entries = abridged.pointer_mut("/metadata/managedFields");
    for entry in entries.and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(Value::Object(fields)) = entry.get_mut("fieldsV1") {
            fields.retain(|key, _| key == "f:metadata");
        }
    }
    abridged
}
