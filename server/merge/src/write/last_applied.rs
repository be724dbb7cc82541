//! The favours that the server does the manager `kubectl`, to ease the move from client-side apply.

use serde_json::Value;

use super::Comparison;
use crate::{FieldSet, Schema, go};

const KUBECTL: &str = "kubectl";
const ANNOTATION: &str = "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";
const ANNOTATION_NAME: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The fields that this manager may take without force: those still as client-side apply left them.
pub(super) fn inherited(schema: &Schema, manager: &str, live: &Value) -> FieldSet {
    let annotation = live
        .pointer(ANNOTATION)
        .and_then(Value::as_str)
        .filter(|_| manager == KUBECTL);
    let last_applied = annotation
        .and_then(|text| serde_json::from_str::<Value>(text).ok())
        .filter(|last| last["apiVersion"] == live["apiVersion"] && schema.check(last).is_empty());
    let Some(last_applied) = last_applied else {
        return FieldSet::default();
    };
    let since = Comparison::new(schema, &last_applied, live, &FieldSet::default());
    schema
        .field_set(&last_applied)
        .difference(&since.written)
        .difference(&since.removed)
}

/// Keeps an existing annotation current, so that client-side apply can take over again.
pub(super) fn refresh(manager: &str, config: &Value, object: &mut Value) {
    if manager == KUBECTL
        && let Some(annotation) = object
            .pointer_mut(ANNOTATION)
            .filter(|annotation| **annotation != "")
    {
        let mut config = config.clone();
        if let Some(Value::Object(annotations)) = config.pointer_mut("/metadata/annotations") {
            annotations.remove(ANNOTATION_NAME);
        }
        *annotation = format!("{}\n", go::json(&config)).into();
    }
}
