//! The JSON patch between two versions of an object, guarded so that it fails
//! on any other.

use applyd_merge::{Node, Step};
use json_patch::PatchOperation;
use json_patch::jsonptr::Pointer;
use serde_json::{Map, Value};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::operation::{add, remove, replace, test};

#[derive(Default)]
pub struct Operations {
    pub list: Vec<PatchOperation>,
    /// Some change has no test of its own, so the patch holds only for the
    /// version that it was made from.
    pub needs_version: bool,
}

impl Operations {
    pub fn between(root: Node<'_>, old: &Value, new: &Value) -> Self {
        let mut operations = Self::default();
        operations.change(Some(root), old, new, Pointer::root());
        operations
    }

    fn change(&mut self, node: Option<Node<'_>>, old: &Value, new: &Value, at: &Pointer) {
        match (old, new) {
            _ if old == new => {}
            (Value::Object(old), Value::Object(new)) => self.change_map(node, old, new, at),
            (Value::Array(old), Value::Array(new)) => self.change_list(node, old, new, at),
            _ => self
                .list
                .extend([test(at, old.clone()), replace(at, new.clone())]),
        }
    }

    fn change_map(
        &mut self,
        node: Option<Node<'_>>,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
        at: &Pointer,
    ) {
        for (key, value) in old {
            let at = at.with_trailing_token(key);
            match new.get(key) {
                Some(new) => self.change(node.and_then(|it| it.field(key)), value, new, &at),
                None => self.remove(value, &at),
            }
        }

        for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
            // The API server lets a test for null pass where the key is absent.
            let at = at.with_trailing_token(key);
            self.list
                .extend([test(&at, Value::Null), add(&at, value.clone())]);
        }
    }

    fn change_list(&mut self, node: Option<Node<'_>>, old: &[Value], new: &[Value], at: &Pointer) {
        let (old_keys, new_keys) = (item_keys(node, old), item_keys(node, new));
        let runs = capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys);
        let item_node = node.and_then(|list| list.item());

        // From the end, so that the indexes of the earlier items hold.
        for run in runs.iter().rev() {
            let (from, to) = (run.old_range(), run.new_range());
            let is_unkeyed = from
                .clone()
                .all(|it| matches!(old_keys[it], ItemKey::Content(_)));

            if matches!(run, DiffOp::Equal { .. }) || (is_unkeyed && from.len() == to.len()) {
                for (index, new) in from.zip(&new[to]).filter(|(it, new)| old[*it] != **new) {
                    let at = at.with_trailing_token(index);
                    self.pin(&old_keys[index], &old[index], &at);
                    self.change(item_node, &old[index], new, &at);
                }
                continue;
            }

            for index in from.clone().rev() {
                self.remove(&old[index], &at.with_trailing_token(index));
            }
            for (index, value) in (from.start..).zip(&new[to]) {
                // No test can say that nobody has added the same item meanwhile.
                self.needs_version = true;
                self.list
                    .push(add(&at.with_trailing_token(index), value.clone()));
            }
        }
    }

    /// Makes sure that the item at an index is still the one that is meant.
    fn pin(&mut self, key: &ItemKey, item: &Value, at: &Pointer) {
        let ItemKey::Step(Step::Key(fields)) = key else {
            self.needs_version = true;
            return;
        };

        for (field, _) in fields {
            let at = at.with_trailing_token(field);
            self.list.push(test(&at, item[field].clone()));
        }
    }

    fn remove(&mut self, old: &Value, at: &Pointer) {
        self.list.extend([test(at, old.clone()), remove(at)]);
    }
}

/// What makes an item the same in two versions of a list.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ItemKey {
    Step(Step),
    /// An item of a list without keys is known only by its text.
    Content(String),
}

pub fn item_keys(list: Option<Node<'_>>, items: &[Value]) -> Vec<ItemKey> {
    let key = |item: &Value| match list.map(|list| list.item_step(item, 0)) {
        Some(step @ (Step::Key(_) | Step::Member(_))) => ItemKey::Step(step),
        _ => ItemKey::Content(item.to_string()),
    };

    items.iter().map(key).collect()
}
