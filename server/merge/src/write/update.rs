//! Ownership after a create, replace or patch.

use std::{collections::HashMap, mem::take};

use serde_json::{Value, json};

use super::{Comparison, NEVER_OWNED, api_version};
use crate::{Entry, ManagedFields, Manager, Operation, Path, Schema};

const MAX_UPDATE_ENTRIES: usize = 10;

/// One write that is not an apply.
#[derive(Clone, Copy, Debug)]
pub struct UpdateParams<'a> {
    /// The stored object, with its managedFields; `None` for a create.
    pub live: Option<&'a Value>,
    /// The object to store, with its defaults filled in.
    pub object: &'a Value,
    /// The field manager's name.
    pub manager: &'a str,
    /// The subresource; empty for the object itself.
    pub subresource: &'a str,
    /// The time to record, in RFC 3339.
    pub now: &'a str,
    /// What this endpoint cannot write, and so never owns.
    pub ignored: &'a [Path],
}

impl Schema {
    /// The object to store, with its new managedFields. The writer takes all that it changed or
    /// added, and never conflicts.
    ///
    /// Except through a subresource, the object's own managedFields replace the live ones, and
    /// `[]` or `[{}]` clears them. An object without any stays so until it is applied to.
    pub fn update(&self, params: UpdateParams) -> Value {
        let mut owners = starting_owners(params);
        if params.live.is_none() || !owners.entries.is_empty() {
            owners.adapt_to(self);
            self.record_update(&mut owners, params);
            fold_oldest_updates(&mut owners);
        }
        let mut object = params.object.clone();
        owners.write_to(&mut object);
        object
    }

    pub(super) fn record_update(&self, owners: &mut ManagedFields, params: UpdateParams) {
        let ignored = params.ignored.iter().cloned().collect();
        let comparison = Comparison::new(
            self,
            params.live.unwrap_or(&self.blank()),
            params.object,
            &ignored,
        );

        let name = if params.manager.is_empty() {
            "unknown"
        } else {
            params.manager
        };
        let mut entry = Entry {
            manager: updater(name, params.subresource),
            api_version: api_version(params.object),
            time: Some(params.now.to_owned()),
            fields: comparison.written.clone().difference(&NEVER_OWNED),
        };
        owners.give_up(comparison);
        if !entry.fields.is_empty() {
            if let Some(previous) = owners.take(&entry) {
                entry.fields.absorb(&previous.fields);
            }
            owners.entries.push(entry);
        }
    }
}

fn updater(name: &str, subresource: &str) -> Manager {
    Manager {
        name: name.to_owned(),
        operation: Operation::Update,
        subresource: subresource.to_owned(),
    }
}

fn starting_owners(params: UpdateParams) -> ManagedFields {
    if params.subresource.is_empty() {
        let sent = &params.object["metadata"]["managedFields"];
        if *sent == json!([]) || *sent == json!([{}]) {
            return ManagedFields::default();
        }
        if let Ok(sent) = ManagedFields::of(params.object)
            && !sent.entries.is_empty()
        {
            return sent;
        }
    }
    params
        .live
        .and_then(|live| ManagedFields::of(live).ok())
        .unwrap_or_default()
}

/// Keeps the Update entries within their limit by folding the oldest into one `ancient-changes`
/// entry for each version. A version's oldest entry waits for a second, since alone it saves nothing.
fn fold_oldest_updates(owners: &mut ManagedFields) {
    let is_update = |entry: &Entry| entry.manager.operation == Operation::Update;
    let mut excess = owners
        .entries
        .iter()
        .filter(|entry| is_update(entry))
        .count()
        .saturating_sub(MAX_UPDATE_ENTRIES);
    if excess == 0 {
        return;
    }
    owners.entries.sort_by_cached_key(Entry::position);
    let ancient = updater("ancient-changes", "");
    let mut oldest: HashMap<String, Entry> = HashMap::new();
    // An earlier fold is the place for the next, whatever its age.
    for entry in owners
        .entries
        .extract_if(.., |entry| entry.manager == ancient)
    {
        oldest.insert(entry.api_version.clone(), entry);
    }
    for entry in take(&mut owners.entries) {
        if excess == 0 || !is_update(&entry) {
            owners.entries.push(entry);
        } else if let Some(fold) = oldest.get_mut(&entry.api_version) {
            let fields = take(&mut fold.fields).union(&entry.fields);
            *fold = Entry {
                manager: ancient.clone(),
                fields,
                ..entry
            };
            excess -= 1;
        } else {
            oldest.insert(entry.api_version.clone(), entry);
        }
    }
    owners.entries.extend(oldest.into_values());
}
