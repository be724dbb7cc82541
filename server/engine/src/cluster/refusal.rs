//! A request that did not succeed, and the kind of error that it amounts to.
//!
//! The API server's codes say little: bad input is often a 500, and a 409 or 403 has many
//! meanings. Its wording is therefore matched too, here and in `cause`.

use std::{fmt::Display, time::Duration};

use applyd_api::v1::{ApplyError, ErrorKind};
use bytes::Bytes;
use http::{Response, header};
use serde::Deserialize;

use super::{
    cause::{Cause, after_value},
    transport::warnings,
};
use crate::failure::{failure, listed};

const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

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

#[derive(Debug, Default)]
pub struct Refusal {
    /// Zero if there was no answer.
    pub code: u16,
    pub reason: String,
    pub message: String,
    pub causes: Vec<Cause>,
    /// The name of the object that the Status is about, which may be another than was asked for.
    pub subject: String,
    pub retry_after: Option<Duration>,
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
    pub(super) fn from_response(response: &Response<Bytes>) -> Box<Self> {
        let status = serde_json::from_slice(response.body()).unwrap_or_else(|_| Status {
            message: String::from_utf8_lossy(response.body()).trim().to_owned(),
            ..Status::default()
        });
        let seconds = response
            .headers()
            .get(header::RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let code = response.status().as_u16();
        Box::new(Self {
            code,
            may_have_landed: matches!(code, 502 | 504)
                || status.message.contains("etcdserver: request timed out"),
            reason: status.reason,
            message: status.message,
            causes: status.details.causes,
            subject: status.details.name,
            retry_after: seconds.map(|seconds| Duration::from_secs(seconds).min(MAX_RETRY_AFTER)),
            warnings: warnings(response.headers()),
        })
    }

    pub(super) fn unanswered(cause: impl Display) -> Box<Self> {
        Box::new(Self {
            message: format!("cannot reach the API server: {cause}"),
            ..Self::default()
        })
    }

    pub fn out_of_time() -> Box<Self> {
        let message = "the API server did not answer in time".to_owned();
        Box::new(Self {
            reason: "Timeout".to_owned(),
            message,
            ..Self::default()
        })
    }

    pub fn is_unanswered(&self) -> bool {
        self.code == 0
    }

    /// Worth another attempt within the same call.
    pub fn is_passing(&self) -> bool {
        let storage_hiccup =
            self.reason == "ServerTimeout" || self.message.contains("etcdserver: ");
        let passing =
            matches!(self.code, 0 | 429 | 502..=504) || (self.code == 500 && storage_hiccup);
        passing && !self.says_any(&DENIED) && !self.says_any(&TOO_LARGE)
    }

    /// A uid or resourceVersion that was sent no longer holds.
    pub fn is_stale(&self) -> bool {
        let precondition = self.code == 409 && self.causes.is_empty() && !self.says_any(&DENIED);
        precondition
            || self
                .causes
                .iter()
                .any(|cause| cause.field == "metadata.uid")
    }

    pub fn is_absent(&self) -> bool {
        self.code == 404 && !self.says_any(&DENIED)
    }

    /// The URL leads to no resource at all, as against to no such object.
    pub fn is_unserved(&self) -> bool {
        self.is_absent() && self.subject.is_empty()
    }

    /// The object that the request needs and the cluster lacks: the server's word for its kind
    /// (singular or plural, in lower case), and its name.
    pub fn missing(&self) -> Option<(String, &str)> {
        let message = Some(&self.message).filter(|_| matches!(self.code, 403 | 404))?;
        let (before, name) = match message.strip_suffix("\" not found") {
            Some(rest) => rest.rsplit_once(" \"")?,
            None => message
                .strip_suffix(" was found")?
                .rsplit_once(" with name ")?,
        };
        Some((
            before.rsplit(' ').next()?.split('.').next()?.to_lowercase(),
            name,
        ))
    }

    /// The server could not fit a JSON patch to the object, which is all it says of a failed `test`.
    pub fn is_misfit_patch(&self) -> bool {
        self.code == 422
            && self.causes.iter().all(|cause| cause.field.is_empty())
            && !self.says_any(&DENIED)
    }

    pub fn field_conflicts(&self) -> impl Iterator<Item = &Cause> {
        self.causes
            .iter()
            .filter(|cause| cause.reason == "FieldManagerConflict")
    }

    /// The causes that are about a field's value. Validation adds one that only says it stopped early.
    pub fn faults(&self) -> impl Iterator<Item = &Cause> {
        self.causes
            .iter()
            .filter(|cause| self.code == 422 && !cause.message.contains("rules were not checked"))
    }

    pub fn is_undeclared(&self) -> bool {
        self.message.contains("field not declared in schema")
    }

    pub fn forbids_resize(&self) -> bool {
        self.code == 403
            && self
                .message
                .contains("only dynamically provisioned pvc can be resized")
    }

    /// The apiVersion of a managedFields entry that the object's CRD no longer has.
    pub fn removed_version(&self) -> Option<&str> {
        self.message
            .split_once("convert CR to an invalid group/version: ")?
            .1
            .split_whitespace()
            .next()
    }

    pub fn kind(&self) -> ErrorKind {
        let every_fault =
            |test: fn(&Cause) -> bool| self.faults().next().is_some() && self.faults().all(test);
        match self.code {
            _ if self.says_any(&DENIED) => ErrorKind::AdmissionDenied,
            _ if self.is_stale() => ErrorKind::Stale,
            _ if self.may_have_landed && self.is_passing() => ErrorKind::Timeout,
            _ if self.reason == "Timeout" => ErrorKind::Timeout,
            _ if self.forbids_resize() || every_fault(Cause::is_immutability) => {
                ErrorKind::Immutable
            }
            _ if self.says_any(&TOO_LARGE) || every_fault(Cause::is_size_limit) => {
                ErrorKind::TooLarge
            }
            413 => ErrorKind::TooLarge,
            401 | 403 => ErrorKind::Forbidden,
            404 if self.is_unserved() => ErrorKind::UnknownKind,
            404 => ErrorKind::NotFound,
            409 => ErrorKind::Conflict,
            408 | 410 | 429 => ErrorKind::Unavailable,
            400..=499 => ErrorKind::Invalid,
            500 if self.says_any(&BAD_INPUT) && !self.message.contains("conversion webhook") => {
                ErrorKind::Invalid
            }
            _ => ErrorKind::Unavailable,
        }
    }

    /// What the server said, without the objects and diffs that it likes to quote.
    fn summary(&self) -> String {
        if self.faults().next().is_some() && !self.says_any(&DENIED) {
            return listed(
                self.faults()
                    .map(|cause| format!("{}: {}", cause.field, cause.summary())),
                "; ",
            );
        }
        let message = self.message.split(", got &").next().unwrap_or_default();
        // A patch that does not decode is answered with the whole patched object.
        let message = message
            .split_once("Invalid value: ")
            .map_or(message, |(_, rest)| after_value(rest));
        match self.code {
            401 => "the API server does not accept applyd's credentials".to_owned(),
            _ if self.may_have_landed && self.is_passing() => {
                format!("{message}; the write may have landed")
            }
            _ if self.is_unserved() => {
                "the cluster does not serve this kind; install its CRD first".to_owned()
            }
            429 | 502..=504 => format!("the API server answered {}: {message}", self.code),
            _ => message.to_owned(),
        }
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        // Validation quotes the user's values, which may hold any phrase.
        self.causes.iter().all(|cause| cause.field.is_empty())
            && phrases.iter().any(|phrase| self.message.contains(phrase))
    }

    pub fn to_error(&self) -> ApplyError {
        let error = failure(self.kind(), self.summary());
        // A token is rotated, a quota is freed, and a terminating namespace or CRD can be made again.
        let lifts = self.code == 401
            || (self.code == 403 && self.says_any(&["exceeded quota", "is terminating"]))
            || self
                .causes
                .iter()
                .any(|cause| cause.reason == "NamespaceTerminating");
        ApplyError {
            retryable: error.retryable || lifts,
            http_status: self.code.into(),
            retry_after: self.retry_after.and_then(|pause| pause.try_into().ok()),
            ..error
        }
    }
}

impl From<Box<Refusal>> for ApplyError {
    fn from(refusal: Box<Refusal>) -> Self {
        refusal.to_error()
    }
}
