//! Making this sidecar's calls on one set take turns.

use std::collections::HashMap;
use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_decide::tenure::overtaken;
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, timeout_at};

/// First come, first served.
type Queue = Arc<tokio::sync::Mutex<()>>;

/// The queue of each set that has a call at work, by the set's id.
#[derive(Clone, Default)]
pub struct Turns(Arc<Mutex<HashMap<String, Queue>>>);

/// A place in a queue, and in time its front. Dropping it lets the next call in.
pub struct Turn {
    turns: Turns,
    set: String,
    guard: Option<OwnedMutexGuard<()>>,
}

impl Turns {
    pub async fn take(&self, set: &str, deadline: Instant) -> Result<Turn, ApplyError> {
        let mut turn = Turn {
            turns: self.clone(),
            set: set.to_owned(),
            guard: None,
        };
        let queue = Arc::clone(self.0.lock().entry(turn.set.clone()).or_default());

        let guard = timeout_at(deadline, queue.lock_owned()).await;
        turn.guard = Some(guard.map_err(|_| overtaken())?);
        Ok(turn)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.guard = None;

        let mut queues = self.turns.0.lock();
        if queues
            .get(&self.set)
            .is_some_and(|it| Arc::strong_count(it) == 1)
        {
            queues.remove(&self.set);
        }
    }
}
