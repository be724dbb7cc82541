//! The few controllers without which deleting and defining would not work. They run to rest after
//! each request, so that no test has to wait for them.

mod aggregation;
mod definitions;
mod garbage;
mod protection;

use serde_json::Value;

use crate::cluster::Cluster;
use crate::history::Event;
use crate::json::Dotted;
use crate::kinds::lifecycle::Part;
use crate::kinds::{CLAIMS, CLUSTER_ROLES, DEFINITIONS, NAMESPACES, PODS, SERVICES};
use crate::store::Key;
use crate::write::delete::{Deletion, Propagation};

impl Cluster {
    pub fn settle(&mut self) {
        while let Some(event) = self.store.next_unhandled() {
            match event.key.collection.as_str() {
                SERVICES => self
                    .allocations
                    .track(event.old.as_deref(), event.new.as_deref()),
                DEFINITIONS => self.serve_definition(&event),
                CLUSTER_ROLES => self.aggregate_roles(),
                NAMESPACES if event.starts_deletion() => {
                    self.delete_all(self.store.in_namespace(&event.key.name).cloned().collect());
                }
                PODS => self.release_claims_of(&event),
                CLAIMS if event.new.is_none() => self.release_volume_of(&event),
                _ => {}
            }
            self.collect_garbage(&event);
            self.release_storage(&event.key);
            self.finish_definition(&event.key);
            self.finish_namespace(&event.key);
        }
    }

    fn delete_all(&mut self, keys: Vec<Key>) {
        for key in keys {
            Deletion::cascade(&mut self.store, &key, Propagation::Background);
        }
    }

    /// Lets the namespace go that `changed` is, or was the last object in.
    fn finish_namespace(&mut self, changed: &Key) {
        let name = if changed.collection == NAMESPACES {
            &changed.name
        } else {
            &changed.namespace
        };
        let key = Key::new(NAMESPACES, "", name);
        let is_held = |namespace: &Value| {
            is_terminating(namespace) && namespace.lists("spec.finalizers", "kubernetes")
        };
        if self.store.get(&key).is_some_and(|it| is_held(&it))
            && self.store.in_namespace(name).next().is_none()
        {
            self.attempt(&key, Part::Finalize, |it| {
                it.retain("spec.finalizers", |name| name != "kubernetes")
            });
        }
    }

    /// Whether the object is being deleted, and waits for this finalizer.
    fn awaits(&self, key: &Key, finalizer: &str) -> bool {
        self.store
            .get(key)
            .is_some_and(|it| is_terminating(&it) && it.lists("metadata.finalizers", finalizer))
    }

    fn drop_finalizer(&mut self, key: &Key, finalizer: &str) {
        self.attempt(key, Part::Whole, |it| {
            it.retain("metadata.finalizers", |name| name != finalizer)
        });
    }

    /// A write that is refused leaves the object as it is, as it would for a real controller.
    fn attempt(&mut self, key: &Key, part: Part, edit: impl FnOnce(&mut Value)) {
        let _ = self.edit(key, part, edit);
    }
}

impl Event {
    fn starts_deletion(&self) -> bool {
        self.new.as_deref().is_some_and(is_terminating)
            && !self.old.as_deref().is_some_and(is_terminating)
    }
}

fn is_terminating(object: &Value) -> bool {
    object.has("metadata.deletionTimestamp")
}
