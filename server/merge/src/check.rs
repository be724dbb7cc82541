//! What an apply refuses before it merges anything.

use std::{collections::HashSet, fmt};

use serde_json::Value;

use crate::{ListType, Node, Path, Schema, Shape, Step, path::Trail};

/// A part of a manifest that does not fit its schema. It holds and prints no value but list keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The part.
    pub path: Path,
    /// What is wrong with it.
    pub kind: ViolationKind,
}

/// How a part of a manifest fails to fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ViolationKind {
    /// The schema has no such field.
    UnknownField,
    /// The value has another type.
    WrongType {
        /// One of `string`, `number`, `boolean`, `scalar`, `list` and `map`.
        expected: &'static str,
    },
    /// An earlier item has the same key, or is the same member of a set.
    DuplicateKey,
    /// An item of a keyed list has none of the key's fields.
    MissingKey {
        /// The key's first field.
        field: String,
    },
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.path)?;
        match &self.kind {
            ViolationKind::UnknownField => f.write_str("unknown field"),
            ViolationKind::WrongType { expected } => write!(f, "must be a {expected}"),
            ViolationKind::DuplicateKey => f.write_str("is in the list more than once"),
            ViolationKind::MissingKey { field } => write!(f, "lacks its key field {field:?}"),
        }
    }
}

impl Schema {
    /// Everything that makes the API server refuse to merge this manifest, in order. Null fits any
    /// field, and limits on values are left to [`Schema::validate`].
    pub fn check(&self, object: &Value) -> Vec<Violation> {
        let mut violations = Vec::new();
        check(self.root(), object, Trail::Root, &mut violations);
        violations
    }
}

fn check(node: Node, value: &Value, trail: Trail, violations: &mut Vec<Violation>) {
    if let Some(expected) = unmet_type(node, value) {
        violations.push(Violation {
            path: trail.to_path(),
            kind: ViolationKind::WrongType { expected },
        });
    } else if node.shape() == Shape::List {
        check_items(node, value, trail, violations);
    } else if let (Shape::Object | Shape::Any, Value::Object(fields)) = (node.shape(), value) {
        for (name, value) in fields {
            let trail = Trail::Field(&trail, name);
            match node.field(name) {
                Some(field) => check(field, value, trail, violations),
                None => violations.push(Violation {
                    path: trail.to_path(),
                    kind: ViolationKind::UnknownField,
                }),
            }
        }
    }
}

fn check_items(node: Node, list: &Value, trail: Trail, violations: &mut Vec<Violation>) {
    let items: Vec<_> = node.items(list).collect();
    let mut seen = HashSet::with_capacity(items.len());
    for (step, item) in &items {
        let trail = Trail::Step(&trail, step);
        let problem = match (node.list_type(), step) {
            (ListType::Atomic, _) => None,
            (ListType::Map([first, ..]), Step::Index(_)) if item.is_object() => {
                Some(ViolationKind::MissingKey {
                    field: first.clone(),
                })
            }
            (ListType::Map(_), Step::Index(_)) => {
                Some(ViolationKind::WrongType { expected: "map" })
            }
            (ListType::Set, Step::Index(_)) => {
                Some(ViolationKind::WrongType { expected: "scalar" })
            }
            _ => (!seen.insert(step)).then_some(ViolationKind::DuplicateKey),
        };
        let is_mistyped = matches!(problem, Some(ViolationKind::WrongType { .. }));
        violations.extend(problem.map(|kind| Violation {
            path: trail.to_path(),
            kind,
        }));
        if !is_mistyped {
            check(node.item_or_any(), item, trail, violations);
        }
    }
}

/// The type that the value should have, if it has another.
fn unmet_type(node: Node, value: &Value) -> Option<&'static str> {
    let (fits, expected) = match node.shape() {
        Shape::Any | Shape::IntOrString => return None,
        Shape::Object => (value.is_object(), "map"),
        Shape::List => (value.is_array(), "list"),
        Shape::Integer | Shape::Number => (value.is_number(), "number"),
        Shape::Boolean => (value.is_boolean(), "boolean"),
        Shape::String if matches!(node.format(), None | Some("byte")) => {
            (value.is_string(), "string")
        }
        Shape::String | Shape::Quantity => (!value.is_object() && !value.is_array(), "scalar"),
    };
    (!fits && !value.is_null()).then_some(expected)
}
