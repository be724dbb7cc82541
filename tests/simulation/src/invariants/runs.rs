//! A Job runs once: content that has succeeded never runs again, and a hook does
//! not until the manifests change.
//!
//! A success may be forgotten in two ways. The record of it goes with the Job's
//! place in the set: by a prune, or with the owner. And whoever deletes a Job
//! before any call has seen it succeed takes the only evidence along.

use super::Invariant::JobsRunOnce;
use super::Verdict;
use crate::api::Object;
use crate::controllers::TTL_CONTROLLER;
use crate::member::Member;
use crate::model::{Author, Call, Change, Model, Step};

pub fn check(change: &Change, model: &Model) -> Verdict {
    let Some(member) = change.member.filter(|it| it.runs_once()) else {
        return Ok(());
    };
    let (Some(old), job) = (change.old.as_deref(), change.object()) else {
        return Ok(());
    };

    let caller = change.author.call().map(|id| &model.calls[id]);
    let is_replaced = change.deleted().is_some() && caller.is_some_and(|it| is_run_by(member, it));
    if is_replaced && old["status"]["ready"] == 1 {
        return JobsRunOnce.broken("a call replaced it while it ran", member.name());
    }
    if old.has_started() || !job.has_started() {
        return Ok(());
    }

    for success in successes(member, model) {
        let is_same = match member {
            Member::Hook => is_same_release_since(success, model),
            _ => member.value_in(success.object()) == member.value_in(job),
        };

        if is_same && !may_be_forgotten(member, success, model) {
            let subject = format!("{} {}", member.name(), member.value_in(job));
            return JobsRunOnce.broken("what has succeeded runs again", subject);
        }
    }
    Ok(())
}

/// Whether the content that `call` wishes has ever succeeded.
pub fn has_succeeded(member: Member, call: &Call, model: &Model) -> bool {
    let intent = &call.view.intent;

    successes(member, model).any(|success| {
        let is_for_release = maker(success, model).view.intent.is_same_release(intent);
        intent.is_met_by(member, success.object()) && (member != Member::Hook || is_for_release)
    })
}

/// A hook that a call names may be left from an earlier release, and be pruned.
fn is_run_by(member: Member, call: &Call) -> bool {
    member == Member::Migration && call.wish(member).is_some()
}

fn successes(member: Member, model: &Model) -> impl Iterator<Item = &Change> {
    model.history(member).filter(|change| {
        let had_succeeded = change.old.iter().all(|it| it.has_condition("Complete"));
        !had_succeeded && change.object().has_condition("Complete")
    })
}

fn maker<'a>(job: &Change, model: &'a Model) -> &'a Call {
    let birth = model.birth(job.object().uid());
    let id = birth.and_then(|it| it.author.call());

    &model.calls[id.expect("only a call's Job is run")]
}

/// Whether every call since the one that made this hook was for its manifests
/// and its set, which stands for the release.
fn is_same_release_since(success: &Change, model: &Model) -> bool {
    let maker = maker(success, model);
    let mut calls = model.calls.iter().filter(|it| it.is_on_the_set());

    calls.all(|call| {
        call.has_ended_before(maker.started)
            || (call.set == maker.set && call.view.intent.is_same_release(&maker.view.intent))
    })
}

fn may_be_forgotten(member: Member, success: &Change, model: &Model) -> bool {
    let since = maker(success, model).started;
    let mut deletions = model.changes.iter().filter(|it| it.deleted().is_some());

    deletions.any(|deletion| {
        let object = deletion.object();
        let is_job = object.uid() == success.object().uid();
        let is_record = (object.name().starts_with("applyd-run-")
            && object.text("/data/object").ends_with(member.name())
            && deletion.step > success.step)
            || (object.is_release() && member == Member::Hook && deletion.step > since);

        match deletion.author {
            _ if !is_job && !is_record => false,
            Author::Call { id, .. } => model.calls[id].wish(member).is_none(),
            Author::Collector => true,
            Author::Other(TTL_CONTROLLER) => false,
            Author::Other(_) => !was_reported(member, success, deletion.step, model),
        }
    })
}

/// Whether a call had reported this very Job as ready, and had ended, by `step`.
fn was_reported(member: Member, success: &Change, step: Step, model: &Model) -> bool {
    model.calls.iter().any(|call| {
        let job = call.seen_to_succeed.get(&member);
        call.has_ended_before(step) && job.is_some_and(|uid| uid == success.object().uid())
    })
}
