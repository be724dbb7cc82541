//! Judging an object's readiness, with the one read that this can take.

use applyd_api::v1::Readiness;
use applyd_decide::identity::Kind;
use applyd_decide::readiness;
use serde_json::Value;

use crate::cluster::{Freshness, Session};

/// `freshness` is that of a pending claim's StorageClass.
pub async fn assess(
    session: &Session,
    kind: &Kind,
    object: &Value,
    freshness: Freshness,
) -> Readiness {
    let now = session.now();
    let verdict = readiness::of(kind, object, now);

    if let Some(class) = readiness::class_to_ask(kind, object, &verdict)
        && let Ok(delays_binding) = session.delays_binding(class, freshness).await
        && let Some(ready) = readiness::awaits_consumer(object, delays_binding, now)
    {
        return ready;
    }
    verdict
}
