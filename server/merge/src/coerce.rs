//! Bringing an object into its schema's shape.

use serde_json::Value;

use crate::{Node, Path, Schema, Shape, Step, path::Trail};

impl Schema {
    /// Drops the fields that the schema neither describes nor preserves, and returns their paths,
    /// with list items by position.
    pub fn prune_unknown(&self, object: &mut Value) -> Vec<Path> {
        self.root().prune_unknown(object)
    }

    /// Drops each null field that is not nullable and has no default. The server does this to the
    /// body of a create, replace or patch, and not to the outcome of an apply.
    pub fn drop_nulls(&self, object: &mut Value) {
        drop_nulls(self.root(), object);
    }

    /// Gives its default to each field that is absent, or is null without being nullable.
    pub fn fill_defaults(&self, object: &mut Value) {
        fill_defaults(self.root(), object);
    }
}

impl Node<'_> {
    /// Like [`Schema::prune_unknown`], for one part of an object.
    pub fn prune_unknown(self, value: &mut Value) -> Vec<Path> {
        let mut pruned = Vec::new();
        prune(self, value, Trail::Root, false, &mut pruned);
        pruned
    }
}

/// A list that preserves unknown fields passes that on to its items, as `in_preserving_list`.
fn prune(
    node: Node,
    value: &mut Value,
    trail: Trail,
    in_preserving_list: bool,
    pruned: &mut Vec<Path>,
) {
    let preserves =
        in_preserving_list || node.definition.preserves_unknown || node.shape() == Shape::Any;
    match value {
        Value::Object(fields) => fields.retain(|name, value| {
            let trail = Trail::Field(&trail, name);
            match node.described_field(name) {
                Some(field) => prune(field, value, trail, false, pruned),
                None if preserves => {}
                None => {
                    pruned.push(trail.to_path());
                    return false;
                }
            }
            true
        }),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                prune(
                    node.item_or_any(),
                    item,
                    Trail::Step(&trail, &Step::Index(index)),
                    preserves,
                    pruned,
                );
            }
        }
        _ => {}
    }
}

fn drop_nulls(node: Node, value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|name, value| {
            let Some(field) = node.described_field(name) else {
                return true;
            };
            drop_nulls(field, value);
            !value.is_null() || field.nullable() || field.default_value().is_some()
        }),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| drop_nulls(node.item_or_any(), item)),
        _ => {}
    }
}

fn fill_defaults(node: Node, value: &mut Value) {
    if let Some(default) = node
        .default_value()
        .filter(|_| value.is_null() && !node.nullable())
    {
        *value = default.clone();
    }
    match value {
        Value::Object(fields) => {
            for (name, field) in node.declared_fields() {
                if let Some(default) = field.default_value() {
                    fields.entry(name).or_insert_with(|| default.clone());
                }
            }
            for (name, value) in fields {
                if let Some(field) = node.described_field(name) {
                    fill_defaults(field, value);
                }
            }
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| fill_defaults(node.item_or_any(), item)),
        _ => {}
    }
}
