//! The handle by which requests and tests share a cluster.

use std::sync::Arc;

use crate::catalog::snapshot::initial_objects;
use crate::cluster::Cluster;
use crate::lock::{Held, Lock};

/// A cluster in memory. Its clones are handles to the same cluster.
#[derive(Clone)]
pub struct Fake {
    pub(crate) cluster: Arc<Lock>,
}

impl Fake {
    /// A cluster that has only what every new one has: four namespaces, the built-in roles with
    /// their bindings, two priority classes and the `kubernetes` Service.
    pub fn new() -> Self {
        Self::of(Cluster::with(initial_objects()))
    }

    pub(crate) fn of(cluster: Cluster) -> Self {
        Self {
            cluster: Arc::new(Lock::new(cluster)),
        }
    }

    /// Makes a change, and lets the controllers react before anyone sees it.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Held) -> T) -> T {
        let mut cluster = Held::ByRequest(self.cluster.lock());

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
