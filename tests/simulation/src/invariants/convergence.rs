//! It converges: once faults stop, repeating the last call succeeds, and the
//! call after it writes nothing.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Invariant::{ItConverges, NothingIsOrphaned};
use super::{Verdict, inventory, leaks, runs};
use crate::actors::OWNER;
use crate::api::{Object, SET_LABEL};
use crate::former_operator;
use crate::intent::Wish;
use crate::member::Member;
use crate::model::{Author, Call, Change, Ending, Model};
use crate::options::SetName;
use crate::scenario::CleanUp;

pub fn has_succeeded(model: &Model, id: usize) -> Verdict {
    match &model.calls[id].ended {
        Some((_, Ending::Succeeded { .. })) => Ok(()),
        Some(_) => ItConverges.broken("a call fails without faults", id),
        None => ItConverges.broken("a call does not end", id),
    }
}

pub fn is_ready(model: &Model, id: usize) -> Verdict {
    match &model.calls[id].ended {
        Some((_, Ending::Succeeded { is_ready: true })) => Ok(()),
        _ => ItConverges.broken("a roll-out is never ready", id),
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
        if member.runs_once() {
            has_run(member, model)?;
            continue;
        }

        let Some(live) = model.live(member) else {
            return ItConverges.broken("a wanted member is missing", member.name());
        };
        is_as_wished(member, wish, live, model)?;
    }

    for (member, object) in inventory::labelled(model) {
        let is_spared = (member == Member::Claim && !intent.allow_data_loss)
            || (member == Member::Hook && model.options.leaves_hook)
            || leaks::is_forgotten(object, model)
            || is_in_unread_copy(member, model);
        let is_wanted = intent.members.contains_key(&member) && member != Member::Hook;

        if !is_wanted && !is_spared {
            return ItConverges.broken("an unwanted member is not pruned", member.name());
        }
    }

    has_no_leftover(model)?;
    has_no_spent_record(model)
}

/// A call with nothing but retained objects makes no search. And what a call has
/// begun to retain stays, as does what a search has spared for its status.
fn has_no_leftover(model: &Model) -> Verdict {
    let intent = &model.latest_view().intent;
    if intent.members.values().all(|it| it.retain) {
        return Ok(());
    }

    for member in Member::ALL {
        let mut writers = model.history(member).filter_map(|it| it.author.call());
        let is_spared = member == Member::Login
            || (member == Member::Claim && !intent.allow_data_loss)
            || writers.any(|id| model.calls[id].wish(member).is_some_and(|it| it.retain))
            || model
                .views
                .iter()
                .any(|it| it.intent.names_only_status(member));
        let live = model.live(member);

        if !is_spared && live.is_some_and(|it| former_operator::is_unclaimed(it, model)) {
            return ItConverges.broken("a leftover is not pruned", member.name());
        }
    }
    Ok(())
}

/// It may be gone by now, or have made way for a Job of another content.
fn has_run(member: Member, model: &Model) -> Verdict {
    let call = model.calls.last().expect("a call has converged");

    if !runs::has_succeeded(member, call, model) {
        return ItConverges.broken("a Job has not run", member.name());
    }
    Ok(())
}

/// Whether only a copy knows of the member. A call with nothing but retained
/// objects has no parent, and does not pay for a look at the copy.
fn is_in_unread_copy(member: Member, model: &Model) -> bool {
    let mut wishes = model.latest_view().intent.members.values();
    !member.can_refer_to_owner() && (wishes.all(|it| it.retain) || leaks::has_missed_copy(model))
}

/// Whether a request created the object after a call that began later had
/// succeeded. A copy that comes so is unknown to the parent, and only makes a
/// clean-up look in more places.
fn has_landed_late(object: &Value, model: &Model) -> bool {
    let mut changes = model.changes.iter().rev();
    let Some(last) = changes.find(|it| it.object().name() == object.name()) else {
        return false;
    };
    let Author::Call { sent, .. } = last.author else {
        return false;
    };

    let is_between =
        |it: &Call| it.started > sent && it.has_succeeded() && it.has_ended_before(last.step);
    last.old.is_none() && model.calls.iter().any(is_between)
}

/// A record may stay if a call that could have stored it failed, or if the intent
/// no longer names the object. Whose a record is cannot be seen, so this counts.
fn has_no_spent_record(model: &Model) -> Verdict {
    let is_record = |it: &Value| it.name().starts_with("applyd-recreate-");
    let intent = &model.latest_view().intent;

    let records = model.objects.values().filter(|it| is_record(it)).count();
    let may_have_record = |member: &Member| {
        let wishes = |call: &Call| call.may_recreate(*member);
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

    let mut parents = inventory::parents(model).filter(|it| inventory::is_of(it, model.set));
    let is_in_set = parents.any(|it| inventory::is_member(live, it, model));
    let mut managers = live.items("/metadata/managedFields").iter();
    // The entry for a subresource is taken over only when that is applied.
    let is_former = |entry: &Value| {
        entry["manager"] == SetName::FIRST.manager
            && entry["manager"] != model.set.manager
            && entry["subresource"].is_null()
    };

    let rule = if !model.latest_view().intent.is_met_by(member, live) {
        "a member has another value"
    } else if !live.owners().eq(has_owner.then_some(owner)) {
        "a member has the wrong owners"
    } else if live.label(SET_LABEL).is_some() == wish.retain {
        "a member has the wrong label"
    } else if !wish.retain && !is_in_set {
        "a member stays in the previous set"
    } else if managers.any(is_former) {
        "a member keeps the previous manager"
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
    for parent in inventory::parents(model) {
        let is_unknown = || is_in_unread_copy(Member::Far, model) || has_landed_late(parent, model);
        if parent.name().ends_with("-copy") && is_unknown() {
            continue;
        }

        let members =
            inventory::in_any_set(model).filter(|it| inventory::is_member(it, parent, model));
        let mut kinds: BTreeSet<_> = members.map(inventory::group_kind).collect();

        // A Job that has run and gone is still wanted.
        if model.latest_view().intent.names(Member::Migration)
            && inventory::is_of(parent, model.set)
        {
            kinds.insert("Job.batch".to_owned());
        }
        if let Some(kind) = inventory::kinds(parent).find(|it| !kinds.contains(*it)) {
            return ItConverges.broken("the inventory stays wide", kind);
        }
    }
    Ok(())
}

/// The owner is gone. If it was finalized with its dependents, so is all that
/// was made for it.
pub fn is_cleaned_up(model: &Model, clean_up: CleanUp) -> Verdict {
    if model.objects.contains_key(OWNER) {
        return ItConverges.broken("a clean-up is never ready", OWNER);
    }

    let last = model.latest_view().owner;
    if !model.owners[last].cascades() || clean_up == CleanUp::Nothing {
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
        let is_late = remade.is_some_and(|it| it.step < birth.step)
            || leaks::is_after_clean_up(object, model);
        // Where the finalizer is applyd's, no call may come that late.
        let is_excused = (is_late && clean_up.has_own_finalizer())
            || was_unlabelled(member, model)
            || leaks::is_stranded(object, model)
            || leaks::has_outrun_parent(object, model);

        if is_ours && !is_excused {
            return NothingIsOrphaned.broken("a member outlives the clean-up", member.name());
        }
    }
    Ok(())
}

/// A clean-up cannot find it then, and a late call may give it its label again.
fn was_unlabelled(member: Member, model: &Model) -> bool {
    let mut edits = model
        .history(member)
        .filter(|it| it.author == Author::Other("editor"));
    edits.any(|it| it.object().label(SET_LABEL).is_none())
}
