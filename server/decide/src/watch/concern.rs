//! What of an object matters to a set, and which watch shows it.

use applyd_api::v1::FieldPolicy;
use applyd_merge::Path;

use crate::applyset::{ID, PART_OF};
use crate::identity::Subresource;
use crate::item::Item;
use crate::normalise::stored_path;
use crate::readiness::Criteria;
use crate::request::ApplyOptions;

/// Which objects of a kind one watch of the API server is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selection {
    /// The parents of sets.
    Parents,
    /// The members of sets.
    Members,
    /// Objects that have no label of ours: retained ones, owners, and those that
    /// are only read. All arrive, and only those of interest are kept.
    Unlabelled,
}

impl Selection {
    /// The watch that shows `item`. A subresource of anything but the owner has none.
    pub fn of(call: &ApplyOptions, item: &Item) -> Option<Self> {
        if call.is_member(item) {
            return Some(Self::Members);
        }

        let is_owners = is_owners(call, item) && item.options.subresource != Subresource::Scale;
        (call.governs(item) || is_owners).then_some(Self::Unlabelled)
    }

    /// Its label selector.
    pub fn labels(self) -> &'static str {
        match self {
            Self::Parents => ID,
            Self::Members => PART_OF,
            Self::Unlabelled => "",
        }
    }
}

/// What an object is to a set. It can be several of these at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// A member, or a retained object.
    #[default]
    Child,
    /// One that the manifests were made from.
    Read,
    /// The set's parent.
    Parent,
    /// The set's owner, with the part of it that is applied, if any is.
    Owner(Option<Subresource>),
}

impl Role {
    /// That of an object which a call applies.
    pub fn of(call: &ApplyOptions, item: &Item) -> Self {
        if is_owners(call, item) {
            return Self::Owner(Some(item.options.subresource));
        }
        Self::Child
    }
}

/// A call without prune is only ever covered for the status of an owner.
fn is_owners(call: &ApplyOptions, item: &Item) -> bool {
    call.is_owner(item) || (call.prune.is_none() && !item.is_object())
}

/// The changes of one object after which an Apply could do or say something else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Concern {
    pub(super) role: Role,
    /// What others have added counts too, and not only what we applied.
    pub(super) is_broad: bool,
    pub(super) criteria: Criteria,
    pub(super) watched: Vec<Path>,
    pub(super) kept: Vec<Path>,
    pub(super) yielded: Vec<Path>,
}

impl Concern {
    /// For an object that no manifest says more about.
    pub fn plain(role: Role) -> Self {
        Self {
            role,
            ..Self::default()
        }
    }

    /// For an object that a call has applied, or has failed to.
    pub fn of(call: &ApplyOptions, item: &Item, has_failed: bool) -> Self {
        let options = &item.options;
        let stored = |path| stored_path(path, &item.name.kind);
        let ruled = |policy| options.rules.paths_with(policy).map(stored).collect();

        // After a failure, any change may be the one that clears the way.
        let is_broad = has_failed
            || item.restarts_others
            || call.report_drift
            || !call.migrate_from.is_empty();
        Self {
            role: Role::of(call, item),
            is_broad,
            criteria: item.criteria.clone(),
            watched: options.watch_fields.iter().map(stored).collect(),
            kept: ruled(FieldPolicy::KeepLive),
            yielded: ruled(FieldPolicy::Yield),
        }
    }

    /// What the object is to the set.
    pub fn role(&self) -> Role {
        self.role
    }

    /// What its readiness is judged by, if that matters. An owner's is what the
    /// caller derives from ours.
    pub fn criteria(&self) -> Option<&Criteria> {
        (self.role == Role::Child).then_some(&self.criteria)
    }

    /// The part of the object that is applied.
    pub(super) fn subresource(&self) -> Subresource {
        match self.role {
            Role::Owner(Some(subresource)) => subresource,
            _ => Subresource::None,
        }
    }
}
