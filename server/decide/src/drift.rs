//! Drift: what the object has from others, and the manifest does not mention.

use std::collections::BTreeSet;

use applyd_api::v1::{FieldPolicy, OwnedField};
use applyd_merge::{FieldSet, Path, Step};

use crate::diff::content;
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::{Managers, owned_field, union};
use crate::migration::versions;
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

    let owned = drift.iter().map(|(path, other)| owned_field(path, other));
    let unowned = unowned(intent, live).into_iter().filter(is_drift);
    let unowned = unowned.map(|path| OwnedField {
        path: path.to_string(),
        manager: None,
    });
    owned.chain(unowned).collect()
}

/// The outermost list items and map keys that nobody owns. Only a CRD's schema
/// tells them from defaults, and only the paths of one version can be compared.
fn unowned(intent: &Intent, live: &Live) -> Vec<Path> {
    let (schema, managed_fields) = (intent.schema(), live.managed_fields());
    if intent.kind().is_built_in(schema)
        || managed_fields.entries.is_empty()
        || !versions::elsewhere(intent, managed_fields).is_empty()
    {
        return Vec::new();
    }

    let owned = union(&managed_fields.entries);
    let is_default = |path: &Path| {
        let mut around = ancestors(path).take_while(|it| !owned.touches(it));
        around.any(|it| {
            schema
                .at(&it)
                .is_some_and(|node| node.default_value().is_some())
        })
    };
    let is_item_or_key = |path: &Path| match (path.steps(), path.parent()) {
        ([.., Step::Field(name)], Some(parent)) => schema
            .at(&parent)
            .is_some_and(|map| map.element().is_some() && map.declared_field(name).is_none()),
        _ => true,
    };

    // Whoever holds a list or map without any of its parts may hold all of it.
    let mut skipped: FieldSet = owned.leaves().into_iter().collect();
    skipped.insert(&Path::fields(["metadata"]));

    let parts = schema.field_set(&content(live, intent.address()));
    let mut parts = parts.outside(&skipped).paths();
    parts.retain(|it| !owned.touches(it) && is_item_or_key(it) && !is_default(it));

    let all: FieldSet = parts.iter().cloned().collect();
    parts.retain(|path| !ancestors(path).any(|it| all.contains(&it)));
    parts
}

/// A list item that is foreign as a whole is named once.
fn outermost(leaf: Path, mentioned: &FieldSet) -> Path {
    ancestors(&leaf)
        .filter(is_keyed_item)
        .take_while(|item| !mentioned.touches(item))
        .last()
        .unwrap_or(leaf)
}
