//! Looking up many paths in one object.

use std::{cell::RefCell, collections::HashMap, ptr};

use serde_json::Value;

use crate::{ListType, Node, Path, Schema, Step};

/// [`Schema::get`] for many paths: it indexes each list once, when a path first leads into it.
pub struct Finder<'a> {
    root: Node<'a>,
    object: &'a Value,
    /// By the list's address, which stays while the object is borrowed.
    lists: RefCell<HashMap<usize, HashMap<Step, usize>>>,
}

impl Schema {
    /// A finder for the parts of this object.
    pub fn finder<'a>(&'a self, object: &'a Value) -> Finder<'a> {
        Finder { root: self.root(), object, lists: RefCell::default() }
    }
}

impl<'a> Finder<'a> {
    /// The value at a path.
    pub fn get(&self, path: &Path) -> Option<&'a Value> {
        let found = path.steps().iter().try_fold((self.root, self.object), |(node, value), step| {
            Some((node.below(step), self.part(node, value, step)?))
        });
        found.map(|(_, value)| value)
    }

    /// Whether the object has a value at this path.
    pub fn has(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }

    fn part(&self, node: Node, value: &'a Value, step: &Step) -> Option<&'a Value> {
        let names_one_item = match (node.list_type(), step) {
            (ListType::Map(names), Step::Key(key)) => key.len() == names.len(),
            (list_type, step) => list_type == ListType::Set && matches!(step, Step::Member(_)),
        };
        if !names_one_item {
            return node.part(value, step);
        }
        let mut lists = self.lists.borrow_mut();
        let positions = lists.entry(ptr::from_ref(value).addr()).or_insert_with(|| node.positions(value));
        value.get(positions.get(step)?)
    }
}
