//! The steps of a deletion that several controllers take.

use std::time::Duration;

use serde_json::Value;

use crate::cluster::Cluster;
use crate::history::Event;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::write::delete::{Deletion, Propagation};

/// Kubernetes waits this long before it empties a Namespace.
const NAMESPACE_DELAY: Duration = Duration::from_secs(5);

impl Cluster {
    /// It spares tests the wait, but dates its marks as if it had waited, since
    /// they are how a client tells what a Namespace has taken with it.
    pub(super) fn empty_namespace(&mut self, name: &str) {
        let keys: Vec<Key> = self.store.in_namespace(name).cloned().collect();

        for key in keys {
            Deletion::cascade(
                &mut self.store,
                &key,
                Propagation::Background,
                NAMESPACE_DELAY,
            );
        }
    }

    pub(super) fn delete_all(&mut self, keys: Vec<Key>) {
        for key in keys {
            Deletion::cascade(
                &mut self.store,
                &key,
                Propagation::Background,
                Duration::ZERO,
            );
        }
    }

    /// Whether the object is being deleted, and waits for this finalizer.
    pub(super) fn awaits(&self, key: &Key, finalizer: &str) -> bool {
        self.store
            .get(key)
            .is_some_and(|it| is_terminating(&it) && it.lists("metadata.finalizers", finalizer))
    }

    pub(super) fn drop_finalizer(&mut self, key: &Key, finalizer: &str) {
        self.attempt(key, Part::Whole, |it| {
            it.retain("metadata.finalizers", |name| name != finalizer)
        });
    }

    /// A write that is refused leaves the object as it is, as it would for a real controller.
    pub(super) fn attempt(&mut self, key: &Key, part: Part, edit: impl FnOnce(&mut Value)) {
        let _ = self.edit(key, part, edit);
    }
}

impl Event {
    pub(super) fn starts_deletion(&self) -> bool {
        self.new.as_deref().is_some_and(is_terminating)
            && !self.old.as_deref().is_some_and(is_terminating)
    }
}

pub(super) fn is_terminating(object: &Value) -> bool {
    object.has("metadata.deletionTimestamp")
}
