//! Kubernetes Events on the owner.

use crate::prelude::*;

/// Such as `Normal Created: ...`, sorted, without the namespace.
pub fn events(scene: &Scene, owner: &Value) -> Vec<String> {
    let mut events = scene.cluster.list(&object("v1", "Event", "any"));
    events.retain(|event| event["involvedObject"]["uid"] == owner.uid());

    let line = |event: &Value| {
        let [kind, reason, message] =
            ["type", "reason", "message"].map(|it| event[it].as_str().unwrap());
        format!("{kind} {reason}: {message}").replace(&format!("{}/", scene.namespace), "")
    };
    let mut lines: Vec<_> = events.iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn what_is_written_gets_an_event_and_a_no_op_or_dry_run_none() {
    let (scene, tap) = scene().tapped();
    let owner = new_owner(&scene, "site");
    let apply = |objects: Vec<Value>| scene.apply(objects).owner(&owner).prune("").record_events();

    apply(vec![settings("blue"), note("old")]).succeeds();
    apply(vec![settings("red")]).dry_run().succeeds();
    apply(vec![settings("green")]).succeeds();
    let expected = [
        "Normal Changed: Changed ConfigMap settings",
        "Normal Created: Created ConfigMap old, ConfigMap settings",
        "Normal Pruned: Pruned ConfigMap old",
    ];
    assert_eq!(events(&scene, &owner), expected);

    tap.take();
    apply(vec![settings("green")]).gives(Unchanged);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn a_conflict_or_failure_is_a_warning_that_repeats_add_nothing_to() {
    let scene = scene();
    let owner = new_owner(&scene, "site");
    scene.apply(login("first")).owner(&owner).gives(Created);
    scene.cluster.patch(
        "rival",
        &login("any"),
        json!({"data": {"password": base64("theirs")}}),
    );

    let call = scene
        .apply(login("swordfish"))
        .owner(&owner)
        .record_events();
    call.fails(Conflict);
    call.fails(Conflict);
    call.force().gives(Configured);
    scene
        .apply("kind: [")
        .owner(&owner)
        .record_events()
        .is_refused(Invalid);

    let events = events(&scene, &owner);
    let starts = [
        "Normal Changed",
        "Warning Conflict: Secret login",
        "Warning Conflict: Took fields of Secret login",
        "Warning Failed: manifests[0]",
    ];
    assert_eq!(events.len(), starts.len(), "{events:#?}");
    for (event, start) in events.iter().zip(starts) {
        let has_secret = event.contains("swordfish") || event.contains(&base64("swordfish"));
        assert!(event.starts_with(start) && !has_secret, "{events:#?}");
    }
}

#[test]
fn those_of_a_cluster_scoped_owner_are_in_default() {
    let scene = scene();
    let owner = scene.cluster.get(&namespace(&scene.namespace));
    scene
        .apply(note("a"))
        .record_events()
        .is_refused(Invalid)
        .says("needs an owner");

    let outcome = scene
        .apply(note("a"))
        .owner(&owner)
        .record_events()
        .gives(Created);
    assert_eq!(outcome.summary().warnings, [""; 0]);

    let events = scene
        .cluster
        .in_namespace("default")
        .list(&object("v1", "Event", "any"));
    assert!(
        events
            .iter()
            .any(|it| it["involvedObject"]["uid"] == owner.uid())
    );
}

#[test]
fn a_job_that_has_failed_is_told_once_and_repeated_changes_are_counted() {
    let (scene, tap) = scene().tapped();
    let owner = new_owner(&scene, "site");
    let apply = |colour| {
        let call = scene.apply([job("migrate"), settings(colour)]);
        call.owner(&owner).record_events().succeeds()
    };

    apply("blue");
    fail(&scene.cluster, &job("migrate"));
    apply("green");
    apply("red");
    let told = events(&scene, &owner);
    assert!(
        told[2].starts_with("Warning Failed: Job migrate"),
        "{told:#?}"
    );

    let all = scene.cluster.list(&object("v1", "Event", "any"));
    let changed = all.iter().find(|it| it["reason"] == "Changed").unwrap();
    assert_eq!(changed["count"], 2);

    tap.take();
    apply("red");
    assert_eq!(tap.take_writes(), [""; 0]);
}
