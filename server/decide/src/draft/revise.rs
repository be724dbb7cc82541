//! What a refusal, a reply or a read of the owner makes of a draft.

use std::borrow::Cow;

use applyd_api::v1::{ApplyError, Resolution};
use serde_json::Value;

use super::state::{Draft, Purpose};
use crate::conflict::{self, Conflict, Contested};
use crate::live::Live;
use crate::managers::Managers;
use crate::migration::{Blocker, Migration, versions};
use crate::object::Object;
use crate::owner::{Owner, OwnerState};
use crate::precondition::Precondition;
use crate::record::RECREATING;
use crate::refusal::Refusal;
use crate::{adoption, ownership, scale};

impl Draft {
    /// The owner, if this draft would newly leave an existing object to it. It
    /// has to be read, and [`Self::check_owner`] to pass, before this is sent.
    pub fn owner_to_check(&self) -> Option<&Owner> {
        let live = self.live()?;

        match ownership::controller(&self.intent) {
            Some(owner) => adoption::is_needed(owner, live).then_some(owner),
            None => ownership::owner_of_new_set(&self.intent, live),
        }
    }

    /// Fails unless the object may pass to an owner in this state. A new
    /// reference then goes under a hold.
    pub fn check_owner(&mut self, state: OwnerState) -> Result<(), ApplyError> {
        let (Some(owner), Some(live)) = (&self.intent.call().owner, &self.live) else {
            return Ok(());
        };
        owner.check_adopts(state)?;
        if ownership::controller(&self.intent).is_none() {
            return Ok(());
        }

        let needs_hold = state == OwnerState::Alive && !owner.controls(live);
        if needs_hold
            && !self.intent.is_dry_run()
            && let Some(references) = ownership::owner_references(&mut self.body)
        {
            references.push(adoption::hold(live));
        }
        Ok(())
    }

    /// The draft that gives `applied`, which this one has made, its final
    /// marks. None if it has them.
    pub fn follow_up(&self, applied: &Live) -> Result<Option<Self>, ApplyError> {
        let lacks_reference = self.purpose == Purpose::Replacement
            && ownership::controller(&self.intent).is_some_and(|it| !it.controls(applied));
        let is_provisional = lacks_reference
            || self.body.annotation(RECREATING).is_some()
            || adoption::is_held(&self.body, applied);

        if !is_provisional || self.intent.is_dry_run() {
            return Ok(None);
        }
        Self::marking(&self.intent, applied, self.body.clone(), self.now).map(Some)
    }

    /// Rests on `migrated` from now on, which our own writes made of the object.
    pub fn follow_migration(&mut self, migrated: Live) {
        self.migrated = Some(migrated);

        // The caller's own resourceVersion held for the first write, which has
        // moved it.
        if !self.body.resource_version().is_empty() {
            self.require(Precondition::ResourceVersion);
        }
    }

    /// The same draft for another read of the object, to ask by a dry run
    /// whether it has landed.
    pub fn against(&self, live: Live) -> Self {
        Self {
            live: Some(live),
            ..self.clone()
        }
    }

    /// Whether it has a migration, and `live` still needs one.
    pub fn is_migration_due(&self, live: &Live) -> bool {
        self.migration.is_some() && Migration::needed(&self.intent, live, self.now).is_some()
    }

    pub(crate) fn simulated(&self) -> Self {
        Self {
            purpose: Purpose::Simulation,
            ..self.clone()
        }
    }

    /// The draft that forces or yields these fields. The error has the
    /// conflicts that block it.
    pub(crate) fn resolving(&self, contested: Contested) -> Result<Self, Vec<Conflict>> {
        let intent = self.intent();
        let live = match self.live() {
            Some(it) if self.purpose == Purpose::Scale => {
                Cow::Owned(scale::with_replicas(it.object().clone(), it))
            }
            live => Cow::Borrowed(live.map_or(&Value::Null, Live::object)),
        };
        let mut conflicts = conflict::resolve(intent, &live, &self.body, contested);

        // What conflicts in spite of force would do so for ever.
        if self.force {
            conflicts
                .iter_mut()
                .for_each(|it| it.resolution = Resolution::Blocked);
        }

        let has = |resolution| conflicts.iter().any(|it| it.resolution == resolution);
        let (is_blocked, is_forced) = (has(Resolution::Blocked), has(Resolution::Forced));
        conflicts.retain(|conflict| conflict::is_reported(intent, conflict));
        if is_blocked {
            conflicts.retain(|conflict| conflict.resolution == Resolution::Blocked);
            return Err(conflicts);
        }

        let mut draft = self.clone();
        if is_forced {
            draft.force = true;
            draft.require(conflict::precondition_for_force(intent));
        }

        let yielded = conflicts
            .iter()
            .filter(|it| it.resolution == Resolution::Yielded);
        let yielded: Vec<_> = yielded.map(|it| it.path.clone()).collect();
        if !yielded.is_empty() {
            intent.schema().omit(&mut draft.body, yielded);
            draft.require(Precondition::Uid);
        }

        draft.conflicts.extend(conflicts);
        Ok(draft)
    }

    /// The draft whose migration removes what `refusal` shows to be in the way.
    /// None if there is no such thing, or that has been tried.
    pub(crate) fn removing_blockers(&self, refusal: &Refusal) -> Option<Self> {
        let (intent, live) = (self.intent(), self.live()?);
        let managed_fields = self.managed_fields();
        if self.has_removed_blockers || managed_fields.entries.is_empty() {
            return None;
        }

        let objects = [live.object(), &self.body, &self.as_validated()];
        let theirs = managed_fields.fields_beside(intent.manager());
        let blockers = Blocker::named_by(refusal, intent, objects, &theirs);
        if blockers.is_empty() {
            return None;
        }

        let mut migration = self.migration_so_far();
        for blocker in blockers {
            migration.remove(intent, live, blocker);
        }
        Some(Self {
            migration: Some(migration),
            has_removed_blockers: true,
            ..self.clone()
        })
    }

    /// The draft whose migration moves entries to the manifest's version. None
    /// if that is not what `refusal` calls for, or none is left that may move.
    pub(crate) fn moving_entries(&self, refusal: &Refusal) -> Option<Self> {
        if !refusal.is_unfit_for_entry() {
            return None;
        }
        let elsewhere = versions::elsewhere(&self.intent, self.managed_fields());
        if !elsewhere
            .iter()
            .any(|it| versions::may_move(&self.intent, it))
        {
            return None;
        }

        let mut migration = self.migration_so_far();
        migration.move_entries(&self.intent);
        Some(Self {
            migration: Some(migration),
            ..self.clone()
        })
    }

    /// The plain apply, for a caller that may write the subresource alone and
    /// has not asked for a migration.
    pub(crate) fn skipping_migration(&self, refusal: &Refusal) -> Option<Self> {
        if !refusal.lacks_right() || self.intent.address().is_object() {
            return None;
        }

        Some(Self {
            warning: Some(self.migration()?.warning_if_skipped()?),
            migration: None,
            ..self.clone()
        })
    }

    fn migration_so_far(&self) -> Migration {
        let unchanged = || Migration::unchanged(self.managed_fields().clone());
        self.migration.clone().unwrap_or_else(unchanged)
    }
}
