//! Deleting one object: the only code that does, for Delete, prune and recreate alike.

use applyd_api::v1::ApplyError;
use serde_json::Value;

use crate::{
    cluster::{Address, Deletion, Session},
    failure::contended,
    identity::{CLAIM, CRD, Kind, NAMESPACE, STATEFUL_SET},
    object::Object,
};

/// How often a decision that lost a race is taken again.
pub const ROUNDS: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct Terms {
    /// The decision rests on the object's content, so it holds only for the version that was read.
    pub guard_version: bool,
    pub orphan_dependents: bool,
    pub dry_run: bool,
}

pub enum Removal {
    /// Someone else was faster. Its name may be in use again.
    AlreadyGone,
    /// With the object, if finalizers or a grace period still hold it.
    Deleted(Option<Value>),
    /// With the reason.
    Spared(String),
}

/// Deletes `live` unless `objection` gives a reason to spare it, and never a successor of its name.
pub async fn remove(
    session: &Session,
    address: &Address,
    live: &Value,
    terms: Terms,
    objection: impl Fn(&Value) -> Result<Option<String>, ApplyError>,
) -> Result<Removal, ApplyError> {
    let mut reread = None;
    for _ in 0..ROUNDS {
        let current = reread.as_ref().unwrap_or(live);
        if let Some(reason) = objection(current)? {
            return Ok(Removal::Spared(reason));
        }
        let deletion = Deletion {
            uid: live.uid(),
            resource_version: terms.guard_version.then(|| current.resource_version()),
            orphan_dependents: terms.orphan_dependents,
            dry_run: terms.dry_run,
        };
        let refusal = match session.delete(address, deletion).await {
            Ok(remains) => return Ok(Removal::Deleted(remains)),
            Err(refusal) if refusal.is_stale() || refusal.may_have_landed => refusal,
            Err(refusal) => return Err(refusal.into()),
        };
        let Ok(now) = session.get(address).await else {
            return Err(refusal.into());
        };
        match now.filter(|now| now.uid() == live.uid()) {
            None if refusal.may_have_landed => return Ok(Removal::Deleted(None)),
            None => return Ok(Removal::AlreadyGone),
            Some(now) if now.is_terminating() => return Ok(Removal::Deleted(Some(now))),
            Some(now) if refusal.is_stale() => reread = Some(now),
            Some(_) => return Err(refusal.into()),
        }
    }
    Err(contended())
}

/// Whether deleting it loses what no manifest can bring back.
pub fn bears_data(kind: &Kind, live: &Value) -> bool {
    match kind.group_kind() {
        CLAIM | NAMESPACE | CRD | ("", "PersistentVolume") => true,
        STATEFUL_SET => {
            live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
        }
        _ => false,
    }
}
