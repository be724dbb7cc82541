//! The writes that carry out a migration, and those that undo it.

use applyd_merge::{Entry, ManagedFields, Operation, Path, Schema, Step};
use json_patch::PatchOperation;
use json_patch::jsonptr::PointerBuf;
use serde_json::{Value, json};

use super::fields::Migration;
use super::versions;
use crate::address::Address;
use crate::identity::Kind;
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::{Managers, raw_entries};
use crate::object::{Object, entries_except};
use crate::operation::{add, in_metadata, replace};
use crate::record::{RECREATING, Record};
use crate::refusal::Refusal;
use crate::retention::RETAINED_BY;
use crate::{put_back, take_over, write};

/// The first write, which gives `live` the new managedFields.
pub fn claim(intent: &Intent, migration: &Migration, live: &Live) -> write::Patch {
    set_managed_fields(intent, live, &migration.managed_fields)
}

/// The second write, if any map or list has to be emptied. Emptied by the
/// apply, it would turn into null.
pub fn empty(intent: &Intent, migration: &Migration, live: &Live) -> Option<write::Patch> {
    set_values(intent, live, &migration.emptied)
}

/// For the reply to a dry run that sets managedFields. Fails if the server has
/// dropped them, because the object does not fit the version of an entry.
pub fn check_tracked(reply: &Value) -> Result<(), Box<Refusal>> {
    if raw_entries(reply).is_empty() {
        return Err(Refusal::unfit_for_entry().into());
    }
    Ok(())
}

/// Gives an object that was made as `record` has it the managers that it had.
pub fn hand_back(intent: &Intent, record: &Record, live: &Live) -> write::Patch {
    let mut old = ManagedFields::of(record.object()).unwrap_or_default();
    let mark = if record.is_growth() {
        Path::fields(["metadata", "annotations", RECREATING])
    } else {
        put_back::path()
    };

    // The mark is ours, so that the next apply that succeeds removes it.
    let manager = intent.manager();
    match old.entries.iter_mut().find(|it| it.manager == *manager) {
        Some(ours) => {
            ours.fields.insert(&mark);
        }
        None if record.is_growth() => old.entries.push(Entry {
            manager: manager.clone(),
            api_version: intent.kind().api_version(),
            time: None,
            fields: [mark].into_iter().collect(),
        }),
        None => {}
    }
    set_managed_fields(intent, live, &old)
}

/// What puts an object back as it was before a migration.
#[derive(Debug)]
pub struct Undo {
    values: Vec<(Path, Value)>,
    managed_fields: ManagedFields,
}

impl Undo {
    /// None if `live` is not as the migration of `original` left it. Then that
    /// never landed, or the apply did too.
    pub fn new(
        intent: &Intent,
        migration: &Migration,
        original: &Live,
        live: &Live,
    ) -> Option<Self> {
        if live.uid() != original.uid() || !is_half_done(intent, migration, original, live)? {
            return None;
        }
        // Another call has finished the take-over. Without the former operator's
        // reference, no later one could take its fields again.
        let is_retained = |it: &Live| it.annotation(RETAINED_BY).is_some();
        if take_over::takes_fields(intent.call(), original)
            && is_retained(live)
            && !is_retained(original)
        {
            return None;
        }

        let (manager, schema) = (intent.manager(), intent.schema());
        let written = &migration.managed_fields.entries;
        let mut altered = original.managed_fields().entries.clone();
        altered.retain(|entry| entry.manager == *manager || !written.contains(entry));

        // A former manager may have written since. What it added would be nobody's.
        for old in altered.iter_mut().filter(|it| it.manager != *manager) {
            let is_same =
                |it: &&Entry| it.manager == old.manager && it.api_version == old.api_version;
            if let Some(now) = live.managed_fields().entries.iter().find(is_same) {
                old.fields = now.fields.clone().union(&old.fields);
            }
        }

        let is_restored = |entry: &Entry| {
            let mut altered = altered.iter();
            altered.any(|it| it.manager == entry.manager && it.api_version == entry.api_version)
        };
        let is_moved = |entry: &Entry| {
            written.contains(entry) && !original.managed_fields().entries.contains(entry)
        };
        let mut entries = live.managed_fields().entries.clone();
        entries.retain(|it| it.manager != *manager && !is_restored(it) && !is_moved(it));

        // An applier has one entry, and may have applied since it was moved.
        altered.retain(|old| {
            old.manager.operation == Operation::Update
                || entries.iter().all(|it| it.manager != old.manager)
        });
        entries.extend(altered);

        let values = migration
            .emptied
            .iter()
            .filter(|(path, empty)| schema.get(live, path) == Some(empty))
            .filter_map(|(path, _)| Some((path.clone(), schema.get(original, path)?.clone())));
        Some(Self {
            values: values.collect(),
            managed_fields: ManagedFields { entries },
        })
    }

