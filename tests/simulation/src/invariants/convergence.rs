//! It converges: once faults stop, repeating the last call succeeds, and the
//! call after it writes nothing.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Invariant::{ItConverges, NothingIsOrphaned};
use super::{Verdict, inventory};
use crate::actors::{OWNER, RIVAL};
use crate::api::{Object, SET_LABEL};
use crate::intent::{Member, Wish};
use crate::model::{Ending, Model};
use crate::world::World;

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

/// The cluster holds the latest intent, and nothing that is left over.
pub fn is_as_wanted(world: &World) -> Verdict {
    let model = &world.model;
    let intent = &model.latest_view().intent;

    for (&member, wish) in &intent.members {
        let Some(live) = model.live(member) else {
            return ItConverges.broken("a wanted member is missing", member.name());
        };
        is_as_wished(member, wish, live, model)?;
    }

    for (member, _) in inventory::labelled(model) {
        let is_spared = member == Member::Claim && !intent.allow_data_loss;
        if !intent.members.contains_key(&member) && !is_spared {
            return ItConverges.broken("an unwanted member is not pruned", member.name());
        }
    }

    let is_known = |name: &&String| {
        Member::named(name).is_some()
            || [OWNER, RIVAL].contains(&name.as_str())
            || name.starts_with("applyd-set-")
    };
    match model.objects.keys().find(|it| !is_known(it)) {
        // Only a call that names the object can finish its recreate.
        Some(name) if intent.members.contains_key(&Member::Login) => {
            ItConverges.broken("a record is left over", name)
        }
        _ => Ok(()),
    }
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

    for (member, object) in inventory::labelled(model) {
        let creator = model.birth(object.uid()).and_then(|it| it.author.call());
        if creator.is_some_and(|id| model.calls[id].view.owner == last) {
            return NothingIsOrphaned.broken("a member outlives the clean-up", member.name());
        }
    }
    Ok(())
}
