//! The values of CEL, and what an object's parts become there.

use std::{collections::HashMap, sync::Arc};

use applyd_merge::{ListType, Node, Shape};
use kube_cel::cel::{
    Value,
    objects::{Opaque, OptionalValue},
};
use serde_json::Value as Json;

use super::duration::parse_duration;
use crate::formats::decode_bytes;

/// Comparing reordered lists and building a list take time by its square, so longer ones go unchecked.
pub(super) const MOST_ITEMS: usize = 1000;

pub(super) type Outcome<T = Value> = Result<T, Fault>;

/// Why an expression has no value.
#[derive(Clone)]
pub(super) enum Fault {
    /// It fails on the server too.
    Error(String),
    /// An int-or-string has the type that an operator or function does not take.
    NoOverload,
    /// This evaluator cannot tell what the server makes of it.
    Unknown,
}

impl Fault {
    /// The server has checked a rule's types, and only an int-or-string can still have the wrong one.
    pub fn of_mismatch(a: &Value, b: &Value) -> Self {
        match (a, b) {
            (Value::Int(_), Value::String(_)) | (Value::String(_), Value::Int(_)) => {
                Self::NoOverload
            }
            _ => Self::Unknown,
        }
    }
}

/// The values for which the `cel` crate has no type.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Extra {
    Type(&'static str),
    Url(Arc<String>),
    /// A set or keyed list, whose order does not count in a comparison.
    Unordered(Arc<Vec<Value>>),
    /// Text in a format of which the server reads more spellings than are read here.
    Unread,
}

impl Opaque for Extra {
    fn runtime_type_name(&self) -> &str {
        "applyd.Extra"
    }
}

impl From<Extra> for Value {
    fn from(extra: Extra) -> Self {
        Self::Opaque(Arc::new(extra))
    }
}

pub(super) fn as_extra(value: &Value) -> Option<&Extra> {
    let Value::Opaque(opaque) = value else {
        return None;
    };
    opaque.downcast_ref()
}

pub(super) fn as_list(value: &Value) -> Option<&Arc<Vec<Value>>> {
    match (value, as_extra(value)) {
        (Value::List(items), _) | (_, Some(Extra::Unordered(items))) => Some(items),
        _ => None,
    }
}

pub(super) fn optional(value: Option<Value>) -> Value {
    Value::Opaque(Arc::new(
        value.map_or_else(OptionalValue::none, OptionalValue::of),
    ))
}

/// What an optional holds, or `None` for a value that is no optional.
pub(super) fn as_optional(value: &Value) -> Option<Option<&Value>> {
    <&OptionalValue>::try_from(value)
        .ok()
        .map(OptionalValue::value)
}

pub(super) fn equal(a: &Value, b: &Value) -> Outcome<bool> {
    if [a, b]
        .into_iter()
        .any(|value| as_extra(value) == Some(&Extra::Unread))
    {
        return Err(Fault::Unknown);
    }
    if let Some((ours, theirs)) = as_list(a).zip(as_list(b)) {
        let is_unordered = !matches!(a, Value::List(_));
        let matched = ours
            .iter()
            .zip(theirs.iter())
            .map(|(a, b)| match equal(a, b) {
                Ok(false) if is_unordered && theirs.len() > MOST_ITEMS => Err(Fault::Unknown),
                Ok(false) if is_unordered => contains(theirs, a),
                outcome => outcome,
            });
        return if ours.len() == theirs.len() {
            all(matched)
        } else {
            Ok(false)
        };
    }
    match (a, b, as_optional(a).zip(as_optional(b))) {
        (Value::Map(a), Value::Map(b), _) if a.map.len() == b.map.len() => all(a
            .map
            .iter()
            .map(|(key, a)| b.map.get(key).map_or(Ok(false), |b| equal(a, b)))),
        (.., Some((Some(a), Some(b)))) => equal(a, b),
        _ => Ok(a == b),
    }
}

pub(super) fn contains(items: &[Value], wanted: &Value) -> Outcome<bool> {
    any(items.iter().map(|item| equal(wanted, item)))
}

/// CEL's `||`: one truth outweighs every fault, wherever it stands. What is unknown might be that truth.
pub(super) fn any(outcomes: impl Iterator<Item = Outcome<bool>>) -> Outcome<bool> {
    let mut so_far = Ok(false);
    for outcome in outcomes {
        match outcome {
            Ok(true) => return outcome,
            Err(Fault::Unknown) => so_far = outcome,
            _ => so_far = so_far.and(outcome),
        }
    }
    so_far
}

/// CEL's `&&`.
pub(super) fn all(outcomes: impl Iterator<Item = Outcome<bool>>) -> Outcome<bool> {
    any(outcomes.map(|outcome| outcome.map(|truth| !truth))).map(|truth| !truth)
}

/// A value with the types that its schema gives it.
pub(super) fn from_json(node: Node, value: &Json) -> Value {
    match value {
        Json::Null => Value::Null,
        Json::Bool(truth) => Value::Bool(*truth),
        Json::Number(number) => match number.as_i64() {
            Some(whole) if node.shape() != Shape::Number => Value::Int(whole),
            _ => Value::Float(number.as_f64().unwrap_or_default()),
        },
        Json::String(text) => {
            let format = node.format().filter(|_| node.shape() == Shape::String);
            formatted(text, format).unwrap_or_else(|| Extra::Unread.into())
        }
        Json::Array(items) => {
            let items = Arc::new(
                items
                    .iter()
                    .map(|item| from_json(node.item_or_any(), item))
                    .collect(),
            );
            match node.list_type() {
                ListType::Atomic => Value::List(items),
                _ => Extra::Unordered(items).into(),
            }
        }
        Json::Object(fields) => {
            let mut map = HashMap::new();
            for (name, value) in fields {
                match node.declared_field(name) {
                    None => {
                        map.insert(name.clone(), from_json(node.field_or_any(name), value));
                    }
                    Some(_) if value.is_null() => {}
                    Some(field) => {
                        let value = from_json(field, value);
                        map.extend(spellings(name).map(|name| (name, value.clone())));
                    }
                }
            }
            map.into()
        }
    }
}

/// A field with one of these names is also there as `__name__`.
const RESERVED_WORDS: &str = "as break const continue else false for function if import in let loop namespace null package return true var void while";

/// The names by which a rule selects a declared field.
pub(super) fn spellings(name: &str) -> impl Iterator<Item = String> {
    let escaped = (name.replace("__", "__underscores__"))
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__");
    let reserved = RESERVED_WORDS
        .split(' ')
        .any(|word| word == name)
        .then(|| format!("__{name}__"));
    reserved.into_iter().chain([escaped])
}

fn formatted(text: &str, format: Option<&str>) -> Option<Value> {
    match format {
        Some("byte") => decode_bytes(text).map(Value::from),
        Some("date") => format!("{text}T00:00:00Z")
            .parse()
            .ok()
            .map(Value::Timestamp),
        Some("date-time") => text.parse().ok().map(Value::Timestamp),
        Some("duration") => parse_duration(text).map(Value::Duration),
        _ => Some(text.into()),
    }
}
