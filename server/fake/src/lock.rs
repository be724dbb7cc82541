//! The lock on the cluster, which CEL rules can hold for seconds.

use std::ops::{Deref, DerefMut};

use parking_lot::{Mutex, MutexGuard};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::block_in_place;

use crate::cluster::Cluster;

pub struct Lock(Mutex<Cluster>);

impl Lock {
    pub fn new(cluster: Cluster) -> Self {
        Self(Mutex::new(cluster))
    }

    pub fn lock(&self) -> MutexGuard<'_, Cluster> {
        self.if_free().unwrap_or_else(|| blocking(|| self.0.lock()))
    }

    pub fn if_free(&self) -> Option<MutexGuard<'_, Cluster>> {
        self.0.try_lock()
    }
}

/// The cluster, while a write has it.
pub enum Held<'a> {
    ByRequest(MutexGuard<'a, Cluster>),
    /// A controller acts within the request that woke it, so it cannot let go.
    ByController(&'a mut Cluster),
}

impl Held<'_> {
    /// Lets other requests in meanwhile, since a webhook may ask the API server before it answers.
    /// What was read before may be stale afterwards.
    pub fn released<T>(&mut self, work: impl FnOnce() -> T) -> T {
        match self {
            Self::ByRequest(cluster) => {
                cluster.settle();
                MutexGuard::unlocked(cluster, work)
            }
            Self::ByController(_) => work(),
        }
    }
}

impl Deref for Held<'_> {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        match self {
            Self::ByRequest(cluster) => cluster,
            Self::ByController(cluster) => cluster,
        }
    }
}

impl DerefMut for Held<'_> {
    fn deref_mut(&mut self) -> &mut Cluster {
        match self {
            Self::ByRequest(cluster) => cluster,
            Self::ByController(cluster) => cluster,
        }
    }
}

/// A thread of the runtime hands its other tasks on before it waits.
pub fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    if has_other_threads() {
        block_in_place(wait)
    } else {
        wait()
    }
}

/// A runtime with one thread is a simulation, which has to replay exactly.
pub fn has_other_threads() -> bool {
    Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread)
}
