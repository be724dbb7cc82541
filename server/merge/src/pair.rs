//! Lining up the parts of two values, for the walks that compare them.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::{Node, Step};

/// The fields of a map. Any other value has none.
pub(crate) fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Whether this is a map or list with nothing in it.
pub fn is_empty_container(value: &Value) -> bool {
    value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

/// Each field that two maps differ in, in order, with its old and its new value.
pub(crate) fn changed_fields<'v>(
    old: &'v Value,
    new: &'v Value,
) -> impl Iterator<Item = (&'v String, Option<&'v Value>, Option<&'v Value>)> {
    let (mut old, mut new) = (fields(old).peekable(), fields(new).peekable());
    let pairs = std::iter::from_fn(move || {
        let name = [old.peek(), new.peek()]
            .into_iter()
            .flatten()
            .map(|(name, _)| *name)
            .min()?;
        let [old, new] = [&mut old, &mut new]
            .map(|side| side.next_if(|field| field.0 == name).map(|field| field.1));
        Some((name, old, new))
    });
    pairs.filter(|(_, old, new)| old != new)
}

/// The items of two lists that go by one step. A live list can have several.
pub(crate) struct PairedItems<'v> {
    pub step: Step,
    pub old: Vec<&'v Value>,
    pub new: Vec<&'v Value>,
}

/// Each step of either list, in order of first appearance, the old list first.
pub(crate) fn paired_items<'v>(node: Node, old: &'v Value, new: &'v Value) -> Vec<PairedItems<'v>> {
    let mut pairs = Vec::new();
    let mut positions = HashMap::new();
    for (list, is_new) in [(old, false), (new, true)] {
        for (step, item) in node.items(list) {
            let position = *positions.entry(step).or_insert_with_key(|step| {
                pairs.push(PairedItems {
                    step: step.clone(),
                    old: Vec::new(),
                    new: Vec::new(),
                });
                pairs.len() - 1
            });
            if let Some(pair) = pairs.get_mut(position) {
                if is_new {
                    pair.new.push(item)
                } else {
                    pair.old.push(item)
                }
            }
        }
    }
    pairs
}
