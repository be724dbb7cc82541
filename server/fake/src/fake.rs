//! The handle by which requests and tests share a cluster.

use std::sync::Arc;

use crate::cluster::Cluster;
use crate::lock::Lock;

/// A cluster in memory. Its clones are handles to the same cluster.
#[derive(Clone)]
pub struct Fake {
    pub(crate) cluster: Arc<Lock>,
}

impl Fake {
    /// A cluster that has only the initial namespaces.
    pub fn new() -> Self {
        let fake = Self {
            cluster: Arc::default(),
        };

        fake.reset();
        fake
    }

    /// Returns to the state at start: no objects but the initial namespaces, no
    /// pending failures.
    pub fn reset(&self) {
        self.cluster.lock().reset();
    }

    /// Makes a change, and lets the controllers react before anyone sees it.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Cluster) -> T) -> T {
        let mut cluster = self.cluster.lock();

        let outcome = change(&mut cluster);
        cluster.settle();

        outcome
    }
}

impl Default for Fake {
    fn default() -> Self {
        Self::new()
    }
}
