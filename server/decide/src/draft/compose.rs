//! Making a draft from an intent and the live object.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, FieldPolicy};
use jiff::Timestamp;
use serde_json::Value;

use super::state::{Draft, Purpose};
use crate::diff::content;
use crate::extract::Extraction;
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::union;
use crate::migration::Migration;
use crate::object::Object;
use crate::precondition::{self, Precondition};
use crate::record::{RECREATING, Record};
use crate::tenure::FENCE_LABEL;
use crate::{adoption, conditions, keep_live, ownership, put_back, restart, retention, scale};

impl Draft {
    /// None if the object exists and nothing at all is to be sent.
    pub fn new(
        intent: &Arc<Intent>,
        live: Option<&Live>,
        now: Timestamp,
    ) -> Result<Option<Self>, ApplyError> {
        precondition::check_for_apply(intent.address(), intent.manifest(), live)?;
        let for_ownership = ownership::check(intent, live)?;

        let options = intent.options();
        if options.create_only
            && let Some(live) = live
        {
            return Self::of_marks(intent, live, now);
        }

        let mut draft = Self::blank(intent, live, now, Purpose::Manifest);
        if intent.is_dry_run() && intent.is_redefined() {
            draft.purpose = Purpose::Simulation;
        }
        draft.migration = live.and_then(|live| Migration::needed(intent, live, now));
        draft.compose_body()?;

        draft.require(for_ownership);
        if options.create_only {
            draft.require(Precondition::Uid);
        }

        // This create could land so late that it falls into a recreate's gap.
        let has_kept_values = intent.rules().has(FieldPolicy::KeepLive);
        let may_be_recreated =
            (has_kept_values && options.recreate.is_some()) || options.grow_claims;
        if live.is_none() && may_be_recreated && !intent.is_dry_run() {
            draft.body.set_annotation(RECREATING, Some(String::new()));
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
        if ownership::is_marked(intent, live) && live.annotation(RECREATING).is_none() {
            return Ok(None);
        }

        let applied = Extraction::new(intent.manager(), intent.address(), live);
        Self::marking(intent, live, applied.manifest(intent.schema()), now).map(Some)
    }

    /// Sends `body`, which `live` already has, with our final marks.
    pub(super) fn marking(
        intent: &Arc<Intent>,
        live: &Live,
        mut body: Value,
        now: Timestamp,
    ) -> Result<Self, ApplyError> {
        body.take_at(&["metadata", "resourceVersion"]);
        body.set_annotation(RECREATING, None);
        ownership::mark(intent, Some(live), &mut body)?;

        Ok(Self {
            body,
            precondition: Precondition::ResourceVersion,
            ..Self::blank(intent, Some(live), now, Purpose::Marks)
        })
    }

    /// Creates the manifest's object, with the kept and yielded values of the
    /// one in `record`.
    pub fn replacement(
        intent: &Arc<Intent>,
        record: &Record,
        now: Timestamp,
    ) -> Result<Self, ApplyError> {
        let old = record.as_it_would_be();
        if record.is_stored() {
            ownership::check_recorded(intent, &old)?;
        }
        if record.is_growth() {
            return Ok(Self::creating(
                intent,
                record,
                as_it_was(intent, record),
                now,
            ));
        }

        let mut draft = Self::blank(intent, Some(&old), now, Purpose::Replacement);

        // With no managers to leave them to, all kept values are carried over.
        draft.migration = Some(Migration::default());
        draft.compose_body()?;
        let yielded = record.yielded(intent);
        let carries_values = intent.rules().has(FieldPolicy::KeepLive) || !yielded.is_empty();
        intent.schema().copy(&old, &mut draft.body, yielded);

        // A partial record has no managedFields to show that the mark is ours.
        if !record.is_whole() && intent.options().retain {
            retention::copy(&old, &mut draft.body);
        }

        // The owner may have orphaned its dependents during the gap, so an
        // object with values to lose is adopted like any other.
        if carries_values && record.is_stored() {
            ownership::drop_reference(intent, &mut draft.body);
        }
        Ok(Self::creating(intent, record, draft.body, now))
    }

    /// Creates the object in `record` again. None if that is not whole, or is
    /// what has just been refused.
    pub fn restoration(intent: &Arc<Intent>, record: &Record, now: Timestamp) -> Option<Self> {
        if !record.is_whole() || record.is_growth() {
            return None;
        }

        let mut body = as_it_was(intent, record);
        put_back::mark(intent, &mut body, now);
        Some(Self::creating(intent, record, body, now))
    }

    fn creating(intent: &Arc<Intent>, record: &Record, mut body: Value, now: Timestamp) -> Self {
        body.take_at(&["metadata", "uid"]);
        body.take_at(&["metadata", "resourceVersion"]);

        let is_marked = record.is_stored() && !intent.is_dry_run();
        body.set_annotation(RECREATING, is_marked.then(|| record.uid().to_owned()));
        Self {
            body,
            precondition: Precondition::Uid,
            ..Self::blank(intent, None, now, Purpose::Replacement)
        }
    }

    /// Makes the body from the manifest: rules, dates, and our marks.
    fn compose_body(&mut self) -> Result<(), ApplyError> {
        let (intent, live) = (&*self.intent, self.live.as_ref());
        let mut body = intent.manifest().clone();

        if intent.rules().has(FieldPolicy::KeepLive) {
            self.precondition = keep_live::keep(intent, live, self.managed_fields(), &mut body);
        }
        if let Some(live) = live {
            restart::keep_baseline(live, &mut body);
        }
        conditions::date(intent, live, &mut body, self.now);
        body.set_annotation(RECREATING, None);
        ownership::mark(intent, live, &mut body)?;

        self.body = body;
        Ok(())
    }
}

/// The body that creates the object in `record` again, without our reference.
fn as_it_was(intent: &Intent, record: &Record) -> Value {
    // What the server added to a Job names its old uid. Elsewhere such
    // values, as a Service's address, are what is worth having back.
    let old = Live::from(record.object().clone());
    let mut body = match intent.kind().group_kind() {
        ("batch", "Job") => intent
            .schema()
            .extract(&old, &union(&old.managed_fields().entries)),
        _ => old.into_object(),
    };
    body = content(&body, intent.address());

    // A record is never trusted with the object's identity.
    let name = intent.address().to_name();
    body.set("apiVersion", name.kind.api_version());
    body.set("kind", name.kind.name);
    body.set_metadata("name", name.name);
    if !name.namespace.is_empty() {
        body.set_metadata("namespace", name.namespace);
    }

    // Whoever held the old one has let it go, and may never look at this one.
    body.take_at(&["metadata", "finalizers"]);
    if let Some(ours) = intent.manifest()["metadata"].get("finalizers") {
        body.set_metadata("finalizers", ours.clone());
    }

    // Whoever has put the label on removes it only from the old object.
    body.take_at(&["metadata", "labels", FENCE_LABEL]);
    ownership::renew_marks(intent, &mut body);
    adoption::drop_hold(&mut body, record.object());
    body
}
