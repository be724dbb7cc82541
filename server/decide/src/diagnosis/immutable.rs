//! Naming the very field that cannot change, where the server names only `spec`
//! or a whole template.

use std::cmp::Ordering;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::{ChangeKind, Manager, Path, Step, compare_quantities};
use serde_json::Value;

use crate::cause::Cause;
use crate::cause_path;
use crate::diff::content;
use crate::draft::Draft;
use crate::error::{Detail, failure, listed};
use crate::identity::{CLAIM, STATEFUL_SET};
use crate::managers::api_manager;
use crate::object::Object;
use crate::refusal::Refusal;

/// What may change in a Pod's spec, by the name of a field on the way.
const MUTABLE_IN_POD: [&str; 5] = [
    "image",
    "activeDeadlineSeconds",
    "tolerations",
    "terminationGracePeriodSeconds",
    "schedulingGates",
];

/// Defaults that come back by themselves when a migration removes them.
const REDEFAULTED: [(&str, &str); 2] = [
    ("volumeMode", "Filesystem"),
    ("podManagementPolicy", "OrderedReady"),
];

pub fn explain(draft: &Draft, refusal: &Refusal) -> ApplyError {
    if refusal.forbids_resize() {
        let size = requested_size();
        let message = format!("{size} cannot grow: the claim's StorageClass allows no expansion");
        return failure(ErrorKind::Immutable, message).at([&size]);
    }

    let validated = draft.as_validated();
    let mut paths: Vec<Path> = refusal
        .faults()
        .flat_map(|cause| changed_fields(draft, cause, &validated))
        .collect();
    paths.sort();
    paths.dedup();

    let fields = listed(&paths, ", ");
    if only_awaits_binding(draft, &paths, &validated) {
        let message = format!("{fields} can change only once the claim is bound");
        return failure(ErrorKind::Immutable, message)
            .at(&paths)
            .retryable();
    }

    let fields = if paths.is_empty() { "a field" } else { &fields };
    let reason = match refusal.faults().next().map(Cause::detail) {
        Some(detail) if detail.len() <= 80 => format!(" ({detail})"),
        _ => String::new(),
    };
    let message = format!("{fields} cannot change{reason}; {}", advice(draft, &paths));
    failure(ErrorKind::Immutable, message).at(&paths)
}

fn advice(draft: &Draft, paths: &[Path]) -> String {
    for path in paths {
        if let Some(former) = inherited_from(draft, path) {
            return format!(
                "{path} is inherited from {}, and the manifest would remove \
                 it; add it, or give it a KEEP_LIVE rule",
                api_manager(former)
            );
        }
    }

    if draft.intent().options().recreate.is_some() {
        return "keep the live value".to_owned();
    }
    "keep the live value, or enable recreate to delete the object and create it again".to_owned()
}

/// Whether deleting the object is what it takes to get what the manifest itself
/// asks for.
pub fn needs_recreate(draft: &Draft, error: &ApplyError) -> bool {
    let mut paths = error.paths.iter().filter_map(|path| path.parse().ok());

    error.kind() == ErrorKind::Immutable
        && !error.retryable
        && paths.all(|path| inherited_from(draft, &path).is_none())
}

/// The former manager of a field that only the migration would remove.
fn inherited_from<'a>(draft: &'a Draft, path: &Path) -> Option<&'a Manager> {
    if draft.intent().schema().get(draft.body(), path).is_some() {
        return None;
    }

    draft.migration()?.former_manager(path)
}

