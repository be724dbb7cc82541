//! Events are true, and a write is never made twice.

use std::sync::Arc;

use applyd_api::v1::{ObjectResult, Progress, Readiness, ReadyState, ResultAction, Summary};
use serde_json::Value;

use super::Invariant::EventsAreTrue;
use super::{Verdict, inventory, leaks, readiness, runs};
use crate::actors::RIVAL;
use crate::api::{Object, SET_LABEL};
use crate::member::Member;
use crate::model::{Call, Change, Ending, Model, Purpose, Step};
use crate::world::World;

pub fn result(world: &mut World, id: usize, result: &ObjectResult) -> Verdict {
    let reference = result.object.clone().unwrap_or_default();
    let (name, action) = (&reference.name, result.action());
    let error = result.error.as_ref().map_or("", |it| &it.message);
    world.detail(format_args!(
        "  call {id} reports {name} {action:?} {error}"
    ));

    let Some(member) = Member::named(name) else {
        // A record of what has run gets a result only if it cannot be pruned.
        if name.starts_with("applyd-") && action == ResultAction::Failed {
            return Ok(());
        }
        return EventsAreTrue.broken("a result is for no object of the set", name);
    };
    let model = &mut world.model;

    match action {
        ResultAction::Failed | ResultAction::Skipped => Ok(()),
        _ if !result.subresource.is_empty() => Ok(()),
        ResultAction::Waiting => {
            model.calls[id].waiting.insert(member);
            Ok(())
        }
        ResultAction::Deleted if member == Member::Hook => {
            is_deleted(member, &reference.uid, model)
        }
        _ if model.calls[id].wish(member).is_none() => is_deleted(member, &reference.uid, model),
        _ if member.runs_once() && is_ready(result.readiness.as_ref()) => {
            model.calls[id]
                .seen_to_succeed
                .insert(member, reference.uid);
            was_ready(member, &model.calls[id], model)
        }
        _ => {
            let Some(state) = as_wished(member, &reference.uid, &model.calls[id], model) else {
                return EventsAreTrue.broken("it never was as the result says", name);
            };
            model.calls[id].applied.insert(member, state);

            has_action(member, &reference.uid, action, id, model)?;
            has_readiness(member, result.readiness.as_ref(), &model.calls[id], model)
        }
    }
}

pub fn progress(world: &mut World, id: usize, progress: &Progress) -> Verdict {
    let name = progress.object.as_ref().map_or("", |it| &it.name);
    let state = progress.readiness.as_ref().map(Readiness::state);
    world.detail(format_args!("  call {id} sees {name} {state:?}"));

    let (model, readiness) = (&world.model, progress.readiness.as_ref());
    match Member::named(name) {
        Some(member) => has_readiness(member, readiness, &model.calls[id], model),
        None => Ok(()),
    }
}

pub fn summary(world: &World, id: usize, summary: &Summary) -> Verdict {
    let (model, call) = (&world.model, &world.model.calls[id]);

    let wanted = || call.view.intent.members.keys().copied();
    let is_reported = |it: &Member| {
        call.applied.contains_key(it)
            || call.waiting.contains(it)
            || call.seen_to_succeed.contains_key(it)
            // A hook that has run is left out.
            || (*it == Member::Hook && runs::has_succeeded(*it, call, model))
    };

    if summary.error.is_none()
        && let Some(member) = wanted().find(|it| !is_reported(it))
    {
        return EventsAreTrue.broken("a call succeeded without a member", member.name());
    }

    if summary.ready || (call.waits && summary.error.is_none()) {
        if let Some(member) = call.waiting.first() {
            return EventsAreTrue.broken("a call is ready while a member waits", member.name());
        }
        for member in wanted() {
            was_ready(member, call, model)?;
        }
    }
    if summary.ready && call.purpose == Purpose::CleanUp {
        return is_set_gone(call, model);
    }
    Ok(())
}

pub fn ending(model: &Model, id: usize, ending: &Ending) -> Verdict {
    if !matches!(ending, Ending::Succeeded { .. }) {
        return Ok(());
    }
    let has_written = model.changes.iter().any(|it| it.author.call() == Some(id));

    match model.calls[id].purpose {
        Purpose::Append if !has_written => EventsAreTrue.broken("a patch had no effect", id),
        _ => Ok(()),
    }
}

pub fn written_once(change: &Change) -> Verdict {
    match change.object().items("/spec/calls") {
        [earlier @ .., last] if change.object().name() == RIVAL && earlier.contains(last) => {
            EventsAreTrue.broken("a patch was made twice", last)
        }
        _ => Ok(()),
    }
}

fn is_deleted(member: Member, uid: &str, model: &Model) -> Verdict {
    match model.live(member) {
        Some(live) if live.uid() == uid && !live.is_terminating() => {
            EventsAreTrue.broken("it is reported as gone, and is there", member.name())
        }
        _ => Ok(()),
    }
}

