//! Ending a validation that nobody waits for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Tells CEL rules to stop. The default one never does.
#[derive(Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

/// Raises its [`Stop`] when it is dropped.
pub struct StopOnDrop(Stop);

impl Stop {
    /// One that is raised once the other half is dropped.
    pub fn on_drop() -> (Self, StopOnDrop) {
        let stop = Self::default();
        (stop.clone(), StopOnDrop(stop))
    }

    /// Whether the outcome is no longer wanted.
    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }
}

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        let Self(Stop(is_raised)) = self;
        is_raised.store(true, Relaxed);
    }
}
