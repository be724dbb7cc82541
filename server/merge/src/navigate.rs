//! Following a path through a schema and its values.

use std::collections::HashSet;

use serde_json::Value;

use crate::{ListType, Node, Path, Schema, Step, finder::Positions};

impl Schema {
    /// The schema at a path, or `None` if no object can have that path.
    pub fn at(&self, path: &Path) -> Option<Node<'_>> {
        path.steps()
            .iter()
            .try_fold(self.root(), |node, step| match step {
                Step::Field(name) => node.field(name),
                Step::Key(key) => node
                    .item()
                    .filter(|item| key.iter().all(|(name, _)| item.field(name).is_some())),
                _ => node.item(),
            })
    }

    /// The value at one path. For many, keep a [`Schema::finder`].
    pub fn get<'v>(&'v self, object: &'v Value, path: &Path) -> Option<&'v Value> {
        self.finder(object).get(path)
    }

    /// The value at a path, to change in place.
    pub fn get_mut<'v>(&self, object: &'v mut Value, path: &Path) -> Option<&'v mut Value> {
        let found = path
            .steps()
            .iter()
            .try_fold((self.root(), object), |(node, value), step| {
                let part = match step {
                    Step::Field(name) => value.get_mut(name),
                    _ => value.get_mut(Positions::new(node, value.as_array()?).of(step)?),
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
                        let named = items
                            .iter()
                            .enumerate()
                            .filter(|(index, item)| node.names(step, item, *index));
                        next.extend(
                            named.map(|(index, item)| {
                                (path.child(node.item_step(item, index)), item)
                            }),
                        );
                    }
                    _ => {}
                }
            }
            (found, node) = (next, node.below(step));
        }
        // Items of a live object can share a key.
        let mut seen = HashSet::new();
        found
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| seen.insert(path.clone()))
            .collect()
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
                item.is_object()
                    && key
                        .iter()
                        .all(|(name, value)| self.key_value(item, name) == Some(value))
            }
            Step::Member(value) => item == value,
            Step::Index(wanted) => index == *wanted,
            Step::AnyItem => true,
        }
    }

    /// The key fields that an item of this list spells out.
    pub(crate) fn key_fields<'v>(
        self,
        item: &'v Value,
    ) -> impl Iterator<Item = (&'a String, &'v Value)> {
        let names = if let ListType::Map(names) = self.list_type() {
            names
        } else {
            &[]
        };
        names
            .iter()
            .filter_map(|name| Some((name, item.get(name)?)))
    }
}
