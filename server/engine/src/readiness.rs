//! Whether an object has become what its spec asks for.
//!
//! The rules are those of kstatus, except that a Job is ready only when it is complete, a failed
//! Pod has failed, and a claim that waits for its first consumer is ready.

use applyd_api::v1::{Readiness, ReadyState};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::{
    cluster::{Freshness, Session},
    identity::{CLAIM, CRD, Kind, STATEFUL_SET, is_dns_name},
    object::Object,
};

/// How long a scheduler or a volume controller gets before its silence means something.
const REACTION_TIME: SignedDuration = SignedDuration::from_secs(15);

/// `Ok` is ready; an `Err` is the first reason why not.
type Verdict = Result<(), Readiness>;

pub fn readiness(state: ReadyState, reason: impl Into<String>) -> Readiness {
    Readiness { state: state.into(), reason: reason.into() }
}

/// Judges by the object alone. Only a pending claim needs more: its StorageClass, which is remembered.
pub async fn assess(session: &Session, kind: &Kind, object: &Value, freshness: Freshness) -> Readiness {
    match judge(kind, object) {
        Ok(()) => readiness(ReadyState::Ready, ""),
        Err(_) if kind.group_kind() == CLAIM && awaits_consumer(session, object, freshness).await => {
            readiness(ReadyState::Ready, "it binds when a pod first uses it")
        }
        Err(not_ready) => not_ready,
    }
}

fn judge(kind: &Kind, object: &Value) -> Verdict {
    if object.is_terminating() {
        return Err(readiness(ReadyState::Terminating, "it is being deleted"));
    }
    let status = &object["status"];
    if let (Some(wanted), Some(seen)) =
        (object["metadata"]["generation"].as_i64(), status["observedGeneration"].as_i64())
    {
        require(wanted == seen, "its controller has not seen the latest spec")?;
    }
    stop_on(object, "Reconciling", "True", ReadyState::InProgress)?;
    stop_on(object, "Stalled", "True", ReadyState::Failed)?;
    match kind.group_kind() {
        ("apps", "Deployment") => deployment(object),
        STATEFUL_SET => stateful_set(object),
        ("apps", "DaemonSet") => daemon_set(status),
        ("apps", "ReplicaSet") => {
            stop_on(object, "ReplicaFailure", "True", ReadyState::InProgress)?;
            replicas(object, &[("fullyLabeledReplicas", "labelled"), AVAILABLE, READY])
        }
        ("", "Pod") => pod(object),
        ("batch", "Job") => {
            stop_on(object, "Failed", "True", ReadyState::Failed)?;
            require(is_true(object, "Complete"), "it has not completed")
        }
        CLAIM => require(status["phase"] == "Bound", "it is not bound"),
        ("", "Service") => {
            let spec = &object["spec"];
            require(
                spec["type"] != "LoadBalancer" || !spec["clusterIP"].text().is_empty(),
                "it has no address",
            )
        }
        CRD => crd(object),
        _ => {
            stop_on(object, "Ready", "False", ReadyState::InProgress)?;
            stop_on(object, "Ready", "Unknown", ReadyState::InProgress)
        }
    }
}

const UPDATED: (&str, &str) = ("updatedReplicas", "updated");
const AVAILABLE: (&str, &str) = ("availableReplicas", "available");
const READY: (&str, &str) = ("readyReplicas", "ready");

fn deployment(object: &Value) -> Verdict {
    let progressing = condition(object, "Progressing");
    if progressing["reason"] == "ProgressDeadlineExceeded" {
        return Err(readiness(ReadyState::Failed, describe(progressing)));
    }
    replicas(object, &[UPDATED, AVAILABLE, READY])?;
    // The largest deadline means none, and the controller then sets no Progressing condition.
    let has_deadline =
        object["spec"]["progressDeadlineSeconds"].as_i64().is_some_and(|it| it < i32::MAX.into());
    require(
        !has_deadline || progressing["reason"] == "NewReplicaSetAvailable",
        "its rollout is not complete",
    )?;
    require(is_true(object, "Available"), "it is not available")
}

fn stateful_set(object: &Value) -> Verdict {
    let (strategy, status) = (&object["spec"]["updateStrategy"], &object["status"]);
    if strategy["type"] == "OnDelete" {
        return Ok(());
    }
    replicas(object, &[READY])?;
    match strategy["rollingUpdate"]["partition"].as_i64() {
        Some(partition) => reach(status, UPDATED, desired_replicas(object).saturating_sub(partition)),
        None => {
            reach(status, ("currentReplicas", "current"), desired_replicas(object))?;
            require(status["currentRevision"] == status["updateRevision"], "its rollout is not complete")
        }
    }
}

