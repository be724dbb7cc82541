//! What a POST can ask for that is not itself stored.

mod eviction;
mod reviews;
mod scheduling;
mod token;

use serde_json::Value;

use crate::catalog::Resource;
use crate::json::Dotted;
use crate::lock::Held;
use crate::status::Result;
use crate::write::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Binding,
    Eviction,
    Review,
    Token,
}

impl Action {
    pub fn of(resource: &Resource, subresource: &str) -> Option<Self> {
        match (resource.builtin_kind(), subresource) {
            ("Pod", "binding") | ("Binding", "") => Some(Self::Binding),
            ("Pod", "eviction") => Some(Self::Eviction),
            ("ServiceAccount", "token") => Some(Self::Token),
            (kind, "") if kind.ends_with("Review") => Some(Self::Review),
            _ => None,
        }
    }

    /// The body of its reply.
    pub fn run(self, write: Write, cluster: &mut Held, mut body: Value) -> Result<Value> {
        let (subresource, [group, kind]) = match self {
            Self::Review => {
                write.read_as(write.resource, &mut body)?;
                return reviews::answer(write, cluster, body);
            }
            Self::Binding if write.key.name.is_empty() => ("", ["", "Binding"]),
            Self::Binding => ("binding", ["", "Binding"]),
            Self::Eviction => ("eviction", ["policy", "Eviction"]),
            Self::Token => ("token", ["authentication.k8s.io", "TokenRequest"]),
        };
        let kind = Resource::of_body(group, kind);
        write.read_as(&kind, &mut body)?;
        body.set_if_absent("metadata.namespace", write.key.namespace.as_str());
        write.admit_body(cluster, (subresource, &kind), None, &mut body)?;

        match self {
            Self::Binding => scheduling::bind(write, cluster, &body),
            Self::Eviction => eviction::evict(write, cluster, &body),
            _ => token::issue(write, cluster, body),
        }
    }
}
