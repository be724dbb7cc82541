//! Order is kept: nothing is written before what it comes after was ready, and
//! nothing is pruned before what takes its place is applied, or with
//! `when_ready` is ready.
//!
//! Two things are allowed. A member that blocks its successor goes first. And
//! a member may get the passing label that fences off a late delete.

use super::Invariant::OrderIsKept;
use super::Verdict;
use super::readiness::has_been_ready;
use crate::api::Object;
use crate::member::Member;
use crate::model::{Call, Change, Model, Purpose};

pub fn check(change: &Change, model: &Model) -> Verdict {
    let (Some(member), Some(id)) = (change.member, change.author.call()) else {
        return Ok(());
    };
    let call = &model.calls[id];

    if call.purpose != Purpose::Reconcile || is_fencing(change) {
        Ok(())
    } else if call.wish(member).is_some() {
        check_write(member, change, call, model)
    } else if change.deleted().is_some() {
        check_prune(member, call, model)
    } else {
        Ok(())
    }
}

fn is_fencing(change: &Change) -> bool {
    let [old, new] = [&change.old, &change.new].map(Option::as_deref);
    let key = "applyd.io/fence";

    old.zip(new)
        .is_some_and(|(old, new)| old.label(key) != new.label(key))
}

fn check_write(member: Member, change: &Change, call: &Call, model: &Model) -> Verdict {
    // A hook that has run waits for nothing any more, and is pruned.
    if member == Member::Hook && change.deleted().is_some() && has_been_ready(member, call, model) {
        return Ok(());
    }

    for earlier in model.options.prerequisites(member, &call.view.intent) {
        if !has_been_ready(earlier, call, model) {
            let subject = format!("{} after {}", member.name(), earlier.name());
            return OrderIsKept.broken("it is written before its turn", subject);
        }
    }
    Ok(())
}

fn check_prune(member: Member, call: &Call, model: &Model) -> Verdict {
    let intent = &call.view.intent;
    if member.rival().is_some_and(|it| intent.names(it)) {
        return Ok(());
    }

    for &wanted in intent.members.keys() {
        let subject = || format!("{} before {}", member.name(), wanted.name());
        let mut states = model.states_since(wanted, call.as_of).into_iter();
        let was_applied = states.any(|it| it.is_some_and(|it| intent.is_met_by(wanted, it)));

        if has_been_ready(wanted, call, model) {
            continue;
        }
        if model.options.when_ready {
            return OrderIsKept.broken("it is pruned before the rest is ready", subject());
        }
        if !was_applied {
            return OrderIsKept.broken("it is pruned before the rest is applied", subject());
        }
    }
    Ok(())
}
