//! Whether the server objects to a change, or to the value itself.
//!
//! A CRD's author words a rule's message freely, so the rule behind a cause is
//! looked up in the schema. Only a rule that reads `oldSelf` objects to a change.

use applyd_api::v1::ApplyError;
use applyd_merge::{Path, Rule, Schema};
use serde_json::Value;

use crate::cause::Cause;
use crate::cause_path;
use crate::error::Detail;
use crate::refusal::Refusal;

/// What the server validated.
#[derive(Clone, Copy)]
pub struct Validated<'a> {
    pub schema: &'a Schema,
    pub object: &'a Value,
    pub before: Existence,
}

/// Whether the object was there before the write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existence {
    Present,
    Absent,
    /// It was read as absent, and no precondition held it so.
    Unknown,
}

impl<'a> Validated<'a> {
    /// The API's form of `refusal`, with the fields that a webhook objects to.
    pub fn error(self, refusal: &Refusal) -> ApplyError {
        let objections = refusal.objections().iter();
        let paths: Vec<Path> = objections.filter_map(|it| self.path(it)).collect();

        let error = refusal.to_error_with(|cause| self.is_immutability(cause));
        error.at(&paths)
    }

    fn is_immutability(self, cause: &Cause) -> bool {
        if self.before == Existence::Absent {
            return false;
        }

        let rules = self.rules_behind(cause);
        if rules.is_empty() {
            let is_trusted = self.before == Existence::Present || !self.schema.is_custom();
            return is_trusted && cause.is_immutability();
        }
        rules.iter().all(|rule| self.forbids_change(rule, cause))
    }

    fn forbids_change(self, rule: &Rule, cause: &Cause) -> bool {
        let text = rule.rule.text();
        let had_old_value = self.before == Existence::Present || !rule.optional_old_self;

        // A rule such as `self >= oldSelf` may guard data, so it is taken for
        // immutability only if its author calls it that.
        had_old_value && text.contains("oldSelf") && (is_equality(text) || cause.is_immutability())
    }

    fn path(self, cause: &Cause) -> Option<Path> {
        cause_path::resolve(self.schema, self.object, &cause.field)
    }

    /// The rules that can have given this message for this field.
    fn rules_behind(self, cause: &Cause) -> Vec<&'a Rule> {
        let named = self.path(cause).unwrap_or_default();
        let mut rules = Vec::new();

        for place in std::iter::successors(Some(named.clone()), Path::parent) {
            let node = self.schema.at(&place);
            if let Some(constraints) = node.and_then(|node| node.constraints()) {
                // With a fieldPath, a rule blames a field below its own place.
                let blames_it = |rule: &&Rule| rule.field_path.is_some() == (place != named);
                rules.extend(constraints.rules.iter().filter(blames_it));
            }
        }

        if rules.iter().any(|rule| has_message_of(rule, cause)) {
            rules.retain(|rule| has_message_of(rule, cause));
        } else {
            // OpenAPI's own keywords say "in body".
            let is_by_rule = cause.rejects_value() && !cause.message.contains(" in body ");
            rules.retain(|rule| is_by_rule && rule.message_expression.is_some());
        }
        rules
    }
}

fn has_message_of(rule: &Rule, cause: &Cause) -> bool {
    let ending = match &rule.message {
        Some(message) => format!(": {}", message.trim()),
        None => format!(": failed rule: {}", rule.rule.text().trim()),
    };
    cause.message.ends_with(&ending)
}

/// Whether a rule demands that something stay as it was, and nothing else of
/// the new value: `self == oldSelf`, or `!has(oldSelf.a) || self.a == oldSelf.a`.
fn is_equality(rule: &str) -> bool {
    let mut text = rule.replace("has(", "?").replace("&&", "||");
    text.retain(|c| !c.is_whitespace() && !matches!(c, '(' | ')'));

    let is_same = |term: &str| {
        term.split_once("==").is_some_and(|(a, b)| {
            a != b && a.replace("oldSelf", "self") == b.replace("oldSelf", "self")
        })
    };
    let is_guard = |term: &str| {
        let tests_presence = term.trim_start_matches('!').starts_with('?');
        tests_presence || !term.contains("self")
    };

    text.split("||").any(is_same) && text.split("||").all(|it| is_same(it) || is_guard(it))
}
