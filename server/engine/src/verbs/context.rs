//! What one call works with.

use std::sync::Arc;
use std::time::Duration;

use applyd_api::v1::ApplyError;
use applyd_manifest::Limits;
use tokio::sync::Mutex;
use tokio_util::task::TaskTracker;

use super::fence::Fence;
use super::turns::Turns;
use crate::cluster::Session;
use crate::memory::Memory;
use crate::watch::{Visit, Watches};

#[derive(Clone)]
pub struct Context {
    pub session: Session,
    pub memory: Arc<Memory>,
    pub watches: Arc<Watches>,
    /// Set if a Watch covers the call.
    pub visit: Option<Arc<Visit>>,
    /// Runs the writes that would do harm if they stopped half way.
    pub detached: TaskTracker,
    pub turns: Turns,
    /// Set while the call writes to the members of a set.
    pub fence: Option<Arc<Fence>>,
    pub limits: Limits,
    /// How many objects are worked on at once.
    pub concurrency: usize,
    /// Held while CEL rules run, so that a call keeps at most one thread busy.
    pub evaluating: Arc<Mutex<()>>,
}

impl Context {
    /// For one step of work that has no end.
    pub fn anew(&self, limit: Duration) -> Self {
        Self {
            session: self.session.anew(limit),
            evaluating: Arc::default(),
            ..self.clone()
        }
    }

    /// For work on one object, once there is memory for that. It counts until
    /// the last clone is dropped.
    pub async fn for_work(&self, manifest_weight: usize) -> Result<Self, ApplyError> {
        Ok(Self {
            session: self.session.for_work(manifest_weight).await?,
            ..self.clone()
        })
    }
}
