//! Schemas from an OpenAPI v3 document.

use applyd_merge::{ListType, Schema, SchemaSet, Shape};
use serde_json::{Value, json};

use crate::scenario::path;

const QUANTITY: &str = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const RAW: &str = "io.k8s.apimachinery.pkg.runtime.RawExtension";

fn schemas() -> SchemaSet {
    let to = |name: &str| -> Value { json!([{"$ref": format!("#/components/schemas/{name}")}]) };
    let document = json!({"paths": {"/api": {"get": {}}}, "components": {"schemas": {
        QUANTITY: {"oneOf": [{"type": "string"}, {"type": "number"}]},
        RAW: {"type": "object"},
        "Reference": {"type": "object", "x-kubernetes-map-type": "atomic",
            "properties": {"name": {"type": "string", "default": ""}}},
        "Volume": {
            "description": "A volume.",
            "x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Volume"}],
            "type": "object",
            "properties": {
                "description": {"type": "string", "format": "byte"},
                "capacity": {"type": "object", "additionalProperties": {"allOf": to(QUANTITY)}},
                "raw": {"allOf": to(RAW)},
                "parent": {"allOf": to("Volume")},
                "secret": {"allOf": to("Reference")},
                "claim": {"allOf": to("Reference"), "x-kubernetes-map-type": "granular"},
                "users": {"type": "array", "items": {"allOf": to("Reference")},
                    "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"},
                "history": {"type": "array", "items": {"allOf": to("Reference")}, "x-kubernetes-list-type": "atomic",
                    "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"},
            },
        },
    }}});
    SchemaSet::from_openapi(document.to_string().as_bytes()).unwrap()
}

#[test]
fn references_resolve_and_a_field_overrides_its_type() {
    let schema = schemas().kind("", "v1", "Volume").unwrap();
    let at = |text| schema.at(&path(text)).unwrap();
    assert_eq!(
        at(".parent.parent.capacity.storage").shape(),
        Shape::Quantity
    );
    assert_eq!(at(".description").format(), Some("byte"));
    assert!(at(".secret").is_atomic() && at(".raw").is_atomic() && !at(".claim").is_atomic());
    assert_eq!(
        at(".users").list_type(),
        ListType::Map(&["name".to_owned()])
    );
    assert_eq!(
        at(".users").item_step(&json!({}), 0).to_string(),
        r#"[name=""]"#
    );
    assert_eq!(
        (at(".history").list_type(), at(".history").patch_merge_key()),
        (ListType::Atomic, Some("name"))
    );
}

#[test]
fn pruning_keeps_raw_content() {
    let mut object = json!({"raw": {"a": {"b": 1}}, "secret": {"name": "a", "nmae": "b"}});
    assert_eq!(
        schemas()
            .kind("", "v1", "Volume")
            .unwrap()
            .prune_unknown(&mut object),
        [path(".secret.nmae")]
    );
    assert_eq!(
        object,
        json!({"raw": {"a": {"b": 1}}, "secret": {"name": "a"}})
    );
}

#[test]
fn what_is_missing_or_unreadable_is_said_so() {
    assert!(schemas().kind("", "v2", "Volume").is_none());
    assert!(SchemaSet::from_openapi(b"404 page not found").is_err());
    let error =
        Schema::from_crd(&json!({"spec": {"versions": [{"name": "v1"}]}}), "v1").unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"the CustomResourceDefinition has no schema for version "v1""#
    );
}

#[test]
fn an_untyped_kind_still_has_typed_metadata() {
    let violations = Schema::untyped().check(&json!({"anything": [1], "metadata": {"lables": {}}}));
    assert_eq!(
        violations
            .into_iter()
            .map(|violation| violation.path)
            .collect::<Vec<_>>(),
        [path(".metadata.lables")]
    );
}
