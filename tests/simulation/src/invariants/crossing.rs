//! Calls on one set do not cross, and an older one never undoes a newer one.
//!
//! Two things are allowed. A call that wrote nothing leaves no trace that could
//! stop another. And a create or update that was already on its way may land
//! on an object that the newer call has not written.

use serde_json::Value;

use super::Invariant::CallsDoNotCross;
use super::{Verdict, inventory, leaks};
use crate::api::{Object, SET_LABEL};
use crate::member::Member;
use crate::model::{Author, Call, Change, Model, Purpose, Step};
use crate::scenario::Scenario;

pub fn check(change: &Change, model: &Model, scenario: &Scenario) -> Verdict {
    let (Some(member), Author::Call { id, sent }) = (change.member, change.author) else {
        return Ok(());
    };
    let call = &model.calls[id];
    if !call.is_on_the_set() || is_setless(id, model) {
        return Ok(());
    }

    for (other_id, other) in model.calls.iter().enumerate() {
        if other_id == id || other.purpose != Purpose::Reconcile || is_setless(other_id, model) {
            continue;
        }
        if other.set != call.set {
            continue;
        }
        let subject = || format!("{} of call {other_id}", member.name());

        // The set's memory of generations goes with its owner, or its parent.
        let is_newer = is_newer(other, call, scenario)
            && model.owner_of(other).deleted.is_none()
            && !has_lost_parent_since(other, model)
            && !has_outlived_lease(call, other, change, model);

        if is_newer && undoes(change, member, other, model) {
            if other.first_write.is_some_and(|it| it < sent) {
                return CallsDoNotCross.broken("an older call wrote after a newer", subject());
            }
            if has_written(other_id, member, change.object(), model) {
                return CallsDoNotCross.broken("a late write undid a newer one", subject());
            }
        }

        if let Some(old) = change.deleted()
            && call.wish(member).is_none()
            && other
                .applied
                .get(&member)
                .is_some_and(|it| it.uid() == old.uid())
            && comes_after(other, call, is_newer)
            && !leaks::was_parent_collected(call.started..change.step, model)
        {
            return CallsDoNotCross.broken("a call deleted what a later one applied", subject());
        }
    }
    Ok(())
}

/// A call with nothing but retained objects makes no parent. If it finds none,
/// it is on no set.
fn is_setless(id: usize, model: &Model) -> bool {
    let call = &model.calls[id];
    let mut parent = inventory::parent_history(model);

    call.purpose == Purpose::Reconcile
        && call.view.intent.members.values().all(|it| it.retain)
        && !parent.any(|it| it.author.call() == Some(id) && inventory::is_of(it.object(), call.set))
}

fn has_lost_parent_since(call: &Call, model: &Model) -> bool {
    let mut losses = inventory::parent_history(model).filter(|it| it.new.is_none());
    losses.any(|it| it.step > call.started && inventory::is_of(it.object(), call.set))
}

/// The lease goes with a deleted owner's parent, and its holder learns that only when it renews it.
fn has_outlived_lease(call: &Call, other: &Call, change: &Change, model: &Model) -> bool {
    call.view.owner != other.view.owner
        && change.deleted().is_none()
        && leaks::was_parent_collected(call.started..change.step, model)
}

fn is_newer(call: &Call, other: &Call, scenario: &Scenario) -> bool {
    let (view, others) = (&call.view, &other.view);

    if view.owner == others.owner {
        scenario.sends_generation && view.generation > others.generation
    } else {
        view.owner > others.owner
    }
}

/// Whether no order of the two has `call` first.
fn comes_after(call: &Call, other: &Call, is_newer: bool) -> bool {
    let is_before = |step: Option<Step>, later: Step| step.is_some_and(|it| it < later);
    let ended = other.ended.as_ref().map(|(step, _)| *step);

    is_before(ended, call.as_of)
        || call
            .first_sent
            .is_some_and(|write| is_newer || is_before(other.first_sent, write))
}

/// Whether the change moves a member away from what `call` asks for.
fn undoes(change: &Change, member: Member, call: &Call, model: &Model) -> bool {
    let state = |it: &Value| {
        (
            member.value_in(it).to_owned(),
            it.label(SET_LABEL).is_none(),
        )
    };
    let wish = call.wish(member);

    match (change.old.as_deref(), change.new.as_deref()) {
        _ if change.deleted().is_some() => wish.is_some(),
        // Whoever has deleted an object to recreate it must bring it back.
        (None, Some(_)) if model.was_deleted_to_recreate(member) => false,
        (None, Some(new)) => wish.is_none_or(|it| it.value != member.value_in(new)),
        (Some(old), Some(new)) if old.is_provisional() || new.is_provisional() => false,
        (Some(old), Some(new)) => {
            state(old) != state(new)
                && wish.is_some_and(|it| state(new) != (it.value.to_owned(), it.retain))
        }
        (_, None) => false,
    }
}

fn has_written(id: usize, member: Member, object: &Value, model: &Model) -> bool {
    let mut history = model.history(member);
    history.any(|it| it.author.call() == Some(id) && it.object().uid() == object.uid())
}
