//! Dry runs that the API server cannot judge whole.
//!
//! It would see the managedFields from before a migration, or lack a Namespace
//! or CRD of the call. So applyd merges, and has the result validated.

use applyd_merge::ApplyFailure;
use json_patch::PatchOperation;
use json_patch::jsonptr::Pointer;
use serde_json::Value;

use crate::diagnosis;
use crate::draft::{Draft, Purpose};
use crate::error::invalid;
use crate::migration::versions;
use crate::object::{Object, entries_except};
use crate::operation::{add, in_metadata, remove};
use crate::remedy::Remedy;
use crate::write;

/// A merged object, and who has yet to validate it.
pub enum Merged {
    /// The server, by this dry-run patch of the live object. Its reply is to
    /// get these managedFields.
    ForServer(write::Patch, Value),
    /// The schema, whose defaults are already filled in.
    ForSchema(Value),
    /// Nobody. A built-in kind's defaults and rules are in the server's code.
    Final(Value),
}

/// What `draft` would make of the object.
pub fn merge(draft: &Draft) -> Result<Merged, Remedy> {
    let intent = draft.intent();
    let mut merged = draft
        .merge(draft.is_forced())
        .map_err(|it| remedy(draft, it))?;

    if draft.purpose() != Purpose::Simulation
        && let Some(live) = draft.live()
    {
        let managed_fields = merged.take_at(&["metadata", "managedFields"]);
        let operations = patch_between(live, &merged);
        let patch = write::Patch {
            dry_run: true,
            ..write::Patch::json(intent.address(), &intent.manager().name, &operations)
        };
        return Ok(Merged::ForServer(patch, managed_fields.unwrap_or_default()));
    }

    let is_custom = !intent.kind().is_built_in(intent.schema()) || intent.is_redefined();
    let is_whole = draft.live().is_some() || intent.address().is_object();
    if !is_custom || !is_whole {
        return Ok(Merged::Final(merged));
    }

    intent.schema().fill_defaults(&mut merged);
    Ok(Merged::ForSchema(merged))
}

/// A dry run of the migration and the apply in one, whose reply is for
/// [`check_tracked`](crate::migration::check_tracked). None unless an entry
/// stays at another version than the manifest.
pub fn trial(draft: &Draft) -> Option<write::Patch> {
    let (intent, managed_fields) = (draft.intent(), &draft.migration()?.managed_fields);
    if versions::elsewhere(intent, managed_fields).is_empty() {
        return None;
    }

    let mut operations = patch_between(draft.live()?, &draft.merge(true).ok()?);
    operations.push(add(
        &in_metadata("managedFields"),
        managed_fields.to_value(),
    ));

    // A write to a subresource cannot change managedFields.
    let (address, manager) = (intent.address().object(), &intent.manager().name);
    Some(write::Patch::json(&address, manager, &operations).as_dry_run())
}

fn remedy(draft: &Draft, failure: ApplyFailure) -> Remedy {
    match failure {
        ApplyFailure::Conflicts(conflicts) => {
            let contested = conflicts.into_iter().map(|it| (it.manager, it.path));
            Remedy::for_conflicts(draft, contested.collect())
        }
        ApplyFailure::Violations(violations) => {
            diagnosis::explain_violations(draft.intent(), &violations).into()
        }
        other => invalid(other.to_string()).into(),
    }
}

/// It replaces whole fields, so that it still fits an object that has changed
/// further down.
fn patch_between(live: &Value, merged: &Value) -> Vec<PatchOperation> {
    let mut operations = replacements(live, merged, Pointer::root(), "metadata");

    let at = Pointer::from_static("/metadata");
    let (old, new) = (&live["metadata"], &merged["metadata"]);
    operations.extend(replacements(old, new, at, "managedFields"));
    operations
}

/// What gives the map `old` the entries of `new`, all but `except`.
fn replacements(old: &Value, new: &Value, at: &Pointer, except: &str) -> Vec<PatchOperation> {
    let mut operations = Vec::new();

    for (key, value) in entries_except(new, &[except]) {
        if old.get(key) != Some(value) {
            operations.push(add(&at.with_trailing_token(key), value.clone()));
        }
    }
    for (key, _) in entries_except(old, &[except]) {
        if new.get(key).is_none() {
            operations.push(remove(&at.with_trailing_token(key)));
        }
    }
    operations
}
