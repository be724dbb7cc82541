//! Names, labels, annotations, owners and finalizers.

use serde_json::Value;

use crate::causes::Check;
use crate::json::Dotted;
use crate::names;

const ANNOTATIONS_LIMIT: usize = 256 * 1024;

/// `kind` is empty for a custom resource.
pub fn check(kind: &str, metadata: &mut Check, live: Option<&Value>) {
    if !metadata.value.has("name") {
        metadata.required("name", "or else generateName");
    }
    metadata.named("name", names::rule_for(kind));
    // A suffix follows, so it may end in a hyphen.
    metadata.named("generateName", |it| {
        names::rule_for(kind)(
            &it.strip_suffix('-')
                .map_or(it.into(), |it| format!("{it}a")),
        )
    });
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
            let text = reference.text(field);
            if text.is_empty() || (field == "apiVersion" && text.matches('/').count() > 1) {
                metadata.invalid_value(
                    &format!("ownerReferences.{field}"),
                    &text.into(),
                    "does not name an owner",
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
        let found = format!("{first} and {second}");
        metadata.invalid(
            "ownerReferences",
            format!("an object has a single controller, and these are both: {found}"),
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
            let detail = "needs a domain, as in example.com/cleanup";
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
            let detail = format!(
                "the object is being deleted, and cannot gain {}",
                added.join(", ")
            );
            metadata.forbidden("finalizers", detail);
        }
    }
    metadata.immutable(
        live,
        &["uid", "deletionTimestamp", "deletionGracePeriodSeconds"],
    );
}
