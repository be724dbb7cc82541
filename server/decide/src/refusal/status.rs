//! Reading the body of a reply that reports a failure.

use serde::Deserialize;

use super::{Refusal, Subject, TOO_LARGE};
use crate::address::Address;
use crate::cause::Cause;

/// With these, etcd turns a write away before it tries it.
const UNTRIED: [&str; 2] = ["too many requests", "no leader"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    kind: String,
    reason: String,
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    kind: String,
    name: String,
    causes: Vec<Cause>,
}

impl Details {
    fn subject(&self, asked: Option<&Address>) -> Subject {
        // client-go marks so the Status that it makes up for a foreign reply,
        // and a proxy may pass that on.
        let mut reasons = self.causes.iter().map(|cause| &cause.reason);
        let is_made_up = reasons.any(|it| it == "UnexpectedServerResponse");

        let Some(asked) = asked else {
            return Subject::None;
        };
        if self.name.is_empty() || is_made_up {
            return Subject::None;
        }

        // The server writes `deployments`, `Deployment` or `deployments/scale`.
        let kind = self.kind.split('/').next().unwrap_or_default();
        let is_same_kind = kind == asked.resource().plural || kind == asked.kind().name;

        if self.name == asked.name && is_same_kind {
            Subject::Requested
        } else if self.name == asked.collection.namespace && kind == "namespaces" {
            Subject::Namespace
        } else if self.name == asked.name {
            Subject::Namesake
        } else {
            Subject::Other
        }
    }
}

impl Refusal {
    /// From a reply whose body is a Status, or any text. `asked` is the object
    /// that the request was for, with no name for a collection.
    pub fn from_reply(code: u16, body: &[u8], asked: Option<&Address>) -> Self {
        let status = match serde_json::from_slice::<Status>(body) {
            Ok(status) if status.kind == "Status" => status,
            _ => return Self::from_gateway(code, body),
        };

        let mut refusal = Self {
            reason: status.reason,
            subject: status.details.subject(asked),
            causes: status.details.causes,
            ..Self::new(code, status.message)
        };
        if refusal.is_webhooks_denial() {
            // The webhook chose it, and may have chosen `AlreadyExists`.
            refusal.reason.clear();
        }
        refusal.may_have_landed = refusal.leaves_write_open();
        refusal
    }

    /// A gateway that fails does not know what the server behind it did.
    fn from_gateway(code: u16, body: &[u8]) -> Self {
        Self {
            may_have_landed: code >= 500,
            ..Self::new(code, String::from_utf8_lossy(body).trim())
        }
    }

    fn leaves_write_open(&self) -> bool {
        if self.is_denial() || self.says_any(&TOO_LARGE) {
            return false;
        }

        match self.code {
            500 => self.is_storage_fault() && !self.says_any(&UNTRIED),
            // The server is itself the gateway to an aggregated API.
            503 => self.says_any(&["error trying to reach service"]),
            502 | 504 => true,
            _ => false,
        }
    }
}
