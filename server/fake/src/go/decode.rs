//! JSON into a Go struct and out again.

use applyd_merge::canonical_quantity;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::field_path::FieldPath;
use super::types::{Field, GoType, Struct, Type, Types, is_empty};
use crate::clock;

/// What becomes of an integer that is too large for 32 bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Overflow {
    /// As in a create, a replace, a merge patch or a JSON patch.
    Refuse,
    /// As in an apply or a strategic-merge patch.
    Wrap,
}

pub struct Decoder {
    overflow: Overflow,
    /// The paths of the fields that were dropped because no struct has them.
    pub unknown: Vec<String>,
}

impl Decoder {
    pub fn new(overflow: Overflow) -> Self {
        Self {
            overflow,
            unknown: Vec::new(),
        }
    }

    /// Turns `value`, which is at `path` in its object, into what the struct would give back.
    pub fn decode(&mut self, ty: GoType, path: &str, value: &mut Value) -> Result<(), String> {
        FieldPath::default().in_field(path, |path| self.structure(ty.types, ty.root, path, value))
    }

    fn structure(
        &mut self,
        types: &Types,
        structure: &Struct,
        path: &mut FieldPath,
        value: &mut Value,
    ) -> Result<(), String> {
        if value.is_null() {
            *value = Map::new().into();
        }
        let Value::Object(map) = value else {
            return Err(mismatch(path, value, &structure.name));
        };
        for name in &structure.never_omitted {
            if !map.contains_key(name) {
                map.insert(name.clone(), Value::Null);
            }
        }
        let mut outcome = Ok(());
        map.retain(|name, value| {
            outcome.is_err()
                || path.in_field(name, |path| {
                    let Some(field) = structure.fields.get(name) else {
                        self.unknown.push(path.as_str().to_owned());
                        return false;
                    };
                    if !(field.pointer && value.is_null()) {
                        outcome = self.value(types, &field.ty, path, value);
                    }
                    !is_omitted(field, value)
                })
        });
        outcome
    }

    fn value(
        &mut self,
        types: &Types,
        ty: &Type,
        path: &mut FieldPath,
        value: &mut Value,
    ) -> Result<(), String> {
        match (ty, &mut *value) {
            (Type::Struct(at), _) | (Type::StructOrRaw(at), Value::Object(_)) => {
                if let Some(structure) = types.structs.get(*at) {
                    self.structure(types, structure, path, value)?;
                }
            }
            (Type::List(item), Value::Array(items)) => {
                for (index, value) in items.iter_mut().enumerate() {
                    path.in_item(index, |path| self.value(types, item, path, value))?;
                }
            }
            (Type::Map(item), Value::Object(map)) => {
                for (key, value) in map {
                    path.in_field(key, |path| self.value(types, item, path, value))?;
                }
            }
            (_, Value::Null) => *value = zero(ty),
            (Type::Raw | Type::StructOrRaw(_), _)
            | (Type::String | Type::IntOrString, Value::String(_))
            | (Type::Bool, Value::Bool(_))
            | (Type::Float, Value::Number(_)) => {}
            (Type::Int64, Value::Number(number)) if number.is_i64() => {}
            (Type::Int32 | Type::IntOrString, Value::Number(number)) => match number.as_i64() {
                Some(number)
                    if i32::try_from(number).is_ok() || self.overflow == Overflow::Wrap =>
                {
                    *value = (number as i32).into();
                }
                _ => return Err(mismatch(path, value, "int32")),
            },
            (Type::Bytes, Value::String(text)) => {
                text.retain(|character| character != '\n' && character != '\r');
                BASE64_STANDARD
                    .decode(text)
                    .map_err(|_| format!("{} is not base64", path.as_str()))?;
            }
            (Type::Quantity, Value::String(text)) => *value = quantity(text.trim())?,
            (Type::Quantity, Value::Number(number)) => *value = quantity(&number.to_string())?,
            (Type::Time, Value::String(text)) => *text = clock::seconds(time(text, None)?),
            (Type::MicroTime, Value::String(text)) => {
                *text = clock::microseconds(time(text, Some(6))?)
            }
            _ => return Err(mismatch(path, value, name(ty))),
        }
        Ok(())
    }
}

fn mismatch(path: &FieldPath, value: &Value, expected: &str) -> String {
    let found = match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    format!(
        "{} takes the type {expected}, and not {found}",
        path.as_str()
    )
}

fn is_omitted(field: &Field, value: &Value) -> bool {
    field.omits_zero()
        && if field.pointer {
            value.is_null()
        } else {
            is_empty(value)
        }
}

fn zero(ty: &Type) -> Value {
    match ty {
        Type::String | Type::Bytes => "".into(),
        Type::Bool => false.into(),
        Type::Int32 | Type::Int64 | Type::Float | Type::IntOrString => 0.into(),
        Type::Quantity => "0".into(),
        _ => Value::Null,
    }
}

fn name(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::Int32 | Type::IntOrString => "int32",
        Type::Int64 => "int64",
        Type::Float => "float64",
        Type::List(_) => "array",
        Type::Map(_) => "object",
        _ => "string",
    }
}

fn quantity(text: &str) -> Result<Value, String> {
    let refusal = || "a quantity is a number with a suffix, such as 500m or 2Gi".to_owned();
    canonical_quantity(text)
        .map(Value::from)
        .ok_or_else(refusal)
}

/// RFC 3339 and none of ISO 8601's other forms, with exactly that many `decimals` if it is given.
fn time(text: &str, decimals: Option<usize>) -> Result<Timestamp, String> {
    let rest = text
        .split_at_checked("2006-01-02T15:04:05".len())
        .filter(|(start, _)| {
            matches!(
                start.as_bytes(),
                [.., b'-', _, _, b'T', _, _, b':', _, _, b':', b'0'..=b'5', _]
            )
        });
    let fraction = rest.and_then(|(_, rest)| match rest.as_bytes() {
        [fraction @ .., b'Z'] | [fraction @ .., b'+' | b'-', _, _, b':', _, _] => Some(fraction),
        _ => None,
    });
    let fits =
        fraction.is_some_and(|it| decimals.is_none_or(|decimals| it.len() == ".".len() + decimals));
    text.parse().ok().filter(|_| fits).ok_or_else(|| {
        let fraction = decimals
            .map(|decimals| format!(".{}", "0".repeat(decimals)))
            .unwrap_or_default();
        format!("{text:?} is not a time such as 2026-01-31T12:00:00{fraction}Z")
    })
}
