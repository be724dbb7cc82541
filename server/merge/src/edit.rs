//! Changing many parts of an object in one walk, so that a long list is not searched once for each.
//! A path here names each item by its own step, as field sets and `expand` do, not by part of its key.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::{FieldSet, Node, Path, Schema, Step, pair::is_empty};

impl Schema {
    /// Copies the values at these paths into another object, making the maps and keyed items on the
    /// way. New items keep their order. A path that `from` lacks changes nothing.
    pub fn copy(&self, from: &Value, to: &mut Value, paths: impl IntoIterator<Item = Path>) {
        let source = self.finder(from);
        let present: FieldSet = paths.into_iter().filter(|path| source.has(path)).collect();
        copy(self.root(), from, to, &present);
    }

    /// Takes these paths out of an object, with the maps and lists that held nothing else: left
    /// empty, they would be claimed as values.
    pub fn omit(&self, object: &mut Value, paths: impl IntoIterator<Item = Path>) {
        omit(self.root(), object, &paths.into_iter().collect());
    }

    /// Gives each of these fields that is absent the value that `make` has for its schema. It makes
    /// the maps on the way, but no list item.
    pub fn fill(
        &self,
        object: &mut Value,
        paths: impl IntoIterator<Item = Path>,
        make: fn(Node) -> Option<Value>,
    ) {
        fill(self.root(), object, &paths.into_iter().collect(), make);
    }
}

fn copy(node: Node, from: &Value, to: &mut Value, paths: &FieldSet) {
    match from {
        _ if paths.member => to.clone_from(from),
        _ if paths.is_empty() => {}
        Value::Object(_) => {
            if !to.is_object() {
                *to = Map::new().into();
            }
            for (name, below) in paths.fields() {
                copy(node.field_or_any(name), &from[name], &mut to[name], below);
            }
        }
        _ => *to = copy_items(node, from, to.take(), paths).into(),
    }
}

fn copy_items(node: Node, from: &Value, to: Value, paths: &FieldSet) -> Vec<Value> {
    let mut positions = node.positions(&to);
    let mut items = if let Value::Array(items) = to { items } else { Vec::new() };
    let mut wanted: HashMap<_, _> = paths.children.iter().collect();
    for (step, source) in node.items(from) {
        // Of items that share a key, the first counts.
        let Some(below) = wanted.remove(&step) else { continue };
        let position = positions.remove(&step).unwrap_or_else(|| {
            items.push(match step {
                Step::Key(_) => node.key_fields(source).map(|(name, value)| (name, value.clone())).collect(),
                // Part of an item without a key would mean nothing.
                _ => source.clone(),
            });
            items.len() - 1
        });
        if let Some(target) = items.get_mut(position) {
            copy(node.item_or_any(), source, target, below);
        }
    }
    items
}

/// Answers whether the value itself is to go.
fn omit(node: Node, value: &mut Value, paths: &FieldSet) -> bool {
    if paths.member || is_empty(value) {
        return paths.member;
    }
    let stays = |step: Step, part: &mut Value| {
        paths.children.get(&step).is_none_or(|below| !omit(node.below(&step), part, below))
    };
    match value {
        Value::Object(map) => map.retain(|name, field| stays(Step::field(name), field)),
        Value::Array(items) => {
            let mut indexes = 0..;
            items.retain_mut(|item| stays(node.item_step(item, indexes.next().unwrap_or_default()), item));
        }
        _ => {}
    }
    is_empty(value)
}

fn fill(node: Node, value: &mut Value, paths: &FieldSet, make: fn(Node) -> Option<Value>) {
    match value {
        Value::Object(map) => {
            for (name, below) in paths.fields() {
                let Some(node) = node.field(name) else { continue };
                match map.get_mut(name) {
                    Some(field) => fill(node, field, below, make),
                    None if below.member => map.extend(make(node).map(|made| (name.clone(), made))),
                    None => {
                        let mut made = Map::new().into();
                        fill(node, &mut made, below, make);
                        map.extend((!is_empty(&made)).then(|| (name.clone(), made)));
                    }
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                if let Some(below) = paths.children.get(&node.item_step(item, index)) {
                    fill(node.item_or_any(), item, below, make);
                }
            }
        }
        _ => {}
    }
}
