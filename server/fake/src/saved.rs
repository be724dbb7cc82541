//! The objects of a cluster at one moment, to which it can return.

use std::collections::HashSet;

use crate::catalog::Catalog;
use crate::cluster::Cluster;
use crate::store::Contents;

/// It shares its objects with the cluster, so it costs little.
#[derive(Clone, Default)]
pub struct Saved {
    contents: Contents,
    catalog: Catalog,
    departed: HashSet<String>,
}

impl Cluster {
    pub fn save(&self) -> Saved {
        Saved {
            contents: self.store.contents(),
            catalog: self.catalog.clone(),
            departed: self.departed.clone(),
        }
    }

    /// Open watches see each difference as a change. No controller does, since they were at rest then.
    pub fn restore(&mut self, saved: Saved) {
        self.store.restore(saved.contents);
        (self.catalog, self.departed) = (saved.catalog, saved.departed);
        self.pass_over_changes();
    }
}
