//! The body of one apply, with the preconditions that it rests on.

use std::borrow::Cow;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, FieldPolicy, Resolution};
use applyd_merge::{ApplyFailure, ApplyParams, ManagedFields, is_empty_container};
use jiff::Timestamp;
use serde_json::Value;

use crate::conflict::{self, Conflict, Contested};
use crate::extract::Extraction;
use crate::intent::Intent;
use crate::live::{Live, managed_fields};
use crate::managers::Managers;
use crate::migration::{Blocker, Migration};
use crate::object::{Object, rfc3339};
use crate::precondition::{self, ONLY_IF_ABSENT, Precondition};
use crate::refusal::Refusal;
use crate::{conditions, keep_live, ownership, scale, write};

/// What a draft is sent for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To make the object what the manifest says.
    Manifest,
    /// The same in a dry run that the server cannot judge. It lacks a Namespace
    /// or CRD of the call, so the schema stands in.
    Simulation,
    /// Under `create_only`, to give an existing object our marks alone.
    Marks,
    /// To create an object again that was deleted for that.
    Replacement,
    /// To set the replicas. The live object is then the Scale.
    Scale,
}

/// What to send for an [`Intent`], on the strength of one read of the object.
#[derive(Clone)]
pub struct Draft {
    intent: Arc<Intent>,
    live: Option<Live>,
    now: Timestamp,
    purpose: Purpose,
    migration: Option<Migration>,
    has_removed_blockers: bool,
    body: Value,
    precondition: Precondition,
    /// The object after the writes of a migration.
    migrated: Option<Live>,
    force: bool,
    conflicts: Vec<Conflict>,
}

impl Draft {
    /// None if the object exists and nothing at all is to be sent.
    pub fn new(
        intent: &Arc<Intent>,
        live: Option<&Live>,
        now: Timestamp,
    ) -> Result<Option<Self>, ApplyError> {
        precondition::check_callers(intent.manifest(), live.map(Live::object))?;
        let for_ownership = ownership::check(intent, live)?;

        let create_only = intent.options().create_only;
        if create_only && let Some(live) = live {
            return Self::of_marks(intent, live, now);
        }

        let mut draft = Self::blank(intent, live, now, Purpose::Manifest);
        if intent.is_dry_run() && intent.is_redefined() {
            draft.purpose = Purpose::Simulation;
        }
        draft.migration = live.and_then(|live| Migration::needed(intent, live, now));
        draft.compose_body()?;

        draft.require(for_ownership);
        if create_only {
            draft.require(Precondition::Uid);
        }
        Ok(Some(draft))
    }

    /// For the scale subresource, which was read as `scale`. None if the live
    /// number is kept.
    pub fn of_scale(intent: &Arc<Intent>, scale: &Live, now: Timestamp) -> Option<Self> {
        if scale::is_kept(intent) {
            return None;
        }

        Some(Self {
            body: scale::body(intent),
            ..Self::blank(intent, Some(scale), now, Purpose::Scale)
        })
    }

    /// The object keeps all else that we have applied.
    fn of_marks(
        intent: &Arc<Intent>,
        live: &Live,
        now: Timestamp,
    ) -> Result<Option<Self>, ApplyError> {
        if ownership::is_marked(intent, live) {
            return Ok(None);
        }

        let applied = Extraction::new(intent.manager(), intent.address(), live);
        let mut body = applied.manifest(intent.schema());
        ownership::mark(intent, Some(live), &mut body)?;

        Ok(Some(Self {
            body,
            precondition: Precondition::ResourceVersion,
            ..Self::blank(intent, Some(live), now, Purpose::Marks)
        }))
    }

    /// The draft that creates the object again, once `old` is deleted.
    pub(crate) fn replacement(&self, old: &Live) -> Result<Self, ApplyError> {
        let mut draft = Self::blank(&self.intent, Some(old), self.now, Purpose::Replacement);

        // With no managers to leave them to, all kept values are carried over.
        draft.migration = Some(Migration::default());
        draft.compose_body()?;
        draft.body.take_at(&["metadata", "uid"]);
        draft.body.take_at(&["metadata", "resourceVersion"]);

        let mut yielded = self.conflicts.clone();
        yielded.retain(|conflict| conflict.resolution == Resolution::Yielded);
        let paths = yielded.iter().map(|conflict| conflict.path.clone());
        self.intent.schema().copy(old, &mut draft.body, paths);

        Ok(Self {
            live: None,
            migration: None,
            precondition: Precondition::Uid,
            conflicts: yielded,
            ..draft
        })
    }

    fn blank(intent: &Arc<Intent>, live: Option<&Live>, now: Timestamp, purpose: Purpose) -> Self {
        Self {
            intent: Arc::clone(intent),
            live: live.cloned(),
            now,
            purpose,
            migration: None,
            has_removed_blockers: false,
            body: Value::Null,
            precondition: Precondition::None,
            migrated: None,
            force: false,
            conflicts: Vec::new(),
        }
    }

    /// Makes the body from the manifest: rules, dates, and our marks.
    fn compose_body(&mut self) -> Result<(), ApplyError> {
        let (intent, live) = (&*self.intent, self.live.as_ref());
        let mut body = intent.manifest().clone();

        if intent.rules().has(FieldPolicy::KeepLive) {
            self.precondition = keep_live::keep(intent, live, self.managed_fields(), &mut body);
        }
        conditions::date(intent, live, &mut body, self.now);
        ownership::mark(intent, live, &mut body)?;

        self.body = body;
        Ok(())
    }

