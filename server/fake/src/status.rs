//! Refusals, with the real server's code and shape.

use std::fmt::Display;
use std::time::Duration;

use applyd_validation::Invalid;
use http::StatusCode;
use serde_json::{Value, json};

use crate::json::Dotted;
use crate::names::qualified;
use crate::phrases::NOT_FOUND;

pub type Result<T, E = Status> = std::result::Result<T, E>;

/// A `meta/v1` Status that reports a failure.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Status {
    pub code: StatusCode,
    reason: String,
    pub message: String,
    details: Value,
    /// The write has lost a race that its request has no part in.
    pub is_worth_another_try: bool,
}

impl Status {
    /// A failure with the reason that usually goes with its code.
    pub fn new(code: StatusCode, message: impl Display) -> Self {
        let reason = match code.as_u16() {
            400 => "BadRequest",
            401 => "Unauthorized",
            403 => "Forbidden",
            404 => "NotFound",
            405 => "MethodNotAllowed",
            406 => "NotAcceptable",
            409 => "Conflict",
            410 => "Expired",
            413 => "RequestEntityTooLarge",
            415 => "UnsupportedMediaType",
            422 => "Invalid",
            429 => "TooManyRequests",
            500 => "InternalError",
            503 => "ServiceUnavailable",
            504 => "Timeout",
            _ => "",
        };
        Self {
            code,
            reason: reason.to_owned(),
            message: message.to_string(),
            details: Value::Null,
            is_worth_another_try: false,
        }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The real server would do this, and the fake does not.
    pub fn not_modelled(what: impl Display) -> Self {
        Self::bad_request(format!("applyd's fake API server does not model {what}"))
    }

    pub fn internal(message: impl Display) -> Self {
        let details = json!({"causes": [{"message": message.to_string()}]});
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message).details(details)
    }

    /// The 500 without a reason that the real server gives for many a bad manifest.
    pub fn unclassified(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message).reason("")
    }

    pub fn no_such_path() -> Self {
        Self::new(StatusCode::NOT_FOUND, "nothing is served at this path").details(json!({}))
    }

    pub fn method_not_allowed() -> Self {
        let message = "this path does not take this method";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, message).details(json!({}))
    }

    /// Refuses a read of a revision that is yet to come. The real server first waits three seconds for it.
    pub fn check_reached(wanted: u64, current: u64) -> Result<()> {
        if wanted <= current {
            return Ok(());
        }
        let message =
            format!("the resourceVersion {wanted} is yet to come; the latest is {current}");
        let cause = json!({"reason": "ResourceVersionTooLarge", "message": message});
        let status =
            Self::new(StatusCode::GATEWAY_TIMEOUT, message).details(json!({"causes": [cause]}));
        Err(status.retry_after(Duration::from_secs(1)))
    }

    /// The server names the subject by its plural in some conflicts, and by its kind in others.
    pub fn conflict(group: &str, noun: &str, name: &str, why: impl Display) -> Self {
        let message = format!("{} {name:?}: {why}", qualified(noun, group));
        Self::new(StatusCode::CONFLICT, message).details(subject(group, noun, name))
    }

    pub fn invalid(group: &str, kind: &str, name: &str, causes: &[Invalid]) -> Self {
        let lines: Vec<_> = causes
            .iter()
            .map(|cause| format!("{}: {}", cause.field, cause.message))
            .collect();
        let message = format!(
            "invalid {} {name:?}: {}",
            qualified(kind, group),
            lines.join("; ")
        );
        let status = Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
            .details(subject(group, kind, name));
        status.causes(causes)
    }

    pub fn reason(self, reason: &str) -> Self {
        Self {
            reason: reason.to_owned(),
            ..self
        }
    }

    pub fn details(self, details: Value) -> Self {
        Self { details, ..self }
    }

    pub fn worth_another_try(self) -> Self {
        Self {
            is_worth_another_try: true,
            ..self
        }
    }

    pub fn retry_after(mut self, delay: Duration) -> Self {
        self.details.set("retryAfterSeconds", delay.as_secs());
        self
    }

    pub fn causes(mut self, causes: &[Invalid]) -> Self {
        let cause =
            |it: &Invalid| json!({"reason": it.reason, "message": it.message, "field": it.field});
        self.details
            .set("causes", causes.iter().map(cause).collect::<Value>());
        self
    }

    pub fn to_value(&self) -> Value {
        let mut status = json!({
            "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
            "message": self.message, "code": self.code.as_u16(),
        });
        if !self.reason.is_empty() {
            status.set("reason", self.reason.as_str());
        }
        if !self.details.is_null() {
            status.set("details", self.details.clone());
        }
        status
    }
}

/// The `details` that name an object.
pub fn subject(group: &str, kind: &str, name: &str) -> Value {
    let parts = [("group", group), ("kind", kind), ("name", name)];
    parts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

pub fn not_found(group: &str, plural: &str, name: &str) -> Status {
    let message = format!("{} {name:?} {NOT_FOUND}", qualified(plural, group));
    Status::new(StatusCode::NOT_FOUND, message).details(subject(group, plural, name))
}

/// The body of a reply that has no object to give.
pub fn success(code: StatusCode) -> Value {
    json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "code": code.as_u16()})
}
