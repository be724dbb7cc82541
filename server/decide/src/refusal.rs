//! A request that did not succeed, and the kind of error that it amounts to.
//!
//! The API server's codes say little: bad input is often a 500, and a 409 or
//! 403 has many meanings. Its wording is therefore matched too, here and in
//! `cause`.

use std::fmt::Display;
use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind};
use serde::Deserialize;

use crate::cause::{Cause, after_value};
use crate::error::{failure, listed};

const BAD_INPUT: [&str; 13] = [
    "failed to create typed",
    "failed to create manager for existing fields",
    "failed to convert",
    "failed to merge config",
    "failed to prune fields",
    "request to convert CR",
    "strconv.Parse",
    "unknown patch type",
    "invalid patch format",
    "merge key",
    "setElementOrder",
    "retainKeys",
    "unable to convert unstructured",
];

const TOO_LARGE: [&str; 2] = ["request is too large", "code = ResourceExhausted"];

const DENIED: [&str; 3] = [
    "denied the request",
    "ValidatingAdmissionPolicy '",
    "violates PodSecurity",
];

/// The API server's answer to a request that failed, or the lack of one.
#[derive(Clone, Debug, Default)]
pub struct Refusal {
    /// The HTTP status. Zero if there was no answer.
    pub code: u16,
    /// Such as `NotFound`.
    pub reason: String,
    /// It may quote the object.
    pub message: String,
    /// The objections, one by one.
    pub causes: Vec<Cause>,
    /// The name of the object that the Status is about, which may be another
    /// than was asked for.
    pub subject: String,
    /// How long the server asks to be left alone.
    pub retry_after: Option<Duration>,
    /// The texts of its `Warning` headers.
    pub warnings: Vec<String>,
    /// This or an earlier attempt may have been carried out.
    pub may_have_landed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    reason: String,
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    name: String,
    causes: Vec<Cause>,
}

impl Refusal {
    /// From a reply whose body is a Status, or any text.
    pub fn from_reply(code: u16, body: &[u8]) -> Self {
        let status = serde_json::from_slice(body).unwrap_or_else(|_| Status {
            message: String::from_utf8_lossy(body).trim().to_owned(),
            ..Status::default()
        });
        let is_timeout = status.message.contains("etcdserver: request timed out");

        Self {
            code,
            reason: status.reason,
            message: status.message,
            causes: status.details.causes,
            subject: status.details.name,
            may_have_landed: matches!(code, 502 | 504) || is_timeout,
            ..Self::default()
        }
    }

