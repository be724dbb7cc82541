//! What may change in a Pod: its images, and a few fields in one direction only.

use serde_json::Value;

use super::quantities::is_same;
use crate::causes::Check;
use crate::json::Dotted;

const DEADLINE: &str = "spec.activeDeadlineSeconds";
const GATES: &str = "spec.schedulingGates";
const NODE_SELECTOR: &str = "spec.nodeSelector";
const NODE_TERMS: &str =
    "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
const TOLERATIONS: &str = "spec.tolerations";

pub fn check(pod: &mut Check, live: &Value) {
    let new = pod.value;
    if live.has(DEADLINE) && !new.has(DEADLINE) {
        pod.invalid(
            DEADLINE,
            "must not update from a positive integer to nil value",
        );
    } else if live.has(DEADLINE) && new.number(DEADLINE) > live.number(DEADLINE) {
        pod.invalid(DEADLINE, "must be less than or equal to previous value");
    }
    let is_kept = |old: &Value| {
        let is_like = |it: &Value| {
            ["key", "operator", "value", "effect"]
                .iter()
                .all(|key| it.at(key) == old.at(key))
        };
        new.items(TOLERATIONS).iter().any(is_like)
    };
    if !live.items(TOLERATIONS).iter().all(is_kept) {
        pod.forbidden(
            TOLERATIONS,
            "existing toleration can not be modified except its tolerationSeconds",
        );
    }
    for (index, gate) in new.items(GATES).iter().enumerate() {
        if !live.items(GATES).contains(gate) {
            let detail = format!(
                "only deletion is allowed, but found new scheduling gate '{}'",
                gate.text("name")
            );
            pod.forbidden(&format!("{GATES}[{index}].name"), detail);
        }
    }
    if live.has(GATES) {
        narrows_placement(pod, live);
    }
    if !is_same(&fixed_part(new, live), &fixed_part(live, live)) {
        let detail = "pod updates may not change fields other than `spec.containers[*].image`,\
                      `spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,\
                      `spec.tolerations` (only additions to existing tolerations)";
        pod.forbidden("spec", detail);
    }
}

/// While a Pod has scheduling gates, it may ask more of its node, and never less.
fn narrows_placement(pod: &mut Check, live: &Value) {
    if live
        .entries(NODE_SELECTOR)
        .any(|(key, value)| pod.value.at(NODE_SELECTOR).get(key) != Some(value))
    {
        pod.invalid(
            NODE_SELECTOR,
            "only additions to spec.nodeSelector are allowed (no mutations or deletions)",
        );
    }
    let (terms, old_terms) = (pod.value.items(NODE_TERMS), live.items(NODE_TERMS));
    if !old_terms.is_empty() && terms.len() != old_terms.len() {
        return pod.invalid(
            NODE_TERMS,
            "no additions/deletions to non-empty NodeSelectorTerms list are allowed",
        );
    }
    for (index, (term, old)) in terms.iter().zip(old_terms).enumerate() {
        if !["matchExpressions", "matchFields"]
            .iter()
            .all(|list| term.items(list).starts_with(old.items(list)))
        {
            let detail = "only additions are allowed (no mutations or deletions)";
            pod.invalid_value(&format!("{NODE_TERMS}[{index}]"), term, detail);
        }
    }
}

/// A Pod's spec without what may differ from `live`'s.
fn fixed_part(pod: &Value, live: &Value) -> Value {
    let mut spec = pod.at("spec").clone();
    for list in ["containers", "initContainers"] {
        spec.items_mut(list)
            .iter_mut()
            .for_each(|container| drop(container.unset("image")));
    }
    let placement = ["nodeSelector", "affinity.nodeAffinity"]
        .into_iter()
        .filter(|_| live.has(GATES));
    for field in placement.chain(["activeDeadlineSeconds", "schedulingGates", "tolerations"]) {
        spec.set(field, Value::Null);
    }
    spec
}
