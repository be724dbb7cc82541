//! Secrets: stringData that behaves, and values that never leave by accident.

use applyd_api::v1::DiffDetail;
use applyd_api::v1::patch_request::Patch;

use crate::prelude::*;

/// Neither the outcome nor the log holds any of these values, plain or encoded.
#[track_caller]
fn assert_hidden(scene: &Scene, outcome: &Outcome, values: &[&str]) {
    let log = scene.applyd.process.stderr();
    for spelling in values
        .iter()
        .flat_map(|value| [value.to_string(), base64(value)])
    {
        outcome.hides(&spelling);
        assert!(!log.contains(&spelling), "{log}");
    }
}

#[test]
fn string_data_is_owned_removed_and_fought_over_as_data() {
    let scene = scene();
    let case = Case::new(&scene, "secret-stringdata-key-stays");
    let apply = |number| scene.apply(case.text(number)).diff(DiffDetail::Unified);
    let outcomes = [
        apply(1).gives(Created),
        apply(2)
            .gives(Configured)
            .has_change("- .data.retired")
            .clone(),
        apply(3).gives(Unchanged),
        apply(4)
            .by("other")
            .fails(Conflict)
            .at(&[".data.current"])
            .clone(),
    ];
    assert_eq!(
        scene.cluster.get(&case.object(1))["data"],
        json!({"current": base64("fake-one")})
    );
    assert!(outcomes[3].conflicts().all(|conflict| conflict.redacted));
    for outcome in &outcomes {
        assert_hidden(&scene, outcome, &["fake-one", "fake-two", "fake-three"]);
    }
}

#[test]
fn a_key_applied_as_string_data_before_applyd_came_is_removed_too() {
    let scene = scene();
    let case = Case::new(&scene, "secret-stringdata-key-stays");
    let before = scene.cluster.apply(MANAGER, &case.object(1));
    scene
        .apply(case.text(2))
        .dry_run()
        .gives(Configured)
        .has_change("- .data.retired");
    assert_untouched(&scene, &before);

    scene
        .apply(case.text(2))
        .gives(Configured)
        .has_change("- .data.retired");
    assert_eq!(
        scene.cluster.get(&before)["data"],
        json!({"current": base64("fake-one")})
    );
}

#[test]
fn string_data_wins_over_data() {
    let scene = scene();
    let both = login("fake-one")
        .with(json!({"data": {"password": base64("fake-two"), "user": base64("ann")}}));
    scene.apply(&both).gives(Created);
    assert_eq!(
        scene.cluster.get(&both)["data"],
        json!({"password": base64("fake-one"), "user": base64("ann")})
    );
}

#[test]
fn a_changed_value_is_seen_to_differ_without_being_shown() {
    let scene = scene();
    scene.apply(login("fake-one")).by("other").gives(Created);
    let outcome = scene
        .apply(login("fake-two"))
        .force()
        .diff(DiffDetail::Unified)
        .gives(Configured);
    assert_hidden(&scene, &outcome, &["fake-one", "fake-two"]);

    let diff = outcome.has_change(".data.password").diffs().next().unwrap();
    assert!(diff.changes[0].redacted, "{outcome}");
    assert!(
        diff.unified.contains("+  password:") && diff.unified.contains("-  password:"),
        "{}",
        diff.unified
    );
}

#[test]
fn an_unquoted_value_is_named_by_its_path_alone() {
    let scene = scene();
    let outcome = scene
        .apply(Case::new(&scene, "secret-value-in-error").text(1))
        .fails(Invalid);
    assert_hidden(
        &scene,
        outcome.at(&[".stringData.pin"]).says("quote").is_final(),
        &["424242"],
    );
}

#[test]
fn no_kind_of_mistake_echoes_the_value() {
    let scene = scene();
    let mistakes = [
        "data: fake-pin",
        "data: {pin: fake-pin}",
        "data: {pin: [fake-pin]}",
        "stringData: [fake-pin]",
        "stringData: {pin: {nested: fake-pin}}",
        "stringData: {pin: *fake-pin}",
        "stringData: {pin: \"fake-pin}",
        "stringdata: {pin: fake-pin}",
        "type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: fake-pin}",
    ];
    for mistake in mistakes {
        let text = format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: door}}\n{mistake}\n");
        assert_hidden(&scene, &scene.apply(text).fails(Invalid), &["fake-pin"]);
    }
}

#[test]
fn a_last_applied_annotation_is_masked_also_when_migration_removes_it() {
    let scene = scene();
    let case = Case::new(&scene, "secret-value-in-error");
    apply_client_side(&scene, &case.object(2));
    let call = scene
        .apply(case.text(2))
        .diff(DiffDetail::Unified)
        .report_drift();
    let migration = call.clone().migrate_from("kubectl*");

    for step in [call.dry_run(), migration.clone().dry_run(), migration] {
        assert_hidden(&scene, &step.gives(Configured), &["fake-pin"]);
    }
    assert_eq!(
        scene.cluster.get(&case.object(2))["metadata"]["annotations"],
        Value::Null
    );
}

#[test]
fn a_patch_reports_what_it_sent_without_the_values() {
    let scene = scene();
    let live = scene.cluster.create("user", &login("fake-one"));
    let edited = live.with(json!({"data": {"password": base64("fake-two")}}));
    let patches = [
        Patch::Edit(applyd_api::v1::Edit {
            original: live.to_string(),
            modified: edited.to_string(),
        }),
        Patch::MergePatch(json!({"stringData": {"password": "fake-three"}}).to_string()),
        Patch::JsonPatch(
            json!([{"op": "add", "path": "/data", "value": {"pin": base64("fake-four")}}])
                .to_string(),
        ),
    ];
    for patch in patches {
        let reply = format!(
            "{:?}",
            scene
                .applyd
                .patch(patch_request(&scene, &live, patch))
                .unwrap()
        );
        assert!(
            reply.contains("ata")
                && !reply.contains("fake-")
                && !reply.contains(&base64("fake-o")[..6]),
            "{reply}"
        );
    }

    let mistyped = Patch::MergePatch(json!({"stringData": {"pin": 424242}}).to_string());
    let failure = scene
        .applyd
        .patch(patch_request(&scene, &live, mistyped))
        .unwrap_err()
        .is(Invalid);
    assert_hidden(&scene, &failure, &["424242", "fake-four"]);
}

#[test]
fn values_leave_only_through_return_objects_and_extract() {
    let scene = scene();
    let returned = scene
        .apply(login("fake-one"))
        .return_objects()
        .gives(Created)
        .object();
    assert_eq!(returned["data"]["password"], base64("fake-one"));
    assert_eq!(extract(&scene, &returned)["data"], returned["data"]);
    assert_hidden(
        &scene,
        &scene.delete(&returned).gives(Deleted),
        &["fake-one"],
    );
}
