//! `take_over`: which objects a former operator has left to the call's owner.
//!
//! The proof is a reference to the owner's uid that one of its managers wrote.
//! A manager's name alone is shared by every user of a client library, and a
//! reference alone may be any other tool's.

use std::collections::HashSet;

use applyd_merge::{Entry, FieldSet};
use serde_json::Value;

use crate::address::Address;
use crate::applyset::{set_label, set_of};
use crate::identity::{Identity, SECRET, Subresource};
use crate::live::Live;
use crate::managers::{Managers, UNTRACKED, applier, union};
use crate::object::Object;
use crate::owner::{Owner, reference_path};
use crate::request::{ApplyOptions, TakeOverOptions};
use crate::retention::RETAINED_BY;
use crate::tenure::FENCE_LABEL;

/// The field manager of what applyd notes on an object before it takes it over.
pub(crate) const MANAGER: &str = "applyd-take-over";

/// The labels of sets, of their parents and of applyd's records.
const OUR_LABELS: [&str; 2] = ["applyset.kubernetes.io/", "applyd.io/"];

/// A former operator's dealings with one owner.
#[derive(Clone, Copy)]
struct Former<'a> {
    options: &'a TakeOverOptions,
    owner: &'a Owner,
}

impl<'a> Former<'a> {
    fn of(call: &'a ApplyOptions) -> Option<Self> {
        Some(Self {
            options: call.take_over.as_ref()?,
            owner: call.owner.as_ref()?,
        })
    }

    /// The uids in the references that it has given `live`.
    fn given_references(self, live: &Live) -> Vec<&str> {
        let entries = &live.managed_fields().entries;
        let is_former = |it: &&Entry| self.options.is_former(&it.manager.name);
        let fields: FieldSet = union(entries.iter().filter(is_former));
        let wrote_all = entries.is_empty() && self.options.is_former(UNTRACKED);

        let uids = references(live).iter().map(|it| it["uid"].text());
        uids.filter(|uid| wrote_all || fields.touches(&reference_path(uid)))
            .collect()
    }
}

/// Whether the former operator made `live` for the call's owner, and for no
/// other. It then needs no `adopt`.
pub(crate) fn is_inherited(call: &ApplyOptions, live: &Live) -> bool {
    Former::of(call).is_some_and(|it| it.given_references(live) == [it.owner.uid.as_str()])
}

/// Whether the former operator's fields in `live` become ours. With them would
/// go its references to other owners, so an object that has one keeps them all.
pub(crate) fn takes_fields(call: &ApplyOptions, live: &Live) -> bool {
    let Some(former @ Former { options, owner }) = Former::of(call) else {
        return false;
    };
    if !references(live).iter().any(|it| owner.is_named_by(it)) {
        return false;
    }

    // What is later added to a member under one of these names is some other
    // program's, unless the former operator is back and has written its reference.
    let (ours, reference) = (
        applier(&call.manager, Subresource::None),
        reference_path(&owner.uid),
    );
    let is_back = |it: &Entry| {
        it.manager != ours && options.is_former(&it.manager.name) && it.fields.touches(&reference)
    };
    let is_due = set_of(live).is_none() || live.managed_fields().entries.iter().any(is_back);

    let mut given = former.given_references(live).into_iter();
    is_due && given.all(|uid| uid == owner.uid)
}

/// Whether [`takes_fields`] is about this manager's.
pub(crate) fn is_former(call: &ApplyOptions, manager: &str) -> bool {
    let options = call.take_over.as_ref();
    options.is_some_and(|it| manager == MANAGER || it.is_former(manager))
}

/// Tells what the former operator has left outside any set.
#[derive(Clone, Debug)]
pub struct Leftovers {
    options: TakeOverOptions,
    owner: Owner,
    manager: String,
    /// The call needs these, though it does not apply them.
    reads: HashSet<Identity>,
}

impl Leftovers {
    /// None if the call takes nothing over.
    pub fn of(call: &ApplyOptions) -> Option<Self> {
        let Former { options, owner } = Former::of(call)?;

        Some(Self {
            options: options.clone(),
            owner: owner.clone(),
            manager: call.manager.clone(),
            reads: call.reads.iter().map(|it| it.name.identity()).collect(),
        })
    }

    /// The uid that each of them refers to.
    pub fn owner_uid(&self) -> &str {
        &self.owner.uid
    }

    /// It needs only the metadata of `live`.
    pub fn includes(&self, address: &Address, live: &Live) -> bool {
        let (options, owner) = (&self.options, &self.owner);
        let given = Former { options, owner }.given_references(live);
        let is_untouched = given.contains(&owner.uid.as_str()) && !self.is_applied(live);

        (is_untouched || self.is_half_taken(live))
            && !is_marked(live)
            && !self.reads.contains(&address.to_name().identity())
    }

    /// The former operator's manager may have our name. But a controller
    /// reference under that is also what a call without prune leaves.
    fn is_applied(&self, live: &Live) -> bool {
        let manager = applier(&self.manager, Subresource::None);
        let ours = live.managed_fields().fields_of(&manager);

        self.owner.controls(live) && ours.touches(&reference_path(&self.owner.uid))
    }

    /// Whether a call took the former operator's fields, and stopped before its
    /// apply. Its entry then claims the set's label, and has no time.
    fn is_half_taken(&self, live: &Live) -> bool {
        let claimed = [set_label(), reference_path(&self.owner.uid)];
        let mut entries = live.managed_fields().entries.iter();

        entries.any(|it| it.time.is_none() && claimed.iter().all(|path| it.fields.touches(path)))
    }

    pub(crate) fn former_entries<'a>(&self, live: &'a Live) -> impl Iterator<Item = &'a Entry> {
        let entries = live.managed_fields().entries.iter();
        entries.filter(|it| self.options.is_former(&it.manager.name))
    }

    /// Whether it is a Secret, and the call does not ask for those. Another
    /// successor may be yet to adopt it, and could not make its values again.
    pub(crate) fn is_unasked_secret(&self, address: &Address) -> bool {
        let mut asked = self.options.kinds.iter();

        address.kind().group_kind() == SECRET
            && !asked.any(|(group, kind)| (group.as_str(), kind.as_str()) == SECRET)
    }

    /// Whether `live` refers to anything beside the owner.
    pub(crate) fn is_shared(&self, live: &Value) -> bool {
        !references(live).iter().all(|it| self.owner.is_named_by(it))
    }
}

/// Whether `live` is in a set, retained, or one of applyd's own objects.
fn is_marked(live: &Live) -> bool {
    let labels = live["metadata"]["labels"].as_object().into_iter().flatten();
    // A call that is killed can leave this one on a leftover.
    let mut keys = labels.map(|(key, _)| key).filter(|it| *it != FENCE_LABEL);

    keys.any(|key| OUR_LABELS.iter().any(|it| key.starts_with(it)))
        || live.annotation(RETAINED_BY).is_some()
}

fn references(live: &Value) -> &[Value] {
    live["metadata"]["ownerReferences"].items()
}
