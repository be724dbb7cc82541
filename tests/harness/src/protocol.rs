//! What the API promises of every stream, whatever was asked.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use applyd_api::v1::{
    ApplyError, Basis, ErrorKind, ObjectRef, ObjectResult, Plan, ResultAction, Summary,
};
use tonic::Code;

use crate::outcome::{Event, Outcome};

/// Gives the first promise that the outcome breaks. Only a call that works
/// `in_stages` may wait between its results.
pub(crate) fn check(outcome: &Outcome, in_stages: bool) -> Result<()> {
    if let Some(failure) = &outcome.failure {
        let error = failure
            .error
            .as_ref()
            .context("a failed call carries its error in a trailer")?;
        ensure!(
            Some(failure.code) == code(error.kind()),
            "the gRPC code is that of the error's kind"
        );
        ensure!(!error.message.is_empty(), "an error has a message");
    }
    match outcome.events.as_slice() {
        [] => ensure!(
            outcome.failure.is_some(),
            "only a refused call has no events"
        ),
        [Event::Plan(plan), events @ .., Event::Summary(summary)] => {
            check_order(plan, events, in_stages)?;
            outcome.results().try_for_each(check_result)?;
            check_summary(summary, outcome)?;
        }
        _ => bail!("a stream starts with a Plan and ends with a Summary"),
    }
    Ok(())
}

/// The promise that the first release did not yet make.
pub(crate) fn check_condition(outcome: &Outcome) -> Result<()> {
    let Some(Event::Summary(summary)) = outcome.events.last() else {
        return Ok(());
    };

    let condition = summary.condition.clone().unwrap_or_default();
    ensure!(
        (condition.status == "True") == summary.ready
            && condition.message == summary.not_ready_reason,
        "the condition says what the Summary does"
    );
    Ok(())
}

fn check_order(plan: &Plan, events: &[Event], in_stages: bool) -> Result<()> {
    let identity = |object: &ObjectRef| object.to_string();
    let of = |object: &Option<ObjectRef>| {
        object
            .as_ref()
            .map(identity)
            .context("an event names its object")
    };
    // An object is planned once for each of its subresources.
    let mut results_due = HashMap::<String, u32>::new();
    for object in &plan.objects {
        *results_due.entry(identity(object)).or_default() += 1;
    }
    let (mut waiting, mut pruning) = (false, false);
    for event in events {
        let object = match event {
            Event::Plan(_) | Event::Summary(_) => bail!("a stream has one Plan and one Summary"),
            Event::Progress(_) if in_stages => continue,
            Event::Progress(_) => {
                ensure!(!pruning, "results of pruned objects come after the wait");
                waiting = true;
                continue;
            }
            Event::Conflict(conflict) => of(&conflict.object)?,
            Event::Diff(diff) => of(&diff.object)?,
            Event::Drift(drift) => of(&drift.object)?,
            Event::Result(result) => of(&result.object)?,
        };
        let Some(due) = results_due.get_mut(&object) else {
            pruning = !plan.truncated;
            continue;
        };
        ensure!(
            *due > 0,
            "nothing but progress follows the result of {object}"
        );
        ensure!(!waiting, "the result of {object} comes before any waiting");
        *due -= u32::from(matches!(event, Event::Result(_)));
    }
    ensure!(
        results_due.values().all(|&due| due == 0),
        "every planned object has a result"
    );
    Ok(())
}

fn check_result(result: &ObjectResult) -> Result<()> {
    let failed = result.action() == ResultAction::Failed;
    ensure!(
        result.action() != ResultAction::Unspecified,
        "a result has an action"
    );
    ensure!(
        failed == result.error.is_some(),
        "a result has an error exactly if it failed"
    );
    let is_waiting = result.action() == ResultAction::Waiting;
    ensure!(
        !is_waiting
            || result
                .readiness
                .as_ref()
                .is_some_and(|it| !it.reason.is_empty()),
        "an object that waits says why"
    );
    let without_basis = failed || is_waiting || result.action() == ResultAction::Skipped;
    ensure!(
        without_basis == (result.basis() == Basis::Unspecified),
        "only failed, skipped and waiting results lack a basis"
    );
    ensure!(
        result.action() != ResultAction::Skipped || !result.warnings.is_empty(),
        "a skip says why"
    );
    Ok(())
}

fn check_summary(summary: &Summary, outcome: &Outcome) -> Result<()> {
    let counts = [
        (ResultAction::Created, summary.created),
        (ResultAction::Configured, summary.configured),
        (ResultAction::Unchanged, summary.unchanged),
        (ResultAction::Recreated, summary.recreated),
        (ResultAction::Deleted, summary.deleted),
        (ResultAction::Skipped, summary.skipped),
        (ResultAction::Failed, summary.failed),
        (ResultAction::Waiting, summary.waiting),
    ];
    for (action, count) in counts {
        let seen = outcome
            .results()
            .filter(|result| result.action() == action)
            .count();
        ensure!(
            seen == usize::try_from(count)?,
            "the Summary counts the {action:?} results"
        );
    }
    let in_trailer = outcome
        .failure
        .as_ref()
        .and_then(|failure| failure.error.as_ref());
    let error = summary.error.as_ref();
    ensure!(
        error.map(ApplyError::kind) == in_trailer.map(ApplyError::kind),
        "the status is the Summary's error"
    );
    ensure!(
        summary.failed == 0 || error.is_some(),
        "a failed object fails the call"
    );
    ensure!(
        !(summary.ready && error.is_some()),
        "a failed call is not ready"
    );
    ensure!(
        !(summary.ready && summary.waiting > 0),
        "a call with a waiting object is not ready"
    );
    ensure!(
        summary.retry_after.is_some() || !error.is_some_and(|error| error.retryable),
        "a retry has a time"
    );
    Ok(())
}

fn code(kind: ErrorKind) -> Option<Code> {
    Some(match kind {
        ErrorKind::Unspecified => return None,
        ErrorKind::Invalid => Code::InvalidArgument,
        ErrorKind::Stale => Code::Aborted,
        ErrorKind::Forbidden => Code::PermissionDenied,
        ErrorKind::NotFound => Code::NotFound,
        ErrorKind::TooLarge => Code::ResourceExhausted,
        ErrorKind::Unavailable => Code::Unavailable,
        ErrorKind::Unsupported => Code::Unimplemented,
        ErrorKind::Timeout => Code::DeadlineExceeded,
        ErrorKind::Conflict
        | ErrorKind::Immutable
        | ErrorKind::AdmissionDenied
        | ErrorKind::UnknownKind
        | ErrorKind::NotOwned
        | ErrorKind::NotReady
        | ErrorKind::DependencyFailed => Code::FailedPrecondition,
    })
}
