//! A Binding gives a Pod its node.

use http::StatusCode;
use serde_json::{Value, json};

use crate::causes::Causes;
use crate::clock;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::PODS;
use crate::status::{Result, Status, not_found, success};
use crate::write::Write;

pub fn bind(write: Write, cluster: &mut Cluster, binding: &Value) -> Result<Value> {
    let name = write.name_in(binding)?;
    let mut causes = Causes::default();
    let mut check = causes.at("", binding);
    check.one_of("target.kind", &["Node"]);
    if !binding.has("target.name") {
        check.required("target.name", "");
    }
    // The real server does not call it invalid.
    causes
        .refuse("", "Binding", name)
        .map_err(Status::unclassified)?;

    let key = Key::new(PODS, &write.key.namespace, name);
    let stored = cluster
        .store
        .get(&key)
        .ok_or_else(|| not_found("", PODS, name))?;
    if let Some(why) = obstacle(&stored, binding) {
        return Err(Status::conflict("", "pods/binding", name, why));
    }

    if !write.options.dry_run {
        cluster
            .store
            .put(key.clone(), scheduled(stored.into_value(), binding))?;
        write.note(cluster, "create", &key, "binding", true);
    }
    Ok(success(StatusCode::CREATED))
}

fn obstacle(pod: &Value, binding: &Value) -> Option<&'static str> {
    let differs = |field| binding.has(field) && binding.at(field) != pod.at(field);

    if differs("metadata.uid") || differs("metadata.resourceVersion") {
        Some("the Pod is not the one that the Binding was made for")
    } else if pod.has("metadata.deletionTimestamp") {
        Some("the Pod is being deleted")
    } else if pod.has("spec.nodeName") {
        Some("the Pod has a node already")
    } else if pod.has("spec.schedulingGates") {
        Some("the Pod still has scheduling gates")
    } else {
        None
    }
}

fn scheduled(mut pod: Value, binding: &Value) -> Value {
    pod.set("spec.nodeName", binding.text("target.name"));
    for (key, value) in binding.entries("metadata.annotations") {
        pod.insert_at("metadata.annotations", key, value.clone());
    }

    let condition = json!({
        "type": "PodScheduled", "status": "True", "lastProbeTime": null, "lastTransitionTime": clock::now(),
    });
    pod.retain("status.conditions", |it| {
        it.at("type") != condition.at("type")
    });
    pod.push("status.conditions", condition);
    pod
}
