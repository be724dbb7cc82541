//! Names, labels, annotations, owners and finalizers.

use serde_json::Value;

use crate::causes::Check;
use crate::json::Dotted;
use crate::names;

const ANNOTATIONS_LIMIT: usize = 256 * 1024;

/// `kind` is empty for a custom resource.
pub fn check(kind: &str, metadata: &mut Check, live: Option<&Value>) {
    if !metadata.value.has("name") {
        metadata.required("name", "name or generateName is required");
    }
    metadata.named("name", names::rule_for(kind));
    labels_and_annotations(metadata, "");
    owners(metadata);
    finalizers(kind, metadata);
    if let Some(live) = live {
        change(metadata, live);
    }
}

pub fn template(template: &mut Check) {
    labels_and_annotations(template, "metadata");
}

/// The server names a template's labels without the `metadata` that holds them.
fn labels_and_annotations(it: &mut Check, holder: &str) {
    let metadata = it.value.at(holder);
    it.labels("labels", metadata.at("labels"));
    let mut size = 0;
    for (key, value) in metadata.entries("annotations") {
        it.spelt("annotations", key, |key| {
            names::qualified_name(&key.to_lowercase())
        });
        size += key.len() + value.text("").len();
    }
    if size > ANNOTATIONS_LIMIT {
        it.too_long("annotations", ANNOTATIONS_LIMIT);
    }
}

fn owners(metadata: &mut Check) {
    let references = metadata.value.items("ownerReferences");
    for reference in references {
        for field in ["apiVersion", "kind", "name", "uid"] {
            if reference.text(field).is_empty() {
                metadata.invalid_value(
                    &format!("ownerReferences.{field}"),
                    &"".into(),
                    "must not be empty",
                );
            }
        }
    }
    let mut controllers = references
        .iter()
        .filter(|reference| reference.is_true("controller"));
    if let (Some(first), Some(second)) = (controllers.next(), controllers.next()) {
        let [first, second] =
            [first, second].map(|it| format!("{}/{}", it.text("kind"), it.text("name")));
        let found = format!("Found \"true\" in references for {first} and {second}");
        metadata.invalid(
            "ownerReferences",
            format!("Only one reference can have Controller set to true. {found}"),
        );
    }
}

fn finalizers(kind: &str, metadata: &mut Check) {
    let needs_domain = matches!(
        kind,
        "ConfigMap"
            | "Secret"
            | "Service"
            | "ServiceAccount"
            | "Namespace"
            | "Pod"
            | "PersistentVolumeClaim"
            | "Deployment"
            | "StatefulSet"
            | "DaemonSet"
            | "ReplicaSet"
            | "Job"
            | "CronJob"
    );
    for (index, finalizer) in metadata.value.items("finalizers").iter().enumerate() {
        let name = finalizer.text("");
        metadata.spelt("finalizers", name, names::qualified_name);
        if needs_domain
            && !name.contains('/')
            && !matches!(name, "kubernetes" | "orphan" | "foregroundDeletion")
        {
            let detail = "name is neither a standard finalizer name nor is it fully qualified";
            metadata.invalid_value(&format!("finalizers[{index}]"), finalizer, detail);
        }
    }
}

fn change(metadata: &mut Check, live: &Value) {
    if live.has("deletionTimestamp") {
        let all = metadata.value.items("finalizers").iter();
        let added: Vec<_> = all
            .filter(|it| !live.items("finalizers").contains(it))
            .map(Value::to_string)
            .collect();
        if !added.is_empty() {
            let found = format!("found new finalizers []string{{{}}}", added.join(", "));
            let detail =
                format!("no new finalizers can be added if the object is being deleted, {found}");
            metadata.forbidden("finalizers", detail);
        }
    }
    metadata.immutable(
        live,
        &["uid", "deletionTimestamp", "deletionGracePeriodSeconds"],
    );
}