    fn require(&mut self, precondition: Precondition) {
        self.precondition = self.precondition.max(precondition);
    }

    /// What the caller wants.
    pub fn intent(&self) -> &Intent {
        &self.intent
    }

    /// The object as it was read.
    pub fn live(&self) -> Option<&Live> {
        self.live.as_ref()
    }

    /// What it is sent for.
    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    /// What has to be written first.
    pub fn migration(&self) -> Option<&Migration> {
        self.migration.as_ref()
    }

    /// The conflicts that it forces or yields.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.conflicts
    }

    /// Whether all that it would send is yielded.
    pub fn is_empty(&self) -> bool {
        self.purpose == Purpose::Scale && self.body["spec"]["replicas"].is_null()
    }

    pub(crate) fn body(&self) -> &Value {
        &self.body
    }

    pub(crate) fn is_forced(&self) -> bool {
        self.force
    }

    /// Who owns what when the apply arrives.
    pub(crate) fn managed_fields(&self) -> &ManagedFields {
        match &self.migration {
            Some(migration) => &migration.managed_fields,
            None => managed_fields(self.live()),
        }
    }

    /// The request. A dry run changes nothing, so it needs no preconditions.
    ///
    /// Even a forced apply goes unforced first: only a refusal says what would
    /// be taken, and from whom.
    pub fn request(&self, dry_run: bool) -> write::Apply<'_> {
        let body = if dry_run || self.precondition == Precondition::None {
            Cow::Borrowed(&self.body)
        } else {
            Cow::Owned(self.body_with_preconditions())
        };

        write::Apply {
            address: self.intent.address(),
            manager: &self.intent.manager().name,
            body,
            force: self.force,
            dry_run,
        }
    }

    fn body_with_preconditions(&self) -> Value {
        let mut body = self.body.clone();
        let Some(live) = self.migrated.as_ref().or(self.live()) else {
            if self.intent.address().is_object() {
                body.set_metadata("resourceVersion", ONLY_IF_ABSENT);
            }
            return body;
        };

        // Without the uid, an object that was deleted meanwhile would come
        // back. A Scale never creates one.
        if self.purpose != Purpose::Scale {
            body.set_metadata("uid", live.uid());
        }
        if self.precondition == Precondition::ResourceVersion {
            body.set_metadata("resourceVersion", live.resource_version());
        }
        body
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

    /// Where the schema allows null, the server stores it for a map or list that
    /// an apply emptied. Puts those back in `reply`, and says if there were any.
    pub fn restore_emptied(&self, reply: &mut Value) -> bool {
        let is_built_in = self.intent.kind().is_built_in(self.intent.schema());
        !is_built_in && restore_emptied(&self.body, reply)
    }

    /// The same apply once more, on top of its own `reply`. That stores the
    /// values which [`Self::restore_emptied`] found.
    pub fn repeat(&self, reply: &Value) -> write::Apply<'_> {
        let mut body = self.body.clone();
        body.set_metadata("uid", reply.uid());
        body.set_metadata("resourceVersion", reply.resource_version());

        write::Apply {
            body: Cow::Owned(body),
            dry_run: false,
            ..self.request(true)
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

        let versions = [live.object(), &self.body, &self.as_validated()];
        let theirs = managed_fields.fields_beside(intent.manager());
        let blockers = Blocker::named_by(refusal, intent, versions, &theirs);
        if blockers.is_empty() {
            return None;
        }

        let unchanged = || Migration::unchanged(managed_fields.clone());
        let mut migration = self.migration.clone().unwrap_or_else(unchanged);
        for blocker in blockers {
            migration.remove(intent, live, blocker);
        }
        Some(Self {
            migration: Some(migration),
            has_removed_blockers: true,
            ..self.clone()
        })
    }

    /// What the server validated, as near as we can tell. The indexes in its
    /// causes are into this.
    pub(crate) fn as_validated(&self) -> Value {
        self.merge(true).unwrap_or_else(|_| self.body.clone())
    }

    /// The body merged into the migrated object, before defaults and validation.
    pub(crate) fn merge(&self, force: bool) -> Result<Value, ApplyFailure> {
        match (&self.migration, self.live()) {
            (Some(migration), Some(live)) => {
                let migrated = migration.carried_out_on(&self.intent, live);
                self.merge_into(Some(&migrated), force)
            }
            (_, live) => self.merge_into(live.map(Live::object), force),
        }
    }

    pub(crate) fn merge_into(
        &self,
        live: Option<&Value>,
        force: bool,
    ) -> Result<Value, ApplyFailure> {
        let manager = self.intent.manager();

        self.intent.schema().apply(ApplyParams {
            live,
            config: &self.body,
            manager: &manager.name,
            subresource: &manager.subresource,
            force,
            now: &rfc3339(self.now),
            ignored: &self.intent.address().ignored_fields(),
        })
    }
}

fn restore_emptied(body: &Value, reply: &mut Value) -> bool {
    if reply.is_null() && is_empty_container(body) {
        *reply = body.clone();
        return true;
    }

    let mut is_restored = false;
    for (key, wanted) in body.as_object().into_iter().flatten() {
        if let Some(stored) = reply.get_mut(key) {
            is_restored |= restore_emptied(wanted, stored);
        }
    }
    is_restored
}
