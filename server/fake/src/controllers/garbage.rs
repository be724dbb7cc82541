//! Garbage collection by owner reference.

use std::time::Duration;

use serde_json::Value;

use super::deletion::is_terminating;
use crate::catalog::Resource;
use crate::cluster::Cluster;
use crate::history::Event;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::store::owners;
use crate::write::delete::{Deletion, FOREGROUND, ORPHAN, Propagation};

/// What an owner reference leads to.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Present,
    /// It is being deleted in the foreground.
    Waiting,
    /// It has been deleted, or is not where the reference says: in the dependent's namespace, with that kind and name.
    Absent,
    /// The fake never saw the uid, and leaves the dependent alone so that a test may make an owner up.
    MadeUp,
}

impl Cluster {
    pub(super) fn note_departure(&mut self, event: &Event) {
        if let (Some(old), None) = (&event.old, &event.new) {
            self.departed.insert(old.text("metadata.uid").to_owned());
        }
    }

    /// Makes one of the writes that are due, chosen at random. False if none is.
    pub fn collect_one(&mut self) -> bool {
        let revision = self.store.revision();
        let mut keys: Vec<_> = self.store.keys().cloned().collect();
        fastrand::shuffle(&mut keys);

        keys.iter().any(|key| {
            self.collect_one_for(key);
            self.store.revision() != revision
        })
    }

    fn collect_one_for(&mut self, key: &Key) {
        let Some(object) = self.store.get(key) else {
            return;
        };
        let uid = object.text("metadata.uid");

        if self.awaits(key, ORPHAN) {
            let dependents: Vec<_> = self.store.owned_by(uid).cloned().collect();
            match fastrand::choice(dependents) {
                Some(dependent) => self.disown(&dependent, &[uid]),
                None => self.drop_finalizer(key, ORPHAN),
            }
        } else if is_terminating(&object) {
            self.finish_foreground(uid);
        } else {
            self.reconsider(key);
        }
    }

    pub(super) fn collect_garbage(&mut self, event: &Event) {
        let Some(object) = event.new.as_deref().or(event.old.as_deref()) else {
            return;
        };
        let uid = object.text("metadata.uid");
        let dependents = |cluster: &Self| cluster.store.owned_by(uid).cloned().collect::<Vec<_>>();
        if self.awaits(&event.key, ORPHAN) {
            for dependent in dependents(self) {
                self.disown(&dependent, &[uid]);
            }
            self.drop_finalizer(&event.key, ORPHAN);
        } else if event.new.is_none() || self.awaits(&event.key, FOREGROUND) {
            dependents(self)
                .iter()
                .for_each(|dependent| self.reconsider(dependent));
        }
        self.reconsider(&event.key);
        for owner in event.old.iter().flat_map(|old| owners(old)).chain([uid]) {
            self.finish_foreground(owner);
        }
    }

    /// `None` if the owner cannot be looked for: its kind is not served at that version, or is
    /// namespaced while the dependent is not.
    fn owner(&self, dependent: &Key, reference: &Value) -> Option<Owner> {
        let [api_version, kind, name, uid] =
            ["apiVersion", "kind", "name", "uid"].map(|it| reference.text(it));
        let is_named =
            |it: &Resource| it.api_version == api_version && it.kind.eq_ignore_ascii_case(kind);
        let resource = self.catalog.resources().find(|it| is_named(it))?;
        if resource.namespaced && dependent.namespace.is_empty() {
            return None;
        }
        Some(match self.store.with_uid(uid) {
            Some(key) if *key != resource.key(&dependent.namespace, name) => Owner::Absent,
            Some(key) if self.awaits(key, FOREGROUND) => Owner::Waiting,
            Some(_) => Owner::Present,
            None if self.departed.contains(uid) => Owner::Absent,
            None => Owner::MadeUp,
        })
    }

    /// Deletes an object whose owners are all leaving, or else drops its references to those that are.
    fn reconsider(&mut self, key: &Key) {
        let Some(object) = self.store.get(key).filter(|object| !is_terminating(object)) else {
            return;
        };
        let references = object.items("metadata.ownerReferences").iter();
        // One reference that cannot be followed keeps the object for good.
        let Some(found) = references
            .map(|it| self.owner(key, it))
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let leaving = owners(&object)
            .zip(&found)
            .filter(|(_, it)| matches!(it, Owner::Waiting | Owner::Absent));
        let leaving: Vec<_> = leaving.map(|(uid, _)| uid).collect();
        if leaving.is_empty() {
            return;
        }
        if found.contains(&Owner::Present) {
            return self.disown(key, &leaving);
        }
        let is_awaited = found.contains(&Owner::Waiting);
        let has_dependents = self
            .store
            .owned_by(object.text("metadata.uid"))
            .next()
            .is_some();
        let propagation = if is_awaited && has_dependents {
            Propagation::Foreground
        } else {
            Propagation::Background
        };
        Deletion::cascade(&mut self.store, key, propagation, Duration::ZERO);
    }

    fn disown(&mut self, key: &Key, uids: &[&str]) {
        let keep = |reference: &Value| !uids.contains(&reference.text("uid"));
        self.attempt(key, Part::Whole, |object| {
            object.retain("metadata.ownerReferences", keep)
        });
    }

    fn finish_foreground(&mut self, uid: &str) {
        let Some(key) = self
            .store
            .with_uid(uid)
            .filter(|key| self.awaits(key, FOREGROUND))
            .cloned()
        else {
            return;
        };
        let blocks = |reference: &Value| {
            reference.text("uid") == uid && reference.is_true("blockOwnerDeletion")
        };
        let is_blocked = (self
            .store
            .owned_by(uid)
            .filter_map(|dependent| self.store.get(dependent)))
        .any(|dependent| {
            dependent
                .items("metadata.ownerReferences")
                .iter()
                .any(blocks)
        });
        if !is_blocked {
            self.drop_finalizer(&key, FOREGROUND);
        }
    }
}
