//! Serves the kinds that CRDs define, and deletes their objects with them.

use serde_json::{Value, json};

use crate::clock;
use crate::cluster::Cluster;
use crate::history::Event;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::kinds::{DEFINITION_CLEANUP, DEFINITIONS, conversion};
use crate::write::Change;

impl Cluster {
    pub(super) fn serve_definition(&mut self, event: &Event) {
        let name = &event.key.name;
        if event.new.is_none() || event.starts_deletion() {
            self.delete_all(
                self.store
                    .list(name, "")
                    .map(|(key, _)| key.clone())
                    .collect(),
            );
        }
        match (&event.old, &event.new) {
            (_, None) => self.catalog.forget(name),
            (Some(old), Some(new)) if old.at("spec") == new.at("spec") => {}
            (_, Some(crd)) => self.establish(&event.key, crd),
        }
    }

    /// Lets the CRD go that `changed` is, or was the last object of.
    pub(super) fn finish_definition(&mut self, changed: &Key) {
        let name = if changed.collection == DEFINITIONS {
            &changed.name
        } else {
            &changed.collection
        };
        let key = Key::new(DEFINITIONS, "", name);
        if self.awaits(&key, DEFINITION_CLEANUP) && self.store.list(name, "").next().is_none() {
            self.drop_finalizer(&key, DEFINITION_CLEANUP);
        }
    }

    fn establish(&mut self, key: &Key, crd: &Value) {
        let (group, kind) = (crd.text("spec.group"), crd.text("spec.names.kind"));
        let is_taken = self
            .catalog
            .resources()
            .any(|it| it.group == group && it.kind == kind && it.collection != key.name);
        let condition = |kind: &str, status: &str, reason: &str, message: &str| {
            let mut earlier = crd
                .items("status.conditions")
                .iter()
                .filter(|it| it.text("reason") == reason);
            let since = earlier.next().map_or_else(
                || clock::now().into(),
                |it| it.at("lastTransitionTime").clone(),
            );
            json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": since})
        };
        let status = if is_taken {
            json!({"conditions": [
                condition("NamesAccepted", "False", "KindConflict", &format!("another CRD has the kind {kind:?}")),
                condition("Established", "False", "NotAccepted", "a name is taken"),
            ]})
        } else {
            self.catalog.define(crd);
            let established = if conversion::has_invalid_bundle(crd) {
                let message = "the caBundle has no certificate";
                condition("Established", "False", "InvalidCABundle", message)
            } else {
                let message = "the kind is served";
                condition("Established", "True", "InitialNamesAccepted", message)
            };
            json!({"acceptedNames": crd.at("spec.names"), "conditions": [
                condition("NamesAccepted", "True", "NoConflicts", "no name is taken"),
                established,
            ]})
        };
        if let Some(resource) = self
            .catalog
            .find_kind(crd.text("apiVersion"), crd.text("kind"))
        {
            let patch = Change::MergePatch(json!({"status": status}));
            // This fails only for a CRD that has gone already.
            let _ = self.write_as("kube-apiserver", &resource, key, Part::Status, patch);
        }
    }
}
