//! Answering an apply from memory, with as little reading and parsing as will do.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, Basis, ResultAction};
use applyd_decide::address::Address;
use applyd_decide::digest::Digest;
use applyd_decide::intent::{Intent, Pass};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::{evident, ownership, readiness};
use serde_json::json;

use super::reads::{Reading, Reads};
use crate::cluster::Sight;
use crate::events::Report;
use crate::memory::{NoOp, Proof, Recall};
use crate::verbs::context::Context;
use crate::verbs::readiness::readiness_of;

/// What memory has made of an object's request.
pub enum Skip {
    /// The report is complete.
    Done,
    /// The report has the object as it was read.
    Unproven {
        intent: Arc<Intent>,
        /// That read is the Watch's copy.
        is_held: bool,
    },
}

/// One object's request, on its way through memory.
pub struct Skipping<'a> {
    pub context: &'a Context,
    pub pass: &'a Pass,
    pub item: &'a Arc<Item>,
    pub reads: &'a Reads<'a>,
}

impl Skipping<'_> {
    pub async fn run(&self, report: &mut Report) -> Result<Skip, ApplyError> {
        let memory = &self.context.memory;
        let address = self.item.address.as_ref().map_err(Clone::clone)?;

        let mut reading = None;
        if let Some(proof) = memory.proof_as_given(self.pass, self.item) {
            let read = self.read(address, Some(&proof)).await?;
            if matches!(read.sight, Sight::Known) {
                report.warnings.extend_from_slice(&proof.notes);
                return Ok(self.replay_unread(&proof, report));
            }
            reading = Some(read);
        }

        let intent =
            Arc::new(super::intent::of(&self.context.session, self.pass, self.item).await?);
        let notes = notes(&intent);
        report.warnings.extend_from_slice(&notes);

        let recall = Recall::new(memory, &intent);
        let Reading { sight, is_held } = match reading {
            Some(reading) => reading,
            None => self.read(address, recall.proof().map(|it| &**it)).await?,
        };
        if let (Sight::Known, Some(proof)) = (&sight, recall.proof()) {
            return Ok(self.replay_unread(proof, report));
        }

        report.live = sight.into_live();
        if let Some(live) = report.live.clone() {
            let is_skipped = self
                .replay_for(&intent, &recall, (&live, is_held), report)
                .await?
                || (is_held
                    && self
                        .tell_from_object(&intent, &recall, &live, &notes, report)
                        .await?);
            if is_skipped {
                add_drift(&intent, report);
                return Ok(Skip::Done);
            }
        }
        Ok(Skip::Unproven { intent, is_held })
    }

    /// The object is not parsed if it is the version of `proof`, and that says all.
    async fn read(&self, address: &Address, proof: Option<&Proof>) -> Result<Reading, ApplyError> {
        let (call, item) = (&self.pass.call, self.item);
        let needs_object = call.return_objects || call.report_drift || item.restarts_others;
        let proof = proof.filter(|_| !needs_object);
        let timeless = proof.filter(|_| !readiness::changes_with_time(address.kind()));

        if let Some(reading) = self.reads.held(call, item, timeless).await? {
            return Ok(reading);
        }

        // A Watch has to keep the object, so the caller's word does not do.
        let is_observed =
            |it: &Proof| it.resource_version == item.observed_resource_version && !it.is_expired();
        let sight = match proof {
            _ if self.context.visit.as_ref().is_some_and(|it| it.is_heeded()) => {
                Sight::Other(self.reads.live(address).await?)
            }
            Some(proof) if is_observed(proof) => Sight::Known,
            _ => {
                self.reads
                    .unless(address, timeless.filter(|it| !it.is_expired()))
                    .await?
            }
        };
        Ok(Reading {
            sight,
            is_held: false,
        })
    }

    fn replay_unread(&self, proof: &Proof, report: &mut Report) -> Skip {
        let metadata = json!({"uid": proof.uid, "resourceVersion": proof.resource_version});

        report.live = Some(json!({"metadata": metadata}).into());
        report.is_unread = true;
        report.readiness = Some(proof.readiness.clone());
        self.replay(proof, report);
        Skip::Done
    }

    /// Says whether the proof is about `live`. For a watched object, its age
    /// only calls for an audit.
    async fn replay_for(
        &self,
        intent: &Intent,
        recall: &Recall<'_>,
        (live, is_held): (&Live, bool),
        report: &mut Report,
    ) -> Result<bool, ApplyError> {
        let is_about_it = |proof: &&Arc<Proof>| {
            proof.is_of(live.uid(), live.resource_version())
                || Digest::of_live(live, intent.address()) == proof.live
        };
        let valid = recall.proof().filter(|it| is_held || !it.is_expired());
        let Some(proof) = valid.filter(is_about_it) else {
            return Ok(false);
        };

        let readiness = readiness_of(self.context, intent, live).await?;
        recall.advance(live, &readiness);
        report.readiness = Some(readiness);
        self.replay(proof, report);
        Ok(true)
    }

    fn replay(&self, proof: &Proof, report: &mut Report) {
        report.result = Ok((ResultAction::Unchanged, Basis::Remembered));
        report.warnings.extend_from_slice(&proof.warnings);
        report.conflicts.clone_from(&proof.yielded);

        if let (Some(visit), true) = (&self.context.visit, proof.is_expired()) {
            visit.audit(&self.pass.call, self.item);
        }
    }

    /// Says whether `live` shows by itself that the apply would change nothing.
    async fn tell_from_object(
        &self,
        intent: &Arc<Intent>,
        recall: &Recall<'_>,
        live: &Live,
        notes: &[String],
        report: &mut Report,
    ) -> Result<bool, ApplyError> {
        let now = self.context.session.now();
        let Some(yielded) = recall
            .may_skip()
            .then(|| evident::no_op(intent, live, now))
            .flatten()
        else {
            return Ok(false);
        };

        let readiness = readiness_of(self.context, intent, live).await?;
        recall.record(Some(NoOp {
            before: live,
            after: live,
            readiness: &readiness,
            notes,
            warnings: &[],
            yielded: &yielded,
        }));

        report.result = Ok((ResultAction::Unchanged, Basis::Remembered));
        report.readiness = Some(readiness);
        report.conflicts = yielded;
        Ok(true)
    }
}

/// The warnings that follow from the request alone.
pub fn notes(intent: &Intent) -> Vec<String> {
    let mut notes = intent.warnings().to_vec();

    notes.extend(ownership::reach_warning(intent));
    notes.extend(ownership::keep_warning(intent));
    notes
}

pub fn add_drift(intent: &Intent, report: &mut Report) {
    if let (true, Some(live)) = (intent.call().report_drift, &report.live) {
        report.drift = applyd_decide::drift::find(intent, live);
    }
}
