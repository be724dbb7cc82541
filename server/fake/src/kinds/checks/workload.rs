//! The kinds that keep Pods running.

use super::Table;
use super::rule::{Condition::*, Rule::*};
use super::rule::{INT32, Rule, percentage};
use crate::causes::Check;
use crate::json::Dotted;
use crate::names::*;
use crate::phrases::RULED_OUT;
use crate::selector::LabelSelector;

#[rustfmt::skip]
const REPLICATED: &[Rule] = &[
    Within("replicas", 0, INT32), Within("minReadySeconds", 0, INT32), Required("selector"), By(selector),
    OneOf("template.spec.restartPolicy", &["Always"]),
    When(Has("template.spec.restartPolicy"), &[Absent("template.spec.activeDeadlineSeconds")]),
];
const HISTORY: Rule = Within("revisionHistoryLimit", 0, INT32);
const RETENTION: &[&str] = &["Delete", "Retain"];

#[rustfmt::skip]
pub const RULES: Table = &[
    ("DeploymentSpec", &[Inside("", REPLICATED), HISTORY, By(deadline)]),
    ("DeploymentStrategy", &[When(Is("type", &["Recreate"]), &[Absent("rollingUpdate")])]),
    ("RollingUpdateDeployment", &[Share("maxSurge", i64::MAX), Share("maxUnavailable", 100), By(makes_progress)]),
    ("DaemonSetSpec", &[Inside("", REPLICATED), HISTORY]),
    ("DaemonSetUpdateStrategy", &[When(Is("type", &["RollingUpdate"]), &[Inside("rollingUpdate", &[
        Share("maxSurge", 100), Share("maxUnavailable", 100), By(makes_progress), By(surges_or_stops),
    ])])]),
    ("ReplicaSetSpec", REPLICATED),
    ("StatefulSetSpec", &[Inside("", REPLICATED), When(IsNot("serviceName", &[""]), &[Spelt("serviceName", dns_label)]), Within("ordinals.start", 0, INT32)]),
    ("StatefulSetUpdateStrategy", &[Within("rollingUpdate.partition", 0, INT32), By(on_delete)]),
    ("StatefulSetPersistentVolumeClaimRetentionPolicy", &[OneOf("whenDeleted", RETENTION), OneOf("whenScaled", RETENTION)]),
    ("DeploymentStatus", &[By(counts)]),
    ("ReplicaSetStatus", &[By(counts)]),
    ("StatefulSetStatus", &[By(counts)]),
];

fn selector(spec: &mut Check) {
    if spec.value.has("selector") && spec.value.entries("selector").next().is_none() {
        spec.invalid("selector", "would select every Pod");
    }
    selects_template(spec);
}

pub fn selects_template(spec: &mut Check) {
    let (selector, labels) = (spec.value.at("selector"), "template.metadata.labels");

    if selector.is_null() || !LabelSelector::of(selector).matches(spec.value.at(labels)) {
        spec.invalid(labels, "the selector does not select these");
    }
}

fn deadline(spec: &mut Check) {
    spec.within(
        "progressDeadlineSeconds",
        spec.value.number("minReadySeconds") + 1,
        INT32,
    );
}

fn is_zero(update: &Check, field: &str) -> bool {
    update.value.at(field) == 0 || percentage(update.value.text(field)) == Some(0)
}

fn makes_progress(update: &mut Check) {
    if is_zero(update, "maxSurge") && is_zero(update, "maxUnavailable") {
        update.invalid(
            "maxUnavailable",
            "with no surge either, no Pod could be replaced",
        );
    }
}

fn surges_or_stops(update: &mut Check) {
    if !is_zero(update, "maxSurge") && !is_zero(update, "maxUnavailable") {
        update.invalid("maxSurge", format!("{RULED_OUT} maxUnavailable is"));
    }
}

fn on_delete(strategy: &mut Check) {
    if strategy.value.text("type") == "OnDelete" && strategy.value.has("rollingUpdate") {
        strategy.invalid("rollingUpdate", format!("{RULED_OUT} type is \"OnDelete\""));
    }
}

fn counts(status: &mut Check) {
    let all = status.value.number("replicas");

    for count in [
        "replicas",
        "updatedReplicas",
        "currentReplicas",
        "readyReplicas",
    ] {
        status.within(count, 0, all);
    }
    status.within(
        "availableReplicas",
        0,
        all.min(status.value.number("readyReplicas")),
    );
}
