//! Fields that another manager owns.

use crate::prelude::*;

#[test]
fn a_conflict_blocks_the_whole_object_until_force_takes_the_field() {
    let scene = scene();
    let before = scene.cluster.apply("other", &settings("blue"));
    let wanted = config_map("settings", json!({"colour": "green", "size": "2"}));

    let blocked = scene.apply(&wanted).fails(Conflict);
    blocked.has_conflicts(&[r#"Blocked .data.colour: "blue" -> "green", of other (Apply)"#]);
    assert_eq!(
        blocked
            .at(&[".data.colour"])
            .says("other")
            .is_final()
            .error()
            .http_status,
        409
    );
    assert_untouched(&scene, &before);

    let forced = [r#"Forced .data.colour: "blue" -> "green", of other (Apply)"#];
    scene
        .apply(&wanted)
        .force()
        .dry_run()
        .gives(Configured)
        .has_conflicts(&forced);
    assert_untouched(&scene, &before);
    scene
        .apply(&wanted)
        .force()
        .gives(Configured)
        .has_conflicts(&forced);
    let after = scene.cluster.get(&wanted);
    assert_eq!(
        (&after["data"], after.uid()),
        (&wanted["data"], before.uid())
    );
    assert_eq!(after.managers(), ["operator Apply"]);
}

#[test]
fn a_shared_field_has_one_conflict_for_each_owner() {
    let scene = scene();
    scene.cluster.create("first", &settings("blue"));
    scene.cluster.apply("second", &settings("blue"));
    scene
        .apply(settings("green"))
        .fails(Conflict)
        .at(&[".data.colour"])
        .has_conflicts(&[
            r#"Blocked .data.colour: "blue" -> "green", of first (Update)"#,
            r#"Blocked .data.colour: "blue" -> "green", of second (Apply)"#,
        ]);
}

#[test]
fn keys_with_dots_and_list_items_have_unambiguous_paths() {
    let scene = scene();
    let shop = |name: &str| {
        let labelled =
            deployment("shop").with_metadata(json!({"labels": {"app.kubernetes.io/name": name}}));
        labelled.with_container(json!({"ports": [{"containerPort": 80, "name": name}]}))
    };
    scene.cluster.apply("other", &shop("old"));
    scene.apply(shop("new")).fails(Conflict).at(&[
        r#".metadata.labels["app.kubernetes.io/name"]"#,
        r#".spec.template.spec.containers[name="main"].ports[containerPort=80,protocol="TCP"].name"#,
    ]);
}

#[test]
fn zeros_and_empty_lists_are_real_values_that_conflict() {
    let scene = scene();
    let case = Case::new(&scene, "serializer-zero-values");
    scene
        .apply([case.text(1), case.text(2)])
        .by("user")
        .gives(Created);

    scene.apply(case.text(3)).fails(Conflict).has_conflicts(&[
        r#"Blocked .spec.tracks: ["intro","outro"] -> [], of user (Apply)"#,
        "Blocked .spec.volume: 7 -> 0, of user (Apply)",
    ]);
    scene
        .apply(case.text(3))
        .force()
        .gives(Configured)
        .has_conflicts(&[
            r#"Forced .spec.tracks: ["intro","outro"] -> [], of user (Apply)"#,
            "Forced .spec.volume: 7 -> 0, of user (Apply)",
        ]);
    assert_eq!(
        scene.cluster.get(&case.object(2))["spec"],
        json!({"volume": 0, "tracks": []})
    );
}

#[test]
fn a_conflict_over_the_very_same_manifest_shows_that_defaults_are_the_difference() {
    let scene = scene();
    let case = Case::new(&scene, "statefulset-never-unchanged");
    scene.apply(case.text(1)).gives(Created);
    let blocked = scene.apply(case.text(1)).by("other").fails(Conflict);
    let conflict = blocked
        .at(&[".spec.volumeClaimTemplates"])
        .conflicts()
        .next()
        .unwrap();
    assert!(
        conflict.live_json.contains("volumeMode") && !conflict.wanted_json.contains("volumeMode"),
        "{blocked}"
    );
    assert!(conflict.wanted_json.contains("2Gi"), "{blocked}");
}

#[test]
fn a_live_object_with_duplicate_keys_can_be_taken_over() {
    let scene = scene();
    let doubled = Case::new(&scene, "duplicate-list-keys").object(1);
    scene.cluster.create("legacy", &doubled);
    assert_eq!(extract(&scene, &doubled)["spec"], Value::Null);

    let single = doubled.with_container(json!({"env": [{"name": "LEVEL", "value": "debug"}]}));
    let env = r#".spec.template.spec.containers[name="main"].env"#;
    let blocked = scene.apply(&single).fails(Conflict);
    assert!(
        blocked
            .error()
            .paths
            .iter()
            .any(|path| path.starts_with(&format!(r#"{env}[name="LEVEL"]"#))),
        "{blocked}"
    );

    let forced = scene.apply(&single).force().gives(Configured);
    assert!(
        forced.changes().iter().any(|change| change.contains(env)),
        "{forced}"
    );
    assert_eq!(
        scene.cluster.get(&single).container()["env"],
        single.container()["env"]
    );
}

#[test]
fn one_conflict_does_not_stop_the_other_objects() {
    let scene = scene();
    scene.cluster.apply("other", &settings("blue"));
    scene
        .apply([settings("green"), note("free"), deployment("shop")])
        .fails(Conflict)
        .has_actions(&[
            ("ConfigMap/settings", Failed),
            ("ConfigMap/free", Created),
            ("Deployment/shop", Created),
        ]);
}
