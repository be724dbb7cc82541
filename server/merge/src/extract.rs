//! Between values and field sets: the fields that a manifest owns, and the manifest that owns some fields.

use serde_json::{Map, Value};

use crate::{
    FieldSet, Node, Schema, Step,
    pair::{fields, paired_items},
    schema::Form,
};

impl Schema {
    /// What applying this manifest would own, with the identifying fields that no entry records.
    pub fn field_set(&self, object: &Value) -> FieldSet {
        FieldSet {
            member: false,
            ..field_set(self.root(), object)
        }
    }

    /// The part of an object that a set owns, as a manifest that would own it again.
    ///
    /// Items keep the key fields that identify them. Of items that share a key, the last is taken.
    /// Owned fields that the object lacks are left out.
    pub fn extract(&self, object: &Value, owned: &FieldSet) -> Value {
        extract_fields(self.root(), object, owned).into()
    }
}

fn field_set(node: Node, value: &Value) -> FieldSet {
    match node.form(value) {
        Form::Whole => FieldSet::LEAF,
        Form::Fields => FieldSet::branch(fields(value).map(|(name, value)| {
            // A declared field that merely holds other fields is not owned itself.
            let is_owned = value.is_null()
                || value.as_object().is_some_and(Map::is_empty)
                || node.declared_field(name).is_none();
            (
                Step::field(name),
                field_set(node.field_or_any(name), value).or_member(is_owned),
            )
        })),
        Form::Items => {
            let mut items = FieldSet::default();
            for (step, item) in node.items(value) {
                // Items that share a key are owned whole.
                let whole = |owned: &mut FieldSet| *owned = FieldSet::LEAF;
                let by_field = || field_set(node.item_or_any(), item).or_member(true);
                items
                    .children
                    .entry(step)
                    .and_modify(whole)
                    .or_insert_with(by_field);
            }
            items
        }
    }
}

fn extract(node: Node, value: &Value, owned: &FieldSet) -> Option<Value> {
    match (node.form(value), value) {
        (Form::Fields, Value::Object(_)) => {
            let fields = extract_fields(node, value, owned);
            (owned.member || !fields.is_empty()).then(|| fields.into())
        }
        (Form::Items, Value::Array(_)) => {
            let items = extract_items(node, value, owned);
            (owned.member || !items.is_empty()).then(|| items.into())
        }
        _ => (owned.member || node.is_atomic()).then(|| value.clone()),
    }
}

fn extract_fields(node: Node, map: &Value, owned: &FieldSet) -> Map<String, Value> {
    let extracted = owned.fields().filter_map(|(name, owned)| {
        Some((
            name.clone(),
            extract(node.field_or_any(name), map.get(name)?, owned)?,
        ))
    });
    extracted.collect()
}

fn extract_items(node: Node, list: &Value, owned: &FieldSet) -> Vec<Value> {
    let extracted = paired_items(node, list, &Value::Null)
        .into_iter()
        .filter_map(|pair| {
            let (owned, item) = (owned.children.get(&pair.step)?, *pair.old.last()?);
            // Items that share a key are owned whole.
            if pair.old.len() > 1 && owned.children.is_empty() {
                return Some(item.clone());
            }
            let mut part = extract(node.item_or_any(), item, owned)?;
            if let Value::Object(part) = &mut part {
                // A key field at its default identifies the item unspoken, and saying it would claim it.
                let spoken = node
                    .key_fields(item)
                    .filter(|(name, value)| node.key_default(name) != Some(value));
                part.extend(spoken.map(|(name, value)| (name.clone(), value.clone())));
            }
            Some(part)
        });
    extracted.collect()
}
