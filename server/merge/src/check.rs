//! What an apply refuses before it merges anything.

use std::{collections::HashSet, fmt};

use serde_json::Value;

use crate::{Finder, ListType, Node, Path, Schema, Shape, Step, go, path::Trail};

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

impl Violation {
    /// The API server's words for this violation of `object`. Like the server's, they can quote a
    /// secret value.
    pub fn server_message(&self, schema: &Schema, object: &Finder) -> String {
        let value = object.get(&self.path).unwrap_or(&Value::Null);
        let parent = self.path.parent().unwrap_or_default();
        let list_type = schema.at(&parent).map_or(ListType::Atomic, Node::list_type);
        let (path, problem) = match (&self.kind, self.path.steps().last()) {
            (ViolationKind::DuplicateKey, Some(step)) => (
                &parent,
                format!("duplicate entries for key {}", step.server_spelling()),
            ),
            (_, Some(Step::Index(index))) if list_type != ListType::Atomic => (
                &parent,
                format!("element {index}: {}", unnameable_item(list_type, value)),
            ),
            (ViolationKind::WrongType { expected }, _) => (&self.path, wrong_type(expected, value)),
            _ => (&self.path, "field not declared in schema".to_owned()),
        };
        format!("{}: {problem}", path.server_spelling())
    }
}

fn wrong_type(expected: &str, value: &Value) -> String {
    match expected {
        "number" => format!(
            "expected numeric (int or float), got {}",
            go::type_name(value)
        ),
        "string" => format!(
            "expected string, got &value.valueUnstructured{{Value:{}}}",
            go::literal(value)
        ),
        "scalar" => format!("expected any scalar, got &{{{}}}", go::plain(value)),
        _ => format!("expected {expected}, got &{{{}}}", go::plain(value)),
    }
}

fn unnameable_item(list_type: ListType, item: &Value) -> String {
    match (list_type, item) {
        (ListType::Map(keys), Value::Object(_)) => format!(
            "associative list with keys has an element that omits all key fields [{}] \
             (and doesn't have default values for any key fields)",
            keys.iter()
                .map(|key| go::quote(key))
                .collect::<Vec<_>>()
                .join(" ")
        ),
        (ListType::Map(_), Value::Null) => {
            "associative list with keys may not have a null element".into()
        }
        (ListType::Map(_), _) => "associative list with keys may not have non-map elements".into(),
        (_, Value::Object(_)) => {
            "associative list without keys has an element that's a map type".into()
        }
        (_, Value::Null) => {
            "associative list without keys has an element that's an explicit null".into()
        }
        _ => "not supported: associative list with lists as elements".into(),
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
