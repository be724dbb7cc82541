//! KEEP_LIVE: a live value stays, whoever set it.

use std::borrow::Cow;

use applyd_api::v1::FieldPolicy;
use applyd_merge::{FieldSet, ManagedFields, Path, Step};
use serde_json::Value;

use super::{Work, attempt::Guard};
use crate::{
    comparison::content,
    object::{Owners, enclosing_item},
};

/// Rewrites `body` so that applying it changes no kept value, and returns the guard that this needs.
///
/// A field that another manager owns is left out, so that an autoscaler never conflicts with us.
/// Any other is sent as it is, since leaving out a field of ours would remove it.
pub fn keep(work: &Work, live: Option<&Value>, owners: &ManagedFields, body: &mut Value) -> Guard {
    if work
        .rules
        .paths_with(FieldPolicy::KeepLive)
        .next()
        .is_none()
    {
        return Guard::None;
    }
    let Work {
        schema, desired, ..
    } = work;
    let live = live
        .map(|live| content(live, &work.address))
        .unwrap_or_default();
    let (ours, theirs) = (
        owners.fields_of(&work.manager),
        owners.fields_beside(&work.manager),
    );

    let [in_live, in_desired] = [&live, desired].map(|object| schema.finder(object));

    // A rule about part of a list item does not bring back an item that the manifest has dropped.
    let mut kept = named(work, &live);
    kept.retain(|path| enclosing_item(path).is_none_or(|item| in_desired.has(&item)));
    schema.copy(&live, body, kept.iter().cloned());
    let unkept = parts(work, desired, &kept)
        .into_iter()
        .filter(|path| !is_kept(work, path) || !in_live.has(path));
    schema.copy(desired, body, unkept);

    let their_items = theirs
        .within(&kept.iter().cloned().collect())
        .paths()
        .into_iter()
        .filter(|path| {
            matches!(path.steps().last(), Some(Step::Key(_)))
                && !ours.touches(path)
                && !in_desired.has(path)
        });
    let is_left_out = |path: &Path| {
        if is_kept(work, path) {
            theirs.contains(path)
        } else {
            !in_desired.has(path)
        }
    };
    let left_out: Vec<_> = their_items
        .chain(parts(work, &live, &kept))
        .filter(is_left_out)
        .collect();
    // Giving up our share is safe only while the other still has theirs.
    let gives_up_share = left_out.iter().any(|path| ours.contains(path));
    schema.omit(body, left_out);

    if gives_up_share || !kept_values(work, body).is_empty() {
        Guard::Version
    } else if kept.is_empty() {
        Guard::None
    } else {
        Guard::Uid
    }
}

/// The manifest without its kept values, and where they were: once all are live, what it says for
/// them is moot.
pub fn without_kept_values(work: &Work) -> (Cow<'_, Value>, Vec<Path>) {
    let (mut manifest, kept) = (
        Cow::Borrowed(&work.desired),
        kept_values(work, &work.desired),
    );
    if !kept.is_empty() {
        work.schema.omit(manifest.to_mut(), kept.iter().cloned());
    }
    (manifest, kept)
}

pub fn are_all_live(work: &Work, live: &Value) -> bool {
    let live = work.schema.finder(live);
    kept_values(work, &work.desired)
        .iter()
        .all(|path| live.has(path))
}

fn kept_values(work: &Work, object: &Value) -> Vec<Path> {
    let mut values = parts(work, object, &named(work, object));
    values.retain(|path| {
        is_kept(work, path) && !matches!(path.steps().last(), Some(Step::Member(_)))
    });
    values
}

fn is_kept(work: &Work, path: &Path) -> bool {
    work.rules.policy(path) == Some(FieldPolicy::KeepLive)
}

/// The places in `object` that KEEP_LIVE rules name.
fn named(work: &Work, object: &Value) -> Vec<Path> {
    work.rules
        .paths_with(FieldPolicy::KeepLive)
        .flat_map(|rule| work.schema.expand(object, rule))
        .collect()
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
    let present = work.schema.finder(object);
    let within_atomic = places
        .iter()
        .filter(|place| !fields.touches(place) && present.has(place));
    below
        .into_iter()
        .chain(within_atomic.cloned())
        .filter(|path| !is_key_field(path))
        .collect()
}

fn is_key_field(path: &Path) -> bool {
    matches!(path.steps(), [.., Step::Key(key), Step::Field(field)] if key.iter().any(|(name, _)| name == field))
}