/// The last state that became as the call wishes, before or during the call.
fn as_wished(member: Member, uid: &str, call: &Call, model: &Model) -> Option<Arc<Value>> {
    let is_wished = |it: &&Arc<Value>| it.uid() == uid && call.view.intent.is_met_by(member, it);

    let states = model.states_since(member, call.as_of);
    states.into_iter().flatten().rfind(is_wished).cloned()
}

/// After a lost reply, a call cannot tell its own write from another's.
fn has_action(
    member: Member,
    uid: &str,
    action: ResultAction,
    id: usize,
    model: &Model,
) -> Verdict {
    let call = &model.calls[id];
    let mut during = model.history(member).filter(|it| it.step >= call.as_of);
    let is_own = |it: &Change| it.author.call() == Some(id);
    let changes_value = |it: &Change| {
        it.old.as_ref().map(|it| member.value_in(it)) != Some(member.value_in(it.object()))
    };
    // To a Watch, an object that another call adopts is new.
    let appears = |it: &Change| match &it.old {
        Some(old) => {
            !is_own(it) && old.label(SET_LABEL).is_none() && it.object().label(SET_LABEL).is_some()
        }
        None => true,
    };

    let is_true = match action {
        ResultAction::Created => {
            during.any(|it| (it.old.is_none() && is_own(it)) || (call.is_disturbed && appears(it)))
        }
        ResultAction::Unchanged => {
            let mut of_object = during.filter(|it| it.object().uid() == uid);
            call.is_disturbed || !of_object.any(|it| is_own(it) && changes_value(it))
        }
        ResultAction::Recreated => call.may_recreate(member) || member.runs_once(),
        ResultAction::Configured => true,
        _ => false,
    };

    if !is_true {
        let subject = format!("{} {action:?}", member.name());
        return EventsAreTrue.broken("a result has the wrong action", subject);
    }
    Ok(())
}

fn has_readiness(
    member: Member,
    readiness: Option<&Readiness>,
    call: &Call,
    model: &Model,
) -> Verdict {
    if is_ready(readiness) {
        return was_ready(member, call, model);
    }
    Ok(())
}

fn is_ready(readiness: Option<&Readiness>) -> bool {
    readiness.is_some_and(|it| it.state() == ReadyState::Ready)
}

/// A later generation than the call's may be a scaler's.
fn was_ready(member: Member, call: &Call, model: &Model) -> Verdict {
    if member.runs_once() {
        return match runs::has_succeeded(member, call, model) {
            true => Ok(()),
            false => EventsAreTrue.broken("it is reported as run, and has not", member.name()),
        };
    }
    let Some(applied) = call.applied.get(&member) else {
        return Ok(());
    };

    let is_ready = |it: &Arc<Value>| {
        it.uid() == applied.uid()
            && it.generation() >= applied.generation()
            && readiness::is_ready(member, it, model)
    };

    let states = model.states_since(member, call.as_of);
    if !states.into_iter().flatten().any(is_ready) {
        let subject = format!("{} generation {}", member.name(), applied.generation());
        return EventsAreTrue.broken("it is reported as ready, and is not", subject);
    }
    Ok(())
}

/// What this owner's calls had applied before the clean-up began must be gone,
/// unless it is to be orphaned, bears data, or has passed to a later owner.
/// One that a late call moves to the renamed set is left to the collector.
fn is_set_gone(call: &Call, model: &Model) -> Verdict {
    if !model.owner_of(call).cascades() || call.view.owner + 1 < model.owners.len() {
        return Ok(());
    }

    // A foreground delete can take the parent before the clean-up has read it.
    let has_lost_parent = leaks::was_parent_collected(0..Step::MAX, model);

    for (member, object) in inventory::labelled(model) {
        let is_out_of_sight = inventory::is_doomed(object, model)
            || leaks::is_stranded(object, model)
            || leaks::has_outrun_parent(object, model);
        // Its reference has gone from under the hold, as it would by an orphaning.
        let is_only_held = object.owners().eq([object.uid()]);
        let is_spared = is_only_held
            || (member == Member::Claim && !call.view.intent.allow_data_loss)
            || (member == Member::Hook && model.options.leaves_hook)
            || (has_changed_set(member, call, model) && inventory::is_doomed(object, model))
            || (has_lost_parent && is_out_of_sight);
        let birth = model.birth(object.uid());
        let creator = birth.and_then(|it| it.author.call());

        if !is_spared
            && birth.is_some_and(|it| it.step < call.started)
            && creator.is_some_and(|id| model.calls[id].view.owner == call.view.owner)
        {
            return EventsAreTrue
                .broken("a clean-up is ready before a member is gone", member.name());
        }
    }
    Ok(())
}

fn has_changed_set(member: Member, call: &Call, model: &Model) -> bool {
    let states = model.states_since(member, call.as_of);
    let mut sets = states
        .into_iter()
        .flatten()
        .filter_map(|it| it.label(SET_LABEL));

    let latest = sets.next();
    sets.any(|it| Some(it) != latest)
}
