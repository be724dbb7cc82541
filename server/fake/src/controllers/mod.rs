//! The few controllers without which deleting and defining would not work. They run to rest after
//! each request, so that no test has to wait for them.

mod aggregation;
mod definitions;
mod deletion;
mod garbage;
mod protection;
mod readiness;

use serde_json::Value;

use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::kinds::{CLAIMS, CLUSTER_ROLES, DEFINITIONS, NAMESPACES, PODS, SERVICES};
use deletion::is_terminating;

impl Cluster {
    pub fn settle(&mut self) {
        while let Some(event) = self.store.next_unhandled() {
            match event.key.collection.as_str() {
                SERVICES => self
                    .allocations
                    .track(event.old.as_deref(), event.new.as_deref()),
                DEFINITIONS => self.serve_definition(&event),
                CLUSTER_ROLES => self.aggregate_roles(),
                NAMESPACES if event.starts_deletion() => self.empty_namespace(&event.key.name),
                PODS => self.release_claims_of(&event),
                CLAIMS if event.new.is_none() => self.release_volume_of(&event),
                _ => {}
            }

            if self.auto_ready {
                self.make_ready(&event.key);
            }
            self.note_departure(&event);
            match &mut self.journal {
                Some(journal) => journal.push(event.clone()),
                None => self.collect_garbage(&event),
            }
            self.release_storage(&event.key);
            self.finish_definition(&event.key);
            self.finish_namespace(&event.key);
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
}
