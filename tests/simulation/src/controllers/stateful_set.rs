//! The StatefulSet controller, with the storage behind its claims. It makes one
//! write at a time.

use serde_json::{Value, json};

use crate::api::Object;
use crate::member::Member;
use crate::world::World;

pub const MOST_REPLICAS: u64 = 3;

const WHO: &str = "statefulset-controller";
const PODS: &str = "/api/v1/namespaces/default/pods";

pub fn claim_name(ordinal: u64) -> String {
    format!("data-{}", pod_name(ordinal))
}

fn pod_name(ordinal: u64) -> String {
    format!("{}-{ordinal}", Member::Database.name())
}

pub fn reconcile(world: &mut World) -> bool {
    let Some(set) = world.model.objects.get(Member::Database.name()).cloned() else {
        return false;
    };
    if set.is_terminating() {
        return false;
    }

    for ordinal in 0..MOST_REPLICAS {
        if ordinal >= set.replicas() {
            if remove_pod(world, ordinal) {
                return true;
            }
            continue;
        }

        match world.model.objects.get(&claim_name(ordinal)).cloned() {
            None => return create_claim(world, &set, ordinal),
            Some(claim) if claim.text("/status/phase") != "Bound" => return false,
            Some(_) if update_pod(world, &set, ordinal) => return true,
            Some(_) => {}
        }
    }
    report_ready(world, &set)
}

/// Binds a claim, or gives one the size that it asks for.
pub fn provision(world: &mut World) -> bool {
    for name in (0..MOST_REPLICAS).map(claim_name) {
        let Some(claim) = world.model.objects.get(&name) else {
            continue;
        };

        let size = claim.text("/spec/resources/requests/storage");
        if claim.text("/status/capacity/storage") != size {
            let status = json!({"status": {"phase": "Bound", "capacity": {"storage": size}}});
            let uri = format!("{}/{name}/status", Member::Claim.collection());
            world.write("provisioner", "PATCH", &uri, status);
            return true;
        }
    }
    false
}

fn create_claim(world: &mut World, set: &Value, ordinal: u64) -> bool {
    let claim = json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"name": claim_name(ordinal)},
        "spec": set["spec"]["volumeClaimTemplates"][0]["spec"],
    });

    world.write(WHO, "POST", Member::Claim.collection(), claim);
    true
}

/// Creates the pod, adopts it, or removes it for another template.
fn update_pod(world: &mut World, set: &Value, ordinal: u64) -> bool {
    let (name, template) = (pod_name(ordinal), &set["spec"]["template"]);
    let references = json!([{
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "name": set.name(), "uid": set.uid(), "controller": true,
    }]);

    match world.model.objects.get(&name) {
        None => {
            let mut pod = template.clone();
            pod["metadata"]["name"] = name.into();
            pod["metadata"]["ownerReferences"] = references;
            world.write(WHO, "POST", PODS, pod);
        }
        Some(pod) if pod.owners().next().is_none() => {
            let patch = json!({"metadata": {"ownerReferences": references}});
            world.write(WHO, "PATCH", &format!("{PODS}/{name}"), patch);
        }
        Some(pod) if pod["metadata"]["annotations"] != template["metadata"]["annotations"] => {
            return remove_pod(world, ordinal);
        }
        // That of an earlier StatefulSet is the collector's to take.
        Some(pod) => return !pod.refers_to(set.uid()),
    }
    true
}

fn remove_pod(world: &mut World, ordinal: u64) -> bool {
    let name = pod_name(ordinal);
    if !world.model.objects.contains_key(&name) {
        return false;
    }

    world.write(WHO, "DELETE", &format!("{PODS}/{name}"), json!({}));
    true
}

fn report_ready(world: &mut World, set: &Value) -> bool {
    if set["status"]["observedGeneration"] == set.generation() {
        return false;
    }
    if world.is_slow() {
        return true;
    }

    let count = set.replicas();
    let status = json!({
        "observedGeneration": set.generation(),
        "replicas": count, "readyReplicas": count, "availableReplicas": count,
        "currentReplicas": count, "updatedReplicas": count,
    });
    let uri = format!("{}/status", Member::Database.uri());
    world.write(WHO, "PATCH", &uri, json!({"status": status}));
    true
}
