//! Data stays until someone asks for it to go. Any member may hold some.

use serde_json::Value;

use super::Invariant::DataStays;
use super::Verdict;
use crate::actors::STRANGERS;
use crate::api::{Object, SET_LABEL};
use crate::intent::Member;
use crate::model::{Author, Call, Change, Model, Purpose};

pub fn check(change: &Change, model: &Model) -> Verdict {
    let (Some(member), Some(old)) = (change.member, &change.old) else {
        return Ok(());
    };

    if change.author.call().is_some() && old.label(STRANGERS).is_some() {
        return DataStays.broken("a call changed a stranger's object", member.name());
    }

    match (change.deleted(), change.author) {
        (Some(old), Author::Call { id, .. }) => by_call(member, old, &model.calls[id], model),
        (Some(old), Author::Collector) => by_collector(member, old, model),
        _ => Ok(()),
    }
}

fn by_call(member: Member, old: &Value, call: &Call, model: &Model) -> Verdict {
    let rule = match call.wish(member) {
        Some(wish) if wish.recreate => return Ok(()),
        Some(_) => "a call deleted what it wants",
        None if old.label(SET_LABEL).is_none() => "a call deleted what is not in its set",
        None if member == Member::Claim && !call.view.intent.allow_data_loss => {
            "a call deleted a claim without allow_data_loss"
        }
        None if call.purpose == Purpose::CleanUp && !model.owner_of(call).cascades() => {
            "a clean-up deleted what was to be orphaned"
        }
        None => return Ok(()),
    };

    DataStays.broken(rule, member.name())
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
        if !is_asked_for && !is_stillborn(gain, deleted, model) {
            let rule = "it was collected for a reference to a deleted owner";
            return DataStays.broken(rule, member.name());
        }
    }
    Ok(())
}

/// Whether the call that gave it the reference created it, for a deleted owner.
fn is_stillborn(gain: &Change, owner_deleted: u64, model: &Model) -> bool {
    let birth = model.birth(gain.object().uid());
    birth.is_some_and(|it| it.step > owner_deleted && it.author.call() == gain.author.call())
}
