//! Looking up many paths in one object, without searching a list once for each.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    ptr,
};

use serde_json::Value;

use crate::{Node, Path, Schema, Step};

/// The values at paths in one object. It indexes a list when a path first leads into it.
pub struct Finder<'a> {
    root: Node<'a>,
    object: &'a Value,
    /// By the list's address, which stays while the object is borrowed.
    lists: RefCell<HashMap<usize, Positions<'a>>>,
}

impl Schema {
    /// A finder for the parts of this object.
    pub fn finder<'a>(&'a self, object: &'a Value) -> Finder<'a> {
        Finder {
            root: self.root(),
            object,
            lists: RefCell::default(),
        }
    }
}

impl<'a> Finder<'a> {
    /// The value at a path. A key also matches an item that leaves a key field to its default.
    pub fn get(&self, path: &Path) -> Option<&'a Value> {
        let found = path
            .steps()
            .iter()
            .try_fold((self.root, self.object), |(node, value), step| {
                Some((node.below(step), self.part(node, value, step)?))
            });
        found.map(|(_, value)| value)
    }

    /// Whether the object has a value at this path.
    pub fn has(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }

    fn part(&self, node: Node<'a>, value: &'a Value, step: &Step) -> Option<&'a Value> {
        if let Step::Field(name) = step {
            return value.get(name);
        }
        let (items, mut lists) = (value.as_array()?, self.lists.borrow_mut());
        let positions = lists
            .entry(ptr::from_ref(value).addr())
            .or_insert_with(|| Positions::new(node, items));
        items.get(positions.of(step)?)
    }
}

/// Where the items of one list are.
pub(crate) struct Positions<'a> {
    node: Node<'a>,
    items: &'a [Value],
    by_step: HashMap<Step, usize>,
    /// The sets of key fields that are indexed. The empty one stands for whole values.
    indexed: HashSet<Vec<String>>,
}

impl<'a> Positions<'a> {
    pub fn new(node: Node<'a>, items: &'a [Value]) -> Self {
        let mut positions = Self {
            node,
            items,
            by_step: HashMap::new(),
            indexed: HashSet::new(),
        };
        positions.index(|index, item| Some(node.item_step(item, index)));
        positions
    }

    /// The item that has exactly this step, or else the first that it names. The server may key a
    /// list otherwise than our schema does, if that is out of date or could not be had.
    pub fn of(&mut self, step: &Step) -> Option<usize> {
        let node = self.node;
        match step {
            _ if self.by_step.contains_key(step) => {}
            Step::Index(index) => return (*index < self.items.len()).then_some(*index),
            Step::AnyItem => return (!self.items.is_empty()).then_some(0),
            Step::Member(_) if self.indexed.insert(Vec::new()) => {
                self.index(|_, item| Some(Step::Member(item.clone())));
            }
            Step::Key(key)
                if self
                    .indexed
                    .insert(key.iter().map(|(name, _)| name.clone()).collect()) =>
            {
                self.index(|_, item| {
                    let field = |(name, _): &(String, _)| {
                        Some((name.clone(), node.key_value(item, name)?.clone()))
                    };
                    key.iter()
                        .map(field)
                        .collect::<Option<_>>()
                        .filter(|_| item.is_object())
                        .map(Step::Key)
                });
            }
            _ => {}
        }
        self.by_step.get(step).copied()
    }

    fn index(&mut self, step_of: impl Fn(usize, &Value) -> Option<Step>) {
        for (index, item) in self.items.iter().enumerate() {
            if let Some(step) = step_of(index, item) {
                self.by_step.entry(step).or_insert(index);
            }
        }
    }
}
