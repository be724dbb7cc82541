//! Field managers, and the fields that they own.

use applyd_api::v1::{ApplyError, FieldManager, OwnedField};
use applyd_merge::{Entry, FieldSet, ManagedFields, Manager, Operation, Path};
use serde_json::Value;

use crate::error::invalid;
use crate::identity::Subresource;
use crate::object::Object;

/// The server's name for whoever wrote an object that has no managedFields.
pub(crate) const UNTRACKED: &str = "before-first-apply";

/// Fails if one of the names and prefixes in `option` would match any manager.
pub(crate) fn check_patterns(option: &str, patterns: &[String]) -> Result<(), ApplyError> {
    if patterns
        .iter()
        .any(|it| it.trim_end_matches('*').is_empty())
    {
        return Err(invalid(format!(
            "{option} takes managers' names or prefixes, such as \"kubectl*\""
        )));
    }
    Ok(())
}

pub(crate) fn matches_any(patterns: &[String], manager: &str) -> bool {
    let names_it = |name: &String| match name.strip_suffix('*') {
        Some(prefix) => manager.starts_with(prefix),
        None => manager == name,
    };

    patterns.iter().any(names_it)
}

/// The identity under which `name` applies to an object or a subresource.
pub fn applier(name: &str, subresource: Subresource) -> Manager {
    Manager {
        name: name.to_owned(),
        operation: Operation::Apply,
        subresource: subresource.as_str().to_owned(),
    }
}

/// The API's form of a manager.
pub fn api_manager(manager: &Manager) -> FieldManager {
    FieldManager {
        name: manager.name.clone(),
        operation: manager.operation.to_string(),
        subresource: manager.subresource.clone(),
    }
}

pub(crate) fn owned_field(path: &Path, manager: &Manager) -> OwnedField {
    OwnedField {
        path: path.to_string(),
        manager: Some(api_manager(manager)),
    }
}

/// An object's managedFields as JSON. Comparing entries as they are saves
/// parsing their fields.
pub(crate) fn raw_entries(object: &Value) -> &[Value] {
    object["metadata"]["managedFields"].items()
}

pub(crate) fn is_entry_of(entry: &Value, manager: &Manager) -> bool {
    entry["manager"] == manager.name
        && entry["operation"] == manager.operation.to_string()
        && entry["subresource"].text() == manager.subresource
}

pub(crate) trait Managers {
    fn entry(&self, manager: &Manager) -> Option<&Entry>;

    fn fields_of(&self, manager: &Manager) -> FieldSet;

    /// What all the other managers own.
    fn fields_beside(&self, manager: &Manager) -> FieldSet;
}

impl Managers for ManagedFields {
    fn entry(&self, manager: &Manager) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.manager == *manager)
    }

    fn fields_of(&self, manager: &Manager) -> FieldSet {
        union(self.entries.iter().filter(|it| it.manager == *manager))
    }

    fn fields_beside(&self, manager: &Manager) -> FieldSet {
        union(self.entries.iter().filter(|it| it.manager != *manager))
    }
}

pub(crate) fn union<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> FieldSet {
    let entries = entries.into_iter();
    entries.fold(FieldSet::default(), |all, entry| all.union(&entry.fields))
}
