//! `restart_on`: a mark in the pod template that changes with stored data.
//!
//! Clusters hold the mark. A change of its form would roll every such workload.

use serde_json::{Value, json};

use crate::digest::stable_hash;
use crate::identity::SECRET;
use crate::item::Item;
use crate::object::Object;

const MARK: &str = "applyd.io/restart-mark";
const TEMPLATES: [&str; 2] = ["/spec/template", "/spec/jobTemplate/spec/template"];

/// The pointer to an object's pod template.
pub(crate) fn template(object: &Value) -> Option<&'static str> {
    let has = |pointer: &&str| object.pointer(pointer).is_some_and(Value::is_object);
    TEMPLATES.into_iter().find(has)
}

/// Stands for the data of `source`, which the cluster has as `live`.
///
/// A Secret's uid is 122 random bits that a reader of the workload does not
/// have, so the hash cannot be used to test guesses.
pub fn fingerprint(source: &Item, live: &Value) -> String {
    let is_secret = source.name.kind.group_kind() == SECRET;
    let salt = if is_secret { live.uid() } else { "" };

    let (kind, name) = (&source.name.kind.name, &source.name.name);
    stable_hash(&json!([kind, name, salt, live["data"], live["binaryData"]]))
}

/// The workload with the mark for the fingerprints of its sources, in any order.
pub fn marked(workload: &Item, mut fingerprints: Vec<&str>) -> Item {
    fingerprints.sort_unstable();
    fingerprints.dedup();

    let mut marked = workload.clone();
    if let Some(pointer) = template(&marked.object)
        && let Some(template) = marked.object.pointer_mut(pointer)
    {
        template.set_annotation(MARK, Some(stable_hash(&json!(fingerprints))));
    }
    marked
}
