//! The quantities in built-in objects, which count by amount and not by spelling.

use std::cmp::Ordering;

use applyd_merge::{compare_quantities, rounded_quantity};
use serde_json::Value;

use crate::json::Dotted;

/// Whether two parts of built-in objects are equal, if `1Ki` is `1024`.
pub fn is_same(left: &Value, right: &Value) -> bool {
    is_same_at(["", ""], left, right)
}

fn is_same_at(place @ [_, field]: [&str; 2], left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left
                    .iter()
                    .zip(right)
                    .all(|((name, left), (other, right))| {
                        name == other && is_same_at([field, name], left, right)
                    })
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len()
                && left
                    .iter()
                    .zip(right)
                    .all(|(left, right)| is_same_at(place, left, right))
        }
        _ => left == right || (holds_quantity(place) && is_same_amount(left, right)),
    }
}

/// By a field's name and its parent's.
fn holds_quantity(place: [&str; 2]) -> bool {
    matches!(
        place,
        ["limits" | "requests" | "overhead", _]
            | ["emptyDir", "sizeLimit"]
            | ["resourceFieldRef", "divisor"]
    )
}

pub fn is_same_amount(left: &Value, right: &Value) -> bool {
    compare_quantities(left.text(""), right.text("")).is_some_and(Ordering::is_eq)
}

/// Rounds the amounts in these maps of resources up to thousandths.
pub fn round_up(holder: &mut Value, maps: &[&str]) {
    for map in maps {
        let amounts = holder
            .get_mut(map)
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten();
        // Any other spelling is of whole thousandths, and need not be parsed.
        for (_, amount) in
            amounts.filter(|(_, amount)| amount.text("").contains(['n', 'u', '.', '-']))
        {
            if let Some(rounded) = rounded_quantity(amount.text("")) {
                *amount = rounded.into();
            }
        }
    }
}
