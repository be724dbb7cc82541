//! Following a path through a schema and its values.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{ListType, Node, Path, Schema, Step};

impl Schema {
    /// The schema at a path, or `None` if no object can have that path.
    pub fn at(&self, path: &Path) -> Option<Node<'_>> {
        path.steps().iter().try_fold(self.root(), |node, step| match step {
            Step::Field(name) => node.field(name),
            Step::Key(key) => {
                node.item().filter(|item| key.iter().all(|(name, _)| item.field(name).is_some()))
            }
            _ => node.item(),
        })
    }

    /// The value at a path. A key also matches an item that leaves a key field to its default.
    pub fn get<'v>(&self, object: &'v Value, path: &Path) -> Option<&'v Value> {
        let found = path.steps().iter().try_fold((self.root(), object), |(node, value), step| {
            Some((node.below(step), node.part(value, step)?))
        });
        found.map(|(_, value)| value)
    }

    /// The value at a path, to change in place.
    pub fn get_mut<'v>(&self, object: &'v mut Value, path: &Path) -> Option<&'v mut Value> {
        let found = path.steps().iter().try_fold((self.root(), object), |(node, value), step| {
            let part = match step {
                Step::Field(name) => value.get_mut(name),
                _ => value.get_mut(node.position(value.as_array()?, step)?),
            };
            Some((node.below(step), part?))
        });
        found.map(|(_, value)| value)
    }

    /// The paths in an object that a pattern names, with each item under its own step.
    pub fn expand(&self, object: &Value, pattern: &Path) -> Vec<Path> {
        let mut found = vec![(Path::default(), object)];
        let mut node = self.root();
        for step in pattern.steps() {
            let mut next = Vec::new();
            for (path, value) in found {
                match (step, value) {
                    (Step::Field(name), _) => {
                        next.extend(value.get(name).map(|field| (path.field(name), field)))
                    }
                    (_, Value::Array(items)) => {
                        let named =
                            items.iter().enumerate().filter(|(index, item)| node.names(step, item, *index));
                        next.extend(
                            named.map(|(index, item)| (path.child(node.item_step(item, index)), item)),
                        );
                    }
                    _ => {}
                }
            }
            (found, node) = (next, node.below(step));
        }
        // Items of a live object can share a key.
        let mut seen = HashSet::new();
        found.into_iter().map(|(path, _)| path).filter(|path| seen.insert(path.clone())).collect()
    }
}

impl<'a> Node<'a> {
    pub(crate) fn below(self, step: &Step) -> Self {
        match step {
            Step::Field(name) => self.field_or_any(name),
            _ => self.item_or_any(),
        }
    }

    fn names(self, step: &Step, item: &Value, index: usize) -> bool {
        match step {
            Step::Field(_) => false,
            Step::Key(key) => {
                item.is_object() && key.iter().all(|(name, value)| self.key_value(item, name) == Some(value))
            }
            Step::Member(value) => item == value,
            Step::Index(wanted) => index == *wanted,
            Step::AnyItem => true,
        }
    }

    /// The item that has exactly this step, or else the first that it names.
    fn position(self, items: &[Value], step: &Step) -> Option<usize> {
        if let Step::Index(index) = step {
            return (*index < items.len()).then_some(*index);
        }
        let named = || items.iter().enumerate().filter(|(index, item)| self.names(step, item, *index));
        let exact = named().find(|(index, item)| self.item_step(item, *index) == *step);
        exact.or_else(|| named().next()).map(|(index, _)| index)
    }

    /// Where each step of a list first occurs.
    pub(crate) fn positions(self, list: &Value) -> HashMap<Step, usize> {
        let mut positions = HashMap::new();
        for (index, (step, _)) in self.items(list).enumerate() {
            positions.entry(step).or_insert(index);
        }
        positions
    }

    pub(crate) fn part<'v>(self, value: &'v Value, step: &Step) -> Option<&'v Value> {
        match step {
            Step::Field(name) => value.get(name),
            _ => value.get(self.position(value.as_array()?, step)?),
        }
    }

    /// The key fields that an item of this list spells out.
    pub(crate) fn key_fields<'v>(self, item: &'v Value) -> impl Iterator<Item = (&'a String, &'v Value)> {
        let names = if let ListType::Map(names) = self.list_type() { names } else { &[] };
        names.iter().filter_map(|name| Some((name, item.get(name)?)))
    }
}
