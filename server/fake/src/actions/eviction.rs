//! An Eviction deletes a Pod if its disruption budget allows.
//!
//! As in envtest, no controller computes a budget's status: a test writes it.

use std::time::Duration;

use http::StatusCode;
use serde_json::{Value, json};

use crate::clock;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::kinds::BUDGETS;
use crate::kinds::lifecycle::Part;
use crate::selector::LabelSelector;
use crate::status::{Result, Status, success};
use crate::write::Write;
use crate::write::delete::Deletion;

#[derive(Debug, PartialEq)]
enum Verdict {
    /// The Pod does not count towards the budget.
    Free,
    /// It takes one of the allowed disruptions.
    Spend,
    /// The budget's status is for an earlier spec.
    Outdated,
    Exhausted,
}

pub fn evict(write: Write, cluster: &mut Cluster, eviction: &Value) -> Result<Value> {
    let Write { resource, key, .. } = write;
    let name = write.name_in(eviction)?;
    let mut deletion = Deletion::from_options(eviction.at("deleteOptions").clone())?;
    deletion.dry_run |= write.options.dry_run;

    let pod = cluster
        .store
        .get(key)
        .ok_or_else(|| resource.not_found(name))?;
    deletion.check_preconditions(resource, &pod)?;
    if is_disrupted(&pod) {
        spend_budget(cluster, &pod, &deletion)?;
    }

    deletion.answer(&mut cluster.store, resource, key)?;
    if !deletion.dry_run {
        write.note(cluster, "create", key, "eviction", true);
    }
    Ok(success(StatusCode::CREATED))
}

fn is_disrupted(pod: &Value) -> bool {
    let is_idle = matches!(pod.text("status.phase"), "Pending" | "Succeeded" | "Failed");
    !is_idle && !pod.has("metadata.deletionTimestamp")
}

fn spend_budget(cluster: &mut Cluster, pod: &Value, deletion: &Deletion) -> Result<()> {
    let covers = |budget: &Value| {
        let selector = budget.at("spec.selector");
        !selector.is_null() && LabelSelector::of(selector).matches(pod.at("metadata.labels"))
    };
    let budgets = cluster.store.list(BUDGETS, pod.text("metadata.namespace"));
    let budgets: Vec<_> = budgets.filter(|(_, it)| covers(it)).collect();

    let (key, budget) = match budgets.as_slice() {
        [] => return Ok(()),
        [(key, budget)] => ((*key).clone(), *budget),
        _ => {
            return Err(Status::unclassified(
                "several disruption budgets select the Pod",
            ));
        }
    };
    let refusal = |why| {
        let message = format!("the disruption budget {:?} {why}", key.name);
        let cause = json!({"reason": "DisruptionBudget", "message": message});
        Status::new(StatusCode::TOO_MANY_REQUESTS, message).details(json!({"causes": [cause]}))
    };

    match verdict(pod, budget) {
        Verdict::Outdated => {
            Err(refusal("has no status for its generation").retry_after(Duration::from_secs(10)))
        }
        Verdict::Exhausted => Err(refusal("allows no more disruptions")),
        Verdict::Spend if !deletion.dry_run => {
            let spent = cluster.edit(&key, Part::Status, |it| {
                it.set(
                    "status.disruptionsAllowed",
                    it.number("status.disruptionsAllowed") - 1,
                );
                it.insert_at(
                    "status.disruptedPods",
                    pod.text("metadata.name"),
                    clock::now(),
                );
            });
            spent.map(drop)
        }
        Verdict::Free | Verdict::Spend => Ok(()),
    }
}

fn verdict(pod: &Value, budget: &Value) -> Verdict {
    let mut conditions = pod.items("status.conditions").iter();
    let is_ready = conditions.any(|it| it.text("type") == "Ready" && it.text("status") == "True");
    let [current, desired] =
        ["status.currentHealthy", "status.desiredHealthy"].map(|it| budget.number(it));
    let spares_unready = budget.text("spec.unhealthyPodEvictionPolicy") == "AlwaysAllow"
        || (desired > 0 && current >= desired);

    if !is_ready && spares_unready {
        Verdict::Free
    } else if budget.number("status.observedGeneration") < budget.number("metadata.generation") {
        Verdict::Outdated
    } else if budget.number("status.disruptionsAllowed") > 0 {
        Verdict::Spend
    } else {
        Verdict::Exhausted
    }
}
