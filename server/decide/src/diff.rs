//! What a write changed: the live object against the API server's reply, and
//! never against the manifest.

use applyd_merge::{Change, Manager, Path, Schema};
use serde_json::Value;

use crate::address::Address;
use crate::identity::Subresource;
use crate::live::Live;
use crate::managers::{Managers, is_entry_of, raw_entries};
use crate::object::{Object, SERVER_SET_METADATA, ancestors, entries_except};

/// Two versions of an object's content, and the changes between them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Diff {
    /// None for a new object.
    pub before: Option<Value>,
    /// What the write left.
    pub after: Value,
    /// A part that comes or goes as a whole is one change.
    pub changes: Vec<Change>,
}

impl Diff {
    /// From `before`, if it existed, to `after`.
    pub fn new(schema: &Schema, address: &Address, before: Option<&Value>, after: &Value) -> Self {
        let before = before.map(|live| content(live, address));
        let after = content(after, address);

        let changes = match &before {
            Some(before) => schema.diff(before, &after),
            None => schema.diff(&address.to_name().bare_manifest(), &after),
        };
        Self {
            before,
            after,
            changes,
        }
    }

    /// Leaves out what others wrote between the read of `live` and the apply
    /// by `manager` that gave `reply`.
    pub(crate) fn without_changes_by_others(
        mut self,
        schema: &Schema,
        manager: &Manager,
        live: &Live,
        reply: &Live,
    ) -> Self {
        let mut entries = raw_entries(live).iter().chain(raw_entries(reply));
        if self.changes.is_empty() || entries.all(|it| is_entry_of(it, manager)) {
            return self;
        }
        let Some(before) = &mut self.before else {
            return self;
        };

        let (old, new) = (live.managed_fields(), reply.managed_fields());
        let ours = old.fields_of(manager).union(&new.fields_of(manager));
        let theirs = new.fields_beside(manager);
        let after = schema.finder(&self.after);

        // Their own entries tell their removals from those that our apply
        // brought about.
        let is_our_removal = |path: &Path| ours.contains(path) && !after.has(path);
        let mut removed = old.fields_beside(manager).difference(&theirs).paths();
        removed.retain(|path| {
            !ours.touches(path)
                && !after.has(path)
                && !ancestors(path).any(|it| is_our_removal(&it))
        });
        schema.omit(before, removed);

        let mut written = theirs.leaves();
        written.retain(|path| !ours.touches(path));
        schema.copy(&self.after, before, written);

        self.changes = schema.diff(before, &self.after);
        self
    }
}

/// The part of an object that a write to `address` can change.
pub fn content(object: &Value, address: &Address) -> Value {
    if address.subresource == Subresource::Status {
        let mut content = address.to_name().bare_manifest();
        if let Some(status) = object.get("status") {
            content.set("status", status.clone());
        }
        return content;
    }

    // managedFields are half of an object, and are not copied only to be dropped.
    let mut content = without(object, &["metadata"]);
    content.set(
        "metadata",
        without(&object["metadata"], &SERVER_SET_METADATA),
    );

    content.take_at(&["metadata", "uid"]);
    content.take_at(&["metadata", "resourceVersion"]);
    if address.ignores_status() {
        content.take_at(&["status"]);
    }
    content
}

fn without(map: &Value, keys: &[&str]) -> Value {
    entries_except(map, keys)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}
