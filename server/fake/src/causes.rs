//! Collects what is wrong with an object, in the server's words.

use std::fmt::Display;

use applyd_validation::Invalid;
use serde_json::Value;

use crate::json::Dotted;
use crate::status::{Result, Status};

#[derive(Default)]
pub struct Causes(Vec<Invalid>);

impl Causes {
    /// A place to report from: `value`, which is at `path` in its object.
    pub fn at<'a>(&'a mut self, path: &'a str, value: &'a Value) -> Check<'a> {
        Check {
            causes: self,
            path,
            value,
        }
    }

    pub fn extend(&mut self, causes: Vec<Invalid>) {
        self.0.extend(causes);
    }

    /// The 422 for these causes, if there are any.
    pub fn refuse(self, group: &str, kind: &str, name: &str) -> Result<()> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(self.into_status(group, kind, name))
        }
    }

    pub fn into_status(self, group: &str, kind: &str, name: &str) -> Status {
        Status::invalid(group, kind, name, &self.0)
    }
}

/// One value under validation. Fields are named relative to it.
pub struct Check<'a> {
    causes: &'a mut Causes,
    path: &'a str,
    pub value: &'a Value,
}

impl Check<'_> {
    pub fn report(&mut self, field: &str, reason: &'static str, message: String) {
        self.causes.0.push(Invalid {
            field: self.path_of(field),
            reason,
            message,
        });
    }

    /// How many causes the whole object has so far.
    pub fn count(&self) -> usize {
        self.causes.0.len()
    }

    /// Runs a check on `value`, which is at `field`.
    pub fn inside(&mut self, field: &str, value: &Value, check: impl FnOnce(&mut Check)) {
        let path = self.path_of(field);
        check(&mut self.causes.at(&path, value));
    }

    fn path_of(&self, field: &str) -> String {
        let dot = if self.path.is_empty() || field.is_empty() {
            ""
        } else {
            "."
        };
        format!("{}{dot}{field}", self.path)
    }

    pub fn required(&mut self, field: &str, detail: &str) {
        let colon = if detail.is_empty() { "" } else { ": " };
        self.report(
            field,
            "FieldValueRequired",
            format!("Required value{colon}{detail}"),
        );
    }

    /// Reports the field, with the value that it has.
    pub fn invalid(&mut self, field: &str, detail: impl Display) {
        self.invalid_value(field, self.value.at(field), detail);
    }

    pub fn invalid_value(&mut self, field: &str, value: &Value, detail: impl Display) {
        self.report(
            field,
            "FieldValueInvalid",
            format!("Invalid value: {value}: {detail}"),
        );
    }

    pub fn forbidden(&mut self, field: &str, detail: impl Display) {
        self.report(field, "FieldValueForbidden", format!("Forbidden: {detail}"));
    }

    pub fn duplicate(&mut self, field: &str, value: &Value) {
        self.report(
            field,
            "FieldValueDuplicate",
            format!("Duplicate value: {value}"),
        );
    }

    pub fn too_long(&mut self, field: &str, limit: usize) {
        self.report(
            field,
            "FieldValueTooLong",
            format!("Too long: may not be more than {limit} bytes"),
        );
    }

    pub fn unsupported(&mut self, field: &str, value: &Value, supported: &[impl AsRef<str>]) {
        let quoted: Vec<_> = supported
            .iter()
            .map(|choice| format!("{:?}", choice.as_ref()))
            .collect();
        let message = format!(
            "Unsupported value: {value}: supported values: {}",
            quoted.join(", ")
        );
        self.report(field, "FieldValueNotSupported", message);
    }

    /// Reports the field if it is set to anything else.
    pub fn one_of(&mut self, field: &str, supported: &[&str]) {
        if self.value.has(field) && !supported.contains(&self.value.text(field)) {
            self.unsupported(field, self.value.at(field), supported);
        }
    }

    pub fn not_negative(&mut self, fields: &[&str]) {
        for field in fields {
            if self.value.number(field) < 0 {
                self.invalid(field, "must be greater than or equal to 0");
            }
        }
    }

    /// Reports each of the fields that differs from `old`'s.
    pub fn immutable(&mut self, old: &Value, fields: &[&str]) {
        for field in fields {
            if self.value.at(field) != old.at(field) {
                self.invalid(field, "field is immutable");
            }
        }
    }
}
