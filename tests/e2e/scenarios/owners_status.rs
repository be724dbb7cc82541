//! The status apply that ends an operator's reconcile.

use applyd_api::v1::OwnerEvent;

use super::events::events;
use crate::prelude::*;

fn new_widget(scene: &Scene) -> Value {
    scene
        .cluster
        .create("user", &widget(scene, json!({"size": 1})))
}

#[test]
fn the_callers_events_are_recorded_once_and_the_status_write_is_none() {
    let (scene, tap) = scene_with_widgets().tapped();
    let owner = new_widget(&scene);
    let told = [("ReconcileError", true), ("Seen", false)].map(|(reason, warning)| OwnerEvent {
        reason: reason.into(),
        message: "for this reason".into(),
        warning,
    });
    let call = scene.apply(status_of(&owner, "Down")).owner(&owner).force();
    let call = call.record_events().with(|it| it.events = told.into());

    call.clone().dry_run().gives(Configured);
    assert_eq!(events(&scene, &owner), [""; 0]);

    call.gives(Configured);
    let expected = [
        "Normal Seen: for this reason",
        "Warning ReconcileError: for this reason",
    ];
    assert_eq!(events(&scene, &owner), expected);

    tap.take();
    call.gives(Unchanged);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn a_renamed_manager_leaves_no_stale_condition() {
    let scene = scene_with_widgets();
    let owner = new_widget(&scene);
    let status = |conditions: Value| {
        let body = object(owner["apiVersion"].as_str().unwrap(), "Widget", "sample");
        manifest(body.with(json!({"status": {"conditions": conditions}}))).subresource("status")
    };
    let condition = |kind, status| json!({"type": kind, "status": status});

    let old = json!([condition("Ready", "True"), condition("Synced", "True")]);
    scene.apply(status(old)).by("web").gives(Configured);
    let foreign = json!([condition("BackedUp", "True")]);
    scene.apply(status(foreign)).by("backup").gives(Configured);

    let call = scene.apply(status(json!([condition("Ready", "False")])));
    let call = call.owner(&owner).force().migrate_from("web");
    call.gives(Configured);
    call.gives(Unchanged);

    let live = scene.cluster.get(&owner);
    let conditions = live["status"]["conditions"].as_array().unwrap().iter();
    let left = Vec::from_iter(conditions.map(|it| json!([it["type"], it["status"]])));
    assert_eq!(
        json!(left),
        json!([["Ready", "False"], ["BackedUp", "True"]])
    );
    assert_eq!(live["spec"], owner["spec"]);
    assert!(!live.managers().iter().any(|it| it.starts_with("web")));
}

#[test]
fn the_status_of_an_owner_that_is_gone_is_stale_with_no_advice_to_create_it() {
    let scene = scene_with_widgets();
    let owner = new_widget(&scene);
    scene.cluster.delete(&owner);

    let call = scene.apply(status_of(&owner, "Up")).owner(&owner);
    call.fails(Stale).says("is gone").hides("to create it");
    scene.apply(&owner).fails(Stale).says("to create it");
}
