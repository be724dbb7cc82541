//! The document at `/openapi/v2`: the schemas of `/openapi/v3`, as Swagger has them.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::Catalog;
use super::snapshot::SERVER;
use crate::json::Dotted;

impl Catalog {
    pub fn swagger(&self) -> Value {
        let packages: BTreeSet<_> = self
            .resources()
            .map(|it| (&it.group, &it.version))
            .collect();
        let mut definitions = Map::new();

        for (group, version) in packages {
            let text = self.openapi(group, version).unwrap_or_default();
            let document: Value = serde_json::from_slice(&text).unwrap_or_default();

            for (name, schema) in document.entries("components.schemas") {
                definitions
                    .entry(name)
                    .or_insert_with(|| downgraded(schema));
            }
        }

        let info = json!({"title": "Kubernetes", "version": SERVER.at("version.gitVersion")});
        json!({"swagger": "2.0", "info": info, "paths": {}, "definitions": definitions})
    }
}

/// Swagger has no alternatives and no nulls, and lets a reference have neighbours.
fn downgraded(schema: &Value) -> Value {
    let mut result = match schema.items("allOf") {
        [reference] if reference.has("$ref") => downgraded(reference),
        _ if schema.has("oneOf") && !schema.has("type") => json!({"type": "string"}),
        _ => json!({}),
    };

    for (keyword, value) in schema.entries("") {
        let value = match keyword.as_str() {
            "allOf" | "anyOf" | "oneOf" | "not" | "nullable" | "default" => continue,
            "x-go-always" | "x-go-pointer" | "x-protobuf" => continue,
            "$ref" => value
                .text("")
                .replace("components/schemas", "definitions")
                .into(),
            "properties" => value
                .entries("")
                .map(|(name, it)| (name, downgraded(it)))
                .collect(),
            "items" | "additionalProperties" if value.is_object() => downgraded(value),
            _ => value.clone(),
        };
        result.insert_at("", keyword, value);
    }
    result
}
