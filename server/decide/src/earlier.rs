//! What the earlier waves of a call did, or in a dry run would have done.

use std::collections::{HashMap, HashSet};

use applyd_merge::{Path, Schema};

use crate::address::{Address, Resource};
use crate::diff::Diff;
use crate::identity::{CRD, Kind};
use crate::refusal::Refusal;

/// The changes that later objects depend on, and the server may not know of.
#[derive(Clone, Default)]
pub struct EarlierChanges {
    /// By each word that the server has for an object's kind, and its name.
    created: HashSet<(String, String)>,
    /// The kinds whose CRD is new or changed.
    redefined: HashMap<Kind, Schema>,
}

impl EarlierChanges {
    /// What one object's apply adds.
    pub fn of(address: &Address, diff: &Diff, is_created: bool) -> Self {
        let mut changes = Self::default();

        if is_created {
            let resource = address.resource();
            for word in [resource.plural.clone(), resource.kind.name.to_lowercase()] {
                changes.created.insert((word, address.name.clone()));
            }
        }

        let spec = Path::fields(["spec"]);
        if address.kind().group_kind() == CRD
            && diff.changes.iter().any(|change| spec.covers(&change.path))
        {
            for Resource { kind, .. } in Resource::defined_by(&diff.after) {
                if let Ok(schema) = Schema::from_crd(&diff.after, &kind.version) {
                    changes.redefined.insert(kind, schema);
                }
            }
        }
        changes
    }

    /// Adds the changes of another object.
    pub fn extend(&mut self, other: Self) {
        self.created.extend(other.created);
        self.redefined.extend(other.redefined);
    }

    /// The schema of a kind whose CRD the call creates or changes.
    pub fn redefined(&self, kind: &Kind) -> Option<&Schema> {
        self.redefined.get(kind)
    }

    /// Whether the server misses only an object that the call creates.
    pub(crate) fn would_supply(&self, refusal: &Refusal) -> bool {
        let Some((word, name)) = refusal.missing() else {
            return false;
        };

        // A binding's missing role is reported under the binding's own kind.
        if word.ends_with("rolebindings") {
            return self.creates("role", name) || self.creates("clusterrole", name);
        }
        self.creates(&word, name)
    }

    pub(crate) fn creates(&self, kind_word: &str, name: &str) -> bool {
        let object = (kind_word.to_owned(), name.to_owned());
        self.created.contains(&object)
    }
}
