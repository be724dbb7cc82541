//! Laying a manifest over a live object. Nothing is removed here.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    mem::take,
};

use serde_json::Value;

use crate::{Node, Step, pair::fields, schema::Form};

pub(super) fn merge(node: Node, object: &mut Value, config: &Value) {
    if object == config {
        return;
    }
    match (node.form(config), &mut *object) {
        (Form::Fields, Value::Object(live)) if !live.is_empty() => {
            for (name, wanted) in fields(config) {
                match live.get_mut(name) {
                    Some(field) => merge(node.field_or_any(name), field, wanted),
                    None => drop(live.insert(name.clone(), wanted.clone())),
                }
            }
        }
        (Form::Items, Value::Array(live)) if !live.is_empty() => {
            *live = merge_items(node, take(live), config)
        }
        _ => *object = config.clone(),
    }
}

/// The manifest's items come in the manifest's order, and the others stay in theirs.
///
/// The two orders are woven together in one pass over the live list. It halts at the live item
/// that the manifest names next, and there emits the manifest up to that item. Whatever is left
/// of the manifest goes last.
fn merge_items(node: Node, live: Vec<Value>, config: &Value) -> Vec<Value> {
    let config: Vec<_> = node.items(config).collect();
    let named: HashSet<&Step> = config.iter().map(|(step, _)| step).collect();
    let mut bases: HashMap<&Step, Value> = HashMap::new();
    let mut slots = Vec::with_capacity(live.len());
    for (index, item) in live.into_iter().enumerate() {
        slots.push(match named.get(&node.item_step(&item, index)) {
            Some(&step) => {
                // Items that share a key are replaced, not merged.
                bases
                    .entry(step)
                    .and_modify(|base| *base = Value::Null)
                    .or_insert(item);
                Slot::Named(step)
            }
            None => Slot::Other(item),
        });
    }

    let mut halts: VecDeque<&Step> = config
        .iter()
        .map(|(step, _)| step)
        .filter(|step| bases.contains_key(step))
        .collect();
    let mut merged = |(step, wanted): &(Step, &Value)| {
        let mut item = bases.remove(step).unwrap_or_default();
        merge(node.item_or_any(), &mut item, wanted);
        item
    };
    let mut pending = config.iter();
    let mut items = Vec::with_capacity(slots.len().max(config.len()));
    for slot in slots {
        match slot {
            Slot::Other(item) => items.push(item),
            // A repeat of a key that is already placed lets one new item in.
            Slot::Named(_) if halts.is_empty() => items.extend(pending.next().map(&mut merged)),
            Slot::Named(step) if halts.pop_front_if(|halt| *halt == step).is_some() => {
                for next in pending.by_ref() {
                    items.push(merged(next));
                    if next.0 == *step {
                        break;
                    }
                }
            }
            Slot::Named(_) => {}
        }
    }
    items.extend(pending.map(merged));
    items
}

/// A place in the live list.
enum Slot<'a> {
    /// Of an item that the manifest names.
    Named(&'a Step),
    Other(Value),
}
