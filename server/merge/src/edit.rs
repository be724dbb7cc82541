//! Changing many parts of an object in one walk, so that a long list is not searched once for each.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::{FieldSet, Node, Path, Schema, Step, finder::Positions, pair::is_empty_container};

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
        Value::Array(from) => {
            let mut items = if let Value::Array(items) = to.take() {
                items
            } else {
                Vec::new()
            };
            copy_items(node, from, &mut items, paths);
            *to = items.into();
        }
        _ => {
            if !to.is_object() {
                *to = Map::new().into();
            }
            for (name, below) in paths.fields() {
                copy(node.field_or_any(name), &from[name], &mut to[name], below);
            }
        }
    }
}

fn copy_items(node: Node, from: &[Value], to: &mut Vec<Value>, paths: &FieldSet) {
    let mut present = Positions::new(node, to);
    let places = locate(node, from, paths)
        .into_iter()
        .filter_map(|(index, (step, below))| {
            let source = from.get(index)?;
            let own_step =
                Some(node.item_step(source, index)).filter(|own| !matches!(own, Step::Index(_)));
            Some((
                source,
                present.of(own_step.as_ref().unwrap_or(step)),
                own_step,
                below,
            ))
        });
    for (source, position, own_step, below) in places.collect::<Vec<_>>() {
        let position = position.unwrap_or_else(|| {
            to.push(match own_step {
                Some(Step::Key(_)) => node
                    .key_fields(source)
                    .map(|(name, value)| (name, value.clone()))
                    .collect(),
                // Part of an item without a key would mean nothing.
                _ => source.clone(),
            });
            to.len() - 1
        });
        if let Some(target) = to.get_mut(position) {
            copy(node.item_or_any(), source, target, &below);
        }
    }
}

/// By position, each item that `paths` lead into, with a step that names it and the paths below it.
fn locate<'a>(
    node: Node,
    items: &[Value],
    paths: &'a FieldSet,
) -> BTreeMap<usize, (&'a Step, FieldSet)> {
    let mut positions = Positions::new(node, items);
    let mut located = BTreeMap::new();
    for (step, below) in &paths.children {
        if let Some(index) = positions.of(step) {
            located
                .entry(index)
                .or_insert((step, FieldSet::default()))
                .1
                .absorb(below);
        }
    }
    located
}

/// Answers whether the value itself is to go.
fn omit(node: Node, value: &mut Value, paths: &FieldSet) -> bool {
    if paths.member || is_empty_container(value) {
        return paths.member;
    }
    match value {
        Value::Object(map) => {
            for (name, below) in paths.fields() {
                if map
                    .get_mut(name)
                    .is_some_and(|field| omit(node.field_or_any(name), field, below))
                {
                    map.remove(name);
                }
            }
        }
        Value::Array(items) => {
            let (located, mut indexes) = (locate(node, items, paths), 0..);
            items.retain_mut(|item| {
                let place = indexes.next().and_then(|index| located.get(&index));
                place.is_none_or(|(_, below)| !omit(node.item_or_any(), item, below))
            });
        }
        _ => {}
    }
    is_empty_container(value)
}

fn fill(node: Node, value: &mut Value, paths: &FieldSet, make: fn(Node) -> Option<Value>) {
    match value {
        Value::Object(map) => {
            for (name, below) in paths.fields() {
                let Some(node) = node.field(name) else {
                    continue;
                };
                match map.get_mut(name) {
                    Some(field) => fill(node, field, below, make),
                    None if below.member => map.extend(make(node).map(|made| (name.clone(), made))),
                    None => {
                        let mut made = Map::new().into();
                        fill(node, &mut made, below, make);
                        map.extend((!is_empty_container(&made)).then(|| (name.clone(), made)));
                    }
                }
            }
        }
        Value::Array(items) => {
            for (index, (_, below)) in locate(node, items, paths) {
                if let Some(item) = items.get_mut(index) {
                    fill(node.item_or_any(), item, &below, make);
                }
            }
        }
        _ => {}
    }
}
