//! Nulls that stand for a key of a map. A serializer writes null for a whole
//! field, but a template leaves a key without a value by mistake.

use applyd_api::v1::ApplyError;
use applyd_merge::{Node, Path, Schema, Shape, Step};
use serde_json::{Map, Value};

use crate::error::{Detail, invalid, listed};
use crate::object::Object;

/// Whether a null at this place is a value, and so is sent.
pub fn is_kept(field: Node<'_>) -> bool {
    field.nullable() || field.shape() == Shape::Any
}

/// A warning for the keys that will be left out. Fails if a selector has no
/// others.
pub fn check_keys(object: &Value, schema: &Schema) -> Result<Option<String>, ApplyError> {
    let (mut keys, mut in_selectors) = (Vec::new(), Vec::new());
    for key in find(object, schema.root(), false) {
        let path: Path = key.steps.into_iter().rev().collect();
        if key.empties_selector {
            in_selectors.push(path);
        } else {
            keys.push(path);
        }
    }

    if !in_selectors.is_empty() {
        let message = format!(
            "{} has no value, and without it the selector would be empty; \
             give a value, or write {{}} to mean all",
            listed(&in_selectors, ", ")
        );
        return Err(invalid(message).at(&in_selectors));
    }
    if keys.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!(
        "{} has no value, and is left out; write \"\" for an empty text",
        listed(keys, ", ")
    )))
}

struct NullKey {
    /// From the key up to the root.
    steps: Vec<Step>,
    empties_selector: bool,
}

impl NullKey {
    fn below(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}

fn find(value: &Value, node: Node<'_>, is_selector: bool) -> Vec<NullKey> {
    match (node.shape(), value) {
        (Shape::Object, Value::Object(fields)) => find_in_fields(fields, node, is_selector),
        (Shape::List, Value::Array(items)) => find_in_items(items, node),
        _ => Vec::new(),
    }
}

fn find_in_fields(fields: &Map<String, Value>, node: Node<'_>, is_selector: bool) -> Vec<NullKey> {
    let empties_selector = is_selector && fields.values().all(Value::is_null);
    let mut found = Vec::new();

    for (name, value) in fields {
        let Some(field) = node.described_field(name) else {
            continue;
        };
        let step = || Step::Field(name.clone());

        if !value.is_null() {
            let keys = find(value, field, is_whole_selector(name, fields));
            found.extend(keys.into_iter().map(|key| key.below(step())));
        } else if node.declared_field(name).is_none() && !is_kept(field) {
            found.push(NullKey {
                steps: vec![step()],
                empties_selector,
            });
        }
    }
    found
}

fn find_in_items(items: &[Value], list: Node<'_>) -> Vec<NullKey> {
    let mut found = Vec::new();

    for (index, item) in items.iter().enumerate() {
        for key in find(item, list.item_or_any(), false) {
            found.push(key.below(list.item_step(item, index)));
        }
    }
    found
}

/// A CRD copies the schema of a selector and not its type, so only the name of
/// a field can tell.
fn is_whole_selector(name: &str, beside: &Map<String, Value>) -> bool {
    if name == "matchLabels" {
        let expressions = beside.get("matchExpressions");
        return expressions.is_none_or(|it| it.items().is_empty());
    }
    name == "selector" || name.ends_with("Selector")
}
