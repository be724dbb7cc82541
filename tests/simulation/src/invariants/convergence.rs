//! It converges: once faults stop, repeating the last call succeeds, and the
//! call after it writes nothing.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Invariant::{ItConverges, NothingIsOrphaned};
use super::{Verdict, inventory, leaks};
use crate::actors::OWNER;
use crate::api::{Object, SET_LABEL};
use crate::intent::{Member, Wish};
use crate::model::{Call, Change, Ending, Model};

pub fn has_succeeded(model: &Model, id: usize) -> Verdict {
    match &model.calls[id].ended {
        Some((_, Ending::Succeeded { .. })) => Ok(()),
        Some(_) => ItConverges.broken("a call fails without faults", id),
        None => ItConverges.broken("a call does not end", id),
    }
}

pub fn wrote_nothing(model: &Model, id: usize) -> Verdict {
    match model.changes.iter().find(|it| it.author.call() == Some(id)) {
        Some(change) => ItConverges.broken("a repeated call writes", change.object().name()),
        None => Ok(()),
    }
}

/// Whether the call deleted a member that did not go at once. Its kind stays in
/// the inventory until the next call.
pub fn left_terminating(model: &Model, id: usize) -> bool {
    let lingers = |it: &Change| it.deleted().is_some() && it.new.is_some();
    let mut changes = model.changes.iter();

    changes.any(|it| it.author.call() == Some(id) && lingers(it))
}

pub fn wrote_only_inventory(model: &Model, id: usize) -> Verdict {
    let mut own = model
        .changes
        .iter()
        .filter(|it| it.author.call() == Some(id));

    match own.find(|it| !inventory::is_parent(it.object())) {
        Some(change) => ItConverges.broken("a repeated call writes", change.object().name()),
        None => Ok(()),
    }
}

/// The cluster holds the latest intent, and nothing that is left over.
pub fn is_as_wanted(model: &Model) -> Verdict {
    let intent = &model.latest_view().intent;

    for (&member, wish) in &intent.members {
        let Some(live) = model.live(member) else {
            return ItConverges.broken("a wanted member is missing", member.name());
        };
        is_as_wished(member, wish, live, model)?;
    }

    for (member, object) in inventory::labelled(model) {
        let is_spared = (member == Member::Claim && !intent.allow_data_loss)
            || leaks::is_forgotten(object, model)
            || is_in_unread_copy(member, model);
        if !intent.members.contains_key(&member) && !is_spared {
            return ItConverges.broken("an unwanted member is not pruned", member.name());
        }
    }

    has_no_spent_record(model)
}

/// Whether only a copy knows of the member. A call with nothing but retained
/// objects has no parent, and does not pay for a look at the copy.
fn is_in_unread_copy(member: Member, model: &Model) -> bool {
    let mut wishes = model.latest_view().intent.members.values();
    !member.can_refer_to_owner() && (wishes.all(|it| it.retain) || leaks::has_missed_copy(model))
}

/// A record may stay if a call that could have stored it failed, or if the intent
/// no longer names the object. Whose a record is cannot be seen, so this counts.
fn has_no_spent_record(model: &Model) -> Verdict {
    let is_record = |it: &Value| it.name().starts_with("applyd-recreate-");
    let intent = &model.latest_view().intent;

    let records = model.objects.values().filter(|it| is_record(it)).count();
    let may_have_record = |member: &Member| {
        let wishes = |call: &Call| call.wish(*member).is_some_and(|it| it.recreate);
        let mut calls = model.calls.iter().filter(|it| wishes(it)).peekable();

        calls.peek().is_some()
            && (!intent.members.contains_key(member) || calls.any(|it| !it.has_succeeded()))
    };

    if records > Member::ALL.into_iter().filter(may_have_record).count() {
        return ItConverges.broken("a record is left over", records);
    }
    Ok(())
}

fn is_as_wished(member: Member, wish: &Wish, live: &Value, model: &Model) -> Verdict {
    let owner = model.owners[model.latest_view().owner].uid.as_str();
    let has_owner = !wish.retain && member.can_refer_to_owner();

    let rule = if member.value_in(live) != wish.value {
        "a member has another value"
    } else if !live.owners().eq(has_owner.then_some(owner)) {
        "a member has the wrong owners"
    } else if live.label(SET_LABEL).is_some() == wish.retain {
        "a member has the wrong label"
    } else if live.is_provisional() || live.label("applyd.io/fence").is_some() {
        "a member keeps a passing mark"
    } else if !live["spec"]["legacy"].is_null() {
        "a field of the former manager stays"
    } else {
        return Ok(());
    };

    ItConverges.broken(rule, member.name())
}

pub fn is_inventory_exact(model: &Model) -> Verdict {
    let members = inventory::labelled(model);
    let kinds: BTreeSet<_> = members.map(|(_, it)| inventory::group_kind(it)).collect();

    for parent in inventory::parents(model) {
        if is_in_unread_copy(Member::Far, model) && parent.name().ends_with("-copy") {
            continue;
        }
        if let Some(kind) = inventory::kinds(parent).find(|it| !kinds.contains(*it)) {
            return ItConverges.broken("the inventory stays wide", kind);
        }
    }
    Ok(())
}

/// The owner is gone. If it was finalized with its dependents, so is all that
/// was made for it.
pub fn is_cleaned_up(model: &Model) -> Verdict {
    if model.objects.contains_key(OWNER) {
        return ItConverges.broken("a clean-up is never ready", OWNER);
    }

    let last = model.latest_view().owner;
    if !(model.owners[last].cascades() && model.owners[last].is_finalized) {
        return Ok(());
    }

    // A call that makes a parent anew can come after the clean-up has looked.
    let deleted = model.owners[last].deleted.map_or(0, |(_, step)| step);
    let mut parent = inventory::parent_history(model);
    let remade = parent.find(|it| it.step > deleted && it.old.is_none());

    for (member, object) in inventory::labelled(model) {
        let Some(birth) = model.birth(object.uid()) else {
            continue;
        };
        let is_ours = birth
            .author
            .call()
            .is_some_and(|id| model.calls[id].view.owner == last);
        let is_excused = remade.is_some_and(|it| it.step < birth.step)
            || leaks::is_stranded(object, model)
            || leaks::has_outrun_parent(object, model);

        if is_ours && !is_excused {
            return NothingIsOrphaned.broken("a member outlives the clean-up", member.name());
        }
    }
    Ok(())
}
