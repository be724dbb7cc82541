//! What may change in a Pod: its images, and a few fields in one direction only.

use serde_json::Value;

use super::quantities::is_same;
use crate::causes::Check;
use crate::json::Dotted;
use crate::phrases::IS_IMMUTABLE;

const DEADLINE: &str = "spec.activeDeadlineSeconds";
const GATES: &str = "spec.schedulingGates";
const NODE_SELECTOR: &str = "spec.nodeSelector";
const NODE_TERMS: &str =
    "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
const TOLERATIONS: &str = "spec.tolerations";

pub fn check(pod: &mut Check, live: &Value) {
    let new = pod.value;
    if live.has(DEADLINE) && (!new.has(DEADLINE) || new.number(DEADLINE) > live.number(DEADLINE)) {
        pod.invalid(DEADLINE, only("lowered"));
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
        pod.forbidden(TOLERATIONS, only("added to, or given other seconds"));
    }
    for (index, gate) in new.items(GATES).iter().enumerate() {
        if !live.items(GATES).contains(gate) {
            let detail = only("removed");
            pod.forbidden(&format!("{GATES}[{index}].name"), detail);
        }
    }
    if live.has(GATES) {
        narrows_placement(pod, live);
    }
    if !is_same(&fixed_part(new, live), &fixed_part(live, live)) {
        let detail = only("given other images, a deadline or more tolerations");
        pod.forbidden("spec", detail);
    }
}

fn only(how: &str) -> String {
    format!("{IS_IMMUTABLE}, and can only be {how}")
}

/// While a Pod has scheduling gates, it may ask more of its node, and never less.
fn narrows_placement(pod: &mut Check, live: &Value) {
    if live
        .entries(NODE_SELECTOR)
        .any(|(key, value)| pod.value.at(NODE_SELECTOR).get(key) != Some(value))
    {
        pod.invalid(NODE_SELECTOR, only("added to"));
    }
    let (terms, old_terms) = (pod.value.items(NODE_TERMS), live.items(NODE_TERMS));
    if !old_terms.is_empty() && terms.len() != old_terms.len() {
        return pod.invalid(NODE_TERMS, only("narrowed term by term"));
    }
    for (index, (term, old)) in terms.iter().zip(old_terms).enumerate() {
        if !["matchExpressions", "matchFields"]
            .iter()
            .all(|list| term.items(list).starts_with(old.items(list)))
        {
            let detail = only("added to");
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
