//! KEEP_LIVE: a live value stays, whoever set it.

use std::borrow::Cow;

use applyd_api::v1::FieldPolicy;
use applyd_merge::{FieldSet, ManagedFields, Path, Step};
use serde_json::Value;

use crate::diff::content;
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::Managers;
use crate::object::{enclosing_item, is_keyed_item};
use crate::precondition::Precondition;

/// Rewrites `body` so that applying it changes no kept value. Returns the
/// precondition that this needs.
///
/// A field that another manager owns is left out, so that an autoscaler never
/// conflicts with us. Any other is sent as it is, since leaving out a field of
/// ours would remove it.
pub(crate) fn keep(
    intent: &Intent,
    live: Option<&Live>,
    managed_fields: &ManagedFields,
    body: &mut Value,
) -> Precondition {
    let (schema, manifest) = (intent.schema(), intent.manifest());
    let live = live.map_or(Value::Null, |it| content(it, intent.address()));
    let (in_live, in_manifest) = (schema.finder(&live), schema.finder(manifest));

    // A rule about part of a list item does not bring back an item that the
    // manifest has dropped.
    let mut kept = named(intent, &live);
    kept.retain(|path| enclosing_item(path).is_none_or(|it| in_manifest.has(&it)));
    schema.copy(&live, body, kept.iter().cloned());

    // The manifest still gives what is not live yet, or has a longer rule.
    let mut unkept = parts(intent, manifest, &kept);
    unkept.retain(|path| !is_kept(intent, path) || !in_live.has(path));
    schema.copy(manifest, body, unkept);

    let ours = managed_fields.fields_of(intent.manager());
    let theirs = managed_fields.fields_beside(intent.manager());

    let mut left_out = theirs.within(&kept.iter().cloned().collect()).paths();
    left_out.retain(|it| is_keyed_item(it) && !ours.touches(it) && !in_manifest.has(it));
    left_out.extend(parts(intent, &live, &kept));
    left_out.retain(|path| {
        if is_kept(intent, path) {
            theirs.contains(path)
        } else {
            !in_manifest.has(path)
        }
    });

    // Giving up our share is safe only while the other still has theirs.
    let gives_up_share = left_out.iter().any(|path| ours.contains(path));
    schema.omit(body, left_out);

    if gives_up_share || !kept_values(intent, body).is_empty() {
        Precondition::ResourceVersion
    } else if kept.is_empty() {
        Precondition::None
    } else {
        Precondition::Uid
    }
}

/// The manifest without its kept values, and where they were. Once all of them
/// are live, what the manifest says for them is moot.
pub fn without_kept_values(intent: &Intent) -> (Cow<'_, Value>, Vec<Path>) {
    let mut manifest = Cow::Borrowed(intent.manifest());
    let kept = kept_values(intent, &manifest);

    if !kept.is_empty() {
        intent
            .schema()
            .omit(manifest.to_mut(), kept.iter().cloned());
    }
    (manifest, kept)
}

/// Whether `live` has every kept value that the manifest has.
pub fn are_all_live(intent: &Intent, live: &Value) -> bool {
    let live = intent.schema().finder(live);
    let kept = kept_values(intent, intent.manifest());

    kept.iter().all(|path| live.has(path))
}

fn kept_values(intent: &Intent, object: &Value) -> Vec<Path> {
    let is_set_member = |path: &Path| matches!(path.steps(), [.., Step::Member(_)]);

    let mut values = parts(intent, object, &named(intent, object));
    values.retain(|path| is_kept(intent, path) && !is_set_member(path));
    values
}

fn is_kept(intent: &Intent, path: &Path) -> bool {
    intent.rules().policy(path) == Some(FieldPolicy::KeepLive)
}

/// The places in `object` that KEEP_LIVE rules name.
fn named(intent: &Intent, object: &Value) -> Vec<Path> {
    let rules = intent.rules().paths_with(FieldPolicy::KeepLive);
    intent.schema().expand_all(object, &rules.collect())
}

/// The smallest parts of `object` at or below `places` that can be owned,
/// without the keys of list items.
fn parts(intent: &Intent, object: &Value, places: &[Path]) -> Vec<Path> {
    if places.is_empty() {
        return Vec::new();
    }

    let fields = intent.schema().field_set(object);
    let roots: FieldSet = places.iter().cloned().collect();
    let mut parts = fields.within(&roots).leaves();

    // A place within an atomic value is in no field set.
    let present = intent.schema().finder(object);
    let is_in_atomic = |place: &&Path| !fields.touches(place) && present.has(place);
    parts.extend(places.iter().filter(is_in_atomic).cloned());

    parts.retain(|path| !is_key_field(path));
    parts
}

fn is_key_field(path: &Path) -> bool {
    match path.steps() {
        [.., Step::Key(key), Step::Field(field)] => key.iter().any(|(it, _)| it == field),
        _ => false,
    }
}
