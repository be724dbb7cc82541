//! An outcome as text. Assertions spell changes and conflicts in the same way.

use std::fmt;

use applyd_api::v1::{
    ApplyError, ChangeKind, Conflict, FieldChange, FieldManager, ObjectResult, OwnedField,
};

use super::{Event, Outcome, object_of, short_name};

/// Lines are cut here, so that a megabyte of manifest does not bury the failure.
const MAX_LINE_CHARS: usize = 600;

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for event in &self.events {
            let name = object_of(event).map_or_else(|| "call".into(), short_name);
            for line in lines(event) {
                writeln!(f, "  {name}: {line:.MAX_LINE_CHARS$}")?;
            }
        }
        match &self.failure {
            Some(failure) => {
                let detail = failure
                    .error
                    .as_ref()
                    .map_or_else(|| failure.message.clone(), error);
                writeln!(f, "  status {:?}: {detail:.MAX_LINE_CHARS$}", failure.code)
            }
            None => Ok(()),
        }
    }
}

fn lines(event: &Event) -> Vec<String> {
    match event {
        Event::Plan(plan) => {
            vec![format!(
                "plan {:?}",
                plan.objects.iter().map(short_name).collect::<Vec<_>>()
            )]
        }
        Event::Conflict(found) => vec![format!("conflict {}", conflict(found))],
        Event::Diff(diff) => diff
            .changes
            .iter()
            .map(|found| format!("change {}", change(found)))
            .collect(),
        Event::Drift(drift) => drift
            .fields
            .iter()
            .map(|field| format!("drift {}", owned(field)))
            .collect(),
        Event::Result(found) => result(found),
        Event::Progress(progress) => progress
            .readiness
            .iter()
            .map(|now| format!("progress {:?} {}", now.state(), now.reason))
            .collect(),
        Event::Summary(summary) => {
            vec![format!(
                "summary ready={} {}",
                summary.ready, summary.not_ready_reason
            )]
        }
    }
}

fn result(result: &ObjectResult) -> Vec<String> {
    let readiness = result.readiness.clone().unwrap_or_default();
    let verdict = format!(
        "{:?}, basis {:?}, {:?}",
        result.action(),
        result.basis(),
        readiness.state()
    );
    let warnings = result
        .warnings
        .iter()
        .map(|warning| format!("warning {warning}"));
    [verdict]
        .into_iter()
        .chain(result.error.iter().map(error))
        .chain(warnings)
        .collect()
}

fn error(error: &ApplyError) -> String {
    let ApplyError {
        paths,
        http_status,
        retryable,
        message,
        ..
    } = error;
    format!(
        "{:?} at {paths:?} (HTTP {http_status}, retryable={retryable}) {message}",
        error.kind()
    )
}

/// `.spec.replicas: 4 -> 1`, `+ .data.size: "2"`, `- .data.retired: "1"` or `.list: reordered`.
pub(super) fn change(change: &FieldChange) -> String {
    let FieldChange {
        path,
        before_json,
        after_json,
        ..
    } = change;
    match change.kind() {
        ChangeKind::Added => format!("+ {path}: {after_json}"),
        ChangeKind::Removed => format!("- {path}: {before_json}"),
        ChangeKind::Changed => format!("{path}: {before_json} -> {after_json}"),
        ChangeKind::Reordered => format!("{path}: reordered"),
        ChangeKind::Unspecified => format!("{path}: unspecified"),
    }
}

/// `Blocked .spec.replicas: 6 -> 4, of hpa (Update of scale)`.
pub(super) fn conflict(conflict: &Conflict) -> String {
    let Conflict {
        path,
        live_json,
        wanted_json,
        ..
    } = conflict;
    format!(
        "{:?} {path}: {live_json} -> {wanted_json}, of {}",
        conflict.resolution(),
        manager(&conflict.manager)
    )
}

/// `.data.extra, of person (Update)`.
pub(super) fn owned(field: &OwnedField) -> String {
    match field.manager {
        Some(_) => format!("{}, of {}", field.path, manager(&field.manager)),
        None => format!("{}, of nobody", field.path),
    }
}

fn manager(manager: &Option<FieldManager>) -> String {
    manager
        .clone()
        .unwrap_or_default()
        .to_string()
        .replace('"', "")
}
