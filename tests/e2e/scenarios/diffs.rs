//! What a diff shows, and that a dry run foretells it.

use applyd_api::v1::DiffDetail;

use crate::prelude::*;

const MAIN: &str = r#".spec.template.spec.containers[name="main"]"#;

#[test]
fn a_diff_lists_what_is_added_changed_and_removed() {
    let scene = scene();
    scene
        .apply(config_map(
            "settings",
            json!({"app.conf": "a", "same": "1", "retired": "1"}),
        ))
        .gives(Created);
    scene
        .apply(config_map(
            "settings",
            json!({"app.conf": "b", "same": "1", "size": "2"}),
        ))
        .succeeds()
        .has_changes(&[
            r#".data["app.conf"]: "a" -> "b""#,
            r#"+ .data.size: "2""#,
            r#"- .data.retired: "1""#,
        ]);
}

#[test]
fn lists_are_compared_by_key_by_member_or_whole_as_their_schema_says() {
    let scene = scene_with_widgets();
    let before =
        json!({"parts": [{"name": "bolt", "count": 1}], "tags": ["new"], "steps": ["cut", "fold"]});
    let parts = json!([{"name": "bolt", "count": 2}, {"name": "nut"}]);
    scene.apply(widget(&scene, before)).gives(Created);
    let after = widget(
        &scene,
        json!({"parts": parts, "tags": ["sale"], "steps": ["cut", "glue"]}),
    );
    scene.apply(after).gives(Configured).has_changes(&[
        r#".spec.parts[name="bolt"].count: 1 -> 2"#,
        r#"+ .spec.parts[name="nut"]: {"name":"nut"}"#,
        r#"- .spec.tags[="new"]: "new""#,
        r#"+ .spec.tags[="sale"]: "sale""#,
        r#".spec.steps: ["cut","fold"] -> ["cut","glue"]"#,
    ]);
}

#[test]
fn a_new_order_is_a_change() {
    let scene = scene();
    let with_env = |names: [&str; 2]| {
        deployment("shop")
            .with_container(json!({"env": names.map(|name| json!({"name": name, "value": "1"}))}))
    };
    scene.apply(with_env(["A", "B"])).gives(Created);
    scene
        .apply(with_env(["B", "A"]))
        .gives(Configured)
        .has_changes(&[&format!("{MAIN}.env: reordered")]);
}

#[test]
fn a_dry_run_shows_what_the_apply_then_does_and_no_removal_of_what_others_own() {
    let scene = scene();
    let shop = deployment("shop").with_container(json!({"env": [{"name": "OLD", "value": "1"}]}));
    scene.apply(&shop).gives(Created);
    let theirs = json!({"containers": [{"name": "proxy", "image": "example.invalid/proxy:1"}]});
    let injected =
        object("apps/v1", "Deployment", "shop").with_spec(json!({"template": {"spec": theirs}}));
    let before = scene.cluster.apply(
        "mesh",
        &injected.with_metadata(json!({"labels": {"mesh": "in"}})),
    );

    let next = shop.with_container(json!({"image": "example.invalid/app:2", "env": null}));
    let changes: [&str; 2] = [
        &format!(r#"{MAIN}.image: "example.invalid/app:1" -> "example.invalid/app:2""#),
        &format!(r#"- {MAIN}.env: [{{"name":"OLD","value":"1"}}]"#),
    ];
    scene
        .apply(&next)
        .dry_run()
        .gives(Configured)
        .has_basis(Server)
        .has_changes(&changes);
    assert_untouched(&scene, &before);
    scene.apply(&next).gives(Configured).has_changes(&changes);
}

#[test]
fn a_dry_run_of_a_new_object_shows_it_and_creates_nothing() {
    let scene = scene();
    let outcome = scene.apply(settings("blue")).dry_run().gives(Created);
    assert!(outcome.changes().concat().contains("blue"), "{outcome}");
    assert_eq!(outcome.result().object.as_ref().unwrap().uid, "");
    assert!(!scene.cluster.has(&settings("blue")));
}

#[test]
fn the_caller_chooses_how_much_a_diff_holds() {
    let scene = scene();
    scene.apply(settings("blue")).gives(Created);
    let diff = |detail| {
        scene
            .apply(settings("green"))
            .dry_run()
            .diff(detail)
            .gives(Configured)
            .diffs()
            .next()
            .cloned()
    };

    assert_eq!(diff(DiffDetail::None), None);
    assert_eq!(diff(DiffDetail::Fields).unwrap().unified, "");
    let full = diff(DiffDetail::Unified).unwrap();
    assert_eq!(full.changes.len(), 1);
    let edits = full
        .unified
        .lines()
        .filter(|line| line.starts_with("- ") || line.starts_with("+ "));
    assert_eq!(
        edits.collect::<Vec<_>>(),
        ["-  colour: blue", "+  colour: green"]
    );
}

#[test]
fn what_another_writer_does_between_the_read_and_the_apply_is_not_our_change() {
    let (scene, tap) = scene().tapped();
    scene.apply(settings("blue")).gives(Created);
    let cluster = scene.cluster.clone();
    tap.before("patch configmaps/settings", move || {
        cluster.patch("person", &settings("blue"), json!({"data": {"extra": "1"}}));
    });
    scene
        .apply(settings("green"))
        .gives(Configured)
        .has_changes(&[r#".data.colour: "blue" -> "green""#]);
    assert_eq!(scene.cluster.get(&settings("green"))["data"]["extra"], "1");
}

#[test]
fn a_huge_diff_is_cut_to_what_a_default_client_can_receive() {
    let scene = scene_with_widgets();
    let filled = |letter: &str| widget(&scene, json!({"blob": letter.repeat(1_200_000)}));
    scene.apply(filled("a")).gives(Created);
    let outcome = scene
        .apply(filled("b"))
        .diff(DiffDetail::Unified)
        .gives(Configured);
    assert!(
        outcome
            .has_change(".spec.blob")
            .diffs()
            .all(|diff| diff.truncated)
    );
}

#[test]
fn a_field_that_the_server_clears_shows_in_the_diff() {
    let scene = scene();
    let case = Case::new(&scene, "immutable-field-change");
    scene.apply(case.text(3)).gives(Created);
    scene
        .apply(case.text(4))
        .gives(Configured)
        .has_change(r#".spec.type: "NodePort" -> "ClusterIP""#)
        .has_change(r#"- .spec.ports[port=7000,protocol="TCP"].nodePort"#);
}
