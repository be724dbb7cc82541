//! A draft, and the requests that it makes.

use std::borrow::Cow;
use std::sync::Arc;

use applyd_merge::{ApplyFailure, ApplyParams, ManagedFields, is_empty_container};
use jiff::Timestamp;
use serde_json::Value;

use crate::conflict::Conflict;
use crate::intent::Intent;
use crate::live::{Live, managed_fields};
use crate::migration::Migration;
use crate::object::{Object, rfc3339};
use crate::precondition::{ONLY_IF_ABSENT, Precondition};
use crate::write;

/// What a draft is sent for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To make the object what the manifest says.
    Manifest,
    /// The same in a dry run that the server cannot judge. It lacks a Namespace
    /// or CRD of the call, so the schema stands in.
    Simulation,
    /// To give an existing object our marks, and leave its content alone.
    Marks,
    /// To create an object again that was deleted for that.
    Replacement,
    /// To set the replicas. The live object is then the Scale.
    Scale,
}

/// What to send for an [`Intent`], on the strength of one read of the object.
#[derive(Clone)]
pub struct Draft {
    pub(super) intent: Arc<Intent>,
    pub(super) live: Option<Live>,
    pub(super) now: Timestamp,
    pub(super) purpose: Purpose,
    pub(super) migration: Option<Migration>,
    pub(super) has_removed_blockers: bool,
    pub(super) body: Value,
    pub(super) precondition: Precondition,
    /// The object after the writes of a migration.
    pub(super) migrated: Option<Live>,
    pub(super) force: bool,
    pub(super) conflicts: Vec<Conflict>,
    pub(super) warning: Option<String>,
}

impl Draft {
    pub(super) fn blank(
        intent: &Arc<Intent>,
        live: Option<&Live>,
        now: Timestamp,
        purpose: Purpose,
    ) -> Self {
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
            warning: None,
        }
    }

    pub(super) fn require(&mut self, precondition: Precondition) {
        self.precondition = self.precondition.max(precondition);
    }

    /// What the caller wants.
    pub fn intent(&self) -> &Arc<Intent> {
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

    /// What it leaves undone.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Whether all that it would send is yielded.
    pub fn is_empty(&self) -> bool {
        self.purpose == Purpose::Scale && self.body["spec"]["replicas"].is_null()
    }

    pub(crate) fn body(&self) -> &Value {
        &self.body
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.now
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
