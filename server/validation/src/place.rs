//! The walk through an object, beside its schema and its old self.

use std::collections::HashMap;

use applyd_merge::{ListType, Node, Schema};
use serde_json::Value;

/// A value under validation.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub node: Node<'a>,
    pub value: &'a Value,
    /// The value that this one replaces, where the schema can match them up.
    pub old: Option<&'a Value>,
    /// The field's name in a cause.
    pub field: String,
}

/// The server's validators differ in how they write the key of a map.
#[derive(Clone, Copy)]
pub(super) enum MapKeys {
    Dotted,
    Bracketed,
}

impl<'a> Place<'a> {
    pub fn root(schema: &'a Schema, value: &'a Value, old: Option<&'a Value>) -> Self {
        Self {
            node: schema.root(),
            value,
            old,
            field: String::new(),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        self.old == Some(self.value)
    }

    pub fn field_named(&self, name: &str, map_keys: MapKeys) -> String {
        match (map_keys, self.node.declared_field(name)) {
            (MapKeys::Bracketed, None) => format!("{}[{name}]", self.field),
            _ if self.field.is_empty() => name.to_owned(),
            _ => format!("{}.{name}", self.field),
        }
    }

    /// The fields and items that the schema describes.
    pub fn parts(&self, map_keys: MapKeys) -> Vec<Self> {
        match (self.value, self.node.element()) {
            (Value::Object(fields), _) => fields
                .iter()
                .filter_map(|(name, value)| self.child(name, value, map_keys))
                .collect(),
            (Value::Array(_), Some(item_node)) => self.items(item_node),
            _ => Vec::new(),
        }
    }

    fn child(&self, name: &str, value: &'a Value, map_keys: MapKeys) -> Option<Self> {
        Some(Self {
            node: self.node.described_field(name)?,
            value,
            old: self.old.and_then(|old| old.get(name)),
            field: self.field_named(name, map_keys),
        })
    }

    fn items(&self, item_node: Node<'a>) -> Vec<Self> {
        // Only a key tells which old item a new one replaces.
        let old_items = match (self.node.list_type(), self.old) {
            (ListType::Map(_), Some(old)) => self.node.items(old).collect(),
            _ => HashMap::new(),
        };

        self.node
            .items(self.value)
            .enumerate()
            .map(|(index, (step, value))| Self {
                node: item_node,
                value,
                old: old_items.get(&step).copied(),
                field: format!("{}[{index}]", self.field),
            })
            .collect()
    }
}
