//! What each built-in kind's status says of it.

use super::observed::{Observed, unless};
use crate::{
    identity::{CLAIM, CRD, Kind, STATEFUL_SET},
    object::Object,
    report::shortened,
};

const DEPLOYMENT: (&str, &str) = ("apps", "Deployment");
const JOB: (&str, &str) = ("batch", "Job");
const POD: (&str, &str) = ("", "Pod");

const AVAILABLE: (&str, &str) = ("availableReplicas", "available");
const READY: (&str, &str) = ("readyReplicas", "ready");
const UPDATED: (&str, &str) = ("updatedReplicas", "up to date");

/// Why waiting would not help, if so.
pub fn failure(kind: &Kind, it: Observed) -> Option<String> {
    match kind.group_kind() {
        CRD if it.condition("Established")["reason"] == "Installing" => {
            it.reports("NamesAccepted", "False")
        }
        CRD => it
            .reports("NamesAccepted", "False")
            .or_else(|| it.reports("Established", "False")),
        DEPLOYMENT => it.cites("Progressing", "ProgressDeadlineExceeded"),
        JOB => it.reports("Failed", "True"),
        POD if shortfall(kind, it).is_some() => failed_pod(it),
        _ => None,
    }
}

/// What is still to come, if anything.
pub fn shortfall(kind: &Kind, it: Observed) -> Option<String> {
    let phase = it.status()["phase"].text();
    match kind.group_kind() {
        CLAIM => unless(phase == "Bound", "it is not bound"),
        CRD => it.awaits("Established"),
        ("apps", "DaemonSet") => daemon_set(it),
        DEPLOYMENT => replicas(it, &[READY, AVAILABLE, UPDATED]).or_else(|| rollout(it)),
        JOB => unless(
            it.condition("Complete")["status"] == "True",
            "it has not completed",
        ),
        POD if phase == "Running" => it.awaits("Ready"),
        POD => unless(phase == "Succeeded", "it is not running yet"),
        ("apps", "ReplicaSet") => it.reports("ReplicaFailure", "True").or_else(|| {
            replicas(
                it,
                &[READY, AVAILABLE, ("fullyLabeledReplicas", "labelled")],
            )
        }),
        ("", "Service") if it.spec()["type"] == "LoadBalancer" => unless(
            !it.spec()["clusterIP"].text().is_empty(),
            "it has no address",
        ),
        ("", "Service") => None,
        // Its pods are replaced only when someone deletes them, so there is no end to wait for.
        STATEFUL_SET if it.spec()["updateStrategy"]["type"] == "OnDelete" => None,
        STATEFUL_SET => replicas(it, &[READY]).or_else(|| revisions(it)),
        _ => it
            .reports("Ready", "False")
            .or_else(|| it.reports("Ready", "Unknown")),
    }
}

fn failed_pod(it: Observed) -> Option<String> {
    let mut containers = it.status()["containerStatuses"].items().iter();
    match containers.find(|container| container["state"]["waiting"]["reason"] == "CrashLoopBackOff")
    {
        Some(container) => Some(format!(
            "container {} is in CrashLoopBackOff",
            container["name"].text()
        )),
        None if it.status()["phase"] == "Failed" => Some(shortened(
            format!("it has failed. {}", it.status()["message"].text())
                .trim_end()
                .to_owned(),
        )),
        None => it
            .cites("PodScheduled", "Unschedulable")
            .filter(|_| it.has_had_time()),
    }
}

fn daemon_set(it: Observed) -> Option<String> {
    let counts = [
        ("numberReady", "ready"),
        ("numberAvailable", "available"),
        ("updatedNumberScheduled", "up to date"),
        ("currentNumberScheduled", "scheduled"),
    ];
    // Until then it wants no pods, and would seem to have them all.
    unless(
        it.status()["observedGeneration"].is_number(),
        "its controller has not seen it",
    )
    .or_else(|| it.lacks(it.count("desiredNumberScheduled"), &counts))
}

fn wanted_replicas(it: Observed) -> i64 {
    it.spec()["replicas"].as_i64().unwrap_or(1)
}

/// There must be just as many pods as the spec wants, and each of `counts` must take in them all.
fn replicas(it: Observed, counts: &[(&str, &str)]) -> Option<String> {
    let (wanted, present) = (wanted_replicas(it), it.count("replicas"));
    it.lacks(wanted, counts).or_else(|| {
        (present != wanted).then(|| format!("it has {present} pods, and wants {wanted}"))
    })
}

fn rollout(it: Observed) -> Option<String> {
    // A Deployment reports its progress only if it has a deadline, and the largest number means none.
    let has_deadline = it.spec()["progressDeadlineSeconds"]
        .as_i64()
        .is_some_and(|limit| limit != i64::from(i32::MAX));
    let is_rolled_out =
        !has_deadline || it.condition("Progressing")["reason"] == "NewReplicaSetAvailable";
    it.awaits("Available")
        .or_else(|| unless(is_rolled_out, "its rollout has not finished"))
}

fn revisions(it: Observed) -> Option<String> {
    let (wanted, status) = (wanted_replicas(it), it.status());
    match it.spec()["updateStrategy"]["rollingUpdate"]["partition"].as_i64() {
        Some(held_back) => it.lacks(wanted.saturating_sub(held_back), &[UPDATED]),
        None => unless(
            status["currentRevision"] == status["updateRevision"],
            "its rollout has not finished",
        )
        .or_else(|| it.lacks(wanted, &[("currentReplicas", "up to date")])),
    }
}
