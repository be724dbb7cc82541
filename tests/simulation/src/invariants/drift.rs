//! After any drift, either a trigger follows or a later call has repaired it.
//!
//! This is judged once faults have stopped and every watch has caught up, for
//! each sidecar: its operator may have nothing else to go by.

use super::Invariant::DriftTriggers;
use super::{Verdict, readiness};
use crate::api::{Object, SET_LABEL};
use crate::member::Member;
use crate::model::{Author, Call, Change, Ending, Model, Purpose, Step};

pub fn check(model: &Model, sidecars: usize) -> Verdict {
    // Nobody is left to reconcile a deleted owner.
    if model.owners[model.latest_view().owner].deleted.is_some() {
        return Ok(());
    }

    for sidecar in 0..sidecars {
        let calls = Vec::from_iter(
            model
                .calls
                .iter()
                .filter(|it| it.sidecar == sidecar && it.is_on_the_set()),
        );
        let has_triggered_since = |step: Step| {
            let mut triggers = model.triggers.iter();
            triggers.any(|it| it.sidecar == sidecar && it.step > step)
        };

        let missed = match calls.as_slice() {
            [] => unheard_by_standby(model, sidecar, has_triggered_since),
            [earlier @ .., last]
                if is_last_word(last, earlier, model) && !has_triggered_since(last.started) =>
            {
                unlike_its_wish(last, model)
            }
            _ => None,
        };
        if let Some((rule, member)) = missed {
            return DriftTriggers
                .broken(rule, format_args!("{} on sidecar {sidecar}", member.name()));
        }
    }
    Ok(())
}

/// After a failure, or if it was told to come back, an operator calls again by itself.
fn is_last_word(call: &Call, earlier: &[&Call], model: &Model) -> bool {
    call.purpose == Purpose::Reconcile
        && call.has_succeeded()
        && !call.is_to_be_repeated
        && call.set == model.set
        && call.view.owner == model.latest_view().owner
        && earlier.iter().all(|it| it.has_ended_before(call.started))
}

fn unlike_its_wish(call: &Call, model: &Model) -> Option<(&'static str, Member)> {
    let intent = &call.view.intent;
    let is_ready = |it: &Member| {
        model
            .live(*it)
            .is_some_and(|live| readiness::is_ready(*it, live, model))
    };

    for (&member, wish) in &intent.members {
        if member.runs_once() || call.waiting.contains(&member) {
            continue;
        }
        let Some(live) = model.live(member) else {
            return Some(("a deleted member has not triggered", member));
        };
        if !intent.is_met_by(member, live) || live.label(SET_LABEL).is_some() == wish.retain {
            return Some(("a drifted member has not triggered", member));
        }
    }

    let was_ready = matches!(call.ended, Some((_, Ending::Succeeded { is_ready: true })));
    let mut applied = intent
        .members
        .keys()
        .filter(|it| !call.waiting.contains(it));
    let is_ready_now = !intent.members.keys().any(|it| it.runs_once()) && applied.all(is_ready);
    if is_ready_now && !was_ready {
        return Some((
            "readiness has not triggered",
            *intent.members.keys().next()?,
        ));
    }

    // What another call has added meanwhile is due to be pruned.
    let is_added = |member: &Member| {
        let birth = model
            .live(*member)
            .filter(|it| it.label(SET_LABEL).is_some())
            .and_then(|it| model.birth(it.uid()));
        let maker = birth
            .and_then(|it| it.author.call())
            .map(|id| &model.calls[id]);

        !intent.names(*member)
            && birth.is_some_and(|it| it.step > call.as_of)
            && maker.is_some_and(|it| it.set == call.set && it.view.owner == call.view.owner)
            && !matches!(member, Member::Claim | Member::Hook)
            && call.waiting.is_empty()
            && was_ready
            && intent.members.values().any(|it| !it.retain)
    };
    let added = Member::ALL.into_iter().find(is_added)?;
    Some(("an added member has not triggered", added))
}

/// A sidecar without calls knows of members alone, and only by their label. So
/// it cannot know of one that had lost that before its first list of the kind.
fn unheard_by_standby(
    model: &Model,
    sidecar: usize,
    has_triggered_since: impl Fn(Step) -> bool,
) -> Option<(&'static str, Member)> {
    let is_drift = |change: &&Change| {
        let (Some(member), Some(old), Author::Other(_)) =
            (change.member, &change.old, change.author)
        else {
            return false;
        };
        let is_changed = |new: &serde_json::Value| {
            member.value_in(old) != member.value_in(new) || new.label(SET_LABEL).is_none()
        };
        let watched_from = model.watched_from.get(&(sidecar, member));

        watched_from.is_none_or(|it| *it < change.revision)
            && old.label(SET_LABEL).is_some()
            && !old.is_terminating()
            && model.latest_view().intent.names(member)
            && !member.runs_once()
            && change.new.as_deref().is_none_or(is_changed)
    };

    let mut last_changes = Member::ALL
        .into_iter()
        .filter_map(|it| model.history(it).next_back());
    let is_settled = |change: &&Change| {
        let mut calls = model.calls.iter();
        calls
            .all(|it| it.set == model.set && it.has_succeeded() && it.has_ended_before(change.step))
    };
    let drift =
        last_changes.find(|it| is_drift(it) && is_settled(it) && !has_triggered_since(it.step))?;
    Some(("a standby has not triggered", drift.member?))
}

/// A call that finds all as it should be costs nothing, and sets nothing off.
pub fn is_at_rest(model: &Model, id: usize) -> Verdict {
    let (call, intent) = (&model.calls[id], &model.calls[id].view.intent);
    if model
        .triggers
        .iter()
        .any(|it| it.sidecar == call.sidecar && it.step > call.started)
    {
        return DriftTriggers.broken("a trigger comes at rest", id);
    }

    // These read their record, their claims and their previous set.
    let reads = model.options.helm_hooks
        || intent.names(Member::Database)
        || call.set != Default::default();
    if call.requests > 0 && !reads && !model.is_short_of_memory {
        return DriftTriggers.broken("a no-op makes a request", id);
    }
    Ok(())
}
