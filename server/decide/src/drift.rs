//! Drift: what other managers have set and the manifest does not mention.

use std::collections::BTreeSet;

use applyd_api::v1::{FieldPolicy, OwnedField};
use applyd_merge::{FieldSet, Path};

use crate::intent::Intent;
use crate::live::Live;
use crate::managers::{Managers, owned_field};
use crate::object::{ancestors, is_keyed_item};

/// Only entries of the subresource being applied count, as only those can be
/// migrated from.
pub fn find(intent: &Intent, live: &Live) -> Vec<OwnedField> {
    let (schema, manager) = (intent.schema(), intent.manager());
    let ours = live.managed_fields().fields_of(manager);
    let mentioned = schema.field_set(intent.manifest()).union(&ours);
    let present = schema.finder(live);

    let is_drift = |path: &Path| {
        let is_left_to_others = matches!(
            intent.rules().policy(path),
            Some(FieldPolicy::KeepLive | FieldPolicy::Yield)
        );
        !mentioned.touches(path) && !is_left_to_others && present.has(path)
    };

    let mut drift = BTreeSet::new();
    for entry in &live.managed_fields().entries {
        let other = &entry.manager;
        if other == manager || other.subresource != manager.subresource {
            continue;
        }
        for leaf in entry.fields.leaves().into_iter().filter(is_drift) {
            drift.insert((outermost(leaf, &mentioned), other));
        }
    }

    let drift = drift.iter();
    drift
        .map(|(path, other)| owned_field(path, other))
        .collect()
}

/// A list item that is foreign as a whole is named once.
fn outermost(leaf: Path, mentioned: &FieldSet) -> Path {
    ancestors(&leaf)
        .filter(is_keyed_item)
        .take_while(|item| !mentioned.touches(item))
        .last()
        .unwrap_or(leaf)
}
