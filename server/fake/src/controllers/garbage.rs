//! Garbage collection by owner reference.

use serde_json::Value;

use super::is_terminating;
use crate::cluster::Cluster;
use crate::history::Event;
use crate::json::Dotted;
use crate::kinds::lifecycle::Part;
use crate::store::{Key, owners};
use crate::write::delete::{Deletion, FOREGROUND, ORPHAN, Propagation};

impl Cluster {
    pub(super) fn collect_garbage(&mut self, event: &Event) {
        let Some(object) = event.new.as_deref().or(event.old.as_deref()) else { return };
        let uid = object.text("metadata.uid");
        let dependents = |cluster: &Self| cluster.store.owned_by(uid).cloned().collect::<Vec<_>>();
        if event.new.is_none() {
            self.departed.insert(uid.to_owned());
        }
        if self.awaits(&event.key, ORPHAN) {
            for dependent in dependents(self) {
                self.disown(&dependent, &[uid]);
            }
            self.drop_finalizer(&event.key, ORPHAN);
        } else if self.is_leaving(uid) {
            dependents(self).iter().for_each(|dependent| self.reconsider(dependent));
        }
        self.reconsider(&event.key);
        for owner in event.old.iter().flat_map(|old| owners(old)).chain([uid]) {
            self.finish_foreground(owner);
        }
    }

    /// A uid that the fake never saw is not leaving, so that a test may make an owner up.
    fn is_leaving(&self, uid: &str) -> bool {
        self.departed.contains(uid) || self.waiting_in_foreground(uid).is_some()
    }

    fn waiting_in_foreground(&self, uid: &str) -> Option<&Key> {
        self.store.with_uid(uid).filter(|key| self.awaits(key, FOREGROUND))
    }

    /// Deletes an object whose owners are all leaving, or else drops its references to those that are.
    fn reconsider(&mut self, key: &Key) {
        let Some(object) = self.store.get(key).filter(|object| !is_terminating(object)) else { return };
        let (leaving, staying): (Vec<_>, Vec<_>) = owners(&object).partition(|uid| self.is_leaving(uid));
        if leaving.is_empty() {
            return;
        }
        if staying.iter().any(|uid| self.store.with_uid(uid).is_some()) {
            return self.disown(key, &leaving);
        }
        let is_awaited = leaving.iter().any(|uid| self.waiting_in_foreground(uid).is_some());
        let has_dependents = self.store.owned_by(object.text("metadata.uid")).next().is_some();
        let propagation =
            if is_awaited && has_dependents { Propagation::Foreground } else { Propagation::Background };
        Deletion::cascade(&mut self.store, key, propagation);
    }

    fn disown(&mut self, key: &Key, uids: &[&str]) {
        let keep = |reference: &Value| !uids.contains(&reference.text("uid"));
        self.attempt(key, Part::Whole, |object| object.retain("metadata.ownerReferences", keep));
    }

    fn finish_foreground(&mut self, uid: &str) {
        let Some(key) = self.waiting_in_foreground(uid).cloned() else { return };
        let blocks =
            |reference: &Value| reference.text("uid") == uid && reference.is_true("blockOwnerDeletion");
        let is_blocked = (self.store.owned_by(uid).filter_map(|dependent| self.store.get(dependent)))
            .any(|dependent| dependent.items("metadata.ownerReferences").iter().any(blocks));
        if !is_blocked {
            self.drop_finalizer(&key, FOREGROUND);
        }
    }
}
