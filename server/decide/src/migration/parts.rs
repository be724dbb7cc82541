//! The parts of a list or map that was atomic when we applied it.
//!
//! Once its CRD has it keyed, a set or granular, our entry holds the container
//! and none of its parts. The server would keep those that an apply drops, and
//! they would be nobody's for good.

use applyd_merge::{Entry, FieldSet, ManagedFields, Path, Shape};
use serde_json::Value;

use crate::intent::Intent;
use crate::live::Live;
use crate::managers::Managers;
use crate::object::ancestors;

/// The parts that the manifest drops, and that no other manager has a hand in.
pub fn dropped(intent: &Intent, live: &Live, managed_fields: &ManagedFields) -> FieldSet {
    let (schema, manager) = (intent.schema(), intent.manager());
    let wholes = held_whole(intent, live, managed_fields);
    if wholes.is_empty() {
        return FieldSet::default();
    }

    let mentioned = schema.field_set(intent.manifest());
    let theirs = managed_fields.fields_beside(manager);
    let in_live = schema.finder(live);

    // An item of which another manager has one field needs its other fields.
    let is_theirs = |path: &Path| {
        let mut around = ancestors(path).take_while(|it| !wholes.contains(it));
        theirs.touches(path) || around.any(|it| theirs.touches(&it) && !mentioned.touches(&it))
    };
    let is_default = |path: &Path| {
        let default = schema.at(path).and_then(|node| node.default_value());
        default.is_some() && default == in_live.get(path)
    };

    // The server itself removes a container that nobody wants any part of.
    let staying = wholes.paths().into_iter();
    let staying = staying.filter(|it| mentioned.touches(it) || theirs.touches(it));

    let parts = schema.field_set(live).within(&staying.collect());
    let parts = parts.difference(&wholes).paths().into_iter();
    parts
        .filter(|it| !mentioned.touches(it) && !is_theirs(it) && !is_default(it))
        .collect()
}

/// The containers that have parts, and that we alone hold as a whole.
fn held_whole(intent: &Intent, live: &Live, managed_fields: &ManagedFields) -> FieldSet {
    let (schema, manager) = (intent.schema(), intent.manager());
    let Some(ours) = managed_fields.entry(manager) else {
        return FieldSet::default();
    };

    let mut wholes = ours.fields.leaves();
    wholes.retain(|path| may_have_been_atomic(intent, path));
    if wholes.is_empty() || !has_same_paths(intent, live, ours) {
        return FieldSet::default();
    }

    let mut wholes: FieldSet = wholes.into_iter().collect();
    for entry in &managed_fields.entries {
        if entry.manager != *manager {
            wholes = wholes.difference(&entry.fields.leaves().into_iter().collect());
        }
    }

    // `{}` is held whole too, and invites the server and webhooks to fill it in.
    let in_manifest = schema.finder(intent.manifest());
    let is_invitation = |path: &Path| {
        let wanted = in_manifest.get(path).and_then(Value::as_object);
        wanted.is_some_and(|map| map.is_empty())
    };
    let wholes = wholes.paths().into_iter();
    wholes.filter(|path| !is_invitation(path)).collect()
}

/// No CRD has a say in metadata, and a map at the top, like `spec`, is far more
/// often applied as `{}` than made atomic.
fn may_have_been_atomic(intent: &Intent, path: &Path) -> bool {
    let Some(node) = intent.schema().at(path) else {
        return false;
    };
    let is_container = match node.shape() {
        Shape::List => true,
        Shape::Object => path.steps().len() > 1,
        _ => false,
    };

    is_container && !node.is_atomic() && !Path::fields(["metadata"]).covers(path)
}

/// A migration moves our entry to the manifest's version, where a conversion
/// webhook may have given its fields other paths.
fn has_same_paths(intent: &Intent, live: &Live, ours: &Entry) -> bool {
    let in_live = intent.schema().finder(live);

    ours.api_version == intent.kind().api_version()
        || ours.fields.leaves().iter().all(|path| in_live.has(path))
}
