//! Where a call's events wait for its caller.

use std::sync::Arc;

use prost::Message;
use tokio::sync::mpsc;

use crate::account::{Account, Unsent};

/// Smaller events are not worth counting as memory in use.
const COUNTED_BYTES: usize = 16 << 10;

/// An event on its way.
pub struct Queued<R> {
    /// The event.
    pub event: R,
    /// Its entry in the account of memory, to be dropped once it has been read.
    pub unsent: Option<Unsent>,
}

pub struct Outlet<R> {
    queue: mpsc::Sender<Queued<R>>,
    account: Arc<Account>,
}

impl<R: Message> Outlet<R> {
    pub fn new(queue: mpsc::Sender<Queued<R>>, account: &Arc<Account>) -> Self {
        Self {
            queue,
            account: Arc::clone(account),
        }
    }

    pub async fn send(&self, event: R) {
        // A caller that has gone drops this whole future next.
        let _ = self.queue.send(self.count(event)).await;
    }

    /// Makes the event only once there is room for it. None if the caller has
    /// gone, and false if there was no event.
    pub async fn send_with(&self, make: impl FnOnce() -> Option<R>) -> Option<bool> {
        let room = self.queue.reserve().await.ok()?;
        Some(make().map(|event| room.send(self.count(event))).is_some())
    }

    pub fn is_closed(&self) -> bool {
        self.queue.is_closed()
    }

    fn count(&self, event: R) -> Queued<R> {
        let bytes = event.encoded_len();
        let unsent = (bytes >= COUNTED_BYTES).then(|| self.account.count_unsent(bytes));

        Queued { event, unsent }
    }
}
