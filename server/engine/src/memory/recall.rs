//! What is remembered about one object's request.

use applyd_api::v1::Readiness;
use applyd_decide::applyset::ApplySet;
use applyd_decide::digest::Digest;
use applyd_decide::identity::Subresource;
use applyd_decide::intent::Intent;
use applyd_decide::keep_live;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::owner::Owner;

use super::proof::{NoOp, Proof};
use super::store::{Known, Memory};

pub struct Recall<'a> {
    memory: &'a Memory,
    intent: &'a Intent,
    request: Digest,
    known: Known,
}

impl<'a> Recall<'a> {
    pub fn new(memory: &'a Memory, intent: &'a Intent) -> Self {
        let request = request_digest(intent);
        let known = if is_provable(intent) && !intent.call().always_send {
            memory.look_up(intent.address(), intent.manager(), request)
        } else {
            Known::New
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
        !matches!(self.known, Known::New)
    }

    /// The proof, if it is about the very version that the caller has seen, and
    /// the caller wants nothing that takes a read.
    pub fn proof_without_read(&self) -> Option<&Proof> {
        let (call, item) = (self.intent.call(), self.intent.item());
        let Known::Proven(proof) = &self.known else {
            return None;
        };

        let needs_read = call.return_objects || call.report_drift || item.restarts_others;
        let is_observed = proof.resource_version == item.observed_resource_version;
        (is_observed && !needs_read).then_some(proof)
    }

    /// The proof, if it is about the object that was just read.
    pub fn proof_for(&self, live: &Live) -> Option<&Proof> {
        let Known::Proven(proof) = &self.known else {
            return None;
        };

        let holds = is_same_version(proof, live)
            || Digest::of_live(live, self.intent.address()) == proof.live;
        holds.then_some(proof)
    }

    /// Moves the proof on to `live`, of which only the status can be new.
    pub fn advance(&self, live: &Live, readiness: &Readiness) {
        let Known::Proven(proof) = &self.known else {
            return;
        };
        if is_same_version(proof, live) && proof.readiness == *readiness {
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
        let proof = match no_op {
            Some(no_op) if is_provable(intent) => Proof::new(intent, &no_op),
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

/// All that decides what is sent for a given live object.
fn request_digest(intent: &Intent) -> Digest {
    let call = intent.call();

    // A caller may generate a password on every reconcile. While the live one
    // stands, that is still the same request.
    let manifest = keep_live::without_kept_values(intent);
    let options = (intent.options(), call.force, call.adopt, &call.migrate_from);
    let owner = call.owner.as_ref().map(Owner::reference);

    // A proof holds the readiness too, which a rule for the kind may decide.
    let criteria = &intent.item().criteria;
    let expressions = [&criteria.ready_when, &criteria.failed_when];
    let expressions = expressions.map(|it| it.as_ref().map(|it| it.source().text()));

    Digest::of(&(
        manifest,
        options,
        owner,
        call.set().map(ApplySet::id),
        expressions,
    ))
}

/// Whether the request can be judged by the object's content alone.
fn is_provable(intent: &Intent) -> bool {
    intent.manifest().resource_version().is_empty()
        && intent.address().subresource != Subresource::Scale
        && !intent.is_redefined()
}

fn is_same_version(proof: &Proof, live: &Live) -> bool {
    live.resource_version() == proof.resource_version && live.uid() == proof.uid
}
