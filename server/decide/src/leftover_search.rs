//! Where to look for what a former operator has left, and when that is done.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;

use crate::address::{Address, Collection, Resource};
use crate::cutoff::Cutoff;
use crate::digest::stable_hash;
use crate::item::Item;
use crate::live::Live;
use crate::request::ApplyOptions;
use crate::take_over::Leftovers;

/// The search of one call with `take_over`. No label narrows its lists, so the
/// set's parent notes when it is done.
#[derive(Debug)]
#[non_exhaustive]
pub struct Search {
    /// What it looks for.
    pub leftovers: Leftovers,
    /// The groups and kinds that the call names for it.
    pub kinds: BTreeSet<(String, String)>,
    /// Stands for all that decides what it finds and deletes. Clusters hold it.
    pub mark: String,
    /// The parents of the set under its former names. It began with those.
    pub previous: Vec<Address>,
    /// Those of the call's own objects.
    resources: BTreeSet<Arc<Resource>>,
    namespaces: BTreeSet<String>,
    is_owner_namespaced: bool,
}

impl Search {
    /// None without `take_over`, and for a call without members. That leaves no
    /// parent to note the search in, and may be a clean-up that must delete nothing.
    pub fn of(call: &ApplyOptions, items: &[Arc<Item>]) -> Option<Self> {
        let (options, prune) = (call.take_over.as_ref()?, call.prune.as_ref()?);
        let (owner, leftovers) = (call.owner.as_ref()?, Leftovers::of(call)?);
        if !items.iter().any(|item| call.is_member(item)) {
            return None;
        }

        let mut resources = BTreeSet::new();
        let mut namespaces = BTreeSet::from([prune.set.namespace().to_owned()]);
        for item in items.iter().filter(|item| call.governs(item)) {
            let (Ok(address), true) = (&item.address, owner.reaches(&item.name)) else {
                continue;
            };

            // A set with a name has siblings, which may be yet to adopt the rest.
            if prune.set.name().is_empty() {
                resources.insert(Arc::clone(&address.collection.resource));
            }
            if address.resource().namespaced {
                namespaces.insert(item.name.namespace.clone());
            }
        }

        let (managers, kinds) = (&options.managers, &options.kinds);
        Some(Self {
            leftovers,
            kinds: kinds.clone(),
            mark: stable_hash(&json!([owner.uid, managers, kinds, prune.allow_data_loss])),
            previous: prune
                .previous
                .iter()
                .map(|it| it.parent().clone())
                .collect(),
            resources,
            namespaces,
            is_owner_namespaced: !owner.namespace().is_empty(),
        })
    }

    /// Whether `live` is a leftover. There is no cutoff before the set has begun.
    pub fn finds(&self, address: &Address, live: &Live, cutoff: Option<&Cutoff>) -> bool {
        self.leftovers.includes(address, live)
            && cutoff.is_none_or(|it| it.admits(live, self.leftovers.former_entries(live)))
    }

    /// Where to list. `named` is how the cluster serves [`Self::kinds`].
    pub fn collections(&self, named: Vec<Arc<Resource>>) -> BTreeSet<Collection> {
        let mut kinds = BTreeSet::new();
        let mut collections = BTreeSet::new();

        for resource in self.resources.iter().chain(&named) {
            let can_refer = resource.namespaced || !self.is_owner_namespaced;
            if can_refer && kinds.insert(resource.kind.group_kind()) {
                let collection = |it: &String| Collection::new(Arc::clone(resource), it);
                collections.extend(self.namespaces.iter().map(collection));
            }
        }
        collections
    }
}
