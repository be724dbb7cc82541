//! Updates, subresources, and the entries of managedFields.

use applyd_merge::{FieldSet, ManagedFields};
use serde_json::json;

use crate::scenario::{Scenario, path, shop, shop_schema};

#[test]
fn an_entry_is_stored_as_the_server_stores_it() {
    let scenario = Scenario::new().apply(
        "web",
        json!({"ports": [{"port": 80}], "tags": ["a<b"], "args": []}),
    );
    let fields = json!({"f:spec": {
        "f:args": {},
        "f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: {".": {}, "f:port": {}}},
        "f:tags": {r#"v:"a\u003cb""#: {}},
    }});
    assert_eq!(
        scenario.object()["metadata"]["managedFields"],
        json!([{"manager": "web", "operation": "Apply", "apiVersion": "example.com/v1",
            "time": "2026-01-01T00:00:00Z", "fieldsType": "FieldsV1", "fieldsV1": fields}])
    );
}

#[test]
fn an_update_takes_what_it_changes_and_is_another_owner_than_an_apply_of_its_name() {
    Scenario::new()
        .apply("web", json!({"replicas": 2, "image": "a"}))
        .update("web", json!({"replicas": 3, "image": "a"}))
        .expect_entries([("web", Some(0)), ("web", Some(1))])
        .expect_refusal(
            "web",
            json!({"replicas": 2}),
            r#"the apply conflicts: .spec.replicas belongs to "web" using example.com/v1"#,
        );
}

#[test]
fn time_moves_only_when_the_manager_changes_a_value() {
    Scenario::new()
        .apply("web", json!({"replicas": 2, "image": "a"}))
        .apply("web", json!({"replicas": 2, "image": "a"}))
        .apply("sharer", json!({"image": "a"}))
        .update("editor", json!({"replicas": 3, "image": "a"}))
        .update("editor", json!({"replicas": 3, "image": "a"}))
        .apply("added", json!({"args": ["x"]}))
        .expect_entries([
            ("sharer", None),
            ("web", Some(0)),
            ("added", Some(5)),
            ("editor", Some(3)),
        ]);
}

#[test]
fn each_endpoint_owns_only_what_it_can_write() {
    let mut both = shop(json!({"replicas": 1}));
    both["status"] = json!({"phase": "Open"});
    let scenario = Scenario::new()
        .apply_object("web", both.clone())
        .through("status")
        .apply_object("web", both);
    let entries = scenario.owners().entries.into_iter();
    let mut owned: Vec<_> = entries
        .map(|entry| (entry.manager.subresource, entry.fields.paths()))
        .collect();
    owned.sort();
    assert_eq!(
        owned,
        [
            ("".into(), vec![path(".spec.replicas")]),
            ("status".into(), vec![path(".status.phase")])
        ]
    );
}

#[test]
fn a_conflict_names_the_owners_subresource() {
    Scenario::new()
        .apply("web", json!({"replicas": 1}))
        .through("scale")
        .update("hpa", json!({"replicas": 6}))
        .through("")
        .expect_refusal(
            "web",
            json!({"replicas": 1}),
            r#"the apply conflicts: .spec.replicas belongs to "hpa" with subresource "scale" using example.com/v1"#,
        );
}

#[test]
fn a_cleared_object_is_untracked_until_an_apply_finds_it() {
    let mut cleared = shop(json!({"image": "a"}));
    cleared["metadata"]["managedFields"] = json!([{}]);
    Scenario::new()
        .apply("web", json!({"image": "a"}))
        .through("status")
        .update_object("editor", cleared.clone())
        .expect_entries([("web", Some(0))])
        .through("")
        .update_object("editor", cleared)
        .update("editor", json!({"image": "b"}))
        .expect_entries([])
        .apply("web", json!({"replicas": 1}))
        .expect_owners(".spec.image", ["before-first-apply"]);
}

#[test]
fn an_update_can_rewrite_the_owners() {
    let scenario = Scenario::new().apply("old", json!({"image": "a"}));
    let mut rewritten = scenario.object().clone();
    rewritten["metadata"]["managedFields"][0]["manager"] = json!("new");
    scenario
        .update_object("editor", rewritten)
        .expect_entries([("new", Some(0))]);
}

#[test]
fn a_creator_does_not_own_the_parts_that_a_blank_object_has() {
    Scenario::new()
        .update("maker", json!({"image": "a"}))
        .expect_owners(".spec", ["maker"]);
    Scenario::new()
        .with_schema(shop_schema().with_blank(json!({"spec": {}})))
        .update("maker", json!({"image": "a"}))
        .expect_owners(".spec", [])
        .expect_owners(".spec.image", ["maker"]);
}

#[test]
fn updaters_past_ten_are_folded_from_the_oldest() {
    let mut scenario = Scenario::new();
    let mut spec = json!({});
    for name in "abcdefghijkl".chars().map(String::from) {
        spec["settings"][&name] = json!("1");
        scenario = scenario.update(&name, spec.clone());
    }
    let entries = scenario.owners().entries;
    assert_eq!(entries.len(), 10);
    assert_eq!(entries[0].time.as_deref(), Some("2026-01-01T00:00:02Z"));
    scenario
        .expect_owners(".spec.settings.a", ["ancient-changes"])
        .expect_owners(".spec.settings.c", ["ancient-changes"])
        .expect_owners(".spec.settings.d", ["d"]);
}

#[test]
fn damaged_ownership_is_an_error_and_unknown_sorts_of_step_are_skipped() {
    for fields in [
        json!([]),
        json!({"f:a": 1}),
        json!({"name": {}}),
        json!({"k:[": {}}),
        json!({"i:x": {}}),
    ] {
        assert!(FieldSet::from_fields_v1(&fields).is_err(), "{fields}");
    }
    assert_eq!(
        FieldSet::from_fields_v1(&json!({"z:a": {}, "f:b": {}}))
            .unwrap()
            .paths(),
        [path(".b")]
    );
    let error =
        ManagedFields::of(&json!({"metadata": {"managedFields": [{"operation": "Patch"}]}}))
            .unwrap_err();
    assert_eq!(
        error.to_string(),
        "invalid managedFields: operation must be Apply or Update"
    );
}
