//! Making fields ours ahead of an apply, so that the apply can remove them.
//!
//! It serves a migration from former managers, `stringData` that was applied without applyd, and
//! a default that blocks a change. It is a write of its own, so it is previewed first, and undone
//! if the apply then fails.

use std::mem::take;

use applyd_api::v1::FieldPolicy;
use applyd_merge::{
    Entry, FieldSet, ManagedFields, Manager, Path, Schema, UpdateParams, is_empty_container,
};
use serde_json::{Value, json};

use super::{Work, attempt::Attempt};
use crate::{
    cluster::Refusal,
    identity::{SECRET, Subresource},
    normalise::stored_fields,
    object::{Object, Owners, SAVED_COPIES, now, united},
    server_path,
};

/// The server's name for whoever wrote an object that has no managedFields.
pub const UNTRACKED: &str = "before-first-apply";

#[derive(Clone, Default)]
pub struct Takeover {
    /// Who owns what once it is carried out.
    pub owners: ManagedFields,
    /// The entries that are folded into ours.
    pub folded: Vec<Entry>,
    /// Maps and lists to empty first. Emptied by the apply, they would turn into null.
    pub emptied: Vec<(Path, Value)>,
    is_needed: bool,
}

impl Takeover {
    pub fn is_empty(&self) -> bool {
        !self.is_needed
    }

    pub fn of_former_managers(work: &Work, live: Option<&Value>) -> Self {
        let Some(live) = live else {
            return Self::default();
        };
        let Work {
            call,
            manager,
            address,
            ..
        } = work;
        let kind = address.kind();
        // An operator that once replaced its own resource would otherwise strip its user's spec.
        let is_owners_spec = call.is_owner(&work.item) && address.subresource == Subresource::None;
        let is_former = |entry: &Entry| {
            let other = &entry.manager;
            !is_owners_spec
                && other != manager
                && other.subresource == manager.subresource
                && call.migrates_from(&other.name)
        };
        let mut entries = live.owners().entries;
        if entries.is_empty()
            && call.migrates_from(UNTRACKED)
            && address.subresource == Subresource::None
        {
            entries = untracked_owner(work, live);
        }
        let mut folded = Vec::new();
        for entry in entries.iter_mut().filter(|entry| is_former(entry)) {
            let kept = yielded(work, &entry.fields);
            folded.push(Entry {
                fields: take(&mut entry.fields).difference(&kept),
                ..entry.clone()
            });
            entry.fields = kept;
        }
        entries.retain(|entry| !entry.fields.is_empty());
        folded.retain(|entry| !entry.fields.is_empty());
        let mut takeover = Self {
            owners: ManagedFields { entries },
            folded,
            ..Self::default()
        };

        let is_outdated = takeover.owners.entry(manager).is_some_and(|ours| {
            (ours.api_version != kind.api_version() && call.migrates_from(&manager.name))
                || (kind.group_kind() == SECRET && stored_fields(&ours.fields, kind) != ours.fields)
        });
        if is_outdated || !takeover.folded.is_empty() {
            let mut fields = united(&takeover.folded);
            if !takeover.folded.is_empty() && address.subresource == Subresource::None {
                fields = fields.union(&takeover.disown_saved_copies(live));
            }
            takeover.claim(work, &fields);
        }
        takeover
    }

    /// Stale copies go with the tool that kept them, whoever has come to own them since.
    fn disown_saved_copies(&mut self, live: &Value) -> FieldSet {
        let present = SAVED_COPIES
            .into_iter()
            .filter(|key| live["metadata"]["annotations"].get(key).is_some());
        let copies: FieldSet = present
            .map(|key| Path::fields(["metadata", "annotations", key]))
            .collect();
        self.owners
            .entries
            .iter_mut()
            .for_each(|entry| entry.fields = take(&mut entry.fields).difference(&copies));
        self.owners.entries.retain(|entry| !entry.fields.is_empty());
        copies
    }

    fn claim(
        &mut self,
        Work {
            manager, address, ..
        }: &Work,
        fields: &FieldSet,
    ) {
        let fields = stored_fields(
            &self.owners.fields_of(manager).union(fields),
            address.kind(),
        );
        self.owners
            .entries
            .retain(|entry| entry.manager != *manager);
        // Undated, which tells it from the entry of an apply that has changed something.
        let api_version = address.kind().api_version();
        self.owners.entries.push(Entry {
            manager: manager.clone(),
            api_version,
            time: None,
            fields,
        });
        self.is_needed = true;
    }

