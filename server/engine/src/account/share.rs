//! The bytes that one call holds.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use tokio::sync::Mutex as Queue;
use tokio_util::task::TaskTracker;

use super::ledger::Account;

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

    /// An empty one in the same account.
    pub fn another(&self) -> Arc<Self> {
        Self::new(&self.account)
    }

    pub fn account(&self) -> &Account {
        &self.account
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
