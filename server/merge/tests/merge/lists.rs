//! Keyed lists, sets and atomic lists.

use serde_json::{Value, json};

use crate::scenario::{Scenario, schema_with};

#[test]
fn an_atomic_list_is_replaced_whole() {
    Scenario::new()
        .apply("a", json!({"args": ["x", "y"]}))
        .expect_refusal(
            "b",
            json!({"args": ["x"]}),
            r#"the apply conflicts: .spec.args belongs to "a""#,
        )
        .force("b", json!({"args": ["x"]}))
        .expect_spec(json!({"args": ["x"]}));
}

#[test]
fn applied_items_take_the_manifests_order_and_the_rest_keep_theirs() {
    let tags =
        |letters: &str| json!({"tags": letters.chars().map(String::from).collect::<Vec<_>>()});
    for (live, applied, merged) in [
        ("abc", "x", "abcx"),
        ("abc", "xb", "axbc"),
        ("abc", "bx", "abcx"),
        ("abc", "ca", "bca"),
        ("abcd", "cxa", "bcdxa"),
        ("abcde", "dxby", "acdexby"),
        ("abc", "", "abc"),
    ] {
        Scenario::new()
            .apply("first", tags(live))
            .apply("second", tags(applied))
            .expect_spec(tags(merged));
    }
}

#[test]
fn an_item_stays_while_another_manager_has_applied_it() {
    Scenario::new()
        .apply(
            "a",
            json!({"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]}),
        )
        .apply("b", json!({"env": [{"name": "A"}]}))
        .apply("a", json!({}))
        .expect_spec(json!({"env": [{"name": "A"}]}))
        .expect_owners(r#".spec.env[name="A"]"#, ["b"]);
}

#[test]
fn a_removed_item_takes_an_updaters_fields_with_it() {
    Scenario::new()
        .apply("web", json!({"env": [{"name": "A"}, {"name": "B"}]}))
        .update(
            "editor",
            json!({"env": [{"name": "A", "value": "1"}, {"name": "B"}]}),
        )
        .apply("web", json!({"env": [{"name": "B"}]}))
        .expect_spec(json!({"env": [{"name": "B"}]}))
        .expect_entries([("web", Some(2))]);
}

#[test]
fn a_key_field_that_is_left_out_counts_as_its_default() {
    let fields = json!({"loaf": {"type": "string"}, "cut": {"type": "string", "default": "whole"}, "price": {"type": "integer"}});
    let menu = json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["loaf", "cut"],
        "items": {"type": "object", "required": ["loaf"], "properties": fields}});
    Scenario::new()
        .with_schema(schema_with(
            json!({"type": "object", "properties": {"menu": menu}}),
        ))
        .apply("baker", json!({"menu": [{"loaf": "rye", "price": 4}]}))
        .fill_defaults()
        .apply(
            "clerk",
            json!({"menu": [{"loaf": "rye", "cut": "sliced", "price": 5}]}),
        )
        .expect_refusal(
            "clerk",
            json!({"menu": [{"loaf": "rye", "cut": "whole", "price": 6}]}),
            r#"the apply conflicts: .spec.menu[cut="whole",loaf="rye"].price belongs to "baker""#,
        )
        .expect_owners(r#".spec.menu[cut="sliced",loaf="rye"]"#, ["clerk"]);
}

#[test]
fn live_items_that_share_a_key_stay_until_the_key_is_applied() {
    let level = |value: &str| -> Value { json!({"name": "LEVEL", "value": value}) };
    Scenario::new()
        .update("legacy", json!({"env": [level("1"), level("2")]}))
        .expect_owners(r#".spec.env[name="LEVEL"]"#, ["legacy"])
        .expect_owners(r#".spec.env[name="LEVEL"].value"#, [])
        .apply("web", json!({"env": [{"name": "B"}]}))
        .expect_spec(json!({"env": [level("1"), level("2"), {"name": "B"}]}))
        .expect_refusal(
            "web",
            json!({"env": [level("2")]}),
            r#"the apply conflicts: .spec.env[name="LEVEL"] belongs to "legacy" using example.com/v1"#,
        )
        .force("web", json!({"env": [{"name": "LEVEL"}]}))
        .expect_spec(json!({"env": [{"name": "LEVEL"}]}));
}

#[test]
fn a_repeated_apply_keeps_an_atomic_item_of_a_keyed_list() {
    let item = json!({"type": "object", "x-kubernetes-map-type": "atomic", "properties": {"uid": {"type": "string"}}});
    let owners = json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["uid"], "items": item});
    let spec = json!({"owners": [{"uid": "1"}]});
    let scenario = Scenario::new()
        .with_schema(schema_with(
            json!({"type": "object", "properties": {"owners": owners}}),
        ))
        .force("web", spec.clone())
        .force("web", spec.clone());
    assert_eq!(scenario.live.unwrap()["spec"], spec);
}

#[test]
fn a_struct_that_is_left_with_only_empty_sets_goes() {
    let tags =
        json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"});
    let inner =
        json!({"type": "object", "properties": {"size": {"type": "integer"}, "tags": tags}});
    let spec =
        json!({"type": "object", "properties": {"image": {"type": "string"}, "inner": inner}});
    let scenario = Scenario::new()
        .with_schema(schema_with(spec))
        .force("web", json!({"image": "a", "inner": {"size": 1}}))
        .update(
            "editor",
            json!({"image": "a", "inner": {"size": 1, "tags": []}}),
        )
        .force("web", json!({"image": "a"}));
    assert_eq!(scenario.live.unwrap()["spec"], json!({"image": "a"}));
}
