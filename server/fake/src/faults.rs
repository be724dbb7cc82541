//! Failures that a test has asked for.

use std::time::Duration;

use http::StatusCode;

use crate::catalog::{Catalog, Resource};
use crate::status::{Status, subject};

const VERBS: [&str; 7] = [
    "get", "list", "watch", "create", "update", "patch", "delete",
];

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
    /// Filter: an object's name. A create has it in its body, and a list or a watch in its field selector.
    pub name: String,
    /// The message of the replies. If empty, the status code's own phrase.
    pub message: String,
    /// Their `Retry-After` header, in whole seconds.
    pub retry_after: Option<Duration>,
}

impl Fault {
    /// The reply to a request with that verb, for the object of that name.
    pub(crate) fn refusal(&self, verb: &str, resource: &Resource, name: &str) -> Status {
        let phrase = self.status.canonical_reason().unwrap_or_default();
        let status = Status::new(
            self.status,
            if self.message.is_empty() {
                phrase
            } else {
                &self.message
            },
        );
        let is_duplicate = verb == "create" && self.status == StatusCode::CONFLICT;
        let status = if is_duplicate {
            status.reason("AlreadyExists")
        } else {
            status
        };
        // A careful client believes these two only if they name the object.
        let status = match self.status {
            StatusCode::NOT_FOUND | StatusCode::CONFLICT => {
                status.details(subject(&resource.group, &resource.plural, name))
            }
            _ => status,
        };
        match self.retry_after {
            Some(delay) => status.retry_after(delay),
            None => status,
        }
    }

    /// Why no request could match. A kind that is not served may be that of a CRD yet to come.
    fn mistake(&self, catalog: &Catalog) -> Option<String> {
        let Self {
            count,
            status,
            verb,
            kind,
            namespace,
            ..
        } = self;
        let served: Vec<_> = catalog.resources().filter(|it| it.kind == *kind).collect();
        let is_spelt_as = |name: &String| name.eq_ignore_ascii_case(kind);
        let meant = catalog
            .resources()
            .find(|it| [&it.kind, &it.plural].into_iter().any(is_spelt_as));
        Some(if *count == 0 {
            "the count must be at least 1".to_owned()
        } else if !status.is_client_error() && !status.is_server_error() {
            "the status code must be from 400 to 599".to_owned()
        } else if !verb.is_empty() && !VERBS.contains(&verb.as_str()) {
            format!("the verb must be one of {}", VERBS.join(", "))
        } else if served.is_empty() {
            format!("there is no kind {kind}: write {}", meant?.kind)
        } else if !namespace.is_empty() && !served.iter().any(|it| it.namespaced) {
            format!("a {kind} has no namespace")
        } else {
            return None;
        })
    }
}

#[derive(Default)]
pub struct Faults(Vec<Fault>);

impl Faults {
    /// Fails with the reason if no request could match.
    pub fn add(&mut self, fault: Fault, catalog: &Catalog) -> Result<(), String> {
        if let Some(mistake) = fault.mistake(catalog) {
            return Err(mistake);
        }

        self.0.push(fault);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Uses up one failure of the earliest fault that matches.
    pub fn take(&mut self, verb: &str, kind: &str, namespace: &str, name: &str) -> Option<Fault> {
        let fault = self.0.iter_mut().find(|it| {
            let filters = [
                (&it.verb, verb),
                (&it.kind, kind),
                (&it.namespace, namespace),
                (&it.name, name),
            ];
            filters
                .into_iter()
                .all(|(filter, value)| filter.is_empty() || filter == value)
        })?;
        fault.count -= 1;
        let taken = fault.clone();
        self.0.retain(|fault| fault.count > 0);
        Some(taken)
    }
}
