//! Waiting for a CRD that was just written, so that its objects can follow.

use std::ops::ControlFlow;
use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind, ReadyState};
use applyd_decide::address::{Address, Resource};
use applyd_decide::error::{Detail, failure};
use applyd_decide::live::Live;
use applyd_decide::readiness;
use tokio::time::Instant;

use crate::cluster::{Freshness, Poll, Session};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// The API server takes a moment to judge a CRD again.
const VERDICT_LAG: Duration = Duration::from_secs(2);

/// Returns the CRD once it is established and discovery has its kinds.
pub async fn await_served(
    session: &Session,
    address: &Address,
    crd: Live,
) -> Result<Live, ApplyError> {
    // A failure in the reply to our write is about the CRD as it was before.
    let mut judged_by = Instant::now();
    if readiness::of(address.kind(), &crd, session.now()).state() == ReadyState::Failed {
        judged_by += VERDICT_LAG;
    }

    let poll = Poll::every(FIRST_PAUSE, session.deadline()).backing_off_to(LONGEST_PAUSE);
    let served = poll
        .run(Some(crd), |crd| look(session, address, crd, judged_by))
        .await?;

    served
        .break_value()
        .ok_or_else(|| not_ready("it is written, but not served yet").retryable())
}

/// `known` is the CRD, unless it has to be read again.
async fn look(
    session: &Session,
    address: &Address,
    known: Option<Live>,
    judged_by: Instant,
) -> Result<ControlFlow<Live, Option<Live>>, ApplyError> {
    let crd = match known {
        Some(crd) => Some(crd),
        None => session.get(&address.object()).await?,
    };
    let crd = crd.ok_or_else(|| not_ready("it was deleted at once").retryable())?;

    let readiness = readiness::of(address.kind(), &crd, session.now());
    match readiness.state() {
        ReadyState::Ready if is_discovered(session, &crd).await? => {
            session.learn(&crd);
            Ok(ControlFlow::Break(crd))
        }
        ReadyState::Ready => Ok(ControlFlow::Continue(Some(crd))),
        ReadyState::Terminating => Ok(ControlFlow::Break(crd)),
        ReadyState::Failed if Instant::now() >= judged_by => Err(not_ready(readiness.reason)),
        _ => Ok(ControlFlow::Continue(None)),
    }
}

async fn is_discovered(session: &Session, crd: &Live) -> Result<bool, ApplyError> {
    for resource in Resource::defined_by(crd).collect::<Vec<_>>() {
        let freshness = Freshness::Since(Instant::now());
        let served = session.resource_as_of(&resource.kind, freshness).await?;

        if served.as_deref() != Some(&resource) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn not_ready(message: impl Into<String>) -> ApplyError {
    failure(ErrorKind::NotReady, message)
}
