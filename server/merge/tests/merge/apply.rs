//! Fields and maps: sharing, conflicts and removal.

use serde_json::json;

use crate::scenario::{Scenario, schema_with, shop};

#[test]
fn a_shared_field_outlives_one_of_its_owners_and_goes_with_the_last() {
    Scenario::new()
        .apply("web", json!({"replicas": 2, "image": "a"}))
        .apply("hpa", json!({"replicas": 2}))
        .expect_owners(".spec.replicas", ["hpa", "web"])
        .apply("web", json!({"image": "a"}))
        .expect_spec(json!({"replicas": 2, "image": "a"}))
        .expect_owners(".spec.replicas", ["hpa"])
        .apply("hpa", json!({}))
        .expect_spec(json!({"image": "a"}));
}

#[test]
fn changing_anothers_field_conflicts_until_forced() {
    Scenario::new()
        .apply("web", json!({"replicas": 2, "image": "a"}))
        .expect_refusal(
            "hpa",
            json!({"replicas": 3}),
            r#"the apply conflicts: .spec.replicas belongs to "web""#,
        )
        .force("hpa", json!({"replicas": 3}))
        .expect_spec(json!({"replicas": 3, "image": "a"}))
        .expect_owners(".spec.replicas", ["hpa"])
        .expect_owners(".spec.image", ["web"]);
}

#[test]
fn conflicts_are_listed_by_owner_with_shallow_fields_first() {
    Scenario::new()
        .update("we \"q\"\u{a0}é", json!({"image": "a"}))
        .apply("api", json!({"replicas": 1, "backup": {"hour": 1}}))
        .expect_refusal(
            "other",
            json!({"image": "b", "replicas": 2, "backup": {"hour": 2}}),
            "the apply conflicts: .spec.replicas belongs to \"api\"; .spec.backup.hour belongs to \"api\"; \
             .spec.image belongs to \"we \\\"q\\\"\\u00a0é\" using example.com/v1",
        );
}

#[test]
fn a_granular_map_is_shared_by_key_and_an_atomic_one_is_owned_whole() {
    Scenario::new()
        .apply("a", json!({"settings": {"x": "1"}, "selector": {"x": "1"}}))
        .apply("b", json!({"settings": {"y": "2"}}))
        .expect_refusal(
            "b",
            json!({"selector": {"y": "2"}}),
            r#"the apply conflicts: .spec.selector belongs to "a""#,
        )
        .force("b", json!({"settings": {"y": "2"}, "selector": {"y": "2"}}))
        .expect_spec(json!({"settings": {"x": "1", "y": "2"}, "selector": {"y": "2"}}));
}

#[test]
fn a_struct_goes_with_its_last_owned_field_and_takes_its_defaults_along() {
    Scenario::new()
        .apply("web", json!({"image": "a", "backup": {"hour": 3}}))
        .fill_defaults()
        .expect_spec(json!({"image": "a", "backup": {"hour": 3, "keep": 7}}))
        .expect_owners(".spec.backup.keep", [])
        .apply("web", json!({"image": "a"}))
        .expect_spec(json!({"image": "a"}));
}

#[test]
fn an_emptied_map_or_list_turns_null() {
    Scenario::new()
        .apply("web", json!({"backup": {"hour": 3}}))
        .apply("web", json!({"backup": {}}))
        .expect_spec(json!({"backup": null}));
    Scenario::new()
        .update("maker", json!({"tags": []}))
        .apply("web", json!({"tags": ["a"]}))
        .apply("web", json!({}))
        .expect_spec(json!({"tags": null}));
}

#[test]
fn null_replaces_a_scalar_but_leaves_a_filled_map_alone() {
    Scenario::new()
        .apply("a", json!({"replicas": 4, "settings": {"x": "1"}}))
        .force("b", json!({"replicas": null, "settings": null}))
        .expect_spec(json!({"replicas": null, "settings": {"x": "1"}}))
        .expect_owners(".spec.replicas", ["b"])
        .expect_owners(".spec.settings", ["b"]);
}

#[test]
fn unknown_content_merges_maps_by_field_and_lists_whole() {
    Scenario::new()
        .apply("a", json!({"extra": {"map": {"x": 1}, "list": [1]}}))
        .apply("b", json!({"extra": {"map": {"y": 2}}}))
        .expect_owners(".spec.extra.map", ["a", "b"])
        .expect_refusal(
            "b",
            json!({"extra": {"list": [2]}}),
            r#"the apply conflicts: .spec.extra.list belongs to "a""#,
        )
        .force("c", json!({"extra": {"map": "text"}}))
        .expect_spec(json!({"extra": {"map": "text", "list": [1]}}))
        .expect_owners(".spec.extra.map", ["c"])
        .expect_owners(".spec.extra.map.y", []);
}

#[test]
fn a_map_that_becomes_atomic_belongs_whole_to_all_who_owned_a_part() {
    let schema = |map_type| {
        schema_with(
            json!({"type": "object", "additionalProperties": {"type": "integer"}, "x-kubernetes-map-type": map_type}),
        )
    };
    Scenario::new()
        .with_schema(schema("granular"))
        .apply("a", json!({"x": 1}))
        .apply("b", json!({"y": 2}))
        .with_schema(schema("atomic"))
        .apply("c", json!({"x": 1, "y": 2}))
        .expect_owners(".spec", ["c", "a", "b"])
        .expect_owners(".spec.x", [])
        .with_schema(schema("granular"))
        .apply("d", json!({"x": 5}))
        .expect_spec(json!({"x": 5, "y": 2}))
        .expect_owners(".spec.x", ["d"]);
}

#[test]
fn a_manifest_that_does_not_fit_is_refused() {
    let scenario = Scenario::new().expect_refusal(
        "web",
        json!({"imgae": "a", "replicas": "two"}),
        ".spec.imgae: unknown field; .spec.replicas: must be a number",
    );
    let mut exported = shop(json!({}));
    exported["metadata"]["managedFields"] = json!([]);
    assert_eq!(
        scenario.attempt("web", &exported).unwrap_err().to_string(),
        "a manifest to apply has no metadata.managedFields"
    );
}

#[test]
fn only_kubectl_takes_over_from_client_side_apply_without_force() {
    let annotation = "kubectl.kubernetes.io/last-applied-configuration";
    let mut created = shop(json!({"image": "a", "replicas": 5}));
    created["metadata"]["annotations"] =
        json!({annotation: shop(json!({"image": "a", "replicas": 1})).to_string()});
    let conflict =
        |field| format!(r#"the apply conflicts: {field} belongs to "old" using example.com/v1"#);
    let scenario = Scenario::new()
        .update_object("old", created)
        .expect_refusal("web", json!({"image": "b"}), &conflict(".spec.image"))
        .expect_refusal(
            "kubectl",
            json!({"image": "b", "replicas": 1}),
            &conflict(".spec.replicas"),
        )
        .apply("kubectl", json!({"image": "b"}))
        .expect_owners(".spec.image", ["kubectl"]);
    assert_eq!(
        scenario.object()["metadata"]["annotations"][annotation],
        format!("{}\n", shop(json!({"image": "b"})))
    );
}
