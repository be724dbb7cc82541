//! An object that moves to a version of its CRD with more fields.

use crate::prelude::*;

/// The door exists, and we have applied it in the old version. It has a status.
fn old_door(scene: &Scene) -> Case {
    let case = Case::new(scene, "version-move-with-new-default");
    let status = json!({"type": "object", "properties": {"phase": {"type": "string"}}});

    let mut crd = case.object(1);
    for version in crd["spec"]["versions"].as_array_mut().unwrap() {
        version["subresources"] = json!({"status": {}});
        version["schema"]["openAPIV3Schema"]["properties"]["status"] = status.clone();
    }
    scene.apply([crd, case.object(2)]).gives(Created);
    case
}

fn status_of(door: &Value, phase: &str) -> applyd_api::v1::Manifest {
    let status = door.with(json!({"spec": null, "status": {"phase": phase}}));
    manifest(status).subresource("status")
}

/// Refuses the apply that follows the move of our entry.
fn refuse_second_apply(tap: &Tap) {
    let mut applies = 0;
    tap.intercept(move |request| {
        let is_apply = request.is_write() && request.body.contains(r#""width":90"#);
        applies += usize::from(is_apply);
        (is_apply && applies == 2).then(|| Reply::failure(403, "Forbidden", "no"))
    });
}

#[test]
fn plain_writes_fail_or_lose_all_managers() {
    let scene = scene();
    let case = old_door(&scene);

    let refusal = scene.cluster.try_apply(MANAGER, &case.object(3), "");
    assert_eq!(refusal.status, 500);
    let message = refusal.body["message"].as_str().unwrap();
    assert!(
        message.ends_with(".spec.lock: field not declared in schema"),
        "{message}"
    );

    let patch = json!({"spec": {"width": 85}});
    let patched = scene.cluster.patch("person", &case.object(3), patch);
    assert_eq!(patched.managers(), [""; 0]);
}

#[test]
fn our_entry_moves_to_a_version_with_a_new_default() {
    let scene = scene();
    let case = Case::new(&scene, "version-move-with-new-default");
    scene.apply([case.text(1), case.text(2)]).gives(Created);
    let before = scene.cluster.get(&case.object(3));
    let moved = json!({"width": 90, "lock": "shut"});

    let call = scene.apply(case.text(3)).return_objects();
    let preview = call.clone().dry_run().gives(Configured);
    assert_eq!(preview.object()["spec"], moved);
    assert_untouched(&scene, &before);

    let outcome = call.gives(Configured);
    assert_eq!(outcome.changes(), preview.changes());
    assert_eq!(outcome.object()["spec"], moved);
    assert_eq!(outcome.object().managers(), ["operator Apply"]);
    call.gives(Unchanged);
}

#[test]
fn a_new_field_without_a_default_is_set_and_a_dropped_one_is_removed() {
    let scene = scene();
    let case = Case::new(&scene, "version-move-with-new-default");
    let crd = case.text(1).replace(", default: shut", "");
    scene.apply([crd, case.text(2)]).gives(Created);

    let door = case
        .object(3)
        .with_spec(json!({"width": null, "lock": "open"}));
    scene.apply(&door).gives(Configured);
    assert_eq!(scene.cluster.get(&door)["spec"], json!({"lock": "open"}));
}

#[test]
fn all_of_our_entries_move_whichever_part_is_applied_first() {
    for is_status_first in [false, true] {
        let scene = scene();
        let case = old_door(&scene);
        let (old, new) = (case.object(2), case.object(3));
        scene.apply(status_of(&old, "Ajar")).gives(Configured);
        let label = json!({"metadata": {"labels": {"floor": "1"}}});
        let managers = scene.cluster.patch(MANAGER, &old, label).managers();

        let mut parts = [manifest(&new), status_of(&new, "Open")];
        if is_status_first {
            parts.reverse();
        }
        for part in parts {
            scene.apply(part).gives(Configured);
        }

        let live = scene.cluster.get(&new);
        assert_eq!(
            (&live["spec"]["width"], &live["status"]["phase"]),
            (&json!(90), &json!("Open"))
        );
        assert_eq!(live.managers(), managers);
    }
}

#[test]
fn another_managers_entry_at_the_old_version_is_named_and_nothing_is_written() {
    let scene = scene();
    let case = old_door(&scene);
    scene
        .cluster
        .set_status(&case.object(2), json!({"phase": "Ajar"}));
    let before = scene.cluster.get(&case.object(3));

    let call = scene.apply(case.text(3));
    for call in [
        call.clone().dry_run(),
        call.clone().force(),
        call.clone().migrate_from(MANAGER),
    ] {
        call.fails(Invalid)
            .says(r#""controller" (Update of status)"#)
            .says(&format!("{}/v1beta1", scene.group))
            .at(&[".metadata.managedFields"])
            .is_final();
        assert_untouched(&scene, &before);
    }

    call.migrate_from("controller").gives(Configured);
    let live = scene.cluster.get(&before);
    assert_eq!(live["status"], before["status"]);
    assert_eq!(live.managers(), before.managers());
}

#[test]
fn a_dry_run_sees_that_a_new_field_would_not_fit_another_managers_version() {
    let scene = scene();
    let case = Case::new(&scene, "version-move-with-new-default");
    let crd = case.text(1).replace(", default: shut", "");
    scene.apply([crd, case.text(2)]).gives(Created);
    scene.cluster.apply("friend", &case.object(2));
    let before = scene.cluster.get(&case.object(3));

    let call = scene.apply(
        case.object(3)
            .with_spec(json!({"width": 80, "lock": "open"})),
    );
    for call in [call.clone().dry_run(), call] {
        call.fails(Invalid).says(r#""friend" (Apply)"#);
    }
    assert_untouched(&scene, &before);
}

#[test]
fn our_entries_are_put_back_if_the_apply_still_fails() {
    let (scene, tap) = scene().tapped();
    let case = old_door(&scene);
    scene
        .apply(status_of(&case.object(2), "Ajar"))
        .gives(Configured);
    let before = scene.cluster.get(&case.object(3));

    refuse_second_apply(&tap);
    scene.apply(case.text(3)).fails(Forbidden).has_no_warnings();
    assert_eq!(scene.cluster.get(&before).substance(), before.substance());
}

#[test]
fn they_stay_moved_if_a_write_in_the_old_version_would_lose_a_value() {
    let (scene, tap) = scene().tapped();
    let case = old_door(&scene);
    let door = case.object(3);

    // The server accepts no write that leaves the object like this, but a
    // restored backup or a changed CRD does.
    let crd = scene.cluster.get(&case.object(1));
    let lock = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/lock";
    let add = json!([{"op": "add", "path": lock, "value": {"type": "string"}}]);
    scene.cluster.patch("admin", &crd, add);
    let opened = door.with_spec(json!({"width": null, "lock": "open"}));
    eventually("the old version has the field", || {
        scene.cluster.try_apply("person", &opened, "").status == 200
    });
    let remove = json!([{"op": "remove", "path": lock}]);
    scene.cluster.patch("admin", &crd, remove);
    eventually("the old version has lost it", || {
        scene.cluster.try_apply(MANAGER, &door, "dryRun=All").status == 500
    });

    refuse_second_apply(&tap);
    scene
        .apply(&door)
        .fails(Forbidden)
        .warns("would lose a value");
    let live = scene.cluster.get(&door);
    assert_eq!(live["spec"], json!({"width": 80, "lock": "open"}));
    assert_eq!(live.managers(), ["operator Apply", "person Apply"]);
}
