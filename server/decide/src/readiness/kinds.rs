//! What each built-in kind's status says of it.

use serde_json::Value;

use super::observed::{Count, Observed, unless};
use crate::error::shortened;
use crate::identity::{CLAIM, CRD, GroupKind, JOB, Kind, POD, SERVICE, STATEFUL_SET};
use crate::object::Object;

const DAEMON_SET: GroupKind = ("apps", "DaemonSet");
const DEPLOYMENT: GroupKind = ("apps", "Deployment");
const REPLICA_SET: GroupKind = ("apps", "ReplicaSet");

const AVAILABLE: Count = ("availableReplicas", "available");
const CURRENT: Count = ("currentReplicas", "up to date");
const LABELLED: Count = ("fullyLabeledReplicas", "labelled");
const READY: Count = ("readyReplicas", "ready");
const UPDATED: Count = ("updatedReplicas", "up to date");

/// Why waiting would not help, if so.
pub fn failure(kind: &Kind, it: Observed) -> Option<String> {
    match kind.group_kind() {
        CRD => failed_definition(it),
        DEPLOYMENT => it.cites("Progressing", "ProgressDeadlineExceeded"),
        JOB => it.reports("Failed", "True"),
        POD if pod(it).is_some() => failed_pod(it),
        _ => None,
    }
}

/// What is still to come, if anything.
pub fn shortfall(kind: &Kind, it: Observed) -> Option<String> {
    match kind.group_kind() {
        CLAIM => unless(it.status()["phase"] == "Bound", "it is not bound"),
        CRD => it.awaits("Established"),
        DAEMON_SET => daemon_set(it),
        DEPLOYMENT => deployment(it),
        JOB => job(it),
        POD => pod(it),
        REPLICA_SET => replica_set(it),
        SERVICE => service(it),
        STATEFUL_SET => stateful_set(it),
        _ => by_conditions(it),
    }
}

/// Whether a Job or Pod has run to its end, and succeeded.
pub fn has_succeeded(object: &Value) -> bool {
    let status = &object["status"];
    let is_complete = |it: &Value| it["type"] == "Complete" && it["status"] == "True";

    status["phase"] == "Succeeded" || status["conditions"].items().iter().any(is_complete)
}

fn by_conditions(it: Observed) -> Option<String> {
    if it.condition("Ready").is_null() {
        let mut stand_ins = ["Available", "Programmed", "Accepted"].into_iter();
        return stand_ins.find_map(|name| it.doubts(name));
    }
    it.doubts("Ready")
}

fn failed_definition(it: Observed) -> Option<String> {
    let name_clash = it.reports("NamesAccepted", "False");

    if it.condition("Established")["reason"] == "Installing" {
        return name_clash;
    }
    name_clash.or_else(|| it.reports("Established", "False"))
}

fn failed_pod(it: Observed) -> Option<String> {
    for container in it.status()["containerStatuses"].items() {
        if container["state"]["waiting"]["reason"] == "CrashLoopBackOff" {
            let name = container["name"].text();
            return Some(format!("container {name} is in CrashLoopBackOff"));
        }
    }

    if it.status()["phase"] == "Failed" {
        let reason = format!("it has failed. {}", it.status()["message"].text());
        return Some(shortened(reason.trim_end().to_owned()));
    }
    if it.has_had_time() {
        return it.cites("PodScheduled", "Unschedulable");
    }
    None
}

fn daemon_set(it: Observed) -> Option<String> {
    // Until then it wants no pods, and would seem to have them all.
    if !it.status()["observedGeneration"].is_number() {
        return Some("its controller has not seen it".to_owned());
    }

    let counts = [
        ("numberReady", "ready"),
        ("numberAvailable", "available"),
        ("updatedNumberScheduled", "up to date"),
        ("currentNumberScheduled", "scheduled"),
    ];
    it.lacks(it.count("desiredNumberScheduled"), &counts)
}

fn deployment(it: Observed) -> Option<String> {
    // It reports its progress only if it has a deadline, and the largest number
    // means none.
    let deadline = it.spec()["progressDeadlineSeconds"].as_i64();
    let is_rolled_out = deadline.is_none_or(|limit| limit == i64::from(i32::MAX))
        || it.condition("Progressing")["reason"] == "NewReplicaSetAvailable";

    let shortfall = replicas(it, &[READY, AVAILABLE, UPDATED])
        .or_else(|| it.awaits("Available"))
        .or_else(|| unless(is_rolled_out, "its rollout has not finished"))?;

    if it.spec()["paused"] == true {
        return Some(format!("it is paused, and {shortfall}"));
    }
    Some(shortfall)
}

fn job(it: Observed) -> Option<String> {
    let reason = if it.spec()["suspend"] == true {
        "it is suspended"
    } else {
        "it has not completed"
    };
    unless(has_succeeded(it.object), reason)
}

fn pod(it: Observed) -> Option<String> {
    match it.status()["phase"].text() {
        "Running" => it.awaits("Ready"),
        phase => unless(phase == "Succeeded", "it is not running yet"),
    }
}

fn replica_set(it: Observed) -> Option<String> {
    it.reports("ReplicaFailure", "True")
        .or_else(|| replicas(it, &[READY, AVAILABLE, LABELLED]))
}

fn service(it: Observed) -> Option<String> {
    let has_address = !it.spec()["clusterIP"].text().is_empty();
    let needs_one = it.spec()["type"] == "LoadBalancer";

    unless(has_address || !needs_one, "it has no address")
}

fn stateful_set(it: Observed) -> Option<String> {
    let (strategy, status) = (&it.spec()["updateStrategy"], it.status());

    // Its pods are replaced only when someone deletes them, so there is no end
    // to wait for.
    if strategy["type"] == "OnDelete" {
        return None;
    }
    if let Some(reason) = replicas(it, &[READY]) {
        return Some(reason);
    }

    let wanted = wanted_replicas(it);
    if let Some(held_back) = strategy["rollingUpdate"]["partition"].as_i64() {
        return it.lacks(wanted.saturating_sub(held_back), &[UPDATED]);
    }

    let is_rolled_out = status["currentRevision"] == status["updateRevision"];
    unless(is_rolled_out, "its rollout has not finished").or_else(|| it.lacks(wanted, &[CURRENT]))
}

fn wanted_replicas(it: Observed) -> i64 {
    it.spec()["replicas"].as_i64().unwrap_or(1)
}

/// There must be just as many pods as the spec wants, and each of `counts` must
/// take in them all.
fn replicas(it: Observed, counts: &[Count]) -> Option<String> {
    let (wanted, present) = (wanted_replicas(it), it.count("replicas"));

    match it.lacks(wanted, counts) {
        None if present != wanted => Some(format!("it has {present} pods, and wants {wanted}")),
        shortfall => shortfall,
    }
}
