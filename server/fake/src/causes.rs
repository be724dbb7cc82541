//! Collects what is wrong with an object.

use std::fmt::Display;

use applyd_validation::Invalid;
use serde_json::Value;

use crate::json::Dotted;
use crate::phrases::{FORBIDDEN, INVALID_VALUE, IS_IMMUTABLE, UNSUPPORTED_VALUE};
use crate::status::{Result, Status};

#[derive(Default)]
pub struct Causes(Vec<Invalid>);

impl Causes {
    /// A place to report from: `value`, which is at `path` in its object.
    pub fn at<'a>(&'a mut self, path: &'a str, value: &'a Value) -> Check<'a> {
        Check {
            causes: self,
            place: Place::Path(path),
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

/// Where a value is. It is spelt out only for a cause, which nearly no value has.
#[derive(Clone, Copy)]
enum Place<'a> {
    Path(&'a str),
    Field(&'a Place<'a>, &'a str),
    Item(&'a Place<'a>, &'a str, usize),
}

impl Place<'_> {
    fn path_of(self, field: &str) -> String {
        let path = match self {
            Self::Path(path) => path.to_owned(),
            Self::Field(parent, name) => parent.path_of(name),
            Self::Item(parent, list, index) => parent.path_of(&format!("{list}[{index}]")),
        };

        if path.is_empty() || field.is_empty() {
            path + field
        } else {
            format!("{path}.{field}")
        }
    }
}

/// One value under validation. Fields are named relative to it.
pub struct Check<'a> {
    causes: &'a mut Causes,
    place: Place<'a>,
    pub value: &'a Value,
}

impl Check<'_> {
    pub fn report(&mut self, field: &str, reason: &'static str, message: String) {
        self.causes.0.push(Invalid {
            field: self.place.path_of(field),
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
        check(&mut Check {
            causes: self.causes,
            place: Place::Field(&self.place, field),
            value,
        });
    }

    /// Runs a check on each item of the list at `field`, or on the one value that is there.
    pub fn each(&mut self, field: &str, mut check: impl FnMut(&mut Check)) {
        match self.value.at(field) {
            Value::Null => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    check(&mut Check {
                        causes: self.causes,
                        place: Place::Item(&self.place, field, index),
                        value: item,
                    });
                }
            }
            value => self.inside(field, value, check),
        }
    }

    pub fn required(&mut self, field: &str, detail: &str) {
        let colon = if detail.is_empty() { "" } else { ": " };
        self.report(
            field,
            "FieldValueRequired",
            format!("is required{colon}{detail}"),
        );
    }

    /// Reports the field, with the value that it has.
    pub fn invalid(&mut self, field: &str, detail: impl Display) {
        self.invalid_value(field, self.value.at(field), detail);
    }

    pub fn invalid_value(&mut self, field: &str, value: &Value, detail: impl Display) {
        // A struct may hold anything, such as a password in a Pod's environment.
        let value = if value.is_object() {
            &"object".into()
        } else {
            value
        };
        self.report(
            field,
            "FieldValueInvalid",
            format!("{INVALID_VALUE}: {value}: {detail}"),
        );
    }

    pub fn forbidden(&mut self, field: &str, detail: impl Display) {
        self.report(
            field,
            "FieldValueForbidden",
            format!("{FORBIDDEN}: {detail}"),
        );
    }

    pub fn duplicate(&mut self, field: &str, value: &Value) {
        self.report(
            field,
            "FieldValueDuplicate",
            format!("is a repeat: {value}"),
        );
    }

    pub fn not_found(&mut self, field: &str, value: &Value) {
        self.report(
            field,
            "FieldValueNotFound",
            format!("nothing has the name {value}"),
        );
    }

    /// applyd looks for the number in the message.
    pub fn too_long(&mut self, field: &str, limit: usize) {
        self.report(
            field,
            "FieldValueTooLong",
            format!("has over {limit} bytes"),
        );
    }

    pub fn unsupported(&mut self, field: &str, value: &Value, supported: &[impl AsRef<str>]) {
        let quoted: Vec<_> = supported
            .iter()
            .map(|choice| format!("{:?}", choice.as_ref()))
            .collect();
        let message = format!(
            "{UNSUPPORTED_VALUE}: {value}: is none of {}",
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

    /// Reports the field if it is a number outside these bounds.
    pub fn within(&mut self, field: &str, least: i64, most: i64) {
        match self.value.at(field).as_i64() {
            Some(number) if number < least => {
                self.invalid(field, format!("has to be at least {least}"))
            }
            Some(number) if number > most => {
                self.invalid(field, format!("has to be at most {most}"))
            }
            _ => {}
        }
    }

    pub fn not_negative(&mut self, fields: &[&str]) {
        fields
            .iter()
            .for_each(|field| self.within(field, 0, i64::MAX));
    }

    /// Reports each of the fields that differs from `old`'s.
    pub fn immutable(&mut self, old: &Value, fields: &[&str]) {
        for field in fields {
            if self.value.at(field) != old.at(field) {
                self.invalid(field, IS_IMMUTABLE);
            }
        }
    }
}
