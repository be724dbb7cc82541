//! Failures that a test has asked for.

use std::time::Duration;

use http::StatusCode;

use crate::ControlError;

const VERBS: [&str; 7] = ["get", "list", "watch", "create", "update", "patch", "delete"];

/// Which requests fail, and how. An empty filter matches every request for an object or collection.
#[derive(Clone, Debug)]
pub struct Fault {
    /// How many requests fail. At least 1.
    pub count: u32,
    /// Their status code, from 400 to 599.
    pub status: StatusCode,
    /// Filter: `get`, `list`, `watch`, `create`, `update`, `patch` (which apply is) or `delete`.
    pub verb: String,
    /// Filter: a kind, such as `Deployment`.
    pub kind: String,
    /// Filter: a namespace.
    pub namespace: String,
    /// Filter: an object's name.
    pub name: String,
    /// The message of the replies. If empty, the status code's own phrase.
    pub message: String,
    /// Their `Retry-After` header, in whole seconds.
    pub retry_after: Option<Duration>,
}

#[derive(Default)]
pub struct Faults(Vec<Fault>);

impl Faults {
    pub fn add(&mut self, fault: Fault) -> Result<(), ControlError> {
        let problem = if fault.count == 0 {
            "the count must be at least 1".to_owned()
        } else if !fault.status.is_client_error() && !fault.status.is_server_error() {
            "the status code must be from 400 to 599".to_owned()
        } else if !fault.verb.is_empty() && !VERBS.contains(&fault.verb.as_str()) {
            format!("the verb must be one of {}", VERBS.join(", "))
        } else {
            self.0.push(fault);
            return Ok(());
        };
        Err(ControlError::Unsupported(problem))
    }

    /// Uses up one failure of the earliest fault that matches.
    pub fn take(&mut self, verb: &str, kind: &str, namespace: &str, name: &str) -> Option<Fault> {
        let fault = self.0.iter_mut().find(|it| {
            let filters = [(&it.verb, verb), (&it.kind, kind), (&it.namespace, namespace), (&it.name, name)];
            filters.into_iter().all(|(filter, value)| filter.is_empty() || filter == value)
        })?;
        fault.count -= 1;
        let taken = fault.clone();
        self.0.retain(|fault| fault.count > 0);
        Some(taken)
    }
}
