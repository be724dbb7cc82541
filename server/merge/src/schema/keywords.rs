//! The keywords that a schema keeps for validation. The merge reads none.

use std::{any::Any, sync::OnceLock};

use serde::Deserialize;
use serde_json::Number;

/// The limits on a number.
#[derive(Default, PartialEq)]
pub struct Range {
    /// The lower bound.
    pub minimum: Option<Number>,
    /// The upper bound.
    pub maximum: Option<Number>,
    /// Whether the lower bound itself is out of range.
    pub exclusive_minimum: bool,
    /// Whether the upper bound itself is out of range.
    pub exclusive_maximum: bool,
    /// What must divide the number.
    pub multiple_of: Option<Number>,
}

/// The further schemas that a value is held against.
pub struct Logic<S> {
    /// Each of these must accept it.
    pub all_of: Vec<S>,
    /// At least one of these must accept it, if there are any.
    pub any_of: Vec<S>,
    /// Exactly one of these must accept it, if there are any.
    pub one_of: Vec<S>,
    /// This must refuse it.
    pub not: Option<S>,
}

/// An item of `x-kubernetes-validations`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// The CEL expression that must be true.
    pub rule: Source,
    /// What to say when it is not.
    pub message: Option<String>,
    /// A CEL expression for what to say, which comes before `message`.
    pub message_expression: Option<Source>,
    /// The reason of the cause, such as `FieldValueForbidden`.
    pub reason: Option<String>,
    /// The field to blame, from the rule's own place.
    pub field_path: Option<String>,
    /// Whether the rule also runs where there is no old value.
    #[serde(default)]
    pub optional_old_self: bool,
}

/// The text of a pattern or a CEL expression, with room for its compiled form.
///
/// That form lives as long as the schema, so a text is compiled once for all
/// objects. Its type is the validator's, which keeps the compilers out of this
/// crate.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Source {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Source {
    /// For a text that no schema holds.
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            compiled: OnceLock::new(),
        }
    }

    /// The text as the schema has it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What `compile` made of the text at the first call. `None` if that call
    /// made another type.
    pub fn compiled<T: Any + Send + Sync>(&self, compile: impl FnOnce(&str) -> T) -> Option<&T> {
        self.compiled
            .get_or_init(|| Box::new(compile(&self.text)))
            .downcast_ref()
    }
}