    /// Takes in what a refusal shows to be in the way, if that is nobody else's. Says whether there was any.
    pub fn extend_to_cure(&mut self, attempt: &Attempt, refusal: &Refusal) -> bool {
        let (work, schema) = (&attempt.work, &attempt.work.schema);
        let Some(live) = attempt
            .live
            .as_ref()
            .filter(|_| !self.owners.entries.is_empty())
        else {
            return false;
        };
        let merged = attempt.forced_merge(self);
        let theirs = self.owners.fields_beside(&work.manager);
        let [in_live, in_body] = [live, &attempt.body].map(|object| schema.finder(object));
        let mut is_extended = false;
        for cause in refusal.faults().filter(|cause| !cause.is_immutability()) {
            let Some(path) = server_path::resolve(schema, &merged, &cause.field) else {
                continue;
            };
            let (Some(present), wanted) = (in_live.get(&path), in_body.get(&path)) else {
                continue;
            };
            if cause.is_emptied() && wanted.is_none_or(is_empty_container) {
                self.emptied.push((
                    path,
                    if present.is_array() {
                        json!([])
                    } else {
                        json!({})
                    },
                ));
                self.claim(work, &FieldSet::default());
            } else if cause.rules_out_field() && wanted.is_none() && !theirs.touches(&path) {
                let place: FieldSet = [path].into_iter().collect();
                self.claim(work, &schema.field_set(live).within(&place).union(&place));
            } else {
                continue;
            }
            is_extended = true;
        }
        is_extended
    }

    /// The live object as it would be afterwards.
    pub fn carried_out_on(&self, schema: &Schema, live: Option<&Value>) -> Option<Value> {
        let mut object = live?.clone();
        self.owners.write_to(&mut object);
        for (path, empty) in &self.emptied {
            if let Some(value) = schema.get_mut(&mut object, path) {
                value.clone_from(empty);
            }
        }
        Some(object)
    }

    /// The `present` owners, with the entries that this altered as they were `before`. None if our
    /// entry is not the one that this wrote: then it never landed, or the apply did too.
    pub fn undone(
        &self,
        manager: &Manager,
        before: &ManagedFields,
        mut present: ManagedFields,
    ) -> Option<ManagedFields> {
        let (written, found) = (self.owners.entry(manager)?, present.entry(manager)?);
        // The server keeps the old time of an entry in which nothing else changes.
        let unaltered = before
            .entry(manager)
            .filter(|old| old.fields == written.fields);
        let is_dated_anew =
            found.time.is_some() && unaltered.is_none_or(|old| old.time != found.time);
        // Other writers can take fields from our entry, but only an apply adds some or dates it.
        if is_dated_anew || !found.fields.is_subset(&written.fields) {
            return None;
        }
        let altered = || {
            before
                .entries
                .iter()
                .filter(|it| it.manager == *manager || !self.owners.entries.contains(it))
        };
        let is_restored = |entry: &Entry| {
            altered().any(|it| it.manager == entry.manager && it.api_version == entry.api_version)
        };
        present
            .entries
            .retain(|entry| entry.manager != *manager && !is_restored(entry));
        present.entries.extend(altered().cloned());
        Some(present)
    }

    /// The former manager from which we inherit `path`.
    pub fn former_owner(&self, path: &Path) -> Option<&Manager> {
        self.folded
            .iter()
            .find(|entry| entry.fields.touches(path))
            .map(|entry| &entry.manager)
    }
}

/// The fields that a YIELD rule leaves to their owner, with the maps and items that hold them.
fn yielded(work: &Work, fields: &FieldSet) -> FieldSet {
    let paths = fields.paths();
    let ruled: FieldSet = paths
        .iter()
        .filter(|path| work.rules.policy(path) == Some(FieldPolicy::Yield))
        .cloned()
        .collect();
    paths
        .into_iter()
        .filter(|path| ruled.touches(path))
        .collect()
}

fn untracked_owner(work: &Work, live: &Value) -> Vec<Entry> {
    let ignored = work
        .address
        .ignores_status()
        .then(|| Path::fields(["status"]));
    let (now, ignored) = (now(), ignored.as_slice());
    let creation = UpdateParams {
        live: None,
        object: live,
        manager: UNTRACKED,
        subresource: "",
        now: &now,
        ignored,
    };
    work.schema.update(creation).owners().entries
}
