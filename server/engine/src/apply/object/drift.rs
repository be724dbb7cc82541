//! Drift: what other managers have set and the manifest does not mention.

use std::collections::BTreeSet;

use applyd_api::v1::{FieldPolicy, OwnedField};
use applyd_merge::{Path, Step};
use serde_json::Value;

use super::Work;
use crate::object::{Object, Owners, owned_field};

/// Only entries of the subresource being applied count, as only those can be migrated from.
pub fn find(work: &Work, live: &Value) -> Vec<OwnedField> {
    let owners = live.owners();
    let mentioned = work
        .schema
        .field_set(&work.desired)
        .union(&owners.fields_of(&work.manager));
    let is_left_to_others = |path: &Path| {
        matches!(
            work.rules.policy(path),
            Some(FieldPolicy::KeepLive | FieldPolicy::Yield)
        )
    };
    // A list item that is foreign as a whole is named once.
    let outermost = |leaf: &Path| {
        let ancestors = std::iter::successors(leaf.parent(), Path::parent);
        let items = ancestors.filter(|path| matches!(path.steps().last(), Some(Step::Key(_))));
        items
            .take_while(|item| !mentioned.touches(item))
            .last()
            .unwrap_or_else(|| leaf.clone())
    };
    let others = owners
        .entries
        .iter()
        .filter(|it| it.manager != work.manager);
    let present = work.schema.finder(live);
    let mut drift = BTreeSet::new();
    for entry in others.filter(|entry| entry.manager.subresource == work.manager.subresource) {
        for leaf in entry.fields.leaves() {
            if !mentioned.touches(&leaf) && !is_left_to_others(&leaf) && present.has(&leaf) {
                drift.insert((outermost(&leaf), &entry.manager));
            }
        }
    }
    drift
        .iter()
        .map(|(path, manager)| owned_field(path, manager))
        .collect()
}
