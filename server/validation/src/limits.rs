//! What a schema asks of one value, without looking at its parts.

use std::cmp::Ordering;

use applyd_merge::{Constraints, Node, Shape, go_quote};
use serde_json::{Number, Value};

use crate::{
    formats::has_format,
    invalid::{Invalid, show},
    pattern,
    phrases::{IN_BODY, UNSUPPORTED_VALUE},
};

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A shape's name in OpenAPI.
pub(super) fn shape_name(shape: Shape) -> &'static str {
    match shape {
        Shape::Object => "object",
        Shape::List => "array",
        Shape::String => "string",
        Shape::Integer => "integer",
        Shape::Number => "number",
        Shape::Boolean => "boolean",
        Shape::IntOrString | Shape::Quantity | Shape::Any => "",
    }
}

pub(super) fn check_type(node: Node, value: &Value, field: &str) -> Option<Invalid> {
    let found = type_name(value);
    let (expected, found) = match (node.shape(), value) {
        (Shape::Any | Shape::Quantity, ..) | (Shape::Number, Value::Number(_)) => return None,
        (_, Value::Null) if node.nullable() => return None,
        (Shape::Integer | Shape::IntOrString, ..) if value.as_f64().is_some_and(is_whole) => {
            return None;
        }
        (Shape::IntOrString, ..) if matches!(found, "integer" | "string") => return None,
        (Shape::IntOrString, ..) => ("integer,string", found),
        (shape, ..) => (shape_name(shape), found),
    };
    (expected != found).then(|| Invalid::wrong_type(field, expected, found))
}

/// The server takes `2.0` for an integer, as far as a float holds every one.
fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < 2_f64.powi(53)
}

pub(super) fn check_limits(node: Node, value: &Value, field: &str, causes: &mut Vec<Invalid>) {
    // Limits on size are those of the schema's own type, and say nothing of another.
    let has_own_type = ["", type_name(value)].contains(&shape_name(node.shape()));
    let constraints = node.constraints().filter(|_| has_own_type);
    let breach =
        |detail: &str| Invalid::value(field, value, &format!("the value {IN_BODY} {detail}"));
    match value {
        Value::String(text) => {
            // A string is told only of the first limit that it breaks.
            causes.extend(constraints.and_then(|constraints| {
                check_size(constraints, value, text.chars().count(), field).or_else(|| {
                    let source = constraints.pattern.as_ref()?;
                    pattern::refuses(source, text)
                        .then(|| breach(&format!("does not match '{}'", source.text())))
                })
            }));
            let unmet_format = node
                .format()
                .filter(|format| has_format(text, format) == Some(false));
            causes.extend(unmet_format.map(|format| Invalid::wrong_type(field, format, text)));
        }
        Value::Number(number) => causes.extend(
            range_breaches(node, number)
                .iter()
                .map(|detail| breach(detail)),
        ),
        Value::Array(items) => {
            causes.extend(constraints.and_then(|c| check_size(c, value, items.len(), field)))
        }
        Value::Object(fields) => {
            causes.extend(constraints.and_then(|c| check_size(c, value, fields.len(), field)))
        }
        Value::Null | Value::Bool(_) => {}
    }
    causes.extend(
        node.constraints()
            .and_then(|constraints| check_allowed(&constraints.allowed, value, field)),
    );
}

fn check_size(
    constraints: &Constraints,
    value: &Value,
    size: usize,
    field: &str,
) -> Option<Invalid> {
    let (unit, reason) = match value {
        Value::String(_) => ("characters", "FieldValueTooLong"),
        Value::Array(_) => ("items", "FieldValueTooMany"),
        _ => ("fields", "FieldValueTooMany"),
    };
    if let Some(most) = constraints.max_size.filter(|most| size > *most) {
        let message = format!("has {size} {unit}, where the most is {most}");
        return Some(Invalid::new(field, reason, message));
    }

    let least = constraints.min_size.filter(|least| size < *least)?;
    let shown = if value.is_string() {
        value.clone()
    } else {
        size.into()
    };
    let detail = format!("the value {IN_BODY} has too few {unit}, where the least is {least}");
    Some(Invalid::value(field, &shown, &detail))
}

fn check_allowed(allowed: &[Value], value: &Value, field: &str) -> Option<Invalid> {
    let is_same_float =
        |choice: &Value| (choice.is_f64() || value.is_f64()) && choice.as_f64() == value.as_f64();
    if allowed.is_empty()
        || allowed
            .iter()
            .any(|choice| choice == value || is_same_float(choice))
    {
        return None;
    }
    let quoted = |choice: &Value| {
        choice
            .as_str()
            .map_or_else(|| go_quote(&choice.to_string()), go_quote)
    };
    let choices = allowed.iter().map(quoted).collect::<Vec<_>>().join(", ");
    let message = format!("{UNSUPPORTED_VALUE}: {}: is none of {choices}", show(value));
    Some(Invalid::new(field, "FieldValueNotSupported", message))
}

fn range_breaches(node: Node, number: &Number) -> Vec<String> {
    let Some(range) = node
        .constraints()
        .and_then(|constraints| constraints.range.as_ref())
    else {
        return Vec::new();
    };
    let mut breaches = Vec::new();
    if let Some(factor) = range
        .multiple_of
        .as_ref()
        .filter(|factor| !is_multiple(number, factor))
    {
        breaches.push(format!("is no multiple of {factor}"));
    }
    let bounds = [
        (
            &range.minimum,
            range.exclusive_minimum,
            Ordering::Greater,
            ["at least", "above"],
        ),
        (
            &range.maximum,
            range.exclusive_maximum,
            Ordering::Less,
            ["at most", "below"],
        ),
    ];
    for (bound, is_exclusive, inside, [inclusive, exclusive]) in bounds {
        let Some(bound) = bound else { continue };
        let side = match number.as_i64().zip(bound.as_i64()) {
            Some((number, bound)) => Some(number.cmp(&bound)),
            None => number.as_f64().partial_cmp(&bound.as_f64()),
        };
        if side != Some(inside) && (is_exclusive || side != Some(Ordering::Equal)) {
            let relation = if is_exclusive { exclusive } else { inclusive };
            breaches.push(format!("has to be {relation} {bound}"));
        }
    }
    breaches
}

fn is_multiple(number: &Number, factor: &Number) -> bool {
    if let Some((number, factor)) = number.as_i64().zip(factor.as_i64()) {
        return number.checked_rem(factor) == Some(0);
    }
    let times = number
        .as_f64()
        .zip(factor.as_f64())
        .map(|(number, factor)| number / factor);
    times.is_some_and(|times| (times - times.round()).abs() <= 1e-9 * times.abs())
}
