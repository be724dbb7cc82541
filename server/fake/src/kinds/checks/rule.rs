//! What the tables of the built-in kinds are made of. A field that is not set breaks only a rule that asks for it.

use std::collections::HashSet;

use serde_json::Value;

use crate::causes::Check;
use crate::go::is_empty;
use crate::json::Dotted;
use crate::names::{self, Verdict};
use crate::phrases::{ONLY_ONE, RULED_OUT};

type Field = &'static str;
type Syntax = fn(&str) -> Verdict;

pub const INT32: i64 = i32::MAX as i64;

/// Of a field that is a list, those about one value hold for each item.
pub enum Rule {
    Required(Field),
    /// Only under a `When`, which is the reason.
    Absent(Field),
    Spelt(Field, Syntax),
    OneOf(Field, &'static [&'static str]),
    Within(Field, i64, i64),
    /// The first number is no greater than the second.
    Ordered(Field, Field),
    /// A number, or the name of one.
    Port(Field),
    /// A number or a percentage, up to this one.
    Share(Field, i64),
    Labels(Field),
    /// A map from resources, so named, to quantities.
    Amounts(Field, Syntax),
    /// No two items of the list have the same value at that field, or for the empty one are the same.
    Unique(Field, Field),
    /// The most bytes, or items.
    Longest(Field, usize),
    AtMostOne(&'static [Field]),
    ExactlyOne(&'static [Field]),
    /// Rules for the value at a field, where its struct has no such rules everywhere.
    Inside(Field, &'static [Rule]),
    When(Condition, &'static [Rule]),
    By(fn(&mut Check)),
}

pub enum Condition {
    Has(Field),
    Lacks(Field),
    Is(Field, &'static [&'static str]),
    IsNot(Field, &'static [&'static str]),
    IsTrue(Field),
}

impl Condition {
    fn holds(&self, value: &Value) -> bool {
        match *self {
            Self::Has(field) => value.has(field),
            Self::Lacks(field) => !value.has(field),
            Self::Is(field, texts) => texts.contains(&value.text(field)),
            Self::IsNot(field, texts) => !texts.contains(&value.text(field)),
            Self::IsTrue(field) => value.is_true(field),
        }
    }

    fn describe(&self, value: &Value) -> String {
        match *self {
            Self::Has(field) => format!("{field} is"),
            Self::Lacks(field) => format!("{field} is not"),
            Self::Is(field, _) | Self::IsNot(field, _) | Self::IsTrue(field) => {
                format!("{field} is {}", value.at(field))
            }
        }
    }
}

impl Check<'_> {
    /// `reported` are the fields that the schema requires: an empty one is wrong for that alone.
    pub(super) fn follow(
        &mut self,
        rules: &[Rule],
        reported: &[String],
        reason: &dyn Fn() -> String,
    ) {
        let value = self.value;

        for rule in rules {
            match *rule {
                Rule::Required(field) if is_missing(value.at(field)) => self.required(field, ""),
                Rule::Absent(field) if value.has(field) => {
                    self.forbidden(field, format!("{RULED_OUT} {}", reason()))
                }
                Rule::Spelt(field, _) | Rule::OneOf(field, _)
                    if value.at(field) == "" && reported.iter().any(|it| it == field) => {}
                Rule::Spelt(field, syntax) => {
                    self.each(field, |it| it.spelt("", it.value.text(""), syntax))
                }
                Rule::OneOf(field, choices) => self.each(field, |it| it.one_of("", choices)),
                Rule::Within(field, least, most) => {
                    self.each(field, |it| it.within("", least, most))
                }
                Rule::Ordered(low, high) if value.has(low) && value.has(high) => {
                    self.within(high, value.number(low), i64::MAX)
                }
                Rule::Port(field) if value.has(field) => self.port(field),
                Rule::Share(field, most) => self.share(field, most),
                Rule::Labels(field) => self.labels(field, value.at(field)),
                Rule::Amounts(field, syntax) => self.amounts(field, syntax),
                Rule::Unique(list, key) => self.unique(list, key),
                Rule::Longest(field, most) => self.longest(field, most),
                Rule::AtMostOne(fields) => self.at_most_one(fields),
                Rule::ExactlyOne(fields) if fields.iter().any(|it| value.has(it)) => {
                    self.at_most_one(fields)
                }
                Rule::ExactlyOne(fields) => {
                    self.required("", &format!("one of {}", fields.join(", ")))
                }
                Rule::Inside(field, rules) => self.each(field, |it| it.follow(rules, &[], reason)),
                Rule::When(ref condition, rules) if condition.holds(value) => {
                    self.follow(rules, reported, &|| condition.describe(value))
                }
                Rule::By(check) => check(self),
                Rule::Required(_)
                | Rule::Absent(_)
                | Rule::Ordered(..)
                | Rule::Port(_)
                | Rule::When(..) => {}
            }
        }
    }

    /// Reports text that breaks a rule of syntax.
    pub(super) fn spelt(&mut self, field: &str, text: &str, syntax: impl Fn(&str) -> Verdict) {
        if let Err(detail) = syntax(text) {
            self.invalid_value(field, &text.into(), detail);
        }
    }

    /// Reports the field if it is set and breaks a rule of syntax.
    pub(super) fn named(&mut self, field: &str, syntax: impl Fn(&str) -> Verdict) {
        let text = self.value.text(field);
        if !text.is_empty() {
            self.spelt(field, text, syntax);
        }
    }

    pub(super) fn labels(&mut self, field: &str, labels: &Value) {
        for (key, value) in labels.entries("") {
            self.spelt(field, key, names::qualified_name);
            self.spelt(field, value.text(""), names::label_value);
        }
    }

    pub(super) fn unique(&mut self, list: &str, key: &str) {
        let mut seen = HashSet::new();

        self.each(list, |item| {
            let value = item.value.at(key);
            if !is_missing(value) && !seen.insert(value.clone()) {
                item.duplicate(key, value);
            }
        });
    }

    pub(super) fn at_most_one(&mut self, fields: &[&str]) {
        let mut given = fields.iter().filter(|field| self.value.has(field));

        if let (Some(first), Some(extra)) = (given.next(), given.next()) {
            self.forbidden(extra, format!("there can be {ONLY_ONE} of it and {first}"));
        }
    }

    fn port(&mut self, field: &str) {
        match self.value.at(field) {
            Value::String(name) => self.spelt(field, name, names::port_name),
            _ => self.within(field, 1, 65_535),
        }
    }

    fn share(&mut self, field: &str, most: i64) {
        let Value::String(text) = self.value.at(field) else {
            return self.not_negative(&[field]);
        };

        match percentage(text) {
            None => self.invalid(field, "is neither a number nor a percentage such as 25%"),
            Some(share) if share > most => {
                self.invalid(field, format!("has to be at most {most}%"))
            }
            Some(_) => {}
        }
    }

    fn amounts(&mut self, field: &str, syntax: Syntax) {
        for (resource, amount) in self.value.entries(field) {
            let place = format!("{field}[{resource}]");

            self.spelt(&place, resource, syntax);
            if amount.text("").starts_with('-') {
                self.invalid_value(&place, amount, "cannot be negative");
            }
        }
    }

    fn longest(&mut self, field: &str, most: usize) {
        if self.value.text(field).len() > most {
            self.too_long(field, most);
        } else if self.value.items(field).len() > most {
            self.report(field, "FieldValueTooMany", format!("has over {most} items"));
        }
    }
}

pub fn percentage(text: &str) -> Option<i64> {
    let digits = text
        .strip_suffix('%')
        .filter(|it| it.bytes().all(|it| it.is_ascii_digit()));
    digits?.parse().ok()
}

/// A zero, a false or an empty struct is a value.
fn is_missing(value: &Value) -> bool {
    matches!(value, Value::Null | Value::String(_) | Value::Array(_)) && is_empty(value)
}