/// The changed fields that `cause` is about, or else the field that it names.
fn changed_fields(draft: &Draft, cause: &Cause, validated: &Value) -> Vec<Path> {
    let (schema, address) = (draft.intent().schema(), draft.intent().address());
    let Some(named) = named_field(draft, cause, validated) else {
        return Vec::new();
    };
    let is_atomic = schema.at(&named).is_some_and(|node| node.is_atomic());
    let (Some(live), false) = (draft.live(), is_atomic) else {
        return vec![named];
    };

    let mut changes = schema.diff(&content(live, address), &content(validated, address));
    changes.retain(|change| named.covers(&change.path));
    if cause.field == "spec" {
        changes.retain(|change| !may_change(draft, cause, &change.path));
    }

    let (mut set, mut removed) = (Vec::new(), Vec::new());
    for change in changes {
        match (change.kind, &change.before, &change.after) {
            (ChangeKind::Changed, Some(old), Some(new)) => {
                differences(old, new, change.path, &mut set);
            }
            (ChangeKind::Removed, Some(old), _) if is_redefaulted(&change.path, old) => {}
            (ChangeKind::Removed, ..) => removed.push(change.path),
            _ => set.push(change.path),
        }
    }

    // What is removed is often defaulted again, so it is blamed only if nothing
    // else is.
    let blamed = [set, removed].into_iter().find(|paths| !paths.is_empty());
    blamed.unwrap_or_else(|| vec![named])
}

fn named_field(draft: &Draft, cause: &Cause, validated: &Value) -> Option<Path> {
    let path = cause_path::resolve(draft.intent().schema(), validated, &cause.field)?;

    // A Service's clusterIP is reported under its twin.
    if cause.field.starts_with("spec.clusterIPs") && draft.body()["spec"]["clusterIPs"].is_null() {
        return Some(Path::fields(["spec", "clusterIP"]));
    }
    Some(path)
}

fn may_change(draft: &Draft, cause: &Cause, path: &Path) -> bool {
    let mut names = path.steps().iter().filter_map(|step| match step {
        Step::Field(name) => Some(name.as_str()),
        _ => None,
    });

    match draft.intent().kind().group_kind() {
        // The list differs by version, and the server's message has it.
        STATEFUL_SET => {
            let mut words = cause.detail().split(|c: char| !c.is_alphanumeric());
            names.nth(1).is_some_and(|name| words.any(|it| it == name))
        }
        CLAIM => is_bound(draft) && changes_once_bound(path),
        ("", "Pod") => names.any(|name| MUTABLE_IN_POD.contains(&name)),
        _ => false,
    }
}

fn only_awaits_binding(draft: &Draft, paths: &[Path], validated: &Value) -> bool {
    if draft.intent().kind().group_kind() != CLAIM || is_bound(draft) {
        return false;
    }

    let old_size = draft.live().map_or("", |live| size_of_claim(live));
    let shrinks = compare_quantities(size_of_claim(validated), old_size) == Some(Ordering::Less);
    !shrinks && paths.iter().all(changes_once_bound)
}

fn is_bound(draft: &Draft) -> bool {
    draft
        .live()
        .is_some_and(|it| it["status"]["phase"] == "Bound")
}

fn size_of_claim(claim: &Value) -> &str {
    claim["spec"]["resources"]["requests"]["storage"].text()
}

fn requested_size() -> Path {
    Path::fields(["spec", "resources", "requests", "storage"])
}

fn changes_once_bound(path: &Path) -> bool {
    let class = Path::fields(["spec", "volumeAttributesClassName"]);
    *path == requested_size() || *path == class
}

fn is_redefaulted(path: &Path, old: &Value) -> bool {
    let mut defaults = REDEFAULTED.iter();
    defaults.any(|(field, it)| *path == Path::fields(["spec", field]) && old == it)
}

/// Where `new` says otherwise than `old`, within an atomic value. What `new`
/// merely lacks there is taken for a default, since the server fills those in
/// before it compares.
fn differences(old: &Value, new: &Value, at: Path, found: &mut Vec<Path>) {
    match (old, new) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, new) in fields {
                differences(&old[key], new, at.field(key), found);
            }
        }
        (Value::Array(olds), Value::Array(news))
            if olds.len() == news.len() && news.iter().all(Value::is_object) =>
        {
            for (index, (old, new)) in olds.iter().zip(news).enumerate() {
                differences(old, new, at.child(Step::Index(index)), found);
            }
        }
        _ if old != new => found.push(at),
        _ => {}
    }
}
