//! The API server's spelling of a field in a validation error, as a `Path`.
//!
//! It writes `spec.ports[1].name` or `data[app.conf]`, and leaves the dots in
//! map keys as they are. Only the object itself can tell where a key ends and
//! which item an index means.

use applyd_merge::{Path, Schema, Step};
use serde_json::Value;

/// The server validates a CRD in a form of its own, where these fields have
/// another place than in the API.
const MOVED_IN_CRD: [(&str, &str); 2] = [
    (
        "spec.conversion.webhookClientConfig",
        "spec.conversion.webhook.clientConfig",
    ),
    (
        "spec.conversion.conversionReviewVersions",
        "spec.conversion.webhook.conversionReviewVersions",
    ),
];

/// None for the causes that name no field.
pub fn resolve(schema: &Schema, object: &Value, field: &str) -> Option<Path> {
    if matches!(field, "" | "<nil>" | "[]") {
        return None;
    }

    let field = as_in_api(object, field);
    let (mut rest, mut value, mut node) = (&*field, object, Some(schema.root()));
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let key;
        (key, rest) = next_key(rest, value)?;

        match key.parse::<usize>() {
            Ok(index) if !value.is_object() => {
                value = &value[index];
                steps.push(match node {
                    Some(list) if !value.is_null() => list.item_step(value, index),
                    _ => Step::Index(index),
                });
                node = node.and_then(|list| list.item());
            }
            _ => {
                value = &value[key];
                steps.push(Step::Field(key.to_owned()));
                node = node.and_then(|map| map.field(key));
            }
        }
    }
    Some(steps.into_iter().collect())
}

fn as_in_api(object: &Value, field: &str) -> String {
    for (internal, public) in MOVED_IN_CRD {
        if object["kind"] == "CustomResourceDefinition"
            && let Some(rest) = field.strip_prefix(internal)
        {
            return format!("{public}{rest}");
        }
    }
    field.to_owned()
}

/// Splits off the longest key that `map` has, or else the shortest there can be.
fn next_key<'a>(text: &'a str, map: &Value) -> Option<(&'a str, &'a str)> {
    if let Some(inner) = text.strip_prefix('[') {
        return inner.split_once(']');
    }

    let text = text.strip_prefix('.').unwrap_or(text);
    let ends = text.match_indices(['.', '[']).map(|(end, _)| end);
    let splits = ends.chain([text.len()]).map(|end| text.split_at(end));

    let known = splits.clone().rfind(|(key, _)| map.get(key).is_some());
    known.or(splits.clone().next())
}
