//! Letting a call in, and settling what it keeps from then on.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::hold::Hold;
use super::share::{Purpose, Share};
use super::shortage::Shortage;

/// How long a call waits to be let in.
const PATIENCE_AT_DOOR: Duration = Duration::from_secs(30);

impl Share {
    /// Waits for the call's first memory: at least `least`, and up to `most` as
    /// far as half of what is free allows.
    pub async fn enter(
        self: &Arc<Self>,
        least: usize,
        most: usize,
        deadline: Instant,
    ) -> Result<Hold, Shortage> {
        let (account, hold) = (&self.account, self.hold(Purpose::Kept));
        if least > account.most_for_one_call() {
            return Err(Shortage::ForGood(account.most_for_one_call()));
        }

        let enter = async {
            let _place = if account.is_small(least) {
                None
            } else {
                Some(account.door.lock().await)
            };

            loop {
                let freed = account.freed.notified();
                let generous = most.min(account.free() / 2).max(least);

                match hold.try_set(generous).or_else(|_| hold.try_set(least)) {
                    Err(Shortage::ForNow) => freed.await,
                    settled => return settled,
                }
            }
        };

        let until = deadline.min(Instant::now() + PATIENCE_AT_DOOR);
        let entered = timeout_at(until, enter).await;
        entered.unwrap_or(Err(Shortage::ForNow))?;
        Ok(hold)
    }

    /// Keeps `bytes` of a hold for the rest of the call, and sets `for_work`
    /// of it aside. Whatever is left goes back.
    pub fn keep(&self, hold: Hold, bytes: usize, for_work: usize) -> Result<(), Shortage> {
        hold.try_set(bytes.saturating_add(for_work))?;

        // The total stays the same, and is now the share's own to give back.
        let mut usage = self.usage.lock();
        usage.kept -= hold.hand_over() - bytes;
        usage.set_aside += for_work;
        Ok(())
    }
}