fn daemon_set(status: &Value) -> Verdict {
    require(status["observedGeneration"].is_number(), "its controller has not seen it")?;
    let desired = status["desiredNumberScheduled"].as_i64().unwrap_or(0);
    reach(status, ("currentNumberScheduled", "scheduled"), desired)?;
    reach(status, ("updatedNumberScheduled", "updated"), desired)?;
    reach(status, ("numberAvailable", "available"), desired)?;
    reach(status, ("numberReady", "ready"), desired)
}

fn pod(object: &Value) -> Verdict {
    let status = &object["status"];
    let scheduled = condition(object, "PodScheduled");
    let mut containers = status["containerStatuses"].items().iter();
    match status["phase"].text() {
        "Succeeded" => Ok(()),
        "Failed" => Err(readiness(
            ReadyState::Failed,
            format!("it has failed. {}", status["message"].text()).trim_end(),
        )),
        "Running" if is_true(object, "Ready") => Ok(()),
        _ if let Some(it) = containers.find(|it| it["state"]["waiting"]["reason"] == "CrashLoopBackOff") => {
            Err(readiness(ReadyState::Failed, format!("container {} is in CrashLoopBackOff", it["name"])))
        }
        _ if scheduled["reason"] == "Unschedulable" && has_had_time(object) => {
            Err(readiness(ReadyState::Failed, describe(scheduled)))
        }
        _ => require(false, "it is not running and ready"),
    }
}

fn crd(object: &Value) -> Verdict {
    stop_on(object, "NamesAccepted", "False", ReadyState::Failed)?;
    if condition(object, "Established")["reason"] != "Installing" {
        stop_on(object, "Established", "False", ReadyState::Failed)?;
    }
    require(is_true(object, "Established"), "it is not established")
}

async fn awaits_consumer(session: &Session, claim: &Value, freshness: Freshness) -> bool {
    let (class, annotations) = (claim["spec"]["storageClassName"].text(), &claim["metadata"]["annotations"]);
    let under_way = !claim["spec"]["volumeName"].text().is_empty()
        || !annotations["volume.kubernetes.io/selected-node"].is_null()
        || !annotations["volume.kubernetes.io/storage-provisioner"].is_null();
    if under_way || claim.is_terminating() || !is_dns_name(class) {
        return false;
    }
    // Without the right to read the class: any other claim would have a provisioner by now.
    session
        .delays_binding(class, freshness)
        .await
        .is_ok_and(|known| known.unwrap_or_else(|| has_had_time(claim)))
}

fn has_had_time(object: &Value) -> bool {
    let created = object["metadata"]["creationTimestamp"].text().parse::<Timestamp>();
    created.is_ok_and(|created| Timestamp::now().duration_since(created) > REACTION_TIME)
}

fn desired_replicas(object: &Value) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

/// Exactly the desired replicas exist, and each of `counts` has reached that number.
fn replicas(object: &Value, counts: &[(&str, &str)]) -> Verdict {
    let (status, desired) = (&object["status"], desired_replicas(object));
    reach(status, ("replicas", "created"), desired)?;
    counts.iter().try_for_each(|&count| reach(status, count, desired))?;
    require(status["replicas"].as_i64().unwrap_or(0) <= desired, "surplus pods are still there")
}

fn reach(status: &Value, (field, word): (&str, &str), desired: i64) -> Verdict {
    match status[field].as_i64().unwrap_or(0) {
        count if count >= desired => Ok(()),
        count => Err(readiness(ReadyState::InProgress, format!("{count} of {desired} pods are {word}"))),
    }
}

fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(readiness(ReadyState::InProgress, otherwise)) }
}

fn stop_on(object: &Value, name: &str, status: &str, state: ReadyState) -> Verdict {
    let condition = condition(object, name);
    if condition["status"] == status { Err(readiness(state, describe(condition))) } else { Ok(()) }
}

fn is_true(object: &Value, name: &str) -> bool {
    condition(object, name)["status"] == "True"
}

fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].items().iter();
    conditions.find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
}

fn describe(condition: &Value) -> String {
    let state = format!("{} is {}", condition["type"].text(), condition["status"].text());
    let parts = [state.as_str(), condition["reason"].text(), condition["message"].text()];
    crate::report::shortened(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
}
