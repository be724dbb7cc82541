//! Which fields become ours.

use std::mem::take;

use applyd_api::v1::FieldPolicy;
use applyd_merge::{
    Entry, FieldSet, ManagedFields, Manager, Path, Step, UpdateParams, is_empty_container,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{parts, versions};
use crate::applyset::set_label;
use crate::error::listed;
use crate::identity::SECRET;
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::{Managers, UNTRACKED, union};
use crate::normalise::stored_fields;
use crate::object::{SAVED_COPIES, rfc3339};
use crate::refusal::Refusal;
use crate::{cause_path, ownership, take_over};

/// What `kubectl rollout restart` writes into a pod template.
const RESTARTED_AT: [&str; 3] = [
    "metadata",
    "annotations",
    "kubectl.kubernetes.io/restartedAt",
];

/// A rewrite of an object's managedFields.
#[derive(Clone, Debug, Default)]
pub struct Migration {
    /// Who owns what once it is carried out.
    pub(crate) managed_fields: ManagedFields,
    /// The entries that are folded into ours.
    folded: Vec<Entry>,
    /// Maps and lists to empty first, with their empty values.
    pub(super) emptied: Vec<(Path, Value)>,
    /// All that it claims, if the apply would go through without it.
    optional: Option<FieldSet>,
}

impl Migration {
    /// What has to become ours before the apply, if anything.
    pub(crate) fn needed(intent: &Intent, live: &Live, now: Timestamp) -> Option<Self> {
        let asked = Self::asked_for(intent, live, now);
        if intent.kind().is_built_in(intent.schema()) {
            return asked;
        }

        let owners = asked.as_ref().map(|it| &it.managed_fields);
        let parts = parts::dropped(intent, live, owners.unwrap_or(live.managed_fields()));
        if parts.is_empty() {
            return asked;
        }

        let mut migration = asked.unwrap_or_else(|| Self {
            optional: Some(parts.clone()),
            ..Self::unchanged(live.managed_fields().clone())
        });
        migration.claim(intent, &parts);

        // A webhook may have added them, so nothing is recreated to be rid of them.
        migration.folded.push(Entry {
            manager: intent.manager().clone(),
            api_version: intent.kind().api_version(),
            time: None,
            fields: parts,
        });
        Some(migration)
    }

    /// What `migrate_from`, `take_over` and `stringData` call for, if anything.
    fn asked_for(intent: &Intent, live: &Live, now: Timestamp) -> Option<Self> {
        let (call, is_taken_over) = (intent.call(), is_taken_over(intent, live));

        // This spares most applies the parsing of managedFields.
        if call.migrate_from.is_empty() && !is_taken_over && intent.kind().group_kind() != SECRET {
            return None;
        }

        let is_former = |name: &str| {
            call.migrates_from(name) || (is_taken_over && take_over::is_former(call, name))
        };
        let mut migration = Self::unchanged(tracked_fields(intent, live, is_former, now));
        migration.fold_former_managers(intent, is_former);
        if migration.folded.is_empty() && !migration.is_our_entry_outdated(intent) {
            return None;
        }

        let mut fields = union(&migration.folded);
        if !migration.folded.is_empty() && intent.address().is_object() {
            fields = fields.union(&migration.disown_saved_copies(live));
        }
        // If the apply never comes, this claim shows that the object is a leftover.
        if is_taken_over && ownership::lacks_label(intent, live) {
            fields.insert(&set_label());
        }
        migration.claim(intent, &fields);
        Some(migration)
    }

    pub(crate) fn unchanged(managed_fields: ManagedFields) -> Self {
        let mut migration = Self {
            managed_fields,
            ..Self::default()
        };

        migration.drop_empty_entries();
        migration
    }

    fn fold_former_managers(&mut self, intent: &Intent, is_former: impl Fn(&str) -> bool) {
        // An operator that once replaced its own resource would otherwise strip
        // its user's spec.
        if intent.is_owner() && intent.address().is_object() {
            return;
        }

        let ours = intent.manager();
        for entry in &mut self.managed_fields.entries {
            let is_folded = entry.manager != *ours
                && entry.manager.subresource == ours.subresource
                && is_former(&entry.manager.name);
            if !is_folded {
                continue;
            }

            let kept = left_to(intent, entry);
            let fields = take(&mut entry.fields).difference(&kept);
            if !fields.is_empty() {
                let entry = entry.clone();
                self.folded.push(Entry { fields, ..entry });
            }
            entry.fields = kept;
        }
        self.drop_empty_entries();
    }

    fn is_our_entry_outdated(&self, intent: &Intent) -> bool {
        let (kind, manager) = (intent.kind(), intent.manager());
        let Some(ours) = self.managed_fields.entry(manager) else {
            return false;
        };

        let moves_version =
            ours.api_version != kind.api_version() && intent.call().migrates_from(&manager.name);
        let owns_string_data =
            kind.group_kind() == SECRET && stored_fields(&ours.fields, kind) != ours.fields;

        moves_version || owns_string_data
    }

    /// Stale copies go with the tool that kept them, whoever owns them by now.
    fn disown_saved_copies(&mut self, live: &Live) -> FieldSet {
        let copies: FieldSet = SAVED_COPIES
            .into_iter()
            .filter(|key| live["metadata"]["annotations"].get(key).is_some())
            .map(|key| Path::fields(["metadata", "annotations", key]))
            .collect();

        for entry in &mut self.managed_fields.entries {
            entry.fields = take(&mut entry.fields).difference(&copies);
        }
        self.drop_empty_entries();
        copies
    }

    fn drop_empty_entries(&mut self) {
        let entries = &mut self.managed_fields.entries;
        entries.retain(|entry| !entry.fields.is_empty());
    }

    fn claim(&mut self, intent: &Intent, fields: &FieldSet) {
        let manager = intent.manager();
        let fields = self.managed_fields.fields_of(manager).union(fields);

        let entries = &mut self.managed_fields.entries;
        entries.retain(|entry| entry.manager != *manager);
        entries.push(Entry {
            manager: manager.clone(),
            api_version: intent.kind().api_version(),
            // No time tells it from the entry of an apply that changed something.
            time: None,
            fields: stored_fields(&fields, intent.kind()),
        });
    }

    /// Also moves to the manifest's version the entries that may move.
    pub(crate) fn move_entries(&mut self, intent: &Intent) {
        self.optional = None;
        versions::move_entries(intent, &mut self.managed_fields);
        self.claim(intent, &FieldSet::default());
    }

    /// The warning for an apply that goes on without it. None if it must not.
    pub(crate) fn warning_if_skipped(&self) -> Option<String> {
        let parts = self.optional.as_ref()?.leaves();
        Some(format!(
            "{} stays, and belongs to nobody: its list or map is no longer \
             atomic, and removing it takes a write to the object itself; grant \
             `patch` on its resource",
            listed(parts, ", ")
        ))
    }

    /// Also takes a blocker out of the way.
    pub(crate) fn remove(&mut self, intent: &Intent, live: &Live, blocker: Blocker) {
        self.optional = None;
        match blocker {
            Blocker::WouldBeNull(path, empty) => {
                self.emptied.push((path, empty));
                self.claim(intent, &FieldSet::default());
            }
            Blocker::Unowned(path) => {
                let place: FieldSet = [path].into_iter().collect();
                let below = intent.schema().field_set(live).within(&place);
                self.claim(intent, &below.union(&place));
            }
        }
    }

    /// The live object as it would be afterwards.
    pub(crate) fn carried_out_on(&self, intent: &Intent, live: &Live) -> Value {
        let mut object = live.object().clone();
        self.managed_fields.write_to(&mut object);

        for (path, empty) in &self.emptied {
            if let Some(value) = intent.schema().get_mut(&mut object, path) {
                value.clone_from(empty);
            }
        }
        object
    }

    /// The former manager from which we inherit `path`.
    pub(crate) fn former_manager(&self, path: &Path) -> Option<&Manager> {
        let entry = self.folded.iter().find(|it| it.fields.touches(path))?;
        Some(&entry.manager)
    }
}

/// A live value that makes an apply invalid, and that is nobody else's.
#[derive(Debug)]
pub enum Blocker {
    /// A map or list that the apply would turn into null, with its empty value.
    WouldBeNull(Path, Value),
    /// A default that the manifest rules out, as `Recreate` does `rollingUpdate`.
    Unowned(Path),
}

impl Blocker {
    /// Those that `refusal` names. The server validated `merged`, which came of
    /// `live` and `body`; `theirs` is what other managers own.
    pub(crate) fn named_by(
        refusal: &Refusal,
        intent: &Intent,
        [live, body, merged]: [&Value; 3],
        theirs: &FieldSet,
    ) -> Vec<Self> {
        let schema = intent.schema();
        let (in_live, in_body) = (schema.finder(live), schema.finder(body));

        let faults = refusal.faults().filter(|cause| !cause.is_immutability());
        let blockers = faults.filter_map(|cause| {
            let path = cause_path::resolve(schema, merged, &cause.field)?;
            let (present, wanted) = (in_live.get(&path)?, in_body.get(&path));

            if cause.is_emptied() && wanted.is_none_or(is_empty_container) {
                let empty = if present.is_array() {
                    json!([])
                } else {
                    json!({})
                };
                return Some(Self::WouldBeNull(path, empty));
            }
            if cause.rules_out_field() && wanted.is_none() && !theirs.touches(&path) {
                return Some(Self::Unowned(path));
            }
            None
        });
        blockers.collect()
    }
}

/// A manifest that only names its object would be left with no content at all.
fn is_taken_over(intent: &Intent, live: &Live) -> bool {
    let call = intent.call();
    take_over::takes_fields(call, live) && call.governs(intent.item()) && !intent.only_names_it()
}

/// The object's managedFields. If it has none and the call migrates from
/// whoever wrote it, those that the server would make up on the first apply.
fn tracked_fields(
    intent: &Intent,
    live: &Live,
    is_former: impl Fn(&str) -> bool,
    now: Timestamp,
) -> ManagedFields {
    let is_migrated = is_former(UNTRACKED) && intent.address().is_object();
    if !live.managed_fields().entries.is_empty() || !is_migrated {
        return live.managed_fields().clone();
    }

    let created = intent.schema().update(UpdateParams {
        live: None,
        object: live,
        manager: UNTRACKED,
        subresource: "",
        now: &rfc3339(now),
        ignored: &intent.address().ignored_fields(),
    });
    ManagedFields::of(&created).unwrap_or_default()
}

/// The fields that stay with a former manager, with the maps and items that
/// hold them: those under a YIELD rule, and a restart unless it is named in full.
fn left_to(intent: &Intent, former: &Entry) -> FieldSet {
    let is_named = intent.call().migrate_from.contains(&former.manager.name);
    let stays = |path: &&Path| {
        intent.rules().policy(path) == Some(FieldPolicy::Yield)
            || (!is_named && is_foreign_restart(intent, path))
    };

    let paths = former.fields.paths();
    let staying: FieldSet = paths.iter().filter(stays).cloned().collect();
    paths.into_iter().filter(|it| staying.touches(it)).collect()
}

/// The annotation records an action, and removing it would roll the pods again.
fn is_foreign_restart(intent: &Intent, path: &Path) -> bool {
    let [_, .., Step::Field(a), Step::Field(b), Step::Field(c)] = path.steps() else {
        return false;
    };
    [a, b, c] == RESTARTED_AT && intent.schema().get(intent.manifest(), path).is_none()
}
