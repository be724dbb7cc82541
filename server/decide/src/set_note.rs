//! What an owner says of each set that its finalizer is there for.
//!
//! A set's parent goes with its namespace, and tells other managers nothing. The
//! owner lasts as long as the finalizer does. Clusters hold this format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::address::{Address, Collection};
use crate::applyset::{ApplySet, Inventory};
use crate::object::{Object, entries_except};
use crate::owner::Owner;

/// Not `applyd.io/`: operators copy annotations to their objects, where those are options.
const PREFIX: &str = "sets.applyd.io/";

/// By their annotations' keys.
pub type SetNotes = BTreeMap<String, SetNote>;

/// One set with members that cannot refer to the owner.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SetNote {
    pub(crate) owner_uid: String,
    pub(crate) field_manager: String,
    pub(crate) set_name: String,
    pub(crate) finalizer: String,
    /// It never narrows, so a late call cannot hide a later one's members.
    inventory: String,
    /// The managers and names of the sets whose notes it has taken in.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    previous: BTreeSet<(String, String)>,
}

impl SetNote {
    pub(crate) fn new(owner: &Owner, set: &ApplySet, finalizer: &str, at: &Inventory) -> Self {
        Self {
            owner_uid: owner.uid.clone(),
            field_manager: set.manager().to_owned(),
            set_name: set.name().to_owned(),
            finalizer: finalizer.to_owned(),
            inventory: at.to_string(),
            previous: BTreeSet::new(),
        }
    }

    /// Where such members are, or have been.
    pub(crate) fn inventory(&self) -> Inventory {
        Inventory::parse(&self.inventory)
    }

    /// The manager and name of each set that it stands for.
    pub(crate) fn sets(&self) -> impl Iterator<Item = (String, String)> {
        self.previous.iter().cloned().chain([self.own_set()])
    }

    /// Makes it stand for all that `other` does.
    pub(crate) fn take_in(&mut self, other: &Self) {
        let own = self.own_set();

        self.inventory = self.inventory().union(&other.inventory()).to_string();
        self.previous.extend(other.sets().filter(|it| *it != own));
    }

    fn own_set(&self) -> (String, String) {
        (self.field_manager.clone(), self.set_name.clone())
    }
}

pub(crate) fn key(set: &ApplySet) -> String {
    format!("{PREFIX}{}", set.parent().name)
}

/// Those that were written for this very owner. A copy from another object is none.
pub(crate) fn read(owner: &Owner, live: &Value) -> SetNotes {
    let note = |(key, text): (&String, &Value)| {
        key.strip_prefix(PREFIX)?;
        let note: SetNote = serde_json::from_str(text.text()).ok()?;

        (note.owner_uid == owner.uid && live.uid() == owner.uid).then(|| (key.clone(), note))
    };

    let annotations = entries_except(&live["metadata"]["annotations"], &[]);
    annotations.filter_map(note).collect()
}

/// The Namespace that `owner` is in, if any.
pub fn namespace_of(owner: &Owner) -> Option<Address> {
    let name = owner.namespace();
    (!name.is_empty()).then(|| Collection::namespaces().address(name))
}

/// Whether it was the deletion of its Namespace that deleted the owner. Only then
/// may a note stand in for a parent: an earlier delete may have been an orphaning,
/// which nothing but the parent would show. Times have whole seconds, so a tie
/// proves nothing. Kubernetes waits five before it empties a Namespace.
pub fn went_with_namespace(owner: &Value, namespace: &Value) -> bool {
    let deleted = |live: &Value| live.metadata_time("deletionTimestamp");

    let times = deleted(namespace).zip(deleted(owner));
    times.is_some_and(|(namespace, owner)| namespace < owner)
}