    /// This goes first, since it makes its sender the values' manager.
    pub fn values(&self, intent: &Intent, live: &Live) -> Option<write::Patch> {
        set_values(intent, live, &self.values)
    }

    /// This hands the fields back.
    pub fn managed_fields(&self, intent: &Intent, live: &Live) -> write::Patch {
        set_managed_fields(intent, live, &self.managed_fields)
    }

    /// The same write in the version of an old entry, for an object that does
    /// not fit that version. None if all entries are at the manifest's.
    pub fn in_old_version(&self, intent: &Intent, live: &Live) -> Option<write::Patch> {
        let old = *versions::elsewhere(intent, &self.managed_fields).first()?;
        let kind = Kind::parse(&old.api_version, &intent.kind().name).ok()?;

        // An entry's apiVersion is any text, and must not lead to another object.
        if kind.group != intent.kind().group {
            return None;
        }

        let mut patch = self.managed_fields(intent, live);
        patch.address = patch.address.in_version(kind);
        Some(patch)
    }

    /// For the reply to a dry run of that write. Fails if it lacks more of
    /// `live` than the defaults that a read puts back.
    pub fn check_lossless(
        intent: &Intent,
        live: &Live,
        mut reply: Value,
    ) -> Result<(), Box<Refusal>> {
        check_tracked(&reply)?;
        intent.schema().prune_unknown(&mut reply);
        intent.schema().fill_defaults(&mut reply);

        let content = |object| entries_except(object, &["apiVersion", "metadata"]);
        if content(live).any(|(key, value)| reply.get(key) != Some(value)) {
            let message = "a write in the old version would lose a value";
            return Err(Refusal::new(422, message).into());
        }
        Ok(())
    }
}

/// Whether our entry in `live` is still the one that the migration wrote.
fn is_half_done(
    intent: &Intent,
    migration: &Migration,
    original: &Live,
    live: &Live,
) -> Option<bool> {
    let manager = intent.manager();
    let written = migration.managed_fields.entry(manager)?;
    let found = live.managed_fields().entry(manager)?;

    // The server keeps the old time of an entry in which nothing else changes.
    let old = original.managed_fields().entry(manager);
    let has_old_time =
        old.is_some_and(|old| old.fields == written.fields && old.time == found.time);

    // Other writers can take fields from our entry, but only an apply adds some
    // or dates it.
    Some((found.time.is_none() || has_old_time) && found.fields.is_subset(&written.fields))
}

fn set_managed_fields(
    intent: &Intent,
    live: &Live,
    managed_fields: &ManagedFields,
) -> write::Patch {
    // The server takes an empty list for "no change", and one empty entry for
    // "none".
    let value = if managed_fields.entries.is_empty() {
        json!([{}])
    } else {
        managed_fields.to_value()
    };
    let operation = add(&in_metadata("managedFields"), value);

    // A write to a subresource cannot change managedFields.
    guarded(intent, &intent.address().object(), live, vec![operation])
}

fn set_values(intent: &Intent, live: &Live, values: &[(Path, Value)]) -> Option<write::Patch> {
    if values.is_empty() {
        return None;
    }

    let operations = values.iter().filter_map(|(path, value)| {
        let pointer = pointer(intent.schema(), live, path)?;
        Some(replace(&pointer, value.clone()))
    });
    Some(guarded(
        intent,
        intent.address(),
        live,
        operations.collect(),
    ))
}

/// Replacing the resourceVersion makes a lost race a 409, where a `test` would
/// be an opaque 422.
fn guarded(
    intent: &Intent,
    address: &Address,
    live: &Live,
    mut operations: Vec<PatchOperation>,
) -> write::Patch {
    let version = in_metadata("resourceVersion");
    operations.push(replace(&version, live.resource_version()));

    write::Patch::json(address, &intent.manager().name, &operations)
}

fn pointer(schema: &Schema, object: &Value, path: &Path) -> Option<PointerBuf> {
    let Some(parent) = path.parent() else {
        return Some(PointerBuf::root());
    };
    let mut pointer = pointer(schema, object, &parent)?;

    if let [.., Step::Field(name)] = path.steps() {
        pointer.push_back(name);
    } else {
        let item = schema.get(object, path)?;
        let items = schema.get(object, &parent)?.items();
        pointer.push_back(items.iter().position(|other| other == item)?);
    }
    Some(pointer)
}
