//! Laying a manifest over a live object. Nothing is removed here.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use crate::{
    Node, Step,
    pair::{fields, paired_fields},
    schema::Form,
};

pub(super) fn merge(node: Node, live: &Value, config: &Value) -> Value {
    match node.form(config) {
        Form::Fields if fields(live).next().is_some() => {
            let merged = paired_fields(live, config).into_iter().filter_map(|(name, live, config)| {
                let value = match (live, config) {
                    (Some(live), Some(config)) => merge(node.field_or_any(name), live, config),
                    _ => live.or(config)?.clone(),
                };
                Some((name.clone(), value))
            });
            merged.collect()
        }
        Form::Items if live.get(0).is_some() => merge_items(node, live, config),
        _ => config.clone(),
    }
}

/// The manifest's items come in the manifest's order, and the others stay in theirs.
///
/// The two orders are woven together in one pass over the live list. It halts at the live item
/// that the manifest names next, and there emits the manifest up to that item. Whatever is left
/// of the manifest goes last.
fn merge_items(node: Node, live: &Value, config: &Value) -> Value {
    let live: Vec<_> = node.items(live).collect();
    let config: Vec<_> = node.items(config).collect();
    let mut bases: HashMap<&Step, &Value> = HashMap::new();
    for (step, item) in &live {
        // Items that share a key are replaced, not merged.
        bases.entry(step).and_modify(|base| *base = &Value::Null).or_insert(item);
    }
    let merged = |(step, item): &(Step, &Value)| {
        merge(node.item_or_any(), bases.get(step).copied().unwrap_or(&Value::Null), item)
    };

    let named: HashSet<&Step> = config.iter().map(|(step, _)| step).collect();
    let mut halts: VecDeque<&Step> =
        config.iter().map(|(step, _)| step).filter(|step| bases.contains_key(step)).collect();
    let mut pending = config.iter();
    let mut items = Vec::with_capacity(live.len().max(config.len()));
    for (step, item) in &live {
        if !named.contains(step) {
            items.push((*item).clone());
        } else if halts.is_empty() {
            // A repeat of a key that is already placed lets one new item in.
            items.extend(pending.next().map(merged));
        } else if halts.pop_front_if(|halt| *halt == step).is_some() {
            for next in pending.by_ref() {
                items.push(merged(next));
                if next.0 == *step {
                    break;
                }
            }
        }
    }
    items.extend(pending.map(merged));
    items.into()
}
