//! The statuses that controllers write when they succeed, and when they give up.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use crate::clock;
use crate::json::Dotted;

/// Writes a ready status. `kind` is empty for a custom resource. A kind that is ready as soon as it
/// exists is left alone.
pub fn ready(kind: &str, object: &mut Value) {
    let replicas = object.number("spec.replicas");
    let all =
        |counts: &[&str], count: i64| counts.iter().map(|name| (*name, count)).collect::<Value>();
    let (mut status, conditions) = match kind {
        "" => (
            object.at("status").clone(),
            vec![condition("Ready", true, "Succeeded", "")],
        ),
        "Deployment" => (
            all(
                &[
                    "replicas",
                    "updatedReplicas",
                    "readyReplicas",
                    "availableReplicas",
                ],
                replicas,
            ),
            vec![
                condition("Available", true, "MinimumReplicasAvailable", ""),
                condition("Progressing", true, "NewReplicaSetAvailable", ""),
            ],
        ),
        "StatefulSet" => {
            let counts = [
                "replicas",
                "currentReplicas",
                "updatedReplicas",
                "readyReplicas",
                "availableReplicas",
            ];
            let mut status = all(&counts, replicas);
            let revision = format!(
                "{}-{}",
                object.text("metadata.name"),
                object.number("metadata.generation")
            );
            status.set("currentRevision", revision.clone());
            status.set("updateRevision", revision);
            (status, vec![])
        }
        "ReplicaSet" => (
            all(
                &[
                    "replicas",
                    "fullyLabeledReplicas",
                    "readyReplicas",
                    "availableReplicas",
                ],
                replicas,
            ),
            vec![],
        ),
        "DaemonSet" => {
            let scheduled = [
                "desiredNumberScheduled",
                "currentNumberScheduled",
                "updatedNumberScheduled",
            ];
            (
                all(
                    &[&scheduled[..], &["numberReady", "numberAvailable"]].concat(),
                    1,
                ),
                vec![],
            )
        }
        "Job" => {
            let succeeded = object.at("spec.completions").as_i64().unwrap_or(1);
            let status = json!({"succeeded": succeeded, "startTime": clock::now(), "completionTime": clock::now()});
            let kinds = ["SuccessCriteriaMet", "Complete"];
            (
                status,
                kinds
                    .map(|kind| condition(kind, true, "CompletionsReached", ""))
                    .to_vec(),
            )
        }
        "Pod" => (
            running_pod(object, &json!({"running": {"startedAt": clock::now()}})),
            ["PodScheduled", "Initialized", "ContainersReady", "Ready"]
                .map(|it| condition(it, true, "", ""))
                .to_vec(),
        ),
        "Service" if object.text("spec.type") == "LoadBalancer" => return balance(object),
        "Ingress" => return balance(object),
        "APIService" => (json!({}), vec![condition("Available", true, "Passed", "")]),
        _ => return,
    };
    status.retain("conditions", |it| {
        !matches!(it.text("type"), "Stalled" | "Reconciling")
    });
    conclude(kind, object, status, conditions);
}

pub fn can_fail(kind: &str) -> bool {
    matches!(
        kind,
        "" | "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "Job" | "Pod"
    )
}

/// Writes a failed status, for a kind that [`can_fail`].
pub fn failed(kind: &str, object: &mut Value, message: &str) {
    let stalled = condition("Stalled", true, "Failed", message);
    let (mut status, conditions) = match kind {
        "" => (
            object.at("status").clone(),
            vec![condition("Ready", false, "Failed", message), stalled],
        ),
        "Deployment" => {
            let replicas = object.number("spec.replicas");
            let unavailable = condition("Available", false, "MinimumReplicasUnavailable", "");
            (
                json!({"replicas": replicas, "updatedReplicas": replicas, "unavailableReplicas": replicas}),
                vec![
                    unavailable,
                    condition("Progressing", false, "ProgressDeadlineExceeded", message),
                ],
            )
        }
        "Job" => (
            json!({"failed": 1, "startTime": clock::now()}),
            ["FailureTarget", "Failed"]
                .map(|kind| condition(kind, true, "BackoffLimitExceeded", message))
                .to_vec(),
        ),
        "Pod" => (
            running_pod(
                object,
                &json!({"waiting": {"reason": "CrashLoopBackOff", "message": message}}),
            ),
            vec![condition("Ready", false, "ContainersNotReady", message)],
        ),
        // The controllers of these kinds never give up, so this is the generic way to say so.
        _ => (json!({}), vec![stalled]),
    };
    status.retain("conditions", |it| it.text("type") != "Reconciling");
    conclude(kind, object, status, conditions);
}

fn conclude(kind: &str, object: &mut Value, mut status: Value, conditions: Vec<Value>) {
    let generation = object.number("metadata.generation");
    status.set("observedGeneration", generation);
    for mut condition in conditions {
        if kind.is_empty() {
            condition.set("observedGeneration", generation);
        }
        status.retain("conditions", |it| it.at("type") != condition.at("type"));
        status.push("conditions", condition);
    }
    object.set("status", status);
}

fn condition(kind: &str, holds: bool, reason: &str, message: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": clock::now()})
}

fn running_pod(pod: &Value, state: &Value) -> Value {
    let is_ready = state.has("running");
    let status = |it: &Value| json!({"name": it.at("name"), "image": it.at("image"), "ready": is_ready, "state": state});
    let containers: Value = pod.items("spec.containers").iter().map(status).collect();
    let address = pod
        .at("status.podIP")
        .as_str()
        .map_or_else(|| new_address(pod), str::to_owned);
    json!({
        "phase": "Running", "startTime": clock::now(), "containerStatuses": containers,
        "podIP": address, "podIPs": [{"ip": address}],
    })
}

/// From the range that is reserved for network tests. No two objects have one resourceVersion.
fn new_address(pod: &Value) -> String {
    let [.., high, low] = pod
        .text("metadata.resourceVersion")
        .parse()
        .unwrap_or(0_u64)
        .to_be_bytes();
    Ipv4Addr::new(198, 18, high, low).to_string()
}

/// The address is from the range that is reserved for documentation.
fn balance(object: &mut Value) {
    object.set("status.loadBalancer.ingress", json!([{"ip": "192.0.2.1"}]));
}
