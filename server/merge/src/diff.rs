//! The difference between two objects, as a person would tell it.

use std::collections::HashSet;

use serde_json::Value;

use crate::{
    ListType, Node, Path, Schema, Step,
    pair::{changed_fields, paired_items},
    path::Trail,
};

/// One part of an object that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The part.
    pub path: Path,
    /// How it differs.
    pub kind: ChangeKind,
    /// The old value. Where several items share the path's key, a list of them.
    pub before: Option<Value>,
    /// The new value, likewise.
    pub after: Option<Value>,
}

/// How a part differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It was absent.
    Added,
    /// It has another value.
    Changed,
    /// It is gone.
    Removed,
    /// A list's items changed places. The values are the items' keys, in the old and the new order.
    Reordered,
}

impl Schema {
    /// What changed between two objects: maps by field, keyed lists by key, sets by member, and
    /// atomic lists whole. A part that comes or goes is one change, whatever it holds.
    pub fn diff(&self, before: &Value, after: &Value) -> Vec<Change> {
        let mut changes = Vec::new();
        if before != after {
            diff_unequal(
                self.root(),
                Some(before),
                Some(after),
                Trail::Root,
                &mut changes,
            );
        }
        changes
    }
}

fn diff_unequal(
    node: Node,
    before: Option<&Value>,
    after: Option<&Value>,
    trail: Trail,
    changes: &mut Vec<Change>,
) {
    match (before, after) {
        (Some(before @ Value::Object(_)), Some(after @ Value::Object(_))) => {
            for (name, before, after) in changed_fields(before, after) {
                diff_unequal(
                    node.field_or_any(name),
                    before,
                    after,
                    Trail::Field(&trail, name),
                    changes,
                );
            }
        }
        (Some(before @ Value::Array(_)), Some(after @ Value::Array(_)))
            if node.list_type() != ListType::Atomic =>
        {
            diff_items(node, before, after, trail, changes);
        }
        _ => changes.push(change(trail, before.cloned(), after.cloned())),
    }
}

fn change(trail: Trail, before: Option<Value>, after: Option<Value>) -> Change {
    let kind = match (&before, &after) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Changed,
    };
    Change {
        path: trail.to_path(),
        kind,
        before,
        after,
    }
}

fn diff_items(node: Node, before: &Value, after: &Value, trail: Trail, changes: &mut Vec<Change>) {
    let pairs = paired_items(node, before, after);
    for pair in pairs.iter().filter(|pair| pair.old != pair.new) {
        let trail = Trail::Step(&trail, &pair.step);
        if pair.old.len() > 1 || pair.new.len() > 1 {
            changes.push(change(trail, together(&pair.old), together(&pair.new)));
        } else {
            diff_unequal(
                node.item_or_any(),
                pair.old.first().copied(),
                pair.new.first().copied(),
                trail,
                changes,
            );
        }
    }

    let staying: HashSet<_> = pairs
        .iter()
        .filter(|pair| pair.old.len() == pair.new.len())
        .map(|pair| &pair.step)
        .collect();
    let order = |list| {
        node.items(list)
            .map(|(step, _)| step)
            .filter(|step| staying.contains(step))
    };
    if !order(before).eq(order(after)) {
        let keys = |list| {
            Some(
                node.items(list)
                    .map(|(step, item)| key(step, item))
                    .collect(),
            )
        };
        let (before, after) = (keys(before), keys(after));
        changes.push(Change {
            path: trail.to_path(),
            kind: ChangeKind::Reordered,
            before,
            after,
        });
    }
}

fn together(items: &[&Value]) -> Option<Value> {
    match items {
        [] => None,
        [item] => Some((*item).clone()),
        _ => Some(items.iter().copied().cloned().collect()),
    }
}

fn key(step: Step, item: &Value) -> Value {
    match step {
        Step::Key(key) => key.into_iter().collect(),
        Step::Index(index) => index.into(),
        _ => item.clone(),
    }
}
