//! The finalizer that keeps an owner until Finalize has removed the members
//! which the garbage collector would leave.

use applyd_api::v1::ApplyError;
use serde_json::Value;

use crate::error::{invalid, shortened};
use crate::identity::is_dns_name;
use crate::object::Object;

/// The name of one.
#[derive(Clone, Debug)]
pub struct Finalizer(pub(crate) String);

impl Finalizer {
    /// None for an empty name. The domain rules out the garbage collector's own
    /// `orphan` and `foregroundDeletion`.
    pub(crate) fn parse(name: String) -> Result<Option<Self>, ApplyError> {
        if name.is_empty() {
            return Ok(None);
        }

        let parts = name.split_once('/');
        if !parts.is_some_and(|(domain, word)| is_dns_name(domain) && is_word(word)) {
            return Err(invalid(shortened(format!(
                "finalizer must be DOMAIN/NAME, such as example.com/cleanup, not {name:?}"
            ))));
        }

        Ok(Some(Self(name)))
    }

    pub(crate) fn is_on(&self, live: &Value) -> bool {
        finalizers(live).iter().any(|it| *it == self.0)
    }
}

pub(crate) fn finalizers(live: &Value) -> &[Value] {
    live["metadata"]["finalizers"].items()
}

/// The name part of one of Kubernetes' qualified names.
fn is_word(text: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let is_allowed = |c: char| is_alphanumeric(c) || matches!(c, '-' | '_' | '.');

    text.len() <= 63
        && text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(is_allowed)
}
