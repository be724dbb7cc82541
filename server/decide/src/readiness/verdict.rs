//! The verdict on one object.

use applyd_api::v1::{Readiness, ReadyState};
use jiff::Timestamp;
use serde_json::Value;

use super::kinds;
use super::observed::Observed;
use crate::error::{listed, shortened};
use crate::identity::{CLAIM, Kind, POD, is_dns_name};
use crate::object::Object;

/// A state with its reason.
pub fn readiness(state: ReadyState, reason: impl Into<String>) -> Readiness {
    Readiness {
        state: state.into(),
        reason: reason.into(),
    }
}

/// Judges by the object alone. A claim may need more; see [`class_to_ask`].
pub fn of(kind: &Kind, object: &Value, now: Timestamp) -> Readiness {
    let it = Observed { object, now };
    if object.is_terminating() {
        return outcome(kind, object, now).unwrap_or_else(|| terminating(object));
    }

    // A status that is out of date, or still being worked on, cannot show a
    // failure.
    if let Some(reason) = it.lag().or_else(|| it.reports("Reconciling", "True")) {
        return readiness(ReadyState::InProgress, reason);
    }
    if let Some(reason) = it
        .reports("Stalled", "True")
        .or_else(|| kinds::failure(kind, it))
    {
        return readiness(ReadyState::Failed, reason);
    }

    match kinds::shortfall(kind, it) {
        Some(reason) => readiness(ReadyState::InProgress, reason),
        None => readiness(ReadyState::Ready, ""),
    }
}

/// Whether the verdict on an object of this kind can change while the object does not.
pub fn changes_with_time(kind: &Kind) -> bool {
    matches!(kind.group_kind(), POD | CLAIM)
}

/// For an object that is deleted and not yet gone.
pub fn terminating(object: &Value) -> Readiness {
    let reason = match holders(object) {
        Some(holders) => format!("it is being deleted, and {holders}"),
        None => "it is being deleted".to_owned(),
    };
    readiness(ReadyState::Terminating, reason)
}

/// The finalizers that hold an object, in words.
pub fn holders(object: &Value) -> Option<String> {
    let finalizers = object["metadata"]["finalizers"].items();
    let names = listed(finalizers.iter().map(Value::text), ", ");

    (!finalizers.is_empty()).then(|| shortened(format!("is held by the finalizer {names}")))
}

/// How a Job or Pod has ended, if it has. That outlasts its deletion, which a
/// TTL may begin at once.
pub fn outcome(kind: &Kind, object: &Value, now: Timestamp) -> Option<Readiness> {
    if !kind.finishes() {
        return None;
    }
    if kinds::has_succeeded(object) {
        return Some(readiness(ReadyState::Ready, ""));
    }

    // A Pod that is deleted while it runs also ends as Failed.
    let failure = Observed { object, now }.reports("Failed", "True");
    failure.map(|reason| readiness(ReadyState::Failed, reason))
}

/// For a claim that is not ready and that nobody has begun to bind: the
/// StorageClass that says whether it waits for a pod.
pub fn class_to_ask<'a>(kind: &Kind, claim: &'a Value, verdict: &Readiness) -> Option<&'a str> {
    let is_pending = !matches!(verdict.state(), ReadyState::Ready | ReadyState::Terminating);
    if kind.group_kind() != CLAIM || !is_pending {
        return None;
    }

    let annotations = &claim["metadata"]["annotations"];
    let is_being_bound = !claim["spec"]["volumeName"].text().is_empty()
        || !annotations["volume.kubernetes.io/selected-node"].is_null()
        || !annotations["volume.kubernetes.io/storage-provisioner"].is_null();
    let class = claim["spec"]["storageClassName"].text();

    (!is_being_bound && is_dns_name(class)).then_some(class)
}

/// The verdict on such a claim, if it does wait for a pod. `delays_binding` is
/// what its class says, or None without the right to read that.
pub fn awaits_consumer(
    claim: &Value,
    delays_binding: Option<bool>,
    now: Timestamp,
) -> Option<Readiness> {
    // Any other claim would have a provisioner by now.
    let has_had_time = || Observed { object: claim, now }.has_had_time();

    if delays_binding.unwrap_or_else(has_had_time) {
        return Some(readiness(
            ReadyState::Ready,
            "it binds when a pod first uses it",
        ));
    }
    None
}
