//! The bytes that one call holds.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Mutex as Queue;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::TaskTracker;

use super::hold::Hold;
use super::ledger::Account;
use super::shortage::Shortage;

/// How long a call waits to be let in.
const PATIENCE_AT_DOOR: Duration = Duration::from_secs(30);

/// What memory is held for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Manifests and lists, which stay until the call ends.
    Kept,
    /// A live object that is read outside any work.
    Read,
    /// The copies that work on one object makes.
    Work,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) kept: usize,
    read: usize,
    work: usize,
    /// For work, which uses it before it takes more.
    pub(super) set_aside: usize,
}

impl Usage {
    pub(super) fn total(self) -> usize {
        self.kept + self.read + self.work.max(self.set_aside)
    }

    pub(super) fn part(&mut self, purpose: Purpose) -> &mut usize {
        match purpose {
            Purpose::Kept => &mut self.kept,
            Purpose::Read => &mut self.read,
            Purpose::Work => &mut self.work,
        }
    }
}

pub struct Share {
    pub(super) account: Arc<Account>,
    pub(super) usage: Mutex<Usage>,
    /// The objects that are being worked on, and those of them that wait.
    pub(super) started: TaskTracker,
    pub(super) paused: TaskTracker,
    /// Work may have to read, so reads do not queue behind it.
    pub(super) work_queue: Queue<()>,
    pub(super) read_queue: Queue<()>,
    /// It has waited for other calls in vain, and will not do so for each object.
    pub(super) has_given_up: AtomicBool,
}

impl Share {
    pub fn new(account: &Arc<Account>) -> Arc<Self> {
        Arc::new(Self {
            account: Arc::clone(account),
            usage: Mutex::default(),
            started: TaskTracker::new(),
            paused: TaskTracker::new(),
            work_queue: Queue::default(),
            read_queue: Queue::default(),
            has_given_up: AtomicBool::new(false),
        })
    }

    pub fn account(&self) -> &Account {
        &self.account
    }

    /// A hold of nothing yet.
    pub fn hold(self: &Arc<Self>, purpose: Purpose) -> Hold {
        Hold::new(self, purpose)
    }

    /// Waits for the call's first memory: at least `least`, and up to `most` as
    /// far as half of what is free allows.
    pub async fn enter(
        self: &Arc<Self>,
        least: usize,
        most: usize,
        deadline: Instant,
    ) -> Result<Hold, Shortage> {
        let (account, hold) = (&self.account, self.hold(Purpose::Kept));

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

    /// Gives back what was set aside for work.
    pub fn end_work(&self) {
        let mut usage = self.usage.lock();
        let old = usage.total();
        usage.set_aside = 0;

        self.account.change(old, usage.total());
        self.account.freed.notify_waiters();
    }

    pub(super) fn has_running_work(&self) -> bool {
        self.started.len() > self.paused.len()
    }

    pub(super) fn is_small(&self) -> bool {
        self.account.is_small(self.usage.lock().total())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.account.change(self.usage.get_mut().total(), 0);
        self.account.freed.notify_waiters();
    }
}
