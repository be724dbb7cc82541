//! In the mode that a test turns on: workloads become ready, Jobs complete and claims bind.

use serde_json::{Value, json};

use super::deletion::is_terminating;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::CLAIMS;
use crate::kinds::lifecycle::Part;
use crate::kinds::plugins::CLAIM_SIZE;
use crate::outcomes;
use crate::write::Change;

/// A StatefulSet may ask for billions.
const MOST_CLAIMED_REPLICAS: i64 = 1000;

impl Cluster {
    /// As for a real controller, a write that is refused leaves the object as it is.
    pub fn make_ready(&mut self, key: &Key) {
        let Some(object) = self.store.get(key).filter(|it| is_due(&key.collection, it)) else {
            return;
        };

        if key.collection == CLAIMS {
            let _ = self.bind(key);
            return;
        }
        self.create_claims(&key.namespace, &object);
        self.attempt(key, Part::Status, |it| {
            outcomes::ready(object.text("kind"), it)
        });
    }

    fn create_claims(&mut self, namespace: &str, workload: &Value) {
        let Some(resource) = self.catalog.find("v1", CLAIMS) else {
            return;
        };

        for claim in claims_of(workload) {
            let key = resource.key(namespace, claim.text("metadata.name"));
            if self.store.get(&key).is_none() {
                let change = Change::Create(claim);
                let _ = self.write_as(
                    "statefulset-controller",
                    &resource,
                    &key,
                    Part::Whole,
                    change,
                );
            }
        }
    }
}

/// Whether its controller has yet to act. A status that a test has written for this generation stands.
fn is_due(collection: &str, object: &Value) -> bool {
    let is_new_generation =
        object.at("status.observedGeneration") != object.at("metadata.generation");
    let lacks_address = !object.has("status.loadBalancer.ingress");

    let is_due = match collection {
        "deployments.apps" => is_new_generation && !object.is_true("spec.paused"),
        "daemonsets.apps" | "replicasets.apps" | "statefulsets.apps" => is_new_generation,
        "jobs.batch" => !object.has("status.startTime") && !object.is_true("spec.suspend"),
        "pods" => object.text("status.phase") == "Pending" && !object.has("spec.schedulingGates"),
        "services" => lacks_address && object.text("spec.type") == "LoadBalancer",
        "ingresses.networking.k8s.io" => lacks_address,
        CLAIMS => {
            object.text("status.phase") != "Lost"
                && object.at("status.capacity.storage") != object.at(CLAIM_SIZE)
        }
        _ => false,
    };
    is_due && !is_terminating(object)
}

/// Those of a StatefulSet's replicas. Other workloads have none.
fn claims_of(set: &Value) -> Vec<Value> {
    let first = set.number("spec.ordinals.start");
    let ordinals = first..first + set.number("spec.replicas").min(MOST_CLAIMED_REPLICAS);
    let goes_with_set =
        set.text("spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete";
    let owner = json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet", "controller": true,
        "name": set.at("metadata.name"), "uid": set.at("metadata.uid"),
    });

    let claim = |template: &Value, ordinal: i64| {
        let name = format!(
            "{}-{}-{ordinal}",
            template.text("metadata.name"),
            set.text("metadata.name")
        );
        let mut claim = json!({"metadata": template.at("metadata"), "spec": template.at("spec")});

        claim.set("metadata.name", name);
        for (key, value) in set.entries("spec.selector.matchLabels") {
            claim.insert_at("metadata.labels", key, value.clone());
        }
        if goes_with_set {
            claim.push("metadata.ownerReferences", owner.clone());
        }
        claim
    };

    let templates = set.items("spec.volumeClaimTemplates").iter();
    templates
        .flat_map(|template| ordinals.clone().map(|ordinal| claim(template, ordinal)))
        .collect()
}
