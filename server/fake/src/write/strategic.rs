//! The strategic-merge patch, which `kubectl patch` and client-side `kubectl apply` send.

use std::collections::HashMap;

use applyd_merge::Node;
use serde_json::{Map, Value};

use crate::json::Dotted;
use crate::phrases::MERGE_KEY;
use crate::status::{Result, Status};

const DIRECTIVE: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const SET_ORDER: &str = "$setElementOrder/";
const DELETE_MEMBERS: &str = "$deleteFromPrimitiveList/";

/// Merges `patch` into `target`, which `node` describes if the schema has it.
pub fn merge(node: Option<Node>, target: &mut Value, patch: &Value) -> Result<()> {
    match patch {
        Value::Object(patch) => {
            if node.is_some_and(is_replaced) {
                target.take();
            }
            merge_map(node, target, patch)
        }
        Value::Array(items) if node.is_some_and(merges_items) => merge_list(node, target, items),
        _ => {
            *target = patch.clone();
            Ok(())
        }
    }
}

fn is_replaced(map: Node) -> bool {
    map.patch_strategy() == Some("replace")
}

fn merges_items(list: Node) -> bool {
    list.patch_strategy()
        .is_some_and(|strategy| strategy.contains("merge"))
}

fn merge_map(node: Option<Node>, target: &mut Value, patch: &Map<String, Value>) -> Result<()> {
    let mut map = match (patch.get(DIRECTIVE).map(|it| it.text("")), target.take()) {
        (None, Value::Object(map)) => map,
        (None | Some("replace"), _) => Map::new(),
        (Some("delete"), _) => {
            *target = Map::new().into();
            return Ok(());
        }
        (Some(other), _) => {
            return Err(Status::bad_request(format!(
                "{other:?} is no value of {DIRECTIVE}"
            )));
        }
    };
    if let Some(retained) = patch.get(RETAIN_KEYS) {
        map.retain(|key, _| retained.lists("", key));
    }
    let child = |field: &str| node.and_then(|node| node.field(field));
    let orders = patch
        .iter()
        .filter_map(|(key, order)| Some((key.strip_prefix(SET_ORDER)?, order)));
    let orders: Vec<_> = orders
        .map(|(field, order)| (field, order, map.get(field).cloned()))
        .collect();
    for (key, value) in patch {
        if let Some(field) = key.strip_prefix(DELETE_MEMBERS) {
            if let Some(Value::Array(members)) = map.get_mut(field) {
                members.retain(|member| !value.items("").contains(member));
            }
        } else if value.is_null() {
            map.remove(key);
        } else if key != DIRECTIVE && key != RETAIN_KEYS && !key.starts_with(SET_ORDER) {
            merge(child(key), map.entry(key).or_insert(Value::Null), value)?;
        }
    }
    for (field, order, before) in orders {
        if let Some(Value::Array(items)) = map.get_mut(field) {
            let key = child(field)
                .and_then(|list| list.patch_merge_key().map(str::to_owned))
                .unwrap_or_default();
            *items = arrange(
                std::mem::take(items),
                &key,
                order.items(""),
                before.unwrap_or_default().items(""),
            );
        }
    }
    *target = map.into();
    Ok(())
}

fn merge_list(node: Option<Node>, target: &mut Value, patch: &[Value]) -> Result<()> {
    // A list of scalars has no merge key: each item is its own.
    let key = node
        .and_then(|list| list.patch_merge_key().map(str::to_owned))
        .unwrap_or_default();
    let (directives, changes): (Vec<_>, Vec<_>) =
        patch.iter().cloned().partition(|item| item.has(DIRECTIVE));
    if target.is_null() {
        // With nothing to merge into, even items that share a key are taken as they are.
        *target = vec![Value::Null; changes.len()].into();
        let item = node.and_then(|list| list.item());
        return target
            .items_mut("")
            .iter_mut()
            .zip(&changes)
            .try_for_each(|(it, change)| merge(item, it, change));
    }
    let mut before = target.items("").to_vec();
    for directive in &directives {
        match directive.text(DIRECTIVE) {
            "delete" => before.retain(|item| item.at(&key) != directive.at(&key)),
            "replace" => before.clear(),
            other => {
                return Err(Status::bad_request(format!(
                    "{other:?} is no value of {DIRECTIVE}"
                )));
            }
        }
    }
    let mut items = before.clone();
    let mut places = positions(&items, &key);
    for change in &changes {
        if !change.has(&key) {
            return Err(Status::unclassified(format!(
                "an item of the patch lacks its {MERGE_KEY} {key:?}"
            )));
        }
        let place = *places.entry(change.at(&key).clone()).or_insert_with(|| {
            items.push(Value::Null);
            items.len() - 1
        });
        if let Some(item) = items.get_mut(place) {
            merge(node.and_then(|list| list.item()), item, change)?;
        }
    }
    *target = arrange(items, &key, &changes, &before).into();
    Ok(())
}

/// Puts the items that `order` names in that order. Each of the others stays ahead of the named
/// items that it was ahead of `before`, but not of new ones.
fn arrange(items: Vec<Value>, key: &str, order: &[Value], before: &[Value]) -> Vec<Value> {
    let (wanted, original) = (positions(order, key), positions(before, key));
    let (mut named, mut others): (Vec<_>, Vec<_>) = items
        .into_iter()
        .partition(|it| wanted.contains_key(it.at(key)));
    named.sort_by_key(|item| wanted.get(item.at(key)).copied());
    others.sort_by_key(|item| original.get(item.at(key)).copied());
    let mut others = others.into_iter().peekable();
    let mut arranged = Vec::new();
    for item in named {
        let place = original.get(item.at(key));
        arranged.extend(std::iter::from_fn(|| {
            others.next_if(|other| original.get(other.at(key)) < place)
        }));
        arranged.push(item);
    }
    arranged.extend(others);
    arranged
}

/// Where each key first occurs.
fn positions(items: &[Value], key: &str) -> HashMap<Value, usize> {
    items
        .iter()
        .enumerate()
        .rev()
        .map(|(position, item)| (item.at(key).clone(), position))
        .collect()
}
