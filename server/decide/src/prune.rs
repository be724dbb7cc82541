//! Prune: which of a set's members go.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_merge::{FieldSet, Path};

use crate::address::{Address, defined_kind};
use crate::applyset::{ApplySet, Inventory, set_label, set_of};
use crate::deletion::{Deletion, bears_data};
use crate::error::invalid;
use crate::identity::{CRD, Identity, NAMESPACE, Name, Subresource};
use crate::item::Item;
use crate::live::Live;
use crate::managers::{Managers, applier};
use crate::object::Object;
use crate::request::{ApplyOptions, PruneOptions};
use crate::stage::Stage;

/// Where the call's members are. Fails if it has no objects and may not be empty.
pub fn wanted(
    call: &ApplyOptions,
    options: &PruneOptions,
    items: &[Arc<Item>],
) -> Result<Inventory, ApplyError> {
    if !options.allow_empty && !items.iter().any(|item| call.governs(item)) {
        return Err(invalid(
            "the call has no objects, so prune would delete the whole set; that needs allow_empty",
        ));
    }

    let mut inventory = Inventory::default();
    for item in items {
        if call.is_member(item) && item.address.is_ok() {
            options.set.include(&mut inventory, &item.name);
        }
    }
    Ok(inventory)
}

/// How many waves have to go before a new parent can be created. It may be in a
/// namespace that the call itself creates.
pub fn waves_before_parent(set: &ApplySet, items: &[Arc<Item>], waves: &[Range<usize>]) -> usize {
    let home = Identity::new(NAMESPACE, "", set.namespace());

    match items.iter().find(|item| item.name.identity() == home) {
        Some(home) => waves.partition_point(|wave| wave.start <= home.position),
        None => 0,
    }
}

/// A member that the call lacks.
#[derive(Debug)]
pub struct Candidate {
    /// Where it is.
    pub address: Address,
    /// As it was listed.
    pub live: Live,
}

/// The candidates in the order of deletion. Those of a group can go in parallel.
pub fn in_stages(candidates: &mut [Candidate]) -> Vec<&[Candidate]> {
    let stage = |candidate: &Candidate| Stage::of(candidate.address.kind());

    candidates.sort_by_cached_key(|it| (Reverse(stage(it)), it.address.to_name().identity()));
    candidates.chunk_by(|a, b| stage(a) == stage(b)).collect()
}

/// One call's prune. It learns of each member that stays.
pub struct Prune<'a> {
    call: &'a ApplyOptions,
    options: &'a PruneOptions,
    named: HashSet<Identity>,
    /// One object can be served under two groups, so names do not suffice.
    applied_uids: HashSet<&'a str>,
    /// Where the members that stay are.
    inventory: Inventory,
    needed_namespaces: BTreeSet<String>,
    needed_kinds: BTreeSet<(String, String)>,
}

impl<'a> Prune<'a> {
    /// For a call that has applied all its `items`, which have these uids.
    pub fn new(
        call: &'a ApplyOptions,
        options: &'a PruneOptions,
        items: &[Arc<Item>],
        uids: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ApplyError> {
        let mut prune = Self {
            call,
            options,
            named: items.iter().map(|item| item.name.identity()).collect(),
            applied_uids: uids.into_iter().collect(),
            inventory: wanted(call, options, items)?,
            needed_namespaces: BTreeSet::new(),
            needed_kinds: BTreeSet::new(),
        };

        for item in items {
            prune.note_needs(&item.name);
        }
        if let Some(owner) = &call.owner {
            prune.note_needs(&owner.name);
            prune.applied_uids.insert(&owner.uid);
        }
        Ok(prune)
    }

    /// Whether the call names this object, which then need not be looked at.
    pub fn names(&self, address: &Address) -> bool {
        self.named.contains(&address.to_name().identity())
    }

    /// Whether an object with the set's label, which the call does not name, is
    /// due to go.
    pub fn is_candidate(&self, live: &Live) -> bool {
        !self.applied_uids.contains(live.uid()) && !live.is_terminating() && self.is_member(live)
    }

    /// Why a candidate stays, judged by its latest version.
    pub fn objection(&self, address: &Address, live: &Live) -> Option<String> {
        let reason = if !self.is_member(live) {
            "it has just left the set"
        } else if self.has_foreign_controller(live) {
            "another object controls it"
        } else if self.is_needed(address, live) {
            "an object that stays needs it"
        } else if bears_data(address.kind(), live) && !self.options.allow_data_loss {
            "that would lose data; set allow_data_loss to delete it, or apply \
             it with retain to keep it"
        } else {
            return None;
        };

        Some(format!("it is not pruned, because {reason}"))
    }

    /// How a candidate, or the parent of an empty set, is deleted.
    pub fn deletion(&self) -> Deletion {
        Deletion {
            rests_on_content: true,
            orphan_dependents: false,
            dry_run: self.call.dry_run,
        }
    }

    /// Takes note of a candidate that stays.
    pub fn keep(&mut self, member: &Name) {
        self.options.set.include(&mut self.inventory, member);
        self.note_needs(member);
    }

    /// Where the members that stay are.
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn note_needs(&mut self, object: &Name) {
        let kind = (object.kind.group.clone(), object.kind.name.clone());

        self.needed_kinds.insert(kind);
        self.needed_namespaces.insert(object.namespace.clone());
    }

    /// Deleting a Namespace or a CRD takes its objects along.
    fn is_needed(&self, address: &Address, live: &Live) -> bool {
        match address.kind().group_kind() {
            NAMESPACE => {
                let is_home = address.name == self.options.set.namespace();
                (is_home && !self.inventory.is_empty())
                    || self.needed_namespaces.contains(&address.name)
            }
            CRD => {
                let (group, kind) = defined_kind(live);
                self.needed_kinds.contains(&(group.into(), kind.into()))
            }
            _ => false,
        }
    }

    /// The label alone proves nothing: controllers copy labels, to Endpoints
    /// for one.
    fn is_member(&self, live: &Live) -> bool {
        set_of(live) == Some(self.options.set.id()) && self.our_fields(live).contains(&set_label())
    }

    /// Without an owner, a controller is ours if our manifest named it.
    fn has_foreign_controller(&self, live: &Live) -> bool {
        let Some(controller) = live.controller() else {
            return false;
        };

        match &self.call.owner {
            Some(owner) => !owner.is_named_by(controller),
            None => {
                let references = Path::fields(["metadata", "ownerReferences"]);
                !self.our_fields(live).touches(&references)
            }
        }
    }

    fn our_fields(&self, live: &Live) -> FieldSet {
        let manager = applier(&self.call.manager, Subresource::None);
        live.managed_fields().fields_of(&manager)
    }
}
