//! KEEP_LIVE: a live value stays, whoever set it.

use std::borrow::Cow;

use applyd_api::v1::FieldPolicy;
use applyd_merge::{FieldSet, ManagedFields, Path, Step};
use serde_json::Value;

use super::{Work, attempt::Guard};
use crate::{
    comparison::content,
    object::{Owners, enclosing_item, omit},
};

/// Rewrites `body` so that applying it changes no kept value, and returns the guard that this needs.
///
/// A field that another manager owns is left out, so that an autoscaler never conflicts with us.
/// Any other is sent as it is, since leaving out a field of ours would remove it.
pub fn keep(work: &Work, live: Option<&Value>, owners: &ManagedFields, body: &mut Value) -> Guard {
    if work.rules.paths_with(FieldPolicy::KeepLive).next().is_none() {
        return Guard::None;
    }
    let Work { schema, desired, .. } = work;
    let live = live.map(|live| content(live, &work.address)).unwrap_or_default();
    let (ours, theirs) = (owners.fields_of(&work.manager), owners.fields_beside(&work.manager));

    // A rule about part of a list item does not bring back an item that the manifest has dropped.
    let mut kept = named(work, &live);
    kept.retain(|path| enclosing_item(path).is_none_or(|item| schema.get(desired, &item).is_some()));
    for path in &kept {
        schema.copy(&live, body, path);
    }
    for path in parts(work, desired, &kept) {
        if !is_kept(work, &path) || schema.get(&live, &path).is_none() {
            schema.copy(desired, body, &path);
        }
    }
    let mut guard = if kept.is_empty() { Guard::None } else { Guard::Uid };
    let their_items = theirs.paths().into_iter().filter(|path| {
        matches!(path.steps().last(), Some(Step::Key(_)))
            && kept.iter().any(|rule| rule.covers(path))
            && !ours.touches(path)
            && schema.get(desired, path).is_none()
    });
    for path in their_items.chain(parts(work, &live, &kept)) {
        let is_dropped = !is_kept(work, &path) && schema.get(desired, &path).is_none();
        if is_dropped || (is_kept(work, &path) && theirs.contains(&path)) {
            omit(schema, body, &path);
            // Giving up our share is safe only while the other still has theirs.
            guard = guard.max(if ours.contains(&path) { Guard::Version } else { Guard::Uid });
        }
    }
    if kept_values(work, body).is_empty() { guard } else { Guard::Version }
}

/// The manifest with each kept value blanked: once all are live, what it says for them is moot.
pub fn without_kept_values(work: &Work) -> Cow<'_, Value> {
    let mut manifest = Cow::Borrowed(&work.desired);
    for path in kept_values(work, &work.desired) {
        if let Some(value) = work.schema.get_mut(manifest.to_mut(), &path) {
            *value = Value::Null;
        }
    }
    manifest
}

pub fn are_all_live(work: &Work, live: &Value) -> bool {
    kept_values(work, &work.desired).iter().all(|path| work.schema.get(live, path).is_some())
}

fn kept_values(work: &Work, object: &Value) -> Vec<Path> {
    let mut values = parts(work, object, &named(work, object));
    values.retain(|path| is_kept(work, path) && !matches!(path.steps().last(), Some(Step::Member(_))));
    values
}

fn is_kept(work: &Work, path: &Path) -> bool {
    work.rules.policy(path) == Some(FieldPolicy::KeepLive)
}

/// The places in `object` that KEEP_LIVE rules name.
fn named(work: &Work, object: &Value) -> Vec<Path> {
    work.rules.paths_with(FieldPolicy::KeepLive).flat_map(|rule| work.schema.expand(object, rule)).collect()
}

/// The smallest parts of `object` at or below `places` that can be owned, without the keys of list items.
fn parts(work: &Work, object: &Value, places: &[Path]) -> Vec<Path> {
    if places.is_empty() {
        return Vec::new();
    }
    let fields = work.schema.field_set(object);
    let roots: FieldSet = places.iter().cloned().collect();
    let below = fields.within(&roots).leaves();
    // A place within an atomic value is in no field set.
    let within_atomic =
        places.iter().filter(|place| !fields.touches(place) && work.schema.get(object, place).is_some());
    below.into_iter().chain(within_atomic.cloned()).filter(|path| !is_key_field(path)).collect()
}

fn is_key_field(path: &Path) -> bool {
    matches!(path.steps(), [.., Step::Key(key), Step::Field(field)] if key.iter().any(|(name, _)| name == field))
}
