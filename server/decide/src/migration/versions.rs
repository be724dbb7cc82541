//! Entries in managedFields that are at another version than the manifest.
//!
//! For each write, the server reads the object in the version of every entry.
//! Without a conversion webhook that only changes its apiVersion, so the object
//! may not fit. Then an apply is refused, and any other write goes through and
//! loses all managedFields.

use std::mem::take;

use applyd_merge::{Entry, ManagedFields, Operation};

use crate::intent::Intent;

/// The entries that the object may not fit. A built-in kind converts properly.
pub fn elsewhere<'a>(intent: &Intent, managed_fields: &'a ManagedFields) -> Vec<&'a Entry> {
    if intent.kind().is_built_in(intent.schema()) {
        return Vec::new();
    }

    let version = intent.kind().api_version();
    let entries = managed_fields.entries.iter();
    entries.filter(|it| it.api_version != version).collect()
}

/// Whether the entry is our manager's, or the call names its manager.
pub fn may_move(intent: &Intent, entry: &Entry) -> bool {
    let name = &entry.manager.name;
    *name == intent.manager().name || intent.call().migrates_from(name)
}

/// Moves the entries that may move to the manifest's version.
pub fn move_entries(intent: &Intent, managed_fields: &mut ManagedFields) {
    let mut entries: Vec<Entry> = Vec::new();

    for mut entry in take(&mut managed_fields.entries) {
        if may_move(intent, &entry) {
            entry.api_version = intent.kind().api_version();
        }

        // A manager that updates has an entry for each version that it wrote in.
        let twin = entries.iter_mut().find(|it| {
            it.manager.operation == Operation::Update
                && (&it.manager, &it.api_version) == (&entry.manager, &entry.api_version)
        });
        match twin {
            Some(twin) => twin.fields = take(&mut twin.fields).union(&entry.fields),
            None => entries.push(entry),
        }
    }
    managed_fields.entries = entries;
}
