//! The one loop that retries a lost race.

use std::time::Duration;

use applyd_api::v1::ApplyError;
use applyd_decide::error::contended;
use applyd_decide::round::Round;
use tokio::time::sleep;

/// The longest pause grows by this with each lost race.
const JITTER: Duration = Duration::from_millis(10);

/// A write that rests on a read, and so can lose to another writer.
pub trait GuardedWrite {
    type Output;

    /// Decides on what was last read, and writes. None if the race is lost.
    async fn attempt(&mut self, round: Round) -> Result<Option<Self::Output>, ApplyError>;

    /// Reads for the next attempt, unless the last one has had to already.
    async fn read_again(&mut self) -> Result<(), ApplyError> {
        Ok(())
    }
}

pub async fn retry_lost_races<W: GuardedWrite>(write: &mut W) -> Result<W::Output, ApplyError> {
    for round in Round::all() {
        if let Some(output) = write.attempt(round).await? {
            return Ok(output);
        }

        // Jitter parts writers that would otherwise collide again.
        sleep((JITTER * round.races_lost()).mul_f64(fastrand::f64())).await;
        write.read_again().await?;
    }

    Err(contended())
}
