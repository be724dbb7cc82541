//! What the caller says of an object's readiness, beside the built-in rules.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use applyd_api::v1::{Readiness, ReadyState};
use applyd_merge::Source;
use jiff::Timestamp;
use serde_json::Value;

use super::kinds::has_succeeded;
use super::observed::Observed;
use super::verdict::readiness;
use crate::error::shortened;
use crate::identity::{Kind, SECRET};
use crate::object::{Object, SAVED_COPIES};

/// CEL over an object. Clones share what it is compiled to.
#[derive(Clone)]
pub struct Expression(Arc<Source>);

impl Expression {
    pub(crate) fn new(text: &str) -> Self {
        Self(Arc::new(Source::new(text)))
    }

    /// The text, for the engine to evaluate.
    pub fn source(&self) -> &Source {
        &self.0
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.0.text() == other.0.text()
    }
}

impl Eq for Expression {}

impl Hash for Expression {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.text().hash(state);
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.text().fmt(f)
    }
}

/// What an expression says of an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    /// It is true.
    Yes,
    /// It is false, or reads a field that is not there.
    #[default]
    NotYet,
    /// It fails in another way, or is not true or false.
    Unclear,
}

/// What both expressions say. One that is not given says "not yet".
#[derive(Clone, Copy, Debug, Default)]
pub struct Answers {
    /// That of `ready_when`.
    pub ready: Answer,
    /// That of `failed_when`.
    pub failed: Answer,
}

/// What one object is judged by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Criteria {
    /// Stands in for the built-in rules on being ready.
    pub ready_when: Option<Expression>,
    /// Stands in for the built-in rules on having failed.
    pub failed_when: Option<Expression>,
    /// A Pod that is still running is not ready.
    pub must_finish: bool,
}

impl Criteria {
    /// Whether [`Self::judge`] needs the expressions' answers.
    pub fn has_expressions(&self) -> bool {
        !self.is_exempt() && (self.ready_when.is_some() || self.failed_when.is_some())
    }

    /// Whether the object counts as ready whatever becomes of it.
    pub fn is_exempt(&self) -> bool {
        let is_true = |it: &Expression| it.source().text() == "true";
        self.failed_when.is_none() && self.ready_when.as_ref().is_some_and(is_true)
    }

    /// What the expressions get as `self`. Whoever can annotate a Secret and
    /// see its readiness could otherwise guess its values a letter at a time.
    pub fn subject(kind: &Kind, object: &Value) -> Value {
        let mut subject = object.clone();
        subject.take_at(&["metadata", "managedFields"]);

        if kind.group_kind() == SECRET {
            for key in SAVED_COPIES {
                subject.set_annotation(key, None);
            }
            if let Some(Value::Object(data)) = subject.get_mut("data") {
                data.values_mut().for_each(|value| *value = "".into());
            }
        }
        subject
    }

    /// The verdict on `object`, of which the built-in rules say `built_in`.
    pub fn judge(
        &self,
        object: &Value,
        built_in: Readiness,
        answers: Answers,
        now: Timestamp,
    ) -> Readiness {
        if self.is_exempt() {
            return readiness(ReadyState::Ready, "it is not waited for");
        }

        let verdict = self.by_rules(object, built_in);
        let is_outdated = Observed { object, now }.lag().is_some();
        if verdict.state() == ReadyState::Terminating || is_outdated {
            return verdict;
        }

        let say = |state, option: &str, words: &str, it: &Expression| {
            let text = it.source().text();
            readiness(state, shortened(format!("{option} {words}: {text}")))
        };
        let pending = ReadyState::InProgress;

        if let Some(it) = &self.failed_when {
            match answers.failed {
                Answer::Yes => return say(ReadyState::Failed, "failed_when", "holds", it),
                Answer::Unclear => return say(pending, "failed_when", UNCLEAR, it),
                Answer::NotYet => {}
            }
        }

        let Some(it) = &self.ready_when else {
            return verdict;
        };
        match answers.ready {
            Answer::Yes => readiness(ReadyState::Ready, ""),
            _ if verdict.state() == ReadyState::Failed => verdict,
            Answer::Unclear => say(pending, "ready_when", UNCLEAR, it),
            Answer::NotYet => say(pending, "ready_when", "does not hold yet", it),
        }
    }

    /// What is left of the built-in verdict.
    fn by_rules(&self, object: &Value, built_in: Readiness) -> Readiness {
        match built_in.state() {
            ReadyState::Failed if self.failed_when.is_some() => {
                readiness(ReadyState::InProgress, built_in.reason)
            }
            ReadyState::Ready if self.must_finish && !has_succeeded(object) => {
                readiness(ReadyState::InProgress, "it has not completed")
            }
            _ => built_in,
        }
    }
}

const UNCLEAR: &str = "is neither true nor false, as with mismatched types or too high a cost";
