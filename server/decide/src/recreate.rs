//! Deleting an object and creating it again, when only immutability is in the
//! way.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind, FieldPolicy, Recreate, Resolution};

use crate::address::Address;
use crate::conflict::Conflict;
use crate::deletion::{Deletion, bears_data};
use crate::diagnosis;
use crate::digest::Digest;
use crate::draft::Draft;
use crate::error::{Detail, invalid};
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::Managers;
use crate::outcome::Applied;
use crate::record::Record;
use crate::refusal::Refusal;
use crate::{put_back, write};

/// An object that may be recreated, and what takes its place.
#[derive(Clone)]
pub struct Recreation {
    old: Live,
    record: Record,
    /// As it would be without a stored record.
    replacement: Draft,
    yielded: Vec<Conflict>,
    /// For larger claim templates: the apply that follows.
    follower: Option<Draft>,
}

impl Recreation {
    /// `immutable` is the error that the apply ends with otherwise.
    pub(crate) fn new(
        draft: &Draft,
        old: &Live,
        consent: Recreate,
        immutable: ApplyError,
    ) -> Result<Self, ApplyError> {
        let intent = draft.intent();

        if intent.is_owner() {
            let reason = "The owner is never recreated: all that it owns would go too";
            return Err(immutable.adding(reason));
        }
        if bears_data(intent.kind(), old) && !consent.allow_data_loss {
            let reason = "Recreating it would lose data, so that needs allow_data_loss";
            return Err(immutable.adding(reason));
        }

        if put_back::is_resting(intent, old, draft.now()) {
            let reason = "This manifest was refused twice after the delete, so \
                the object is left alone for ten minutes";
            return Err(immutable.adding(reason).retryable());
        }

        let mut yielded = draft.conflicts().to_vec();
        yielded.retain(|conflict| conflict.resolution == Resolution::Yielded);
        let paths: Vec<_> = yielded.iter().map(|it| it.path.clone()).collect();
        let record = Record::new(intent, old, &paths);

        Ok(Self {
            old: old.clone(),
            replacement: Draft::replacement(intent, &record, draft.now())?,
            record,
            yielded,
            follower: None,
        })
    }

    /// For a StatefulSet that comes back as `grown`, so that `draft` can follow.
    pub(crate) fn of_growth(
        draft: &Draft,
        old: &Live,
        grown: &Live,
        immutable: ApplyError,
    ) -> Result<Self, ApplyError> {
        let intent = draft.intent();
        let has_consent = intent
            .options()
            .recreate
            .is_some_and(|it| it.allow_data_loss);

        // A claim that gains its reference during the delete is not orphaned.
        if bears_data(intent.kind(), old) && !has_consent {
            return Err(immutable.adding(
                "Its claims go when it is deleted, so grow_claims needs whenDeleted: Retain first",
            ));
        }
        let (false, Some(record)) = (intent.is_owner(), Record::of_growth(intent, grown)) else {
            return Err(immutable.adding("It is the owner or is too large, so it cannot grow"));
        };

        Ok(Self {
            old: old.clone(),
            replacement: Draft::replacement(intent, &record, draft.now())?,
            record,
            yielded: Vec::new(),
            follower: Some(draft.clone()),
        })
    }

    /// What the caller wants.
    pub fn intent(&self) -> &Arc<Intent> {
        self.replacement.intent()
    }

    /// The object that goes.
    pub fn old(&self) -> &Live {
        &self.old
    }

    /// What has to be stored before it does.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// The conflicts whose live values are carried over.
    pub fn yielded(&self) -> &[Conflict] {
        &self.yielded
    }

    /// The dry run that has to pass before anything is deleted.
    pub fn trial(&self) -> write::DryRunCreate<'_> {
        let intent = self.replacement.intent();

        write::DryRunCreate {
            collection: &intent.address().collection,
            manager: &intent.manager().name,
            body: self.replacement.body(),
        }
    }

    /// The server validates before it looks for the name, so "already exists"
    /// means that all else passed.
    pub fn check_trial(&self, refusal: &Refusal) -> Result<(), ApplyError> {
        if refusal.reason == "AlreadyExists" {
            return Ok(());
        }

        let error = diagnosis::explain(&self.replacement, refusal);
        Err(error.about("it is not recreated, since the new one would be refused"))
    }

    /// The new object, for a dry run. The old one's defaults stand for its own,
    /// and what others have added is lost.
    pub fn preview(&self) -> Result<Applied, ApplyError> {
        if let Some(follower) = &self.follower {
            let merged = follower.merge(true);
            return Ok(Applied::simulated(
                merged.map_err(|it| invalid(it.to_string()))?,
            ));
        }

        let intent = self.replacement.intent();
        let merged = self.replacement.merge_into(Some(&self.old), true);
        let mut merged = merged.map_err(|failure| invalid(failure.to_string()))?;

        let sent = intent.schema().field_set(self.replacement.body());
        let mut lost = self
            .old
            .managed_fields()
            .fields_beside(intent.manager())
            .paths();
        lost.retain(|path| !sent.touches(path));
        intent.schema().omit(&mut merged, lost);

        Ok(Applied::simulated(merged))
    }

    /// How the old object is deleted.
    pub fn deletion(&self) -> Deletion {
        deletion(self.intent(), &self.record)
    }

    /// For a refusal to store the record at `address`: the warning with which
    /// the recreate goes on. None if the call should fail for now.
    pub fn unsaved_warning(&self, address: &Address, refusal: &Refusal) -> Option<String> {
        let error = refusal.to_error();
        let has_values =
            self.intent().rules().has(FieldPolicy::KeepLive) || !self.yielded.is_empty();

        let advice = match error.kind() {
            ErrorKind::Forbidden if !error.retryable => {
                let resource = &address.resource().plural;
                let namespace = &address.collection.namespace;
                format!("grant get, create, patch and delete on {resource} in {namespace}")
            }
            // A full quota may last, and here there is little to lose.
            _ if refusal.code == 403 && !has_values => "raise the quota".to_owned(),
            _ if error.retryable => return None,
            _ => refusal.to_unquoted_error().message,
        };

        Some(format!(
            "a crash during this recreate would have lost its values, since {} \
             could not be written; {advice}",
            address.to_name()
        ))
    }

    /// Whether `now` is still the object that was decided on. Its status may
    /// have moved on.
    pub fn holds_for(&self, now: &Live) -> bool {
        Digest::is_same(now, &self.old, self.intent().address())
    }
}

/// How an object is deleted that is in the way of its replacement.
pub fn deletion(intent: &Intent, record: &Record) -> Deletion {
    let consent = intent.options().recreate.unwrap_or_default();
    // Nothing says what a custom resource's dependents hold.
    let may_own_data = !intent.kind().is_built_in(intent.schema());

    let is_asked_for = consent.orphan_dependents || record.is_growth();

    Deletion {
        orphan_dependents: is_asked_for || (may_own_data && !consent.allow_data_loss),
        ..Deletion::OF_THIS_VERSION
    }
}
