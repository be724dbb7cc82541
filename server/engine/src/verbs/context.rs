//! What one call works with.

use std::sync::Arc;

use applyd_manifest::Limits;
use tokio_util::task::TaskTracker;

use crate::cluster::Session;
use crate::memory::Memory;

#[derive(Clone)]
pub struct Context {
    pub session: Session,
    pub memory: Arc<Memory>,
    /// Runs the writes that would do harm if they stopped half way.
    pub detached: TaskTracker,
    pub limits: Limits,
    /// How many objects are worked on at once.
    pub concurrency: usize,
}
