//! Paths, navigation, check, diff and extract.

use applyd_merge::{ChangeKind::*, FieldSet, Path, Step};
use serde_json::{Value, json};

use crate::scenario::{Scenario, path, shop, shop_schema};

#[test]
fn a_path_prints_in_one_form_however_it_was_typed() {
    for (typed, printed) in [
        (" spec.replicas\r\n", ".spec.replicas"),
        (
            r#".data["plain"]["app.conf"][""]"#,
            r#".data.plain["app.conf"][""]"#,
        ),
        (
            r#".ports[protocol="TCP", port=80].name"#,
            r#".ports[port=80,protocol="TCP"].name"#,
        ),
        (r#".finalizers[="a.io/]"]"#, r#".finalizers[="a.io/]"]"#),
        (".args[0][*]", ".args[0][*]"),
        (".", "."),
    ] {
        assert_eq!(path(typed).to_string(), printed);
    }
    assert_eq!(
        path(r#".data["app.conf"]"#).server_spelling(),
        ".data.app.conf"
    );
}

#[test]
fn a_mistyped_path_says_where_and_what_was_expected() {
    for (typed, message) in [
        ("", "expected a field name at character 1 of the path"),
        (
            ".env[name=A]",
            "expected a number, or text in double quotes, at character 11 of the path",
        ),
        (
            ".labels.a.io/b",
            r#"expected `.` or `[` (write an unusual name as ["a.io/b"]) at character 13 of the path"#,
        ),
        (".args[0", "expected `]` at character 8 of the path"),
        (
            &".a".repeat(100_000),
            "expected the end, after 256 steps, at character 513 of the path",
        ),
    ] {
        assert_eq!(typed.parse::<Path>().unwrap_err().to_string(), message);
    }
}

#[test]
fn a_key_holds_each_field_once() {
    assert_eq!(
        path(r#"spec.ports[port=80, port=80, protocol="TCP"].name"#),
        path(r#".spec.ports[port=80,protocol="TCP"].name"#)
    );

    let contradiction = ".ports[port=80,port=81]".parse::<Path>();
    assert_eq!(
        contradiction.unwrap_err().to_string(),
        "expected one value for each field of the key, at character 23 of the path"
    );
}

#[test]
fn a_pattern_covers_what_it_names_and_all_below() {
    let name = path(r#".ports[port=80,protocol="TCP"].name"#);
    for pattern in [".", ".ports", ".ports[*].name", ".ports[port=80]"] {
        assert!(path(pattern).covers(&name), "{pattern}");
    }
    for pattern in [".port", "[*]", ".ports[port=81]", ".ports[*].name.more"] {
        assert!(!path(pattern).covers(&name), "{pattern}");
    }
}

#[test]
fn items_are_found_by_defaulted_key_partial_key_and_position() {
    let schema = shop_schema();
    let object =
        shop(json!({"ports": [{"port": 80, "protocol": "UDP"}, {"port": 80, "name": "web"}]}));
    let (udp, tcp) = (
        path(r#".spec.ports[port=80,protocol="UDP"]"#),
        path(r#".spec.ports[port=80,protocol="TCP"]"#),
    );
    assert_eq!(schema.get(&object, &tcp.field("name")), Some(&json!("web")));
    assert_eq!(
        schema.expand(&object, &path(".spec.ports[port=80]")),
        [udp.clone(), tcp.clone()]
    );
    assert_eq!(
        schema.expand(&object, &path(".spec.ports[*].name")),
        [tcp.field("name")]
    );
    assert_eq!(
        schema.expand(&object, &path(".spec.ports[1].name")),
        [tcp.field("name")]
    );
    assert_eq!(
        schema.get(&object, &path(".spec.ports[port=80].protocol")),
        Some(&json!("UDP"))
    );
    assert_eq!(
        schema.get(&object, &path(".spec.ports[1].name")),
        Some(&json!("web"))
    );
    assert_eq!(
        schema.get(&object, &path(r#".spec.ports[port=81,protocol="TCP"]"#)),
        None
    );
}

#[test]
fn keys_and_members_name_items_also_where_the_schema_has_none() {
    let schema = applyd_merge::Schema::untyped();
    let whole = json!({"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}], "tags": ["a", "b"]});
    let parts = || [r#".env[name="B"].value"#, r#".tags[="a"]"#].map(path);
    let mut object = whole.clone();
    schema.omit(&mut object, parts());
    assert_eq!(
        object,
        json!({"env": [{"name": "A", "value": "1"}, {"name": "B"}], "tags": ["b"]})
    );

    let mut other = json!({"env": [{"name": "B"}]});
    schema.copy(&whole, &mut other, parts());
    assert_eq!(
        other,
        json!({"env": [{"name": "B", "value": "2"}], "tags": ["a"]})
    );

    schema.fill(&mut object, parts(), |_| Some(json!("2")));
    assert_eq!(object["env"], whole["env"]);
}

#[test]
fn the_schema_has_its_declared_paths_and_anything_below_unknown_content() {
    let schema = shop_schema();
    for known in [
        ".metadata.labels.x",
        r#".spec.env[name="A"].value"#,
        ".spec.extra.a[0].b",
    ] {
        assert!(schema.at(&path(known)).is_some(), "{known}");
    }
    for unknown in [
        ".metadata.lables",
        r#".spec.env[nmae="A"]"#,
        ".spec.image.tag",
        ".spec.settings[0]",
    ] {
        assert!(schema.at(&path(unknown)).is_none(), "{unknown}");
    }
}

#[test]
fn copying_makes_the_maps_and_items_on_the_way_in_their_order() {
    let schema = shop_schema();
    let from = shop(
        json!({"ports": [{"port": 80, "name": "web"}], "tags": ["c", "a", "b"], "image": "x"}),
    );
    let mut to = json!({});
    schema.copy(&from, &mut to, [path(".spec.backup.hour")]);
    assert_eq!(to, json!({}));
    let parts = [
        r#".spec.ports[port=80,protocol="TCP"].name"#,
        r#".spec.tags[="b"]"#,
        r#".spec.tags[="c"]"#,
    ];
    for _ in 0..2 {
        schema.copy(&from, &mut to, parts.map(path));
        assert_eq!(
            to,
            json!({"spec": {"ports": [{"port": 80, "name": "web"}], "tags": ["c", "b"]}})
        );
    }
}

#[test]
fn omitting_takes_along_what_it_empties_and_leaves_what_was_empty() {
    let env = json!([{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]);
    let mut object =
        shop(json!({"env": env, "tags": ["a"], "settings": {}, "backup": {"hour": 3}}));
    let parts = [
        r#".spec.env[name="A"].value"#,
        r#".spec.env[name="B"]"#,
        r#".spec.tags[="a"]"#,
        ".spec.settings.x",
        ".spec.backup.hour",
    ];
    shop_schema().omit(&mut object, parts.map(path));
    assert_eq!(
        object,
        shop(json!({"env": [{"name": "A"}], "settings": {}}))
    );
}

#[test]
fn filling_makes_maps_but_no_items_and_changes_no_value() {
    let mut object = shop(json!({"env": [{"name": "A"}], "image": "x"}));
    let parts = [
        r#".spec.env[name="A"].value"#,
        r#".spec.env[name="B"].value"#,
        r#".spec.tags[="a"]"#,
        ".spec.image",
        ".spec.backup.hour",
    ];
    shop_schema().fill(&mut object, parts.map(path), |_| Some(json!(0)));
    assert_eq!(
        object,
        shop(json!({"env": [{"name": "A", "value": 0}], "image": "x", "backup": {"hour": 0}}))
    );
}

#[test]
fn check_reports_every_violation_without_its_value() {
    let schema = shop_schema();
    let object = shop(json!({
        "env": [{"value": "x"}, null],
        "image": 424242,
        "ports": [{"port": 80}, {"port": 80, "protocol": "TCP", "target_port": 1}],
        "settings": "hunter2",
    }));
    let found: Vec<_> = (schema.check(&object).iter())
        .map(|violation| violation.to_string())
        .collect();
    assert_eq!(
        found,
        [
            r#".spec.env[0]: lacks its key field "name""#,
            ".spec.env[1]: must be a map",
            ".spec.image: must be a string",
            r#".spec.ports[port=80,protocol="TCP"]: is in the list more than once"#,
            r#".spec.ports[port=80,protocol="TCP"].target_port: unknown field"#,
            ".spec.settings: must be a map",
        ]
    );
}

fn diff(before: Value, after: Value) -> Vec<(Path, applyd_merge::ChangeKind, Value)> {
    let changes = shop_schema().diff(&shop(before), &shop(after)).into_iter();
    changes
        .map(|change| {
            (
                change.path,
                change.kind,
                json!([change.before, change.after]),
            )
        })
        .collect()
}

#[test]
fn a_diff_names_each_change_at_the_grain_of_the_schema() {
    let before = json!({"args": ["a"], "backup": {"hour": 1}, "selector": {"a": "1", "b": "1"}, "stray": {"x": 1},
        "env": [{"name": "A", "value": "1"}], "tags": ["a", "b"]});
    let after = json!({"args": ["a", "b"], "selector": {"a": "1", "b": "2"}, "stray": {"x": 2},
        "env": [{"name": "B"}, {"name": "A", "value": "2"}], "tags": ["b"]});
    assert_eq!(
        diff(before, after),
        [
            (path(".spec.args"), Changed, json!([["a"], ["a", "b"]])),
            (path(".spec.backup"), Removed, json!([{"hour": 1}, null])),
            (
                path(r#".spec.env[name="A"].value"#),
                Changed,
                json!(["1", "2"])
            ),
            (
                path(r#".spec.env[name="B"]"#),
                Added,
                json!([null, {"name": "B"}])
            ),
            (path(".spec.selector.b"), Changed, json!(["1", "2"])),
            (path(".spec.stray.x"), Changed, json!([1, 2])),
            (path(r#".spec.tags[="a"]"#), Removed, json!(["a", null])),
        ]
    );
}

#[test]
fn a_diff_shows_a_new_order_and_items_that_share_a_key() {
    let (a, b, other_a) = (
        json!({"name": "A"}),
        json!({"name": "B"}),
        json!({"name": "A", "value": "1"}),
    );
    assert_eq!(
        diff(json!({"env": [other_a, b]}), json!({"env": [b, other_a]})),
        [(path(".spec.env"), Reordered, json!([[a, b], [b, a]]))]
    );
    assert_eq!(
        diff(json!({"env": [a, b, other_a]}), json!({"env": [b, a]})),
        [(
            path(r#".spec.env[name="A"]"#),
            Changed,
            json!([[a, other_a], a])
        )]
    );
}

#[test]
fn extract_gives_a_managers_own_part_without_defaults_or_others_fields() {
    let mine = json!({"ports": [{"port": 80}], "backup": {}, "selector": {"a": "1"}});
    let scenario = Scenario::new()
        .apply("web", mine.clone())
        .apply(
            "other",
            json!({"ports": [{"port": 80, "name": "web"}, {"port": 81}], "backup": {"hour": 1}}),
        )
        .fill_defaults();
    let extracted = scenario
        .schema
        .extract(scenario.object(), &scenario.owners().entries[0].fields);
    assert_eq!(extracted, json!({"spec": mine}));
}

#[test]
fn extract_copes_with_absent_fields_unowned_keys_and_shared_keys() {
    let env = json!([{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "A", "value": "3"}]);
    let owned: FieldSet = [
        r#".spec.env[name="A"]"#,
        r#".spec.env[name="B"].value"#,
        ".spec.backup.hour",
    ]
    .map(path)
    .into_iter()
    .collect();
    assert_eq!(
        shop_schema().extract(&shop(json!({"env": env, "backup": {"keep": 7}})), &owned),
        json!({"spec": {"env": [{"name": "A", "value": "3"}, {"name": "B", "value": "2"}]}})
    );
    assert!(owned.touches(&path(".spec.backup")) && !owned.contains(&path(".spec.backup")));
    assert!(!owned.touches(&path(".spec.env").child(Step::Index(0))));
}
