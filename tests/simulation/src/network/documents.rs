//! The fake's discovery and OpenAPI documents, cut down once to the kinds in
//! use, so that a sidecar is cheap to restart.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use applyd_fake::Fake;
use bytes::Bytes;
use serde_json::{Map, Value, json};

use crate::api::{self, Object};
use crate::member::Member;

const GROUP_VERSIONS: [&str; 5] = [
    "/api/v1",
    "/apis/apps/v1",
    "/apis/batch/v1",
    "/apis/example.com/v1",
    "/apis/scheduling.k8s.io/v1",
];
const KINDS: [&str; 11] = [
    "Broker",
    "ConfigMap",
    "Job",
    "PersistentVolumeClaim",
    "PriorityClass",
    "Secret",
    "Service",
    "ServiceAccount",
    "Shop",
    "StatefulSet",
    "Widget",
];
/// Most of a pod's schema is below these, and no member has them.
const UNUSED_POD_FIELDS: [&str; 3] = ["affinity", "ephemeralContainers", "volumes"];

static DOCUMENTS: LazyLock<BTreeMap<String, Bytes>> = LazyLock::new(|| {
    let fake = Fake::new();
    api::define_kinds(&fake, &Member::ALL);

    let mut documents = BTreeMap::new();
    let mut add = |path: String, trim: fn(Value) -> Value| {
        let response = api::send(&fake, api::request("GET", &path, "", &Value::Null));
        let document = serde_json::from_slice(response.body()).expect("it is JSON");
        documents.insert(path, trim(document).to_string().into());
    };

    for path in GROUP_VERSIONS {
        add(path.to_owned(), trim_discovery);
        add(format!("/openapi/v3{path}"), trim_openapi);
    }
    documents
});

pub fn prepare() {
    LazyLock::force(&DOCUMENTS);
}

pub fn find(path: &str) -> Option<Bytes> {
    DOCUMENTS.get(path).cloned()
}

fn trim_discovery(mut list: Value) -> Value {
    if let Some(resources) = list["resources"].as_array_mut() {
        resources.retain(|it| KINDS.contains(&it.text("/kind")));
    }
    list
}

fn trim_openapi(mut document: Value) -> Value {
    let pod = "/components/schemas/io.k8s.api.core.v1.PodSpec/properties";
    if let Some(Value::Object(fields)) = document.pointer_mut(pod) {
        fields.retain(|name, _| !UNUSED_POD_FIELDS.contains(&name.as_str()));
    }

    let schemas = &document["components"]["schemas"];
    let names = schemas.as_object().into_iter().flat_map(Map::keys);
    let is_used = |name: &&str| KINDS.iter().any(|it| name.ends_with(&format!(".{it}")));

    let mut needed: Vec<_> = names.map(String::as_str).filter(is_used).collect();
    let mut kept = Map::new();
    while let Some(name) = needed.pop() {
        if kept
            .insert(name.to_owned(), schemas[name].clone())
            .is_none()
        {
            add_references(&schemas[name], &mut needed);
        }
    }

    json!({"openapi": document["openapi"], "components": {"schemas": kept}})
}

fn add_references<'a>(schema: &'a Value, names: &mut Vec<&'a str>) {
    match schema {
        Value::String(text) => names.extend(text.strip_prefix("#/components/schemas/")),
        Value::Array(items) => items.iter().for_each(|it| add_references(it, names)),
        Value::Object(fields) => fields.values().for_each(|it| add_references(it, names)),
        _ => {}
    }
}
