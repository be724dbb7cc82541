//! Conflicts: reading them from a refusal, and resolving each by rule.

use std::collections::{HashMap, HashSet};

use applyd_api::v1::{ApplyError, ErrorKind, FieldPolicy, Resolution};
use applyd_merge::{Manager, Operation, Path};
use serde_json::Value;

use crate::cause::{Cause, quoted_prefix};
use crate::error::{Detail, failure, listed};
use crate::identity::Subresource;
use crate::intent::Intent;
use crate::live::{Live, managed_fields};
use crate::managers::{Managers, api_manager};
use crate::precondition::Precondition;
use crate::refusal::Refusal;
use crate::scale;

/// A field for which the manifest wants another value than its manager has set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conflict {
    /// The field.
    pub path: Path,
    /// Its present manager.
    pub manager: Manager,
    /// The value in the cluster, which may be secret.
    pub live: Option<Value>,
    /// The value in the manifest, which may be secret.
    pub wanted: Option<Value>,
    /// What becomes of it.
    pub resolution: Resolution,
}

/// The fields that are in the way of an apply, each with one of its managers.
pub(crate) type Contested = Vec<(Manager, Path)>;

/// The fields that a refusal of `body` is about. The server's spelling of a
/// path is ambiguous, so it is matched against the paths that we know.
pub(crate) fn read(
    intent: &Intent,
    live: Option<&Live>,
    body: &Value,
    refusal: &Refusal,
) -> Contested {
    if is_scale(intent) {
        let managers = refusal.field_conflicts().map(manager_in);
        return managers.map(|manager| (manager, scale::path())).collect();
    }

    let schema = intent.schema();
    let theirs = managed_fields(live).fields_beside(intent.manager());
    let mut by_spelling: HashMap<String, Vec<Path>> = HashMap::new();
    for path in schema.field_set(body).union(&theirs).paths() {
        by_spelling
            .entry(path.server_spelling())
            .or_default()
            .push(path);
    }

    let in_live = schema.finder(live.map_or(&Value::Null, Live::object));
    let in_body = schema.finder(body);
    let mut contested = Vec::new();
    let mut seen = HashSet::new();

    for cause in refusal.field_conflicts() {
        let manager = manager_in(cause);
        let likelihood = |path: &&Path| {
            let is_new = !seen.contains(&(manager.clone(), (*path).clone()));
            let wanted = in_body.get(path);
            let differs = wanted != in_live.get(path);
            (
                is_new,
                owns(live, &manager, path),
                wanted.is_some(),
                differs,
            )
        };

        let candidates = by_spelling.get(&cause.field).into_iter().flatten();
        let path = match candidates.max_by_key(likelihood) {
            Some(path) => path.clone(),
            None => cause
                .field
                .parse()
                .unwrap_or_else(|_| Path::fields([&cause.field])),
        };
        if seen.insert((manager.clone(), path.clone())) {
            contested.push((manager, path));
        }
    }
    contested
}

/// Whether `live` bears the conflicts out. If not, it has changed since it was
/// read. A Scale, like some old objects, has no managedFields to tell by.
pub(crate) fn are_visible_in(live: Option<&Live>, intent: &Intent, contested: &Contested) -> bool {
    let is_untracked = live.is_some_and(|it| it.managed_fields().entries.is_empty());

    is_scale(intent) || is_untracked || contested.iter().all(|(it, path)| owns(live, it, path))
}

fn owns(live: Option<&Live>, manager: &Manager, path: &Path) -> bool {
    let mut entries = managed_fields(live).entries.iter();
    entries.any(|entry| entry.manager == *manager && entry.fields.contains(path))
}

/// Reads `conflict with "name" with subresource "scale" using apps/v1`. Only an
/// Update has the last part.
fn manager_in(cause: &Cause) -> Manager {
    let text = cause.message.strip_prefix("conflict with ");
    let (name, rest) = text.and_then(quoted_prefix).unwrap_or_default();

    let text = rest.strip_prefix(" with subresource ");
    let (subresource, rest) = text
        .and_then(quoted_prefix)
        .unwrap_or((String::new(), rest));

    let operation = if rest.starts_with(" using ") {
        Operation::Update
    } else {
        Operation::Apply
    };
    Manager {
        name,
        operation,
        subresource,
    }
}

/// Gives each conflict its values and its resolution.
pub(crate) fn resolve(
    intent: &Intent,
    live: &Value,
    body: &Value,
    contested: Contested,
) -> Vec<Conflict> {
    let is_scale_migration = is_scale(intent)
        && contested.iter().all(|(manager, _)| {
            scale::is_ours(intent, manager) || scale::is_migrated_from(intent, manager)
        });
    let (in_live, in_body) = (intent.schema().finder(live), intent.schema().finder(body));

    let resolve = |(manager, path): (Manager, Path)| {
        let wanted = in_body.get(&path).cloned();
        let resolution = match resolution(intent, &path) {
            _ if is_scale_migration => Resolution::Forced,
            // There is nothing in the body to leave out.
            Resolution::Yielded if wanted.is_none() => Resolution::Blocked,
            resolution => resolution,
        };

        Conflict {
            live: in_live.get(&path).cloned(),
            wanted,
            resolution,
            manager,
            path,
        }
    };
    contested.into_iter().map(resolve).collect()
}

/// A rule beats `force`.
fn resolution(intent: &Intent, path: &Path) -> Resolution {
    match intent.rules().policy(path) {
        Some(FieldPolicy::Yield | FieldPolicy::KeepLive) => Resolution::Yielded,
        Some(FieldPolicy::Force) => Resolution::Forced,
        _ if intent.call().force => Resolution::Forced,
        _ => Resolution::Blocked,
    }
}

/// Force takes whatever conflicts when it arrives. Unless the caller allows
/// that of every field, it holds only for the version that was read.
pub(crate) fn precondition_for_force(intent: &Intent) -> Precondition {
    let may_take_any_field = if is_scale(intent) {
        resolution(intent, &scale::path()) == Resolution::Forced
    } else {
        intent.call().force && !intent.rules().has(FieldPolicy::Yield)
    };

    if may_take_any_field {
        return Precondition::None;
    }
    Precondition::ResourceVersion
}

/// Whether the caller is told of it. Our own patch of a scale is no news.
pub(crate) fn is_reported(intent: &Intent, conflict: &Conflict) -> bool {
    !(is_scale(intent) && scale::is_ours(intent, &conflict.manager))
}

fn is_scale(intent: &Intent) -> bool {
    intent.address().subresource == Subresource::Scale
}

/// The error of an object that these conflicts block.
pub fn blocked(conflicts: &[Conflict]) -> ApplyError {
    let owned = conflicts.iter().map(|conflict| {
        let manager = api_manager(&conflict.manager);
        format!("{} is owned by {manager}", conflict.path)
    });
    let error = failure(ErrorKind::Conflict, listed(owned, "; "))
        .adding("Force the apply to take it, or leave it with a YIELD rule")
        .with_http_status(409)
        .at(conflicts.iter().map(|conflict| &conflict.path));

    let mut managers = conflicts.iter().map(|conflict| &conflict.manager);
    match managers.find(|it| it.operation == Operation::Update && it.subresource != "scale") {
        Some(Manager { name, .. }) => error.adding(format!(
            "If {name:?} is a legacy manager that this one replaces, name it in migrate_from"
        )),
        None => error,
    }
}
