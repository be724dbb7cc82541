//! One version of an object, reduced to what tells whether a change matters.

use applyd_api::v1::{Readiness, TriggerCause};
use applyd_merge::{FieldSet, Path, Schema};
use serde_json::Value;

use super::concern::{Concern, Role};
use crate::address::Address;
use crate::digest::Digest;
use crate::live::Live;
use crate::managers::{Managers, applier};
use crate::object::{Object, entries_except};

/// It holds no value of the object, so it can stand in for one that is not kept.
#[derive(Clone, Debug)]
pub struct Gist {
    uid: Digest,
    is_terminating: bool,
    /// Of all that a change of is drift.
    applied: Digest,
    /// Of all that the call asked to hear of.
    asked: Digest,
    /// When our manager last changed it, and how many fields that manager has.
    entry: Option<(Option<String>, usize)>,
    /// The default where it does not matter.
    pub readiness: Readiness,
}

impl Gist {
    /// That of `live`, which is at `address` and applied by `manager`.
    pub fn new(
        concern: &Concern,
        manager: &str,
        (address, schema): (&Address, &Schema),
        live: &Live,
        readiness: Readiness,
    ) -> Self {
        let mut gist = Self {
            uid: Digest::of(&live.uid()),
            is_terminating: live.is_terminating(),
            applied: Digest::of(&()),
            asked: Digest::of(&()),
            entry: None,
            readiness,
        };

        match concern.role {
            Role::Read | Role::Parent => gist.asked = whole(live),
            Role::Owner(None) => {}
            Role::Child | Role::Owner(Some(_)) => {
                let address = address.with(concern.subresource());
                let manager = applier(manager, address.subresource);
                let managed_fields = live.managed_fields();

                let entry = managed_fields.entry(&manager);
                gist.entry = entry.map(|it| (it.time.clone(), it.fields.paths().len()));
                gist.asked = Digest::of(&watched(concern, schema, live));
                gist.applied = if concern.is_broad {
                    Digest::of_live(live, &address)
                } else {
                    let theirs = || managed_fields.fields_beside(&manager);
                    ours(
                        concern,
                        schema,
                        live,
                        managed_fields.fields_of(&manager),
                        theirs,
                    )
                };
            }
        }
        gist
    }

    /// Why the step from `before` to `after` calls for an Apply, if it does.
    /// None stands for an object that is absent.
    pub fn cause(role: Role, before: Option<&Self>, after: Option<&Self>) -> Option<TriggerCause> {
        let cause = match (before, after) {
            (None, None) => return None,
            (None, Some(_)) => TriggerCause::Drifted,
            (Some(_), None) => TriggerCause::Deleted,
            (Some(before), Some(after)) => before.cause_of_step_to(after)?,
        };

        match (role, cause) {
            (Role::Read, _) => Some(TriggerCause::Changed),
            (Role::Parent, TriggerCause::Deleted) | (Role::Child, _) => Some(cause),
            // Another sidecar has written to the set.
            (Role::Parent, _) => Some(TriggerCause::Resync),
            // The operator watches its owners itself.
            (Role::Owner(_), TriggerCause::Deleted) | (Role::Owner(None), _) => None,
            (Role::Owner(Some(_)), _) => before.and(Some(cause)),
        }
    }

    fn cause_of_step_to(&self, after: &Self) -> Option<TriggerCause> {
        if self.uid != after.uid || (after.is_terminating && !self.is_terminating) {
            Some(TriggerCause::Deleted)
        } else if self.asked != after.asked {
            Some(TriggerCause::Changed)
        } else if self.applied != after.applied {
            Some(TriggerCause::Drifted)
        } else if self.readiness != after.readiness {
            Some(TriggerCause::Readiness)
        } else {
            None
        }
    }

    /// Whether the one write that made `after` of this version was an apply of
    /// our manager, from whichever process.
    ///
    /// Such an apply dates our entry, but only to the second. Any other writer
    /// changes a field of ours only by taking it out of that entry.
    pub fn is_followed_by_our_apply(&self, after: &Self) -> bool {
        let (Some((then, had)), Some((now, has))) = (&self.entry, &after.entry) else {
            return false;
        };

        self.uid == after.uid && self.applied != after.applied && (then != now || has >= had)
    }
}

fn whole(live: &Value) -> Digest {
    let content = Vec::from_iter(entries_except(live, &["metadata"]));
    let metadata = entries_except(&live["metadata"], &["resourceVersion", "managedFields"]);

    Digest::of(&(content, Vec::from_iter(metadata)))
}

/// The fields that the call asked to hear of, with their values.
pub(super) fn watched<'a>(
    concern: &Concern,
    schema: &'a Schema,
    live: &'a Value,
) -> Vec<(Path, Option<&'a Value>)> {
    let finder = schema.finder(live);
    let places = schema.expand_all(live, &concern.watched.iter().collect());

    let with_value = |path: Path| {
        let value = finder.get(&path);
        (path, value)
    };
    places.into_iter().map(with_value).collect()
}

/// A kept value matters only when it goes, and a yielded one when its owner lets go.
fn ours(
    concern: &Concern,
    schema: &Schema,
    live: &Value,
    ours: FieldSet,
    theirs: impl FnOnce() -> FieldSet,
) -> Digest {
    if concern.kept.is_empty() && concern.yielded.is_empty() {
        return Digest::of(&schema.extract(live, &ours));
    }

    let (kept, yielded) = (
        places(schema, live, &concern.kept),
        places(schema, live, &concern.yielded),
    );
    let present = schema.field_set(live).within(&kept).paths();
    let taken = theirs().within(&yielded).paths();

    Digest::of(&(schema.extract(live, &ours.outside(&kept)), present, taken))
}

pub(super) fn places(schema: &Schema, live: &Value, patterns: &[Path]) -> FieldSet {
    let places = schema.expand_all(live, &patterns.iter().collect());
    places.into_iter().collect()
}
