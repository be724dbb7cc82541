//! The JSON patch between two versions of an object, guarded so that it fails on any other.

use applyd_merge::{Node, Step};
use serde_json::{Map, Value, json};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::object::pointer_to;

#[derive(Default)]
pub struct Operations {
    pub list: Vec<Value>,
    /// Some change has no test of its own, so the patch holds only for the version that it was made from.
    pub needs_version: bool,
}

impl Operations {
    pub fn between(root: Node<'_>, old: &Value, new: &Value) -> Self {
        let mut operations = Self::default();
        operations.change(Some(root), old, new, "");
        operations
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    fn change(&mut self, node: Option<Node<'_>>, old: &Value, new: &Value, at: &str) {
        match (old, new) {
            _ if old == new => {}
            (Value::Object(old), Value::Object(new)) => self.change_map(node, old, new, at),
            (Value::Array(old), Value::Array(new)) => self.change_list(node, old, new, at),
            _ => self.list.extend([
                test(at, old),
                json!({"op": "replace", "path": at, "value": new}),
            ]),
        }
    }

    fn change_map(
        &mut self,
        node: Option<Node<'_>>,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
        at: &str,
    ) {
        for (key, value) in old {
            let at = pointer_to(at, key);
            match new.get(key) {
                Some(new) => self.change(node.and_then(|map| map.field(key)), value, new, &at),
                None => self.remove(value, &at),
            }
        }
        for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
            // The API server lets a test for null pass where the key is absent.
            let at = pointer_to(at, key);
            self.list.extend([
                test(&at, &Value::Null),
                json!({"op": "add", "path": at, "value": value}),
            ]);
        }
    }

    /// Works from the end, so that the indexes of the earlier items hold.
    fn change_list(&mut self, node: Option<Node<'_>>, old: &[Value], new: &[Value], at: &str) {
        let (old_steps, new_steps) = (identities(node, old), identities(node, new));
        let item_node = node.and_then(|list| list.item());
        for run in capture_diff_slices(Algorithm::Myers, &old_steps, &new_steps)
            .iter()
            .rev()
        {
            let (from, to) = (run.old_range(), run.new_range());
            let is_unkeyed = from
                .clone()
                .all(|index| matches!(old_steps[index], Identity::Content(_)));
            if matches!(run, DiffOp::Equal { .. }) || (is_unkeyed && from.len() == to.len()) {
                for (index, new) in from
                    .zip(&new[to])
                    .filter(|(index, new)| old[*index] != **new)
                {
                    let at = format!("{at}/{index}");
                    self.pin(&old_steps[index], &old[index], &at);
                    self.change(item_node, &old[index], new, &at);
                }
                continue;
            }
            from.clone()
                .rev()
                .for_each(|index| self.remove(&old[index], &format!("{at}/{index}")));
            for (index, value) in (from.start..).zip(&new[to]) {
                // No test can say that nobody has added the same item meanwhile.
                self.needs_version = true;
                self.list
                    .push(json!({"op": "add", "path": format!("{at}/{index}"), "value": value}));
            }
        }
    }

    /// Makes sure that the item at an index is still the one that is meant.
    fn pin(&mut self, identity: &Identity, item: &Value, at: &str) {
        match identity {
            Identity::Key(Step::Key(key)) => {
                self.list.extend(
                    key.iter()
                        .map(|(field, _)| test(&pointer_to(at, field), &item[field])),
                );
            }
            _ => self.needs_version = true,
        }
    }

    fn remove(&mut self, old: &Value, at: &str) {
        self.list
            .extend([test(at, old), json!({"op": "remove", "path": at})]);
    }
}

fn test(at: &str, value: &Value) -> Value {
    json!({"op": "test", "path": at, "value": value})
}

/// What makes an item the same in two versions of a list.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Identity {
    Key(Step),
    /// An item of a list without keys is known only by its text.
    Content(String),
}

pub fn identities(list: Option<Node<'_>>, items: &[Value]) -> Vec<Identity> {
    let identity = |item: &Value| match list.map(|list| list.item_step(item, 0)) {
        Some(step @ (Step::Key(_) | Step::Member(_))) => Identity::Key(step),
        _ => Identity::Content(item.to_string()),
    };
    items.iter().map(identity).collect()
}
