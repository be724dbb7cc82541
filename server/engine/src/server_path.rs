//! The API server's spelling of a field in a validation error, turned into a `Path`.
//!
//! It writes `spec.ports[1].name` or `data[app.conf]`, and leaves the dots in map keys as they
//! are. Only the object itself can tell where a key ends and which item an index means.

use applyd_merge::{Node, Path, Schema, Step};
use serde_json::Value;

/// None for the causes that name no field.
pub fn resolve(schema: &Schema, object: &Value, field: &str) -> Option<Path> {
    if matches!(field, "" | "<nil>" | "[]") {
        return None;
    }
    let (mut rest, mut value, mut node) = (field, object, Some(schema.root()));
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (key, after) = next_key(rest, value)?;
        rest = after;
        match key.parse::<usize>() {
            Ok(index) if !value.is_object() => {
                value = &value[index];
                let keyed = node
                    .filter(|_| !value.is_null())
                    .map(|list| list.item_step(value, index));
                steps.push(keyed.unwrap_or(Step::Index(index)));
                node = node.and_then(|list| list.item());
            }
            _ => {
                value = &value[key];
                steps.push(Step::Field(key.to_owned()));
                node = node.and_then(|map: Node<'_>| map.field(key));
            }
        }
    }
    Some(steps.into_iter().collect())
}

fn next_key<'a>(text: &'a str, value: &Value) -> Option<(&'a str, &'a str)> {
    if let Some(inner) = text.strip_prefix('[') {
        return inner.split_once(']');
    }
    let text = text.strip_prefix('.').unwrap_or(text);
    let mut ends = text
        .match_indices(['.', '['])
        .map(|(end, _)| end)
        .chain([text.len()]);
    let shortest = ends.clone().next()?;
    let known = ends.rfind(|&end| text.get(..end).is_some_and(|key| value.get(key).is_some()));
    text.split_at_checked(known.unwrap_or(shortest))
}
