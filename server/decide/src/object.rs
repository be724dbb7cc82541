//! Reading and editing Kubernetes objects that are held as JSON.

use applyd_merge::{Path, Step};
use jiff::Timestamp;
use serde_json::{Map, Value};

/// Metadata that the server writes and no client may claim. uid and
/// resourceVersion are not here: a client sends those as preconditions.
pub(crate) const SERVER_SET_METADATA: [&str; 6] = [
    "managedFields",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "generation",
    "selfLink",
];

/// Annotations in which client-side tools keep a copy of what they applied.
pub const SAVED_COPIES: [&str; 4] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
    "kapp.k14s.io/original-diff",
    "kapp.k14s.io/original-diff-md5",
];

/// An object, or a part of one. What is missing reads as empty.
pub trait Object {
    /// This value as a string.
    fn text(&self) -> &str;
    /// This value as a list.
    fn items(&self) -> &[Value];
    /// `metadata.name`.
    fn name(&self) -> &str;
    /// `metadata.uid`.
    fn uid(&self) -> &str;
    /// `metadata.resourceVersion`.
    fn resource_version(&self) -> &str;
    /// Whether it has a deletionTimestamp.
    fn is_terminating(&self) -> bool;
    /// A field of `metadata` that is a time, such as `creationTimestamp`.
    fn metadata_time(&self, key: &str) -> Option<Timestamp>;
    /// The owner reference that is marked as controller.
    fn controller(&self) -> Option<&Value>;
    /// The map below these keys, made if it is absent or null. None if something
    /// else is in the way.
    fn map_at(&mut self, keys: &[&str]) -> Option<&mut Map<String, Value>>;
    /// Removes the value below these keys.
    fn take_at(&mut self, keys: &[&str]) -> Option<Value>;
    /// Sets a field at the top.
    fn set(&mut self, key: &str, value: impl Into<Value>);
    /// Sets a field of `metadata`.
    fn set_metadata(&mut self, key: &str, value: impl Into<Value>);
    /// The value of an annotation.
    fn annotation(&self, key: &str) -> Option<&str>;
    /// Whether a comma-separated annotation has this word, in any case.
    fn annotation_lists(&self, key: &str, word: &str) -> bool;
    /// Sets an annotation, or with None removes it.
    fn set_annotation(&mut self, key: &str, value: Option<String>);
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

    fn metadata_time(&self, key: &str) -> Option<Timestamp> {
        self["metadata"][key].text().parse().ok()
    }

    fn controller(&self) -> Option<&Value> {
        let references = self["metadata"]["ownerReferences"].items();
        references.iter().find(|owner| owner["controller"] == true)
    }

    fn map_at(&mut self, keys: &[&str]) -> Option<&mut Map<String, Value>> {
        let mut map = self.as_object_mut()?;
        for key in keys {
            let field = map.entry(*key).or_insert(Value::Null);
            if field.is_null() {
                *field = Map::new().into();
            }
            map = field.as_object_mut()?;
        }
        Some(map)
    }

    fn take_at(&mut self, keys: &[&str]) -> Option<Value> {
        let (last, parents) = keys.split_last()?;
        let parent = parents.iter().try_fold(self, |it, key| it.get_mut(key))?;
        parent.as_object_mut()?.remove(*last)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(fields) = self.as_object_mut() {
            fields.insert(key.to_owned(), value.into());
        }
    }

    fn set_metadata(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(metadata) = self.map_at(&["metadata"]) {
            metadata.insert(key.to_owned(), value.into());
        }
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self["metadata"]["annotations"][key].as_str()
    }

    fn annotation_lists(&self, key: &str, word: &str) -> bool {
        let mut words = self.annotation(key).unwrap_or_default().split(',');
        words.any(|it| it.trim().eq_ignore_ascii_case(word))
    }

    fn set_annotation(&mut self, key: &str, value: Option<String>) {
        if value.is_none() && self.annotation(key).is_none() {
            return;
        }
        let Some(annotations) = self.map_at(&["metadata", "annotations"]) else {
            return;
        };

        match value {
            Some(value) => annotations.insert(key.to_owned(), value.into()),
            None => annotations.remove(key),
        };
        // An empty map would be claimed as a value.
        if annotations.is_empty() {
            self.take_at(&["metadata", "annotations"]);
        }
    }
}

/// A time as Kubernetes writes it, in whole seconds.
pub(crate) fn rfc3339(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// A map's entries, but for those with these keys. Any other value has none.
pub(crate) fn entries_except<'a>(
    map: &'a Value,
    keys: &[&str],
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let entries = map.as_object().into_iter().flatten();
    entries.filter(|(key, _)| !keys.contains(&key.as_str()))
}

/// The paths that lead to `path`, the nearest first.
pub(crate) fn ancestors(path: &Path) -> impl Iterator<Item = Path> + use<> {
    std::iter::successors(path.parent(), Path::parent)
}

/// The nearest list item that `path` lies strictly below.
pub(crate) fn enclosing_item(path: &Path) -> Option<Path> {
    ancestors(path).find(|it| !matches!(it.steps(), [] | [.., Step::Field(_)]))
}

/// Whether `path` names an item of a keyed list.
pub(crate) fn is_keyed_item(path: &Path) -> bool {
    matches!(path.steps(), [.., Step::Key(_)])
}
