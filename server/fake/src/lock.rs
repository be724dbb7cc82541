//! The lock on the cluster, which CEL rules can hold for seconds.

use parking_lot::{Mutex, MutexGuard};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::block_in_place;

use crate::cluster::Cluster;

#[derive(Default)]
pub struct Lock(Mutex<Cluster>);

impl Lock {
    /// A thread of the runtime hands its other tasks on before it waits.
    pub fn lock(&self) -> MutexGuard<'_, Cluster> {
        match self.0.try_lock() {
            Some(cluster) => cluster,
            None if has_other_threads() => block_in_place(|| self.0.lock()),
            None => self.0.lock(),
        }
    }
}

/// A runtime with one thread is a simulation, which has to replay exactly.
pub fn has_other_threads() -> bool {
    Handle::try_current().is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread)
}
