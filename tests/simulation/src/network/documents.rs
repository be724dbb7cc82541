//! The fake's discovery and OpenAPI documents, cut down once to the kinds in
//! use, so that a sidecar is cheap to restart.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use applyd_fake::Fake;
use bytes::Bytes;
use serde_json::{Map, Value, json};

use crate::api::{self, Object};
use crate::intent::Member;

const GROUP_VERSIONS: [&str; 3] = [
    "/api/v1",
    "/apis/example.com/v1",
    "/apis/scheduling.k8s.io/v1",
];
const KINDS: [&str; 8] = [
    "Broker",
    "ConfigMap",
    "PersistentVolumeClaim",
    "PriorityClass",
    "Secret",
    "ServiceAccount",
    "Shop",
    "Widget",
];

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

fn trim_openapi(document: Value) -> Value {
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
