//! Growth loses nothing: no claim goes or shrinks, the pods stay as they are,
//! and a later call finishes what a killed one began.

use serde_json::Value;

use super::Invariant::GrowthLosesNothing;
use super::Verdict;
use crate::api::Object;
use crate::controllers::claim_name;
use crate::member::Member;
use crate::model::{Author, Change, Model};

pub fn check(change: &Change, model: &Model) -> Verdict {
    match change.object().text("/kind") {
        "PersistentVolumeClaim" if change.member.is_none() => check_claim(change, model),
        "Pod" => check_pod(change, model),
        "StatefulSet" => check_successor(change, model),
        _ => Ok(()),
    }
}

/// The template has the latest size, and so has the claim of each pod.
pub fn is_finished(model: &Model) -> Verdict {
    let intent = &model.latest_view().intent;
    let (Some(set), true) = (model.live(Member::Database), intent.names(Member::Database)) else {
        return Ok(());
    };

    for name in (0..set.replicas()).map(claim_name) {
        if model.objects.get(&name).map(|it| it.size()) != Some(intent.size) {
            return GrowthLosesNothing.broken("a claim has not grown", name);
        }
    }
    Ok(())
}

fn check_claim(change: &Change, model: &Model) -> Verdict {
    let (Some(old), claim) = (&change.old, change.object()) else {
        return Ok(());
    };
    let asked_for = change.author.call().map(|id| &model.calls[id].view.intent);

    let rule = if change.deleted().is_some() {
        "a claim is deleted"
    } else if claim.size() < old.size() {
        "a claim shrinks"
    } else if asked_for.is_some_and(|it| it.size != claim.size()) {
        "a claim gets a size that was not asked for"
    } else {
        return Ok(());
    };
    GrowthLosesNothing.broken(rule, claim.name())
}

/// The controller itself removes a pod only for another template or number.
fn check_pod(change: &Change, model: &Model) -> Verdict {
    let Some(pod) = change.deleted() else {
        return Ok(());
    };

    let went_with_growth = pod.owners().any(|it| deletion_to_grow(it, model).is_some());
    if change.author.call().is_some() || (change.author == Author::Collector && went_with_growth) {
        return GrowthLosesNothing.broken("a pod is deleted", pod.name());
    }
    Ok(())
}

/// One that is made from a record names the uid of the one that it stands for.
fn check_successor(change: &Change, model: &Model) -> Verdict {
    let new = change.object();
    let former = new.annotation("applyd.io/recreating").unwrap_or_default();
    let (None, Some(deletion)) = (&change.old, deletion_to_grow(former, model)) else {
        return Ok(());
    };

    // The growth was over, and its successor has been deleted since.
    let mut births = model
        .history(Member::Database)
        .filter(|it| it.old.is_none());
    if births.any(|it| (deletion.step..change.step).contains(&it.step)) {
        return Ok(());
    }

    // An apply can still change it while it terminates.
    let states = model.states_since(Member::Database, deletion.step);
    let states = states.into_iter().flatten();
    let mut states = states.filter(|it| it.uid() == former && it.is_terminating());

    let has_same_pods = |old: &Value| {
        new["spec"]["template"] == old["spec"]["template"] && new.replicas() == old.replicas()
    };
    if !has_same_pods(deletion.object()) && !states.any(|it| has_same_pods(it)) {
        return GrowthLosesNothing.broken("it comes back with other pods", new.name());
    }
    Ok(())
}

fn deletion_to_grow<'a>(uid: &str, model: &'a Model) -> Option<&'a Change> {
    model.history(Member::Database).find(|change| {
        let call = change.author.call().map(|id| &model.calls[id]);

        change.deleted().is_some_and(|it| it.uid() == uid)
            && call.is_some_and(|it| it.wish(Member::Database).is_some())
    })
}