    /// What the server would answer with this code, where applyd found the fault.
    pub fn new(code: u16, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            ..Self::default()
        }
    }

    /// For a failure below HTTP.
    pub fn unanswered(cause: impl Display) -> Self {
        Self::new(0, format!("cannot reach the API server: {cause}"))
    }

    /// For a request whose time ran out.
    pub fn out_of_time() -> Self {
        Self {
            reason: "Timeout".to_owned(),
            ..Self::new(0, "the API server did not answer in time")
        }
    }

    /// Whether the server gave no answer at all.
    pub fn is_unanswered(&self) -> bool {
        self.code == 0
    }

    /// Whether it is worth another attempt within the same call.
    pub fn is_passing(&self) -> bool {
        let is_passing = match self.code {
            0 | 429 | 502..=504 => true,
            500 => self.reason == "ServerTimeout" || self.message.contains("etcdserver: "),
            _ => false,
        };

        is_passing && !self.is_denial() && !self.says_any(&TOO_LARGE)
    }

    /// Whether a uid or resourceVersion that was sent no longer holds.
    pub fn is_stale(&self) -> bool {
        let is_precondition = self.code == 409 && self.causes.is_empty() && !self.is_denial();
        is_precondition || self.causes.iter().any(|it| it.field == "metadata.uid")
    }

    /// Whether what was asked for does not exist.
    pub fn is_absent(&self) -> bool {
        self.code == 404 && !self.is_denial()
    }

    /// Whether the URL leads to no resource at all, as against to no such object.
    pub fn is_unserved(&self) -> bool {
        self.is_absent() && self.subject.is_empty()
    }

    /// Whether the server could not fit a JSON patch to the object, which is
    /// all that it says of a failed `test`.
    pub fn is_unfit_patch(&self) -> bool {
        self.code == 422 && !self.names_a_field() && !self.is_denial()
    }

    /// The object that the request needs and the cluster lacks: the server's
    /// word for its kind (singular or plural, in lower case), and its name.
    pub(crate) fn missing(&self) -> Option<(String, &str)> {
        if !matches!(self.code, 403 | 404) {
            return None;
        }

        let (before, name) = match self.message.strip_suffix("\" not found") {
            Some(rest) => rest.rsplit_once(" \"")?,
            None => self
                .message
                .strip_suffix(" was found")?
                .rsplit_once(" with name ")?,
        };
        let word = before.rsplit(' ').next()?.split('.').next()?;
        Some((word.to_lowercase(), name))
    }

    pub(crate) fn field_conflicts(&self) -> impl Iterator<Item = &Cause> {
        let causes = self.causes.iter();
        causes.filter(|cause| cause.reason == "FieldManagerConflict")
    }

    /// The causes that are about a field's value. Validation adds one that only
    /// says that it stopped early.
    pub(crate) fn faults(&self) -> impl Iterator<Item = &Cause> {
        let causes: &[Cause] = if self.code == 422 { &self.causes } else { &[] };
        causes
            .iter()
            .filter(|it| !it.message.contains("rules were not checked"))
    }

    pub(crate) fn is_undeclared(&self) -> bool {
        self.message.contains("field not declared in schema")
    }

    pub(crate) fn forbids_resize(&self) -> bool {
        let phrase = "only dynamically provisioned pvc can be resized";
        self.code == 403 && self.message.contains(phrase)
    }

    /// The apiVersion of a managedFields entry that the CRD no longer has.
    pub(crate) fn removed_version(&self) -> Option<&str> {
        let phrase = "convert CR to an invalid group/version: ";
        let (_, rest) = self.message.split_once(phrase)?;
        rest.split_whitespace().next()
    }

    /// The API's form.
    pub fn to_error(&self) -> ApplyError {
        let error = failure(self.kind(), self.summary());

        ApplyError {
            retryable: error.retryable || self.may_lift(),
            http_status: self.code.into(),
            retry_after: self.retry_after.and_then(|it| it.try_into().ok()),
            ..error
        }
    }

    fn kind(&self) -> ErrorKind {
        if self.is_denial() {
            return ErrorKind::AdmissionDenied;
        }
        if self.is_stale() {
            return ErrorKind::Stale;
        }
        if self.has_unknown_fate() || self.reason == "Timeout" {
            return ErrorKind::Timeout;
        }
        if self.forbids_resize() || self.has_only(Cause::is_immutability) {
            return ErrorKind::Immutable;
        }
        if self.says_any(&TOO_LARGE) || self.has_only(Cause::is_size_limit) {
            return ErrorKind::TooLarge;
        }

        match self.code {
            413 => ErrorKind::TooLarge,
            401 | 403 => ErrorKind::Forbidden,
            404 if self.is_unserved() => ErrorKind::UnknownKind,
            404 => ErrorKind::NotFound,
            409 => ErrorKind::Conflict,
            408 | 410 | 429 => ErrorKind::Unavailable,
            400..=499 => ErrorKind::Invalid,
            500 if self.is_bad_input() => ErrorKind::Invalid,
            _ => ErrorKind::Unavailable,
        }
    }

    /// What the server said, without the objects and diffs that it likes to quote.
    fn summary(&self) -> String {
        if self.faults().next().is_some() && !self.is_denial() {
            let sentence = |it: &Cause| format!("{}: {}", it.field, it.summary());
            return listed(self.faults().map(sentence), "; ");
        }

        let mut message = self.message.split(", got &").next().unwrap_or_default();
        // A patch that does not decode is answered with the whole patched object.
        if let Some((_, rest)) = message.split_once("Invalid value: ") {
            message = after_value(rest);
        }

        match self.code {
            401 => "the API server does not accept applyd's credentials".to_owned(),
            _ if self.has_unknown_fate() => format!("{message}; the write may have landed"),
            _ if self.is_unserved() => {
                "the cluster does not serve this kind; install its CRD first".to_owned()
            }
            code @ (429 | 502..=504) => format!("the API server answered {code}: {message}"),
            _ => message.to_owned(),
        }
    }

    /// A token is rotated, a quota is freed, and a terminating namespace or CRD
    /// can be made again.
    fn may_lift(&self) -> bool {
        self.code == 401
            || (self.code == 403 && self.says_any(&["exceeded quota", "is terminating"]))
            || self
                .causes
                .iter()
                .any(|it| it.reason == "NamespaceTerminating")
    }

    fn has_unknown_fate(&self) -> bool {
        self.may_have_landed && self.is_passing()
    }

    fn has_only(&self, fault: fn(&Cause) -> bool) -> bool {
        self.faults().next().is_some() && self.faults().all(fault)
    }

    fn is_denial(&self) -> bool {
        self.says_any(&DENIED)
    }

    fn is_bad_input(&self) -> bool {
        self.says_any(&BAD_INPUT) && !self.message.contains("conversion webhook")
    }

    fn names_a_field(&self) -> bool {
        self.causes.iter().any(|cause| !cause.field.is_empty())
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        // Validation quotes the user's values, which may hold any phrase.
        !self.names_a_field() && phrases.iter().any(|it| self.message.contains(it))
    }
}

impl From<Box<Refusal>> for ApplyError {
    fn from(refusal: Box<Refusal>) -> Self {
        refusal.to_error()
    }
}
