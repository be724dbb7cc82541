//! A structural schema's pruning and defaults.

use serde_json::json;

use crate::scenario::{path, schema_with, shop};

#[test]
fn pruning_spares_preserved_content_but_not_what_is_declared_within_it() {
    let schema = schema_with(
        json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {
            "list": {"type": "array", "items": {"type": "object"}},
        }}),
    );
    let mut object =
        json!({"metadata": {"stray": 1}, "spec": {"kept": {"a": 1}, "list": [{"stray": 1}]}});
    assert_eq!(
        schema.prune_unknown(&mut object),
        [path(".metadata.stray"), path(".spec.list[0].stray")]
    );
    assert_eq!(
        object,
        json!({"metadata": {}, "spec": {"kept": {"a": 1}, "list": [{}]}})
    );
}

#[test]
fn defaults_nest_and_replace_null_only_where_it_is_no_value() {
    let schema = schema_with(json!({"type": "object", "properties": {
        "label": {"type": "string"},
        "size": {"type": "integer", "default": 1},
        "timer": {"type": "integer", "default": 30, "nullable": true},
        "backup": {"type": "object", "default": {}, "properties": {"keep": {"type": "integer", "default": 7}}},
    }}));
    let mut object = shop(json!({"label": null, "size": null, "timer": null}));
    schema.drop_nulls(&mut object);
    schema.fill_defaults(&mut object);
    assert_eq!(
        object["spec"],
        json!({"size": 1, "timer": null, "backup": {"keep": 7}})
    );
}
