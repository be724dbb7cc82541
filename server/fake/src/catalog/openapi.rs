//! The documents under `/openapi/v3`.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value, json};

use super::snapshot::Package;
use super::{Catalog, Resource};
use crate::json::Dotted;
use crate::names::api_version;

const META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.";

impl Catalog {
    pub fn openapi_index(&self) -> Value {
        let mut paths = Map::new();
        for resource in self.resources() {
            let path = prefix(resource);
            paths.entry(&path).or_insert_with(|| {
                // Clients cache a document by this hash, so it moves with every CRD in it.
                let mut hasher = DefaultHasher::new();
                for sibling in self.served(&resource.group, &resource.version) {
                    (&sibling.plural, sibling.definition().map(|it| &it.revision)).hash(&mut hasher);
                }
                json!({"serverRelativeURL": format!("/openapi/v3/{path}?hash={:016X}", hasher.finish())})
            });
        }
        json!({"paths": paths})
    }

    pub fn openapi(&self, group: &str, version: &str) -> Option<Vec<u8>> {
        if let Some(package) = Package::find(&api_version(group, version)) {
            return Some(package.openapi());
        }
        self.served(group, version).next()?;
        let mut document = json!({
            "openapi": "3.0.0", "info": {"title": "Kubernetes CRD Swagger", "version": "v0.1.0"},
            "components": {"schemas": metadata_schemas()?},
        });
        for resource in self.served(group, version) {
            describe(resource, &mut document)?;
        }
        serde_json::to_vec(&document).ok()
    }
}

fn prefix(resource: &Resource) -> String {
    format!(
        "{}/{}",
        if resource.group.is_empty() {
            "api"
        } else {
            "apis"
        },
        resource.api_version
    )
}

fn metadata_schemas() -> Option<Value> {
    let document: Value =
        serde_json::from_slice(&Package::find("coordination.k8s.io/v1")?.openapi()).ok()?;
    let shared = document
        .entries("components.schemas")
        .filter(|(name, _)| name.starts_with(META));
    Some(
        shared
            .map(|(name, schema)| (name, schema.clone()))
            .collect(),
    )
}

fn describe(resource: &Resource, document: &mut Value) -> Option<()> {
    let declared = &resource
        .definition()?
        .version(&resource.api_version)?
        .declared;
    let kind = json!({"group": resource.group, "version": resource.version, "kind": resource.kind});
    let mut schema = declared.at("schema.openAPIV3Schema").clone();
    add_object_fields(&mut schema);
    type_embedded_objects(&mut schema);
    schema.set("x-kubernetes-group-version-kind", json!([kind]));
    let package: Vec<_> = resource.group.rsplit('.').collect();
    let name = format!(
        "{}.{}.{}",
        package.join("."),
        resource.version,
        resource.kind
    );
    document.insert_at("components.schemas", &name, schema);

    let scope = if resource.namespaced {
        "/namespaces/{namespace}"
    } else {
        ""
    };
    let parameter = |name| json!({"name": name, "in": "query", "schema": {"type": "string"}});
    let patch = json!({
        "parameters": (["dryRun", "fieldManager", "fieldValidation", "force"].map(parameter)),
        "x-kubernetes-action": "patch", "x-kubernetes-group-version-kind": kind,
    });
    let path = format!("/{}{scope}/{}/{{name}}", prefix(resource), resource.plural);
    document.insert_at("paths", &path, json!({"patch": patch}));
    Some(())
}

fn add_object_fields(schema: &mut Value) {
    schema.set("properties.apiVersion", json!({"type": "string"}));
    schema.set("properties.kind", json!({"type": "string"}));
    schema.set(
        "properties.metadata",
        json!({"allOf": [{"$ref": format!("#/components/schemas/{META}ObjectMeta")}]}),
    );
}

fn type_embedded_objects(schema: &mut Value) {
    if schema.is_true("x-kubernetes-embedded-resource") {
        add_object_fields(schema);
    }
    for (keyword, inner) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(properties)) => {
                properties.values_mut().for_each(type_embedded_objects)
            }
            ("items" | "additionalProperties", inner) => type_embedded_objects(inner),
            _ => {}
        }
    }
}
