//! Whether an object has become what its spec asks for.
//!
//! The verdicts are those of kstatus, except that a Job is ready only when it is complete, a failed
//! Pod has failed, and a claim that waits for its first consumer is ready.

mod kinds;
mod observed;

use applyd_api::v1::{Readiness, ReadyState};
use serde_json::Value;

use self::observed::Observed;
use crate::{
    cluster::{Freshness, Session},
    identity::{CLAIM, Kind, is_dns_name},
    object::Object,
};

pub fn readiness(state: ReadyState, reason: impl Into<String>) -> Readiness {
    Readiness {
        state: state.into(),
        reason: reason.into(),
    }
}

/// Judges by the object alone. Only a pending claim needs more: its StorageClass, which is remembered.
pub async fn assess(
    session: &Session,
    kind: &Kind,
    object: &Value,
    freshness: Freshness,
) -> Readiness {
    match obstacle(kind, Observed(object)) {
        None => readiness(ReadyState::Ready, ""),
        Some(_)
            if kind.group_kind() == CLAIM && awaits_consumer(session, object, freshness).await =>
        {
            readiness(ReadyState::Ready, "it binds when a pod first uses it")
        }
        Some(not_ready) => not_ready,
    }
}

fn obstacle(kind: &Kind, it: Observed) -> Option<Readiness> {
    // A status that is out of date, or still being worked on, cannot show a failure.
    let signs = [
        (
            ReadyState::Terminating,
            it.0.is_terminating()
                .then(|| "it is being deleted".to_owned()),
        ),
        (
            ReadyState::InProgress,
            it.lag().or_else(|| it.reports("Reconciling", "True")),
        ),
        (
            ReadyState::Failed,
            it.reports("Stalled", "True")
                .or_else(|| kinds::failure(kind, it)),
        ),
        (ReadyState::InProgress, kinds::shortfall(kind, it)),
    ];
    signs
        .into_iter()
        .find_map(|(state, reason)| Some(readiness(state, reason?)))
}

async fn awaits_consumer(session: &Session, claim: &Value, freshness: Freshness) -> bool {
    let (class, annotations) = (
        claim["spec"]["storageClassName"].text(),
        &claim["metadata"]["annotations"],
    );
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
        .is_ok_and(|known| known.unwrap_or_else(|| Observed(claim).has_had_time()))
}
