//! An owner has applyd's finalizer while it has a member that the collector would
//! leave, and only an owner that has wanted such a member gets it.

use super::Invariant::NothingIsOrphaned;
use super::{Verdict, leaks};
use crate::actors::{CLEAN_UP, OWNER};
use crate::api::Object;
use crate::model::{Call, Change, Model};
use crate::scenario::{CleanUp, Scenario};

pub fn check(change: &Change, model: &Model, scenario: &Scenario) -> Verdict {
    let (Some(id), CleanUp::FinalizeOnDemand) = (change.author.call(), scenario.clean_up) else {
        return Ok(());
    };
    let call = &model.calls[id];

    match change.member {
        Some(member) if change.old.is_none() && !member.can_refer_to_owner() => {
            is_held(change, call, model)
        }
        None if change.object().name() == OWNER => is_due(change, call, model),
        _ => Ok(()),
    }
}

/// A create may land late, if the collector has taken the parent that told of it.
fn is_held(create: &Change, call: &Call, model: &Model) -> Verdict {
    let owner = model.owner_of(call);
    let live = model.objects.get(OWNER).filter(|it| it.uid() == owner.uid);

    let is_held = live.is_some_and(|it| it.has_finalizer(CLEAN_UP));
    let is_to_stay = owner.deleted.is_some() && !owner.cascades();
    if is_held || is_to_stay || leaks::was_parent_collected(call.started..create.step, model) {
        return Ok(());
    }
    let rule = "a member is created for an owner without the finalizer";
    NothingIsOrphaned.broken(rule, create.object().name())
}

fn is_due(change: &Change, call: &Call, model: &Model) -> Verdict {
    let had = change
        .old
        .as_ref()
        .is_some_and(|it| it.has_finalizer(CLEAN_UP));
    let has = change
        .new
        .as_ref()
        .is_some_and(|it| it.has_finalizer(CLEAN_UP));
    let mut wanted = call.view.intent.members.keys();

    let rule = if change.object().uid() != model.owner_of(call).uid {
        "a call wrote to another owner of that name"
    } else if has && !had && wanted.all(|it| it.can_refer_to_owner()) {
        "an owner gets a finalizer that it does not need"
    } else if had && !has && !change.object().is_terminating() {
        "a living owner loses its finalizer"
    } else {
        return Ok(());
    };
    NothingIsOrphaned.broken(rule, OWNER)
}
