//! Admission that a cluster's objects configure: webhooks and ValidatingAdmissionPolicies.
//!
//! What applies to a request is gathered under the lock, and runs without it.

mod attempt;
mod matching;
mod policies;
mod webhooks;

use serde_json::Value;

pub use attempt::Attempt;

use crate::cluster::Cluster;
use crate::kinds::{MUTATING_WEBHOOKS, POLICY_BINDINGS, VALIDATING_WEBHOOKS};
use crate::lock::Held;
use crate::status::Result;
use policies::Policy;
use webhooks::Hook;

#[derive(Default)]
pub struct Admission<'a> {
    mutating: Vec<Hook<'a>>,
    policies: Vec<Policy<'a>>,
    validating: Vec<Hook<'a>>,
}

impl<'a> Admission<'a> {
    pub fn is_configured(cluster: &Cluster) -> bool {
        let collections = [MUTATING_WEBHOOKS, POLICY_BINDINGS, VALIDATING_WEBHOOKS];
        let mut collections = collections.into_iter();
        collections.any(|it| cluster.store.list(it, "").next().is_some())
    }

    pub fn of(cluster: &Cluster, attempt: Attempt<'a>) -> Self {
        // Nothing may keep an administrator from removing what is in the way.
        if attempt.resource.group == "admissionregistration.k8s.io" {
            return Self::default();
        }

        Self {
            mutating: Hook::all(cluster, MUTATING_WEBHOOKS, attempt),
            policies: Policy::all(cluster, attempt),
            validating: Hook::all(cluster, VALIDATING_WEBHOOKS, attempt),
        }
    }

    /// `object` is null for a delete. `retype` gives a patched one its kind's form and defaults again.
    pub fn mutate(
        &self,
        cluster: &mut Held,
        object: &mut Value,
        retype: impl Fn(&mut Value) -> Result<()>,
    ) -> Result<()> {
        if self.mutating.is_empty() {
            return Ok(());
        }

        cluster.released(|| webhooks::mutate(&self.mutating, object, retype))
    }

    pub fn validate(&self, cluster: &mut Held, object: &Value) -> Result<()> {
        if self.policies.is_empty() && self.validating.is_empty() {
            return Ok(());
        }

        cluster.released(|| {
            self.policies.iter().try_for_each(|it| it.check(object))?;

            // Each is called, whatever the others say.
            let verdicts: Vec<_> = self
                .validating
                .iter()
                .map(|it| it.validate(object))
                .collect();
            verdicts.into_iter().collect()
        })
    }
}
