//! The causes of a 422.

use std::fmt;

use applyd_merge::{go_json, go_quote};
use serde_json::Value;

use crate::phrases::{IN_BODY, INVALID_VALUE, expected_and_found};

/// What the server puts for the field when a cause has none.
pub(super) const NO_FIELD: &str = "<nil>";

/// One cause of an object's being invalid. Its message can quote a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    /// The field as the server spells it here: `spec.ports[0].name`.
    pub field: String,
    /// The cause's reason, such as `FieldValueInvalid`.
    pub reason: &'static str,
    /// The cause's message.
    pub message: String,
}

impl Invalid {
    pub(super) fn new(field: &str, reason: &'static str, message: String) -> Self {
        Self {
            field: if field.is_empty() { NO_FIELD } else { field }.to_owned(),
            reason,
            message,
        }
    }

    pub(super) fn value(field: &str, value: &Value, detail: &str) -> Self {
        Self::new(
            field,
            "FieldValueInvalid",
            format!("{INVALID_VALUE}: {}: {detail}", show(value)),
        )
    }

    /// `found` is the value's type, or the text that does not have the format.
    pub(super) fn wrong_type(field: &str, expected: &str, found: &str) -> Self {
        let found = go_quote(found);
        let ending = expected_and_found(expected, &found);
        let message = format!("{INVALID_VALUE}: {found}: the value {IN_BODY} is no {ending}");
        Self::new(field, "FieldValueTypeInvalid", message)
    }

    pub(super) fn required(field: &str) -> Self {
        Self::new(field, "FieldValueRequired", "is required".to_owned())
    }

    pub(super) fn duplicate(field: &str, value: &Value) -> Self {
        Self::new(
            field,
            "FieldValueDuplicate",
            format!("is a repeat: {}", show(value)),
        )
    }

    /// Whether the object is too far from its schema for rules to be run on it.
    pub(super) fn blocks_rules(&self) -> bool {
        !matches!(self.reason, "FieldValueInvalid" | "FieldValueDuplicate")
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

pub(super) fn show(value: &Value) -> String {
    value.as_str().map_or_else(|| go_json(value), go_quote)
}
