//! The explanation for each kind of refusal.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::{Entry, Path, Schema, Step, Violation, ViolationKind};

use super::{Existence, Validated, immutable, leftover};
use crate::cause_path;
use crate::draft::Draft;
use crate::error::{Detail, invalid, listed};
use crate::intent::Intent;
use crate::managers::api_manager;
use crate::migration::versions;
use crate::object::Object;
use crate::refusal::Refusal;
use crate::scale::uncreated;

/// Tracing a fault to a leftover reads its whole list, and a message has room
/// for few.
const MOST_TRACED: usize = 20;

pub fn explain(draft: &Draft, refusal: &Refusal) -> ApplyError {
    let intent = draft.intent();
    let mut error = classify(draft, refusal);
    let status = error.http_status;

    match error.kind() {
        ErrorKind::Immutable => immutable::explain(draft, refusal).with_http_status(status),

        ErrorKind::Invalid if let Some(version) = refusal.removed_version() => {
            explain_removed_version(draft, version).with_http_status(status)
        }
        ErrorKind::Invalid if let Some(error) = explain_other_versions(draft, refusal) => {
            error.with_http_status(status)
        }
        ErrorKind::Invalid | ErrorKind::TooLarge => {
            let violations = intent.schema().check(draft.body());
            if violations.is_empty() {
                return explain_faults(draft, refusal, error);
            }
            explain_violations(intent, &violations).with_http_status(status)
        }

        ErrorKind::NotFound if !intent.address().is_object() => uncreated(),
        ErrorKind::NotFound if refusal.missing().is_some_and(|(it, _)| it == "namespaces") => {
            error.message += "; create it, or add it to this call";
            error
        }

        _ => error,
    }
}

fn classify(draft: &Draft, refusal: &Refusal) -> ApplyError {
    if refusal.causes.is_empty() {
        return refusal.to_error();
    }

    let before = match draft.live() {
        Some(_) => Existence::Present,
        None if draft.body().resource_version().is_empty() => Existence::Unknown,
        None => Existence::Absent,
    };
    let validated = Validated {
        schema: draft.intent().schema(),
        object: &draft.as_validated(),
        before,
    };
    validated.error(refusal)
}

fn explain_faults(draft: &Draft, refusal: &Refusal, mut error: ApplyError) -> ApplyError {
    let schema = draft.intent().schema();
    let validated = draft.as_validated();
    let (mut sentences, mut paths) = (Vec::new(), Vec::new());
    let mut leftovers = Vec::new();

    for cause in refusal.faults() {
        let Some(path) = cause_path::resolve(schema, &validated, &cause.field) else {
            sentences.push(cause.summary().to_owned());
            continue;
        };
        let sentence = format!("{path}: {}", cause.summary());
        paths.push(path.clone());

        if sentences.len() < MOST_TRACED
            && let Some((leftover, manager)) = leftover::find(draft, cause, &path)
            && !leftovers.iter().any(|(known, _)| *known == leftover)
        {
            paths.push(leftover.clone());
            leftovers.push((leftover, api_manager(manager)));
        }
        sentences.push(sentence);
    }

    sentences.dedup();
    if !sentences.is_empty() {
        error.message = listed(sentences, "; ");
    }
    if !leftovers.is_empty() {
        let named = leftovers.iter();
        let named = named.map(|(path, manager)| format!("{path} is left over from {manager}"));
        error = error.adding(listed(named, ", ") + "; name it in migrate_from to remove that");
    }
    error.at(&paths)
}

/// The server does not say which entry the object does not fit.
fn explain_other_versions(draft: &Draft, refusal: &Refusal) -> Option<ApplyError> {
    let entries = versions::elsewhere(draft.intent(), draft.managed_fields());
    if !refusal.is_unfit_for_entry() || entries.is_empty() {
        return None;
    }

    let named = |it: &Entry| format!("{} at {}", api_manager(&it.manager), it.api_version);
    let message = format!(
        "the object does not fit the version of the managedFields entry of {}. \
         Name that manager in migrate_from, which also takes its fields, or \
         change the apiVersion of all such entries in one patch",
        listed(entries.into_iter().map(named), ", or of ")
    );
    Some(invalid(message).at([&Path::fields(["metadata", "managedFields"])]))
}

fn explain_removed_version(draft: &Draft, version: &str) -> ApplyError {
    let entries = draft.managed_fields().entries.iter();
    let stale = entries.filter(|entry| entry.api_version == version);
    let managers = listed(stale.map(|entry| api_manager(&entry.manager)), ", ");

    let message = format!(
        "the managedFields entry of {managers} is at {version}, which the CRD \
         no longer has. Name that manager in migrate_from to move its fields \
         to ours, or patch the entry's apiVersion"
    );
    invalid(message).at([&Path::fields(["metadata", "managedFields"])])
}

/// For fields and types that the schema lacks. The server reports one at a
/// time, as a 500, and may quote a secret in it.
pub fn explain_violations(intent: &Intent, violations: &[Violation]) -> ApplyError {
    let manifest = intent.schema().finder(intent.manifest());
    let is_bare = |path| {
        manifest
            .get(path)
            .is_some_and(|it| it.is_number() || it.is_boolean())
    };

    let sentences = violations.iter().map(|violation| match violation.kind {
        ViolationKind::UnknownField
            if let Some(field) = nearest_field(intent.schema(), &violation.path) =>
        {
            format!("{violation}; did you mean {field}?")
        }
        ViolationKind::WrongType { expected: "string" } if is_bare(&violation.path) => {
            format!("{violation}; quote the value")
        }
        _ => violation.to_string(),
    });

    let paths = violations.iter().map(|violation| &violation.path);
    invalid(listed(sentences, "; ")).at(paths)
}

fn nearest_field(schema: &Schema, unknown: &Path) -> Option<String> {
    let [.., Step::Field(typed)] = unknown.steps() else {
        return None;
    };
    let fields: Vec<&str> = schema.at(&unknown.parent()?)?.field_names().collect();

    let bare = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let respelt = fields.iter().copied().find(|it| bare(it) == bare(typed));
    let closest = || applyd_manifest::closest_name(typed, &fields);

    respelt.or_else(closest).map(str::to_owned)
}
