//! Part of a call's share, and the wait for more.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::share::{Purpose, Share, Usage};
use super::shortage::Shortage;

/// How long a call that has begun waits for other calls.
const PATIENCE: Duration = Duration::from_secs(10);

/// Its bytes go back when it is dropped.
pub struct Hold {
    share: Arc<Share>,
    purpose: Purpose,
    /// Changed only under the lock of the share's usage.
    bytes: AtomicUsize,
}

impl Share {
    /// A hold of nothing yet.
    pub fn hold(self: &Arc<Self>, purpose: Purpose) -> Hold {
        Hold {
            share: Arc::clone(self),
            purpose,
            bytes: AtomicUsize::new(0),
        }
    }
}

impl Hold {
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    pub fn share(&self) -> &Arc<Share> {
        &self.share
    }

    /// Holds this much, whether or not there is room.
    pub fn set(&self, bytes: usize) {
        let mut usage = self.share.usage.lock();
        let next = self.changed(*usage, bytes);

        self.share.account.change(usage.total(), next.total());
        *usage = next;
        self.note(bytes);
    }

    /// Holds this much if there is room now.
    pub fn try_set(&self, bytes: usize) -> Result<(), Shortage> {
        let account = &self.share.account;
        let mut usage = self.share.usage.lock();
        let next = self.changed(*usage, bytes);

        if account.try_change(usage.total(), next.total()) {
            *usage = next;
            self.note(bytes);
            return Ok(());
        }

        let alone = match self.purpose {
            Purpose::Kept => next.kept + next.set_aside,
            _ => next.kept + bytes,
        };
        match account.most_for_one_call() {
            most if alone > most => Err(Shortage::ForGood(most)),
            _ => Err(Shortage::ForNow),
        }
    }

    /// Holds this much once there is room.
    pub async fn wait_for(&self, bytes: usize, deadline: Instant) -> Result<(), Shortage> {
        let queue = match self.purpose {
            Purpose::Work => &self.share.work_queue,
            _ => &self.share.read_queue,
        };
        let wait = async {
            let _place = queue.lock().await;
            self.wait_in_front(bytes).await
        };

        let waited = timeout_at(deadline, wait).await;
        waited.unwrap_or(Err(Shortage::ForNow))
    }

    /// Leaves its bytes for the share to give back.
    pub(super) fn hand_over(&self) -> usize {
        self.bytes.swap(0, Relaxed)
    }

    async fn wait_in_front(&self, bytes: usize) -> Result<(), Shortage> {
        let (share, account) = (&self.share, &self.share.account);
        let (mut until, mut stalled) = (None, None);

        loop {
            let freed = account.freed.notified();
            match self.try_set(bytes) {
                Err(Shortage::ForNow) => {}
                settled => return settled,
            }

            // The call's other objects will make room when they are done.
            if self.purpose == Purpose::Work && share.has_running_work() {
                freed.await;
                continue;
            }

            if stalled.is_none() && !share.is_small() {
                stalled = Some(account.stalled.try_lock().or(Err(Shortage::ForNow))?);
            }
            let until = *until.get_or_insert_with(|| Instant::now() + PATIENCE);
            if share.has_given_up.load(Relaxed) || timeout_at(until, freed).await.is_err() {
                share.has_given_up.store(true, Relaxed);
                return Err(Shortage::ForNow);
            }
        }
    }

    fn changed(&self, mut usage: Usage, bytes: usize) -> Usage {
        let part = usage.part(self.purpose);
        *part = *part - self.bytes() + bytes;
        usage
    }

    fn note(&self, bytes: usize) {
        if self.bytes.swap(bytes, Relaxed) > bytes {
            self.share.account.freed.notify_waiters();
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.set(0);
    }
}
