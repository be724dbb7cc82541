//! Lets claims and volumes go once nothing uses them.

use serde_json::Value;

use crate::cluster::Cluster;
use crate::history::Event;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::kinds::{CLAIM_PROTECTION, CLAIMS, PODS, VOLUME_PROTECTION, VOLUMES};

impl Cluster {
    pub(super) fn release_claims_of(&mut self, pod: &Event) {
        for claim in pod.old.iter().flat_map(|old| claims(old)) {
            self.release_storage(&Key::new(CLAIMS, &pod.key.namespace, claim));
        }
    }

    /// No provisioner runs, so the volume stays whatever its reclaim policy.
    pub(super) fn release_volume_of(&mut self, claim: &Event) {
        let Some(claim) = &claim.old else { return };
        let key = Key::new(VOLUMES, "", claim.text("spec.volumeName"));
        if self
            .store
            .get(&key)
            .is_some_and(|it| it.at("spec.claimRef.uid") == claim.at("metadata.uid"))
        {
            self.attempt(&key, Part::Status, |volume| {
                volume.set("status.phase", "Released")
            });
        }
    }

    pub(super) fn release_storage(&mut self, key: &Key) {
        if key.collection == CLAIMS && self.awaits(key, CLAIM_PROTECTION) && !self.is_mounted(key) {
            self.drop_finalizer(key, CLAIM_PROTECTION);
        }
        let is_bound = || {
            self.store
                .get(key)
                .is_some_and(|volume| volume.text("status.phase") == "Bound")
        };
        if key.collection == VOLUMES && self.awaits(key, VOLUME_PROTECTION) && !is_bound() {
            self.drop_finalizer(key, VOLUME_PROTECTION);
        }
    }

    /// Only a Pod that has a node holds a claim.
    fn is_mounted(&self, claim: &Key) -> bool {
        let mut scheduled = self
            .store
            .list(PODS, &claim.namespace)
            .filter(|(_, pod)| pod.has("spec.nodeName"));
        scheduled.any(|(_, pod)| claims(pod).any(|name| name == claim.name))
    }
}

fn claims(pod: &Value) -> impl Iterator<Item = &str> {
    pod.items("spec.volumes")
        .iter()
        .filter_map(|volume| volume.at("persistentVolumeClaim.claimName").as_str())
}
