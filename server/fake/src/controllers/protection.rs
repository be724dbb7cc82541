//! Lets claims and volumes go once nothing uses them.

use serde_json::Value;

use crate::cluster::Cluster;
use crate::history::Event;
use crate::json::Dotted;
use crate::kinds::{CLAIM_PROTECTION, CLAIMS, PODS, VOLUME_PROTECTION, VOLUMES};
use crate::store::Key;

impl Cluster {
    pub(super) fn release_claims_of(&mut self, pod: &Event) {
        for claim in pod.old.iter().flat_map(|old| claims(old)) {
            self.release_storage(&Key::new(CLAIMS, &pod.key.namespace, claim));
        }
    }

    pub(super) fn release_storage(&mut self, key: &Key) {
        if key.collection == CLAIMS && self.awaits(key, CLAIM_PROTECTION) && !self.is_mounted(key) {
            self.drop_finalizer(key, CLAIM_PROTECTION);
        }
        if key.collection == VOLUMES && self.awaits(key, VOLUME_PROTECTION) {
            self.drop_finalizer(key, VOLUME_PROTECTION);
        }
    }

    /// Only a Pod that has a node holds a claim.
    fn is_mounted(&self, claim: &Key) -> bool {
        let mut scheduled =
            self.store.list(PODS, &claim.namespace).filter(|(_, pod)| pod.has("spec.nodeName"));
        scheduled.any(|(_, pod)| claims(pod).any(|name| name == claim.name))
    }
}

fn claims(pod: &Value) -> impl Iterator<Item = &str> {
    pod.items("spec.volumes")
        .iter()
        .filter_map(|volume| volume.at("persistentVolumeClaim.claimName").as_str())
}
