//! The resources that a CustomResourceDefinition adds to the server.

use std::sync::Arc;

use serde_json::{Value, json};

use super::definition::Definition;
use super::resource::{Model, Resource};
use crate::json::Dotted;

/// A resource for each version that a valid CRD serves.
pub fn resources(crd: &Value) -> Vec<Arc<Resource>> {
    let group = crd.text("spec.group");
    let definition = Arc::new(Definition::new(crd));

    let resources = definition.served_versions().map(|version| {
        let name = version.declared.text("name");
        let entry = discovery(crd, &version.declared);
        let model = Model::Custom(definition.clone());

        Arc::new(Resource::new(group, name, &entry, model))
    });

    resources.collect()
}

fn discovery(crd: &Value, version: &Value) -> Value {
    let names = crd.at("spec.names");
    let kind = json!({"group": crd.at("spec.group"), "version": version.at("name"), "kind": names.at("kind")});
    let scale = json!({"group": "autoscaling", "version": "v1", "kind": "Scale"});

    let mut entry = json!({
        "resource": names.at("plural"), "singularResource": names.at("singular"),
        "responseKind": kind, "scope": crd.at("spec.scope"),
        "verbs": ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"],
    });
    entry.copy_from(names, "shortNames");
    entry.copy_from(names, "categories");

    for (name, kind) in [("status", kind), ("scale", scale)] {
        if version.at("subresources").has(name) {
            let verbs = ["get", "patch", "update"];
            entry.push(
                "subresources",
                json!({"subresource": name, "responseKind": kind, "verbs": verbs}),
            );
        }
    }

    entry
}
