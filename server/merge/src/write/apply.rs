//! Server-side apply.

use std::fmt;

use serde_json::Value;

use super::{
    Comparison, NEVER_OWNED, UpdateParams, api_version, last_applied, merge::merge,
    release::release, without_managed_fields,
};
use crate::{
    Entry, FieldSet, FieldsError, ManagedFields, Manager, Operation, Path, Schema, Violation, go,
};

/// One apply.
#[derive(Clone, Copy, Debug)]
pub struct ApplyParams<'a> {
    /// The stored object, with its managedFields; `None` to create it.
    pub live: Option<&'a Value>,
    /// The manifest.
    pub config: &'a Value,
    /// The field manager's name.
    pub manager: &'a str,
    /// The subresource; empty for the object itself.
    pub subresource: &'a str,
    /// Take conflicting fields from their owners.
    pub force: bool,
    /// The time to record, in RFC 3339.
    pub now: &'a str,
    /// What this endpoint cannot write, such as `.status` on the object itself. It is never owned
    /// nor in conflict. It is still merged: restoring it is up to the caller.
    pub ignored: &'a [Path],
}

/// A field that an apply would change and that someone else owns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The owner.
    pub manager: Manager,
    /// The version that the owner wrote in.
    pub api_version: String,
    /// The field.
    pub path: Path,
}

impl Conflict {
    /// The owner as the API server names it after `conflict with`.
    pub fn owner(&self) -> String {
        let mut owner = go::quote(&self.manager.name);
        if !self.manager.subresource.is_empty() {
            owner += &format!(" with subresource {}", go::quote(&self.manager.subresource));
        }
        if self.manager.operation == Operation::Update {
            owner += &format!(" using {}", self.api_version);
        }
        owner
    }
}

/// Why an apply was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApplyFailure {
    /// The manifest does not fit the schema.
    #[error("{}", .0.iter().map(Violation::to_string).collect::<Vec<_>>().join("; "))]
    Violations(Vec<Violation>),
    /// Others own fields that would change.
    #[error(fmt = describe_conflicts)]
    Conflicts(Vec<Conflict>),
    /// The manifest has managedFields of its own.
    #[error("a manifest to apply has no metadata.managedFields")]
    ManagedFieldsInConfig,
    /// The live object's managedFields cannot be read.
    #[error(transparent)]
    UnreadableOwners(#[from] FieldsError),
}

fn describe_conflicts(conflicts: &[Conflict], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let lines = conflicts
        .iter()
        .map(|it| format!("{} belongs to {}", it.path.server_spelling(), it.owner()));
    write!(
        f,
        "the apply conflicts: {}",
        Vec::from_iter(lines).join("; ")
    )
}

impl Schema {
    /// The object after an apply, with its new managedFields, and before defaults and validation.
    pub fn apply(&self, params: ApplyParams) -> Result<Value, ApplyFailure> {
        let ApplyParams { config, .. } = params;
        if !config["metadata"]["managedFields"].is_null() {
            return Err(ApplyFailure::ManagedFieldsInConfig);
        }
        let violations = self.check(config);
        if !violations.is_empty() {
            return Err(ApplyFailure::Violations(violations));
        }

        let live = params
            .live
            .map_or_else(|| self.blank(), without_managed_fields);
        let ignored: FieldSet = params.ignored.iter().cloned().collect();
        let mut others = self.owners_before(params)?;
        let mut entry = Entry {
            manager: Manager {
                name: params.manager.to_owned(),
                operation: Operation::Apply,
                subresource: params.subresource.to_owned(),
            },
            api_version: api_version(config),
            time: None,
            fields: self.field_set(config).outside(&ignored),
        };

        let mut object = live.clone();
        merge(self.root(), &mut object, config);
        if let Some(previous) = others.take(&entry) {
            release(self, &mut object, &previous.fields, &entry.fields, &others);
            entry.time = previous.time;
        }

        let comparison = Comparison::new(self, &live, &object, &ignored);
        if !params.force {
            let inherited = last_applied::inherited(self, params.manager, &live);
            let contested = comparison.written.clone().difference(&inherited);
            let conflicts = conflicts(&others, &contested);
            if !conflicts.is_empty() {
                return Err(ApplyFailure::Conflicts(conflicts));
            }
        }
        others.give_up(comparison);

        if object != live {
            entry.time = Some(params.now.to_owned());
        }
        entry.fields = entry.fields.difference(&NEVER_OWNED);
        if !entry.fields.is_empty() {
            others.entries.push(entry);
        }
        others.write_to(&mut object);
        last_applied::refresh(params.manager, config, &mut object);
        Ok(object)
    }

    /// The live object's owners. One that has none is all `before-first-apply`'s.
    fn owners_before(&self, params: ApplyParams) -> Result<ManagedFields, FieldsError> {
        let Some(live) = params.live else {
            return Ok(ManagedFields::default());
        };
        let mut owners = ManagedFields::of(live)?;
        owners.adapt_to(self);
        if owners.entries.is_empty() {
            let ApplyParams {
                subresource,
                now,
                ignored,
                ..
            } = params;
            let manager = "before-first-apply";
            self.record_update(
                &mut owners,
                UpdateParams {
                    live: None,
                    object: live,
                    manager,
                    subresource,
                    now,
                    ignored,
                },
            );
        }
        Ok(owners)
    }
}

/// In the server's order: by owner, and at each level a map's own fields before the deeper ones.
fn conflicts(owners: &ManagedFields, contested: &FieldSet) -> Vec<Conflict> {
    let mut entries: Vec<_> = owners.entries.iter().collect();
    entries.sort_by_key(|entry| (&entry.manager, &entry.api_version));
    let of_entry = |entry: &Entry| {
        let mut paths = entry.fields.intersection(contested).paths();
        paths.sort_by_cached_key(|path| {
            let steps = path.steps().iter().cloned().zip(1..);
            steps
                .map(|(step, depth)| (depth < path.steps().len(), step))
                .collect::<Vec<_>>()
        });
        let Entry {
            manager,
            api_version,
            ..
        } = entry;
        let conflict = |path| Conflict {
            manager: manager.clone(),
            api_version: api_version.clone(),
            path,
        };
        paths.into_iter().map(conflict).collect::<Vec<_>>()
    };
    entries.into_iter().flat_map(of_entry).collect()
}
