//! What an apply came to.

use applyd_api::v1::{Basis, Resolution, ResultAction};
use applyd_merge::Manager;
use serde_json::Value;

use crate::conflict::Conflict;
use crate::diff::Diff;
use crate::digest::Digest;
use crate::draft::Draft;
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::{is_entry_of, raw_entries};
use crate::object::Object;

/// An object after an apply, or as a dry run would leave it.
#[derive(Debug)]
pub struct Applied {
    /// The object.
    pub live: Live,
    /// Who worked it out.
    pub basis: Basis,
    /// It was deleted and created again.
    pub is_recreated: bool,
    /// Fields of other managers were taken over or let go.
    pub changed_other_managers: bool,
}

impl Applied {
    /// As the API server has it.
    pub fn new(live: Live) -> Self {
        Self {
            live,
            basis: Basis::Server,
            is_recreated: false,
            changed_other_managers: false,
        }
    }

    /// As applyd has worked it out.
    pub fn simulated(object: Value) -> Self {
        Self {
            basis: Basis::Simulated,
            ..Self::new(object.into())
        }
    }

    /// The action and the diff to report, for an object that was `before`.
    pub fn compare(
        &self,
        intent: &Intent,
        before: Option<&Live>,
        conflicts: &[Conflict],
    ) -> (ResultAction, Diff) {
        let diff = self.diff(intent, before);
        let is_forced = conflicts
            .iter()
            .any(|it| it.resolution == Resolution::Forced);

        let action = match before {
            _ if self.is_recreated => ResultAction::Recreated,
            None if intent.address().is_object() => ResultAction::Created,
            // It was deleted after our read.
            Some(before) if before.uid() != self.live.uid() => ResultAction::Created,
            Some(before) if !is_forced && self.is_no_op(intent, before, &diff) => {
                ResultAction::Unchanged
            }
            _ => ResultAction::Configured,
        };
        (action, diff)
    }

    /// For the dry run of `draft`: the outcome, if a real apply would change
    /// nothing and so need not be sent.
    pub fn as_no_op(self, draft: &Draft) -> Option<Self> {
        let (intent, live) = (draft.intent(), draft.live()?);

        // The object may differ from our read by others' writes alone.
        let has_moved = live.resource_version() != self.live.resource_version()
            && live.uid() == self.live.uid()
            && !draft.is_forced();
        let is_no_op = Digest::is_same(live, &self.live, intent.address())
            || (has_moved && self.is_no_op(intent, live, &self.diff(intent, Some(live))));

        // The reply was never stored. It has a field of ours even if someone has
        // just removed that, and its managedFields may carry another time.
        is_no_op.then(|| Self::new(live.clone()))
    }

    fn diff(&self, intent: &Intent, before: Option<&Live>) -> Diff {
        let schema = intent.schema();
        let old = before.map(Live::object);
        let diff = Diff::new(schema, intent.address(), old, &self.live);

        // After a migration or a recreate, others' fields changed because of us.
        if self.changed_other_managers || self.is_recreated {
            return diff;
        }

        match before {
            Some(old) => diff.without_changes_by_others(schema, intent.manager(), old, &self.live),
            None => diff,
        }
    }

    /// Neither a value nor our ownership changes. The time and the order of
    /// managedFields may.
    fn is_no_op(&self, intent: &Intent, before: &Live, diff: &Diff) -> bool {
        let manager = intent.manager();

        diff.changes.is_empty()
            && !self.changed_other_managers
            && fields_of(before, manager) == fields_of(&self.live, manager)
    }
}

fn fields_of<'a>(object: &'a Value, manager: &Manager) -> Option<[&'a Value; 2]> {
    let mut entries = raw_entries(object).iter();
    let entry = entries.find(|entry| is_entry_of(entry, manager))?;

    Some([&entry["apiVersion"], &entry["fieldsV1"]])
}
