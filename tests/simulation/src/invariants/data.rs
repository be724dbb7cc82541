//! Data stays until someone asks for it to go. Any member may hold some.

use serde_json::Value;

use super::Invariant::DataStays;
use super::{Verdict, inventory};
use crate::actors::STRANGERS;
use crate::api::{Object, SET_LABEL};
use crate::former_operator;
use crate::member::Member;
use crate::model::{Author, Call, Change, Model, Owner, Purpose};

pub fn check(change: &Change, model: &Model) -> Verdict {
    let (Some(member), Some(old)) = (change.member, &change.old) else {
        return Ok(());
    };

    if change.author.call().is_some() && old.label(STRANGERS).is_some() {
        return DataStays.broken("a call changed a stranger's object", member.name());
    }

    match (change.deleted(), change.author) {
        (Some(_), Author::Call { id, .. }) => by_call(member, change, &model.calls[id], model),
        (Some(old), Author::Collector) => by_collector(member, old, model),
        _ => Ok(()),
    }
}

fn by_call(member: Member, change: &Change, call: &Call, model: &Model) -> Verdict {
    let object = change.object();
    let orphans = object.has_finalizer("orphan");
    let is_orphan = !model.owner_of(call).cascades() && was_to_stay(member, object, model);

    let is_leftover = member != Member::Login
        && object.refers_to(&model.owner_of(call).uid)
        && former_operator::is_unclaimed(object, model);

    let rule = match call.wish(member) {
        Some(_) if member == Member::Broker && !orphans => {
            "a recreate deleted a custom resource with its dependents"
        }
        Some(_) if member == Member::Database && !orphans => {
            "a growth deleted a StatefulSet with its pods"
        }
        Some(_) if call.may_recreate(member) || member.runs_once() => return Ok(()),
        _ if call.view.intent.names(member) => "a call deleted what it names",
        _ if object.label(SET_LABEL).is_none() && !is_leftover => {
            "a call deleted what is not in its set"
        }
        _ if member == Member::Claim && !call.view.intent.allow_data_loss => {
            "a call deleted a claim without allow_data_loss"
        }
        _ if call.purpose == Purpose::CleanUp && is_orphan => {
            "a clean-up deleted what was to be orphaned"
        }
        _ => return Ok(()),
    };

    DataStays.broken(rule, member.name())
}

/// Whether an owner had it, and was then deleted without its dependents.
fn was_to_stay(member: Member, object: &Value, model: &Model) -> bool {
    let has_had = |id: usize, call: &Call| {
        let mut own = model
            .history(member)
            .filter(|it| it.author.call() == Some(id));

        call.applied
            .get(&member)
            .is_some_and(|it| it.uid() == object.uid())
            || own.any(|it| it.object().uid() == object.uid())
    };

    model.calls.iter().enumerate().any(|(id, call)| {
        let owner = model.owner_of(call);
        !owner.cascades()
            && has_had_set(owner, model)
            && !model.is_posthumous(member, object, owner)
            && has_had(id, call)
    })
}

/// A call that comes late gives a deleted owner nothing that it could orphan.
fn has_had_set(owner: &Owner, model: &Model) -> bool {
    inventory::parent_history(model).any(|it| {
        it.object().refers_to(&owner.uid) && owner.deleted.is_none_or(|(_, step)| it.step < step)
    })
}

/// An object may go with an owner that it had when that was deleted with its
/// dependents. One that was created for a deleted owner has no data to lose.
fn by_collector(member: Member, old: &Value, model: &Model) -> Verdict {
    for uid in old.owners() {
        let Some(owner) = model.owner_with(uid) else {
            return DataStays.broken("it went with an owner that captured it", member.name());
        };

        let lacked_reference = |it: &&Change| it.old.as_ref().is_none_or(|it| !it.refers_to(uid));
        let gain = model.history(member).rfind(lacked_reference);
        let (Some(gain), Some((_, deleted))) = (gain, owner.deleted) else {
            return DataStays.broken("it was collected under a living owner", member.name());
        };

        let is_asked_for = gain.step < deleted && owner.cascades();
        let is_stillborn =
            gain.old.is_none() && (owner.cascades() || model.is_posthumous(member, old, owner));
        if !is_asked_for && !is_stillborn {
            let rule = "it was collected for a reference to a deleted owner";
            return DataStays.broken(rule, member.name());
        }
    }
    Ok(())
}
