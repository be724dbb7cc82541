//! Many patterns at once, so that one for each item of a long list costs no
//! search of the list for each.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{Node, Path, Schema, Step};

/// Paths in which `[*]` stands for any item, and a key may leave out fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Patterns {
    /// Those that end here, by their position among all.
    ending: Vec<usize>,
    children: BTreeMap<Step, Self>,
    /// The sets of fields by which the children name keyed items.
    key_names: BTreeSet<Vec<String>>,
}

impl<'a> FromIterator<&'a Path> for Patterns {
    fn from_iter<I: IntoIterator<Item = &'a Path>>(patterns: I) -> Self {
        let mut root = Self::default();

        for (position, pattern) in patterns.into_iter().enumerate() {
            let end = pattern.steps().iter().fold(&mut root, Self::child);
            end.ending.push(position);
        }
        root
    }
}

impl Patterns {
    /// The positions of the patterns that [cover](Path::covers) a path, in order.
    pub fn covering(&self, path: &Path) -> Vec<usize> {
        let mut positions = Vec::new();
        self.cover(path.steps(), &mut positions);

        positions.sort_unstable();
        positions
    }

    fn child(&mut self, step: &Step) -> &mut Self {
        if let Step::Key(key) = step {
            let names = key.iter().map(|(name, _)| name.clone());
            self.key_names.insert(names.collect());
        }
        self.children.entry(step.clone()).or_default()
    }

    fn cover(&self, steps: &[Step], positions: &mut Vec<usize>) {
        positions.extend(&self.ending);
        let [step, rest @ ..] = steps else { return };

        let mut matching = match step {
            Step::Key(key) => self.by_key(|wanted| {
                let (_, value) = key.iter().find(|(name, _)| name == wanted)?;
                Some(value)
            }),
            _ => Vec::from_iter(self.children.get(step)),
        };
        if !matches!(step, Step::Field(_) | Step::AnyItem) {
            matching.extend(self.children.get(&Step::AnyItem));
        }

        for child in matching {
            child.cover(rest, positions);
        }
    }

    /// The children that name an item with these fields.
    fn by_key<'v>(&self, value_of: impl Fn(&str) -> Option<&'v Value>) -> Vec<&Self> {
        let field = |name: &String| Some((name.clone(), value_of(name)?.clone()));
        let child = |names: &Vec<String>| {
            let key = names.iter().map(field).collect::<Option<_>>()?;
            self.children.get(&Step::Key(key))
        };

        self.key_names.iter().filter_map(child).collect()
    }

    fn expand(&self, node: Node, value: &Value, at: Path, found: &mut BTreeSet<Path>) {
        match value {
            _ if self.children.is_empty() => {}
            Value::Object(map) => {
                for (step, child) in &self.children {
                    if let Step::Field(name) = step
                        && let Some(field) = map.get(name)
                    {
                        child.expand(node.below(step), field, at.field(name), found);
                    }
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    for child in self.naming(node, item, index) {
                        let at = at.child(node.item_step(item, index));
                        child.expand(node.item_or_any(), item, at, found);
                    }
                }
            }
            _ => {}
        }

        if !self.ending.is_empty() {
            found.insert(at);
        }
    }

    /// The children that name an item of the list `node`.
    fn naming(&self, node: Node, item: &Value, index: usize) -> Vec<&Self> {
        let steps = [
            Step::AnyItem,
            Step::Index(index),
            Step::Member(item.clone()),
        ];
        let mut naming = Vec::from_iter(steps.iter().filter_map(|it| self.children.get(it)));

        if item.is_object() {
            naming.extend(self.by_key(|name| node.key_value(item, name)));
        }
        naming
    }
}

impl Schema {
    /// What [`Schema::expand`] gives for any of the patterns, in order.
    pub fn expand_all(&self, object: &Value, patterns: &Patterns) -> Vec<Path> {
        let mut found = BTreeSet::new();

        patterns.expand(self.root(), object, Path::default(), &mut found);
        found.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PATTERNS: [&str; 12] = [
        ".ports",
        ".ports[*].name",
        ".ports[1]",
        ".ports[port=53]",
        ".ports[port=53].name",
        ".ports[protocol=\"TCP\"].name",
        ".ports[port=53,protocol=\"UDP\"].name",
        ".ports[name=\"web\"]",
        ".ports[port=1]",
        ".tags[=\"b\"]",
        ".tags[*]",
        ".absent.field",
    ];

    #[test]
    fn any_two_patterns_together_name_and_cover_what_each_does_alone() {
        let port = json!({"type": "object", "properties": {
            "port": {"type": "integer"},
            "protocol": {"type": "string", "default": "TCP"},
            "name": {"type": "string"},
        }});
        let schema = json!({"type": "object", "properties": {
            "ports": {
                "type": "array",
                "items": port,
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["port", "protocol"],
            },
            "tags": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
        }});
        let version = json!({"name": "v1", "schema": {"openAPIV3Schema": schema}});
        let schema = Schema::from_crd(&json!({"spec": {"versions": [version]}}), "v1").unwrap();
        let object = json!({"tags": ["a", "b"], "ports": [
            {"port": 53, "name": "dns"},
            {"port": 53, "protocol": "UDP", "name": "udp"},
            {"port": 80, "name": "web"},
        ]});

        let all: [Path; 12] = PATTERNS.map(|it| it.parse().unwrap());
        let mut paths = schema.field_set(&object).paths();
        paths.extend(all.clone());

        for pair in all.iter().flat_map(|a| all.iter().map(move |b| [a, b])) {
            let patterns = Patterns::from_iter(pair);
            let alone = BTreeSet::from_iter(pair.iter().flat_map(|it| schema.expand(&object, it)));
            assert_eq!(schema.expand_all(&object, &patterns), Vec::from_iter(alone));

            for path in &paths {
                let covering = Vec::from_iter((0..2).filter(|it| pair[*it].covers(path)));
                assert_eq!(patterns.covering(path), covering, "{pair:?} on {path}");
            }
        }
    }
}
