//! Waiting for a CRD that was just written, so that its objects can follow at once.

use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind, ReadyState};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::{
    cluster::{Address, Freshness, Resource, Session},
    failure::{Detail, failure},
    readiness::assess,
};

const POLL: Duration = Duration::from_millis(50);

/// Returns once `crd` is established and discovery has its kinds, and brings `crd` up to date.
pub async fn await_served(
    session: &Session,
    address: &Address,
    crd: &mut Value,
) -> Result<(), ApplyError> {
    let mut pause = POLL;
    loop {
        let readiness = assess(session, address.kind(), crd, Freshness::Recent).await;
        match readiness.state() {
            ReadyState::Ready if is_discovered(session, crd).await? => break,
            ReadyState::Terminating => return Ok(()),
            ReadyState::Failed => return Err(failure(ErrorKind::NotReady, readiness.reason)),
            _ if Instant::now() + pause >= session.deadline() => {
                return Err(
                    failure(ErrorKind::NotReady, "it is written, but not served yet").retryable(),
                );
            }
            ReadyState::Ready => sleep(pause).await,
            _ => {
                sleep(pause).await;
                let now = session.get(&address.object()).await?;
                *crd = now.ok_or_else(|| {
                    failure(ErrorKind::NotReady, "it was deleted at once").retryable()
                })?;
            }
        }
        pause = (pause * 2).min(20 * POLL);
    }
    session.learn(crd);
    Ok(())
}

async fn is_discovered(session: &Session, crd: &Value) -> Result<bool, ApplyError> {
    let defined: Vec<Resource> = Resource::defined_by(crd).collect();
    for resource in defined {
        let served = session
            .resource_as_of(&resource.kind, Freshness::Since(Instant::now()))
            .await?;
        if served.as_deref() != Some(&resource) {
            return Ok(false);
        }
    }
    Ok(true)
}
