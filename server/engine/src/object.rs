//! Reading and editing Kubernetes objects that are held as JSON.

use applyd_api::v1::{ApplyError, ErrorKind, FieldManager, OwnedField};
use applyd_merge::{Entry, FieldSet, ManagedFields, Manager, Operation, Path, Step};
use serde_json::{Map, Value};

use crate::failure::{Detail, failure};

/// Metadata that the server writes and no client may claim. uid and resourceVersion are not
/// here: a client sends those as preconditions.
pub const SERVER_SET_METADATA: [&str; 6] = [
    "managedFields",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "generation",
    "selfLink",
];

/// Annotations in which client-side tools keep a copy of what they last applied.
pub const SAVED_COPIES: [&str; 4] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
    "kapp.k14s.io/original-diff",
    "kapp.k14s.io/original-diff-md5",
];

pub trait Object {
    /// This value as a string, or "" if it is anything else.
    fn text(&self) -> &str;
    /// This value as a list, or an empty one if it is anything else.
    fn items(&self) -> &[Value];
    fn name(&self) -> &str;
    fn uid(&self) -> &str;
    fn resource_version(&self) -> &str;
    fn is_terminating(&self) -> bool;
    /// The owner reference that is marked as controller.
    fn controller(&self) -> Option<&Value>;
    /// Its managedFields. Like the API server, this takes unreadable ones for none.
    fn owners(&self) -> ManagedFields;
    /// The map below these keys, made if it is absent. None if something else is in the way.
    fn map_at(&mut self, keys: &[&str]) -> Option<&mut Map<String, Value>>;
    /// Removes the value below these keys.
    fn take_at(&mut self, keys: &[&str]) -> Option<Value>;
    fn set_metadata(&mut self, key: &str, value: impl Into<Value>);
}

impl Object for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn name(&self) -> &str {
        self["metadata"]["name"].text()
    }

    fn uid(&self) -> &str {
        self["metadata"]["uid"].text()
    }

    fn resource_version(&self) -> &str {
        self["metadata"]["resourceVersion"].text()
    }

    fn is_terminating(&self) -> bool {
        !self["metadata"]["deletionTimestamp"].is_null()
    }

    fn controller(&self) -> Option<&Value> {
        self["metadata"]["ownerReferences"]
            .items()
            .iter()
            .find(|owner| owner["controller"] == true)
    }

    fn owners(&self) -> ManagedFields {
        ManagedFields::of(self).unwrap_or_default()
    }

    fn map_at(&mut self, keys: &[&str]) -> Option<&mut Map<String, Value>> {
        keys.iter().try_fold(self.as_object_mut()?, |map, key| {
            map.entry(*key)
                .or_insert_with(|| Map::new().into())
                .as_object_mut()
        })
    }

    fn take_at(&mut self, keys: &[&str]) -> Option<Value> {
        let (last, parents) = keys.split_last()?;
        parents
            .iter()
            .try_fold(self, |value, key| value.get_mut(key))?
            .as_object_mut()?
            .remove(*last)
    }

    fn set_metadata(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(metadata) = self.map_at(&["metadata"]) {
            metadata.insert(key.to_owned(), value.into());
        }
    }
}

/// Fails if the uid or resourceVersion that the caller put in `manifest` does not hold for `live`.
/// As on the server, a resourceVersion does not stop an absent object from being created.
pub fn check_preconditions(manifest: &Value, live: Option<&Value>) -> Result<(), ApplyError> {
    let (uid, version) = (manifest.uid(), manifest.resource_version());
    let (field, problem) = match live {
        None if !uid.is_empty() => (
            "uid",
            "the object with this uid is gone; leave the uid out to create it",
        ),
        Some(live) if !uid.is_empty() && live.uid() != uid => {
            ("uid", "the name now belongs to another object")
        }
        Some(live) if !matches!(version, "" | "0") && live.resource_version() != version => (
            "resourceVersion",
            "the object has changed; read it again, or leave resourceVersion out",
        ),
        _ => return Ok(()),
    };
    let message = format!("the precondition on {field} failed: {problem}");
    Err(failure(ErrorKind::Stale, message).at([&Path::fields(["metadata", field])]))
}

/// The identity under which `name` applies to an object or one of its subresources.
pub fn applier(name: &str, subresource: &str) -> Manager {
    Manager {
        name: name.to_owned(),
        operation: Operation::Apply,
        subresource: subresource.to_owned(),
    }
}

/// Whether an entry of managedFields, as JSON, is `manager`'s. Comparing entries as they are saves
/// parsing their fields.
pub fn is_entry_of(entry: &Value, manager: &Manager) -> bool {
    entry["manager"] == manager.name
        && entry["operation"] == manager.operation.to_string()
        && entry["subresource"].text() == manager.subresource
}

pub fn api_manager(manager: &Manager) -> FieldManager {
    FieldManager {
        name: manager.name.clone(),
        operation: manager.operation.to_string(),
        subresource: manager.subresource.clone(),
    }
}

pub fn owned_field(path: &Path, manager: &Manager) -> OwnedField {
    OwnedField {
        path: path.to_string(),
        manager: Some(api_manager(manager)),
    }
}

pub trait Owners {
    fn entry(&self, manager: &Manager) -> Option<&Entry>;
    fn fields_of(&self, manager: &Manager) -> FieldSet;
    /// What all the other managers own.
    fn fields_beside(&self, manager: &Manager) -> FieldSet;
}

impl Owners for ManagedFields {
    fn entry(&self, manager: &Manager) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.manager == *manager)
    }

    fn fields_of(&self, manager: &Manager) -> FieldSet {
        united(
            self.entries
                .iter()
                .filter(|entry| entry.manager == *manager),
        )
    }

    fn fields_beside(&self, manager: &Manager) -> FieldSet {
        united(
            self.entries
                .iter()
                .filter(|entry| entry.manager != *manager),
        )
    }
}

pub fn united<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> FieldSet {
    entries
        .into_iter()
        .fold(FieldSet::default(), |all, entry| all.union(&entry.fields))
}

/// The present, as Kubernetes writes times.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// A map's entries, but for those with these keys. Any other value has none.
pub fn entries_except<'a>(
    map: &'a Value,
    keys: &[&str],
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    map.as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !keys.contains(&key.as_str()))
}

/// The nearest list item that `path` lies strictly below.
pub fn enclosing_item(path: &Path) -> Option<Path> {
    std::iter::successors(path.parent(), Path::parent).find(|ancestor| {
        ancestor
            .steps()
            .last()
            .is_some_and(|step| !matches!(step, Step::Field(_)))
    })
}

/// One more step of a JSON pointer (RFC 6901).
pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}
