//! All that the fake holds.

use std::collections::HashSet;

use serde_json::json;

use crate::catalog::Catalog;
use crate::faults::Faults;
use crate::history::Event;
use crate::key::Key;
use crate::kinds::NAMESPACES;
use crate::kinds::service::Allocations;
use crate::store::{Store, new_uid};

const INITIAL_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

#[derive(Default)]
pub struct Cluster {
    pub store: Store,
    pub catalog: Catalog,
    pub allocations: Allocations,
    pub faults: Faults,
    /// The uids of the objects that have been deleted.
    pub departed: HashSet<String>,
    /// In a stepped cluster, the changes that its driver has yet to take.
    pub journal: Option<Vec<Event>>,
}

impl Cluster {
    /// Leaves only the initial namespaces. Open watches see every object go.
    pub fn reset(&mut self) {
        let mut store = std::mem::take(&mut self.store);
        store.clear();

        for name in INITIAL_NAMESPACES {
            let metadata = json!({
                "name": name, "labels": {"kubernetes.io/metadata.name": name},
                "uid": new_uid(), "creationTimestamp": crate::clock::now(),
            });
            let namespace = json!({
                "apiVersion": "v1", "kind": "Namespace", "metadata": metadata,
                "spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"},
            });

            // Only an object that is too large is refused.
            let _ = store.put(Key::new(NAMESPACES, "", name), namespace);
        }

        while store.next_unhandled().is_some() {}
        *self = Self {
            store,
            journal: self.journal.as_ref().map(|_| Vec::new()),
            ..Self::default()
        };
    }
}
