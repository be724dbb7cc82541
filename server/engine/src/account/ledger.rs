//! The bytes that all calls hold.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Mutex as Queue, Notify};

/// A call is small while it holds at most this fraction of the limit.
const SMALL_FRACTION: usize = 128;
/// Large calls leave this fraction to small ones.
const RESERVED_FRACTION: usize = 16;

pub struct Account {
    limit: usize,
    used: Mutex<Used>,
    pub(super) freed: Notify,
    /// Large calls enter in the order in which they came.
    pub(super) door: Queue<()>,
    /// Held by the one large call that waits for others while it holds memory.
    pub(super) stalled: Queue<()>,
}

#[derive(Clone, Copy, Default)]
struct Used {
    by_all: usize,
    by_large: usize,
}

impl Account {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            used: Mutex::default(),
            freed: Notify::new(),
            door: Queue::default(),
            stalled: Queue::default(),
        }
    }

    pub fn most_for_one_call(&self) -> usize {
        self.limit - self.limit / RESERVED_FRACTION
    }

    /// What a new call could have just now.
    pub fn free(&self) -> usize {
        let used = *self.used.lock();
        let for_large = self.most_for_one_call().saturating_sub(used.by_large);
        let for_any = for_large.max(self.limit / SMALL_FRACTION);

        for_any.min(self.limit.saturating_sub(used.by_all))
    }

    /// Counts an event that exists already, whether or not there is room.
    pub fn count_unsent(self: &Arc<Self>, bytes: usize) -> Unsent {
        let mut used = self.used.lock();
        used.by_all += bytes;
        used.by_large += bytes;

        Unsent {
            account: Arc::clone(self),
            bytes,
        }
    }

    pub(super) fn is_small(&self, bytes: usize) -> bool {
        bytes <= self.limit / SMALL_FRACTION
    }

    /// Changes what one call holds, if there is room.
    pub(super) fn try_change(&self, old: usize, new: usize) -> bool {
        let mut used = self.used.lock();
        let next = self.changed(*used, old, new);

        let is_within_part = self.is_small(new) || next.by_large <= self.most_for_one_call();
        let fits = new <= old || (is_within_part && next.by_all <= self.limit);
        if fits {
            *used = next;
        }
        fits
    }

    pub(super) fn change(&self, old: usize, new: usize) {
        let mut used = self.used.lock();
        *used = self.changed(*used, old, new);
    }

    fn changed(&self, used: Used, old: usize, new: usize) -> Used {
        let if_large = |bytes| if self.is_small(bytes) { 0 } else { bytes };

        Used {
            by_all: used.by_all - old + new,
            by_large: used.by_large - if_large(old) + if_large(new),
        }
    }
}

/// An event that its caller has yet to read. It counts until this is dropped.
pub struct Unsent {
    account: Arc<Account>,
    bytes: usize,
}

impl Drop for Unsent {
    fn drop(&mut self) {
        let mut used = self.account.used.lock();
        used.by_all -= self.bytes;
        used.by_large -= self.bytes;
        drop(used);

        self.account.freed.notify_waiters();
    }
}
