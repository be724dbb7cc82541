//! All that the fake holds.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::access::User;
use crate::activity::Activity;
use crate::catalog::Catalog;
use crate::clock;
use crate::faults::Faults;
use crate::history::Event;
use crate::json::Dotted;
use crate::kinds::SERVICES;
use crate::kinds::service::Allocations;
use crate::saved::Saved;
use crate::store::{Store, new_uid};

const INITIAL_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

#[derive(Default)]
pub struct Cluster {
    pub store: Store,
    pub catalog: Catalog,
    pub allocations: Allocations,
    pub faults: Faults,
    pub activity: Activity,
    /// Whom the operator under test acts as. None for an administrator.
    pub account: Option<User>,
    /// Whether workloads become ready, and claims bind, by themselves.
    pub auto_ready: bool,
    /// What a reset sets that to.
    pub starts_auto_ready: bool,
    /// The uids of the objects that have been deleted.
    pub departed: HashSet<String>,
    /// In a stepped cluster, the changes that its driver has yet to take.
    pub journal: Option<Vec<Event>>,
    pub snapshots: HashMap<String, Saved>,
    at_start: Saved,
}

impl Cluster {
    /// One with the initial namespaces and these objects.
    pub fn with(objects: Vec<Value>) -> Self {
        let mut cluster = Self::default();

        for mut object in INITIAL_NAMESPACES.map(namespace).into_iter().chain(objects) {
            let (api_version, kind) = (object.text("apiVersion"), object.text("kind"));
            let Some(resource) = cluster.catalog.find_kind(api_version, kind) else {
                continue;
            };
            let key = resource.key(
                object.text("metadata.namespace"),
                object.text("metadata.name"),
            );

            object.set("metadata.uid", new_uid());
            object.set("metadata.creationTimestamp", clock::now());
            // Only an object that is too large is refused.
            let _ = cluster.store.put(key, object);
        }

        cluster.pass_over_changes();
        cluster.at_start = cluster.save();
        cluster
    }

    /// Returns to the state at start. Snapshots stay.
    pub fn reset(&mut self) {
        self.restore(self.at_start.clone());

        (self.faults, self.activity, self.account) = Default::default();
        self.auto_ready = self.starts_auto_ready;
        self.journal.iter_mut().for_each(Vec::clear);
    }

    /// Takes note of the changes so far, and lets no controller see them.
    pub fn pass_over_changes(&mut self) {
        while self.store.next_unhandled().is_some() {}

        self.allocations = Allocations::default();
        for (_, service) in self.store.list(SERVICES, "") {
            self.allocations.track(None, Some(service));
        }
    }
}

fn namespace(name: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Namespace",
        "metadata": {"name": name, "labels": {"kubernetes.io/metadata.name": name}},
        "spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"},
    })
}
