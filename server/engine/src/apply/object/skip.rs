//! Answering from memory, and deciding what is worth remembering.

use applyd_api::v1::{Basis, ResultAction};
use serde_json::{Value, json};

use super::{Work, keep_live};
use crate::{
    identity::{SECRET, Subresource},
    object::Object,
    proof::{Digest, Proof, Recollection},
    report::Report,
};

/// A no-op with more to say than this is sent again rather than remembered.
const MOST_NOTE_BYTES: usize = 2048;

/// What is remembered about one object's request.
pub struct Memory<'a> {
    work: &'a Work,
    request: Digest,
    recollection: Recollection,
    /// Whether the request can be judged by the object's content alone.
    is_provable: bool,
}

impl<'a> Memory<'a> {
    pub fn consult(work: &'a Work) -> Self {
        let call = &work.call;
        // A caller may generate a password on every reconcile. While the live one stands, that is
        // still the same request.
        let manifest = keep_live::without_kept_values(work);
        let marks = (
            call.owner.as_ref().map(|owner| owner.reference()),
            call.set.as_ref().map(|set| &set.id),
        );
        let options = (
            &work.item.options,
            call.force,
            call.adopt,
            &call.migrate_from,
            marks,
        );
        let request = Digest::of(&(manifest, options));
        let is_provable = work.desired.resource_version().is_empty()
            && work.address.subresource != Subresource::Scale
            && work.precedents.redefined(work.address.kind()).is_none();
        let recollection = match is_provable && !call.always_send {
            true => call
                .engine
                .proofs
                .recall(&work.address, &work.manager, request),
            false => Recollection::New,
        };
        Self {
            work,
            request,
            recollection,
            is_provable,
        }
    }

    /// A repeat is tried as a dry run first. Sent for real, some no-ops still move the
    /// resourceVersion, and two operators could wake each other for ever.
    pub fn expects_no_op(&self) -> bool {
        !matches!(self.recollection, Recollection::New)
    }

    /// Completes the report if the caller has seen the very version that a proof is about.
    pub fn answers_unread(&self, report: &mut Report) -> bool {
        let Work { call, item, .. } = self.work;
        let Recollection::Proven(proof) = &self.recollection else {
            return false;
        };
        if proof.resource_version != item.observed_resource_version
            || call.return_objects
            || call.report_drift
        {
            return false;
        }
        report.live = Some(
            json!({"metadata": {"uid": proof.uid, "resourceVersion": proof.resource_version}}),
        );
        report.readiness = Some(proof.readiness.clone());
        replay(proof, report);
        true
    }

    /// Completes the report if the object that was just read is the one that a proof is about.
    pub async fn answers_after_read(&self, report: &mut Report) -> bool {
        let Work {
            call,
            address,
            manager,
            ..
        } = self.work;
        let (Recollection::Proven(proof), Some(live)) = (&self.recollection, &report.live) else {
            return false;
        };
        let has_moved =
            live.resource_version() != proof.resource_version || live.uid() != proof.uid;
        if has_moved && Digest::of_live(live, address) != proof.live {
            return false;
        }
        let resource_version = live.resource_version().to_owned();
        self.work.assess(report).await;
        if let Some(readiness) = report
            .readiness
            .clone()
            .filter(|now| has_moved || *now != proof.readiness)
        {
            let later = Proof {
                resource_version,
                readiness,
                ..Proof::clone(proof)
            };
            call.engine.proofs.advance(address, manager, proof, later);
        }
        replay(proof, report);
        true
    }

    /// Remembers a request that succeeded. The report's warnings are the server's from `own_warnings` on.
    pub fn note(&self, before: Option<&Value>, report: &Report, own_warnings: usize) {
        let Work {
            call,
            address,
            manager,
            dry_run,
            ..
        } = self.work;
        let proof = before.and_then(|before| self.proof(before, report, own_warnings));
        // A dry run of something else must not displace what the manager really applied.
        if proof.is_some() || !dry_run {
            call.engine
                .proofs
                .record(address, manager, self.request, proof);
        }
    }

    fn proof(&self, before: &Value, report: &Report, own_warnings: usize) -> Option<Proof> {
        let (address, after) = (&self.work.address, report.live.as_ref()?);
        if !self.is_provable || report.ending != Ok((ResultAction::Unchanged, Basis::Server)) {
            return None;
        }
        let live = Digest::of_live(before, address);
        let warnings = report.warnings.get(own_warnings..)?;
        let values = report
            .conflicts
            .iter()
            .flat_map(|conflict| [&conflict.live, &conflict.wanted])
            .flatten();
        let note_bytes = warnings
            .iter()
            .map(String::len)
            .chain(values.map(|value| value.to_string().len()))
            .sum();
        // The notes on a Secret could hold its values.
        let room = if address.kind().group_kind() == SECRET {
            0
        } else {
            MOST_NOTE_BYTES
        };
        let holds =
            live == Digest::of_live(after, address) && keep_live::are_all_live(self.work, before);
        (holds && room >= note_bytes).then(|| Proof {
            live,
            uid: after.uid().to_owned(),
            resource_version: before.resource_version().to_owned(),
            readiness: report.readiness.clone().unwrap_or_default(),
            warnings: warnings.to_vec(),
            yielded: report.conflicts.clone(),
        })
    }
}

fn replay(proof: &Proof, report: &mut Report) {
    report.ending = Ok((ResultAction::Unchanged, Basis::Remembered));
    report.warnings.extend_from_slice(&proof.warnings);
    report.conflicts.clone_from(&proof.yielded);
}
