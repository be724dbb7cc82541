//! Deleting one object, for Delete, prune and recreate alike.

use applyd_api::v1::ApplyError;
use serde_json::Value;

use crate::address::Address;
use crate::identity::{CLAIM, CRD, Kind, NAMESPACE, STATEFUL_SET};
use crate::live::Live;
use crate::object::Object;
use crate::readiness::holders;
use crate::refusal::Refusal;
use crate::write;

/// The terms on which an object is deleted.
#[derive(Clone, Copy, Debug)]
pub struct Deletion {
    /// The decision holds only for the version that was read.
    pub(crate) rests_on_content: bool,
    pub(crate) orphan_dependents: bool,
    pub(crate) awaits_dependents: bool,
    pub(crate) dry_run: bool,
}

impl Deletion {
    /// Of the very version that was read, with its dependents.
    pub const OF_THIS_VERSION: Self = Self {
        rests_on_content: true,
        orphan_dependents: false,
        awaits_dependents: false,
        dry_run: false,
    };

    /// Whether nothing is deleted.
    pub fn is_dry_run(self) -> bool {
        self.dry_run
    }

    /// The same as a dry run.
    pub fn as_dry_run(self) -> Self {
        Self {
            dry_run: true,
            ..self
        }
    }

    /// The request that deletes `live`, and never a successor of its name.
    pub fn request<'a>(self, address: &'a Address, live: &'a Live) -> write::Delete<'a> {
        write::Delete {
            address,
            uid: live.uid(),
            resource_version: self.rests_on_content.then(|| live.resource_version()),
            orphan_dependents: self.orphan_dependents,
            awaits_dependents: self.awaits_dependents,
            dry_run: self.dry_run,
        }
    }
}

/// What became of an object whose delete was stale or went unanswered.
#[derive(Debug)]
pub enum Fate {
    /// We deleted it. With the object, if finalizers still hold it.
    Deleted(Option<Live>),
    /// Someone else was faster. Its name may be in use again.
    AlreadyGone,
    /// It has changed, so the decision is to be taken again.
    Changed(Live),
    /// It is still there, and the refusal stands.
    Refused,
}

impl Fate {
    /// Judges by `now`, which is what a read finds after the refusal.
    pub fn of(uid: &str, refusal: &Refusal, now: Option<Live>) -> Self {
        match now.filter(|now| now.uid() == uid) {
            None if refusal.may_have_landed => Self::Deleted(None),
            None => Self::AlreadyGone,
            Some(now) if now.is_terminating() => Self::Deleted(Some(now)),
            Some(now) if refusal.is_stale() => Self::Changed(now),
            Some(_) => Self::Refused,
        }
    }
}

/// Whether deleting it loses what no manifest can bring back.
pub(crate) fn bears_data(kind: &Kind, live: &Value) -> bool {
    match kind.group_kind() {
        CLAIM | NAMESPACE | CRD | ("", "PersistentVolume") => true,
        STATEFUL_SET => {
            let policy = &live["spec"]["persistentVolumeClaimRetentionPolicy"];
            policy["whenDeleted"] == "Delete"
        }
        _ => false,
    }
}

/// For a custom resource that is deleted, and that its operator has yet to release.
pub fn held_warning(kind: &Kind, held: &Value) -> Option<String> {
    let holders = holders(held).filter(|_| kind.is_custom())?;
    Some(format!("it {holders}, which its operator has to remove"))
}

/// Why what is deleted later has to stay for now, in a call that waits.
pub fn reason_to_hold_back(waited: &Result<(), ApplyError>, has_failures: bool) -> Option<String> {
    match waited {
        Err(error) => Some(format!("it has to wait, and {}", error.message)),
        Ok(()) if has_failures => {
            Some("it has to wait for an object that could not be deleted".into())
        }
        Ok(()) => None,
    }
}
