//! What a write changed: the live object against the API server's reply, never against the manifest.

use applyd_merge::{Change, FieldSet, Finder, Manager, Path, Schema};
use serde_json::Value;

use crate::{
    cluster::Address,
    identity::Subresource,
    object::{Object, Owners, SERVER_SET_METADATA, entries_except, is_entry_of},
};

/// Two versions of an object's content, and the changes between them.
pub struct Comparison {
    /// None for a new object.
    pub before: Option<Value>,
    pub after: Value,
    pub changes: Vec<Change>,
}

impl Comparison {
    pub fn new(schema: &Schema, address: &Address, before: Option<&Value>, after: &Value) -> Self {
        let (before, after) = (
            before.map(|live| content(live, address)),
            content(after, address),
        );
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

    /// Leaves out what others wrote between the read of `live` and `manager`'s apply, which gave `reply`.
    pub fn without_foreign_writes(
        mut self,
        schema: &Schema,
        manager: &Manager,
        live: &Value,
        reply: &Value,
    ) -> Self {
        let mut entries = [live, reply]
            .into_iter()
            .flat_map(|it| it["metadata"]["managedFields"].items());
        let may_be_foreign =
            !self.changes.is_empty() && entries.any(|entry| !is_entry_of(entry, manager));
        let Some(before) = self.before.as_mut().filter(|_| may_be_foreign) else {
            return self;
        };
        let (old, new) = (live.owners(), reply.owners());
        let ours = old.fields_of(manager).union(&new.fields_of(manager));
        let theirs = new.fields_beside(manager);
        let after = schema.finder(&self.after);
        // Their own entries tell their removals from those that our apply brought about.
        let dropped = old
            .fields_beside(manager)
            .difference(&theirs)
            .paths()
            .into_iter();
        schema.omit(
            before,
            dropped
                .filter(|it| !ours.touches(it) && !after.has(it) && !under_ours(&ours, &after, it)),
        );
        schema.copy(
            &self.after,
            before,
            theirs
                .leaves()
                .into_iter()
                .filter(|path| !ours.touches(path)),
        );
        self.changes = schema.diff(before, &self.after);
        self
    }
}

/// Whether `path` went with a part that was ours.
fn under_ours(ours: &FieldSet, after: &Finder, path: &Path) -> bool {
    std::iter::successors(path.parent(), Path::parent)
        .any(|parent| ours.contains(&parent) && !after.has(&parent))
}

/// The part of an object that a write to `address` can change.
pub fn content(object: &Value, address: &Address) -> Value {
    if address.subresource == Subresource::Status {
        let mut status = address.to_name().bare_manifest();
        if let Some((fields, value)) = status.as_object_mut().zip(object.get("status")) {
            fields.insert("status".into(), value.clone());
        }
        return status;
    }
    // managedFields are half of an object, and are not copied only to be dropped.
    let without = |map: &Value, keys: &[&str]| -> Value {
        entries_except(map, keys)
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    let mut content = without(object, &["metadata"]);
    if let Some(fields) = content.as_object_mut() {
        fields.insert(
            "metadata".into(),
            without(&object["metadata"], &SERVER_SET_METADATA),
        );
    }
    content.take_at(&["metadata", "uid"]);
    content.take_at(&["metadata", "resourceVersion"]);
    if address.ignores_status() {
        content.take_at(&["status"]);
    }
    content
}
