//! What is remembered about one object's request.

use std::sync::Arc;

use applyd_api::v1::Readiness;
use applyd_decide::digest::Digest;
use applyd_decide::identity::Subresource;
use applyd_decide::intent::{Intent, Pass};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::managers::applier;
use applyd_decide::object::Object;

use super::proof::{NoOp, Proof};
use super::request;
use super::store::{Known, Memory};

impl Memory {
    /// The proof for a manifest that is word for word the last one. This saves
    /// normalising it.
    pub fn proof_as_given(&self, pass: &Pass, item: &Item) -> Option<Arc<Proof>> {
        let address = item.address.as_ref().ok()?;
        if pass.call.always_send || pass.earlier.redefined(address.kind()).is_some() {
            return None;
        }

        let manager = applier(&pass.call.manager, address.subresource);
        let proof = self.proof(address, &manager)?;
        (proof.given == request::as_given(&pass.call, item)).then_some(proof)
    }
}

pub struct Recall<'a> {
    memory: &'a Memory,
    intent: &'a Intent,
    request: Digest,
    known: Known,
}

impl<'a> Recall<'a> {
    pub fn new(memory: &'a Memory, intent: &'a Intent) -> Self {
        let request = request::as_sent(intent);
        let known = if may_skip(intent) {
            memory.look_up(intent.address(), intent.manager(), request)
        } else {
            Known::Nothing
        };

        Self {
            memory,
            intent,
            request,
            known,
        }
    }

    /// Whether the request was sent before, and so is likely to change nothing.
    pub fn is_repeated(&self) -> bool {
        matches!(self.known, Known::Repeated | Known::Proven(_))
    }

    /// Whether the last request was another, so that this one is likely a change.
    pub fn is_changed(&self) -> bool {
        matches!(self.known, Known::Changed)
    }

    /// Whether the request can be judged by the object's content alone.
    pub fn may_skip(&self) -> bool {
        may_skip(self.intent)
    }

    /// It may have expired.
    pub fn proof(&self) -> Option<&Arc<Proof>> {
        match &self.known {
            Known::Proven(proof) => Some(proof),
            _ => None,
        }
    }

    /// Moves the proof on to `live`, of which only the status can be new.
    pub fn advance(&self, live: &Live, readiness: &Readiness) {
        let Some(proof) = self.proof() else {
            return;
        };
        if proof.is_of(live.uid(), live.resource_version()) && proof.readiness == *readiness {
            return;
        }

        let later = Proof {
            resource_version: live.resource_version().to_owned(),
            readiness: readiness.clone(),
            ..Proof::clone(proof)
        };
        let (address, manager) = (self.intent.address(), self.intent.manager());
        self.memory.advance(address, manager, proof, later);
    }

    /// Remembers that the request succeeded, and if it was a no-op.
    pub fn record(&self, no_op: Option<NoOp<'_>>) {
        let intent = self.intent;
        let proof = match (no_op, self.memory.expiry()) {
            (Some(no_op), Some(expires)) if is_provable(intent) => {
                Proof::new(intent, &no_op, expires)
            }
            _ => None,
        };

        // A dry run of something else must not displace what the manager really
        // applied.
        if proof.is_some() || !intent.is_dry_run() {
            let (address, manager) = (intent.address(), intent.manager());
            self.memory.record(address, manager, self.request, proof);
        }
    }
}

fn may_skip(intent: &Intent) -> bool {
    is_provable(intent) && !intent.call().always_send
}

fn is_provable(intent: &Intent) -> bool {
    intent.manifest().resource_version().is_empty()
        && intent.address().subresource != Subresource::Scale
        && !intent.is_redefined()
}
