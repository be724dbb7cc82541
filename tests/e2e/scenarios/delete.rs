//! Delete.

use applyd_api::v1::ObjectRef;

use crate::prelude::*;

fn held() -> Value {
    note("held").with_metadata(json!({"finalizers": ["example.com/tidy"]}))
}

#[test]
fn objects_go_in_the_reverse_of_the_order_that_they_came_in() {
    let (scene, tap) = scene().tapped();
    let objects = [settings("blue"), widget_crd(&scene), deployment("shop")];
    scene.apply(&objects).gives(Created);
    tap.take();

    scene.delete(&objects).dry_run().gives(Deleted);
    assert_eq!(tap.take_writes(), [""; 0]);

    assert!(
        scene
            .delete(&objects)
            .wait(PATIENCE)
            .gives(Deleted)
            .summary()
            .ready
    );
    let crd = format!("delete customresourcedefinitions/widgets.{}", scene.group);
    assert_eq!(
        tap.take_writes(),
        [
            "delete deployments/shop",
            "delete configmaps/settings",
            &crd
        ]
    );
    assert!(objects.iter().all(|object| !scene.cluster.has(object)));
}

#[test]
fn deleting_a_bundle_twice_is_no_error_though_its_crd_is_gone() {
    let scene = scene();
    let bundle = [widget_crd(&scene), widget(&scene, json!({})), note("plain")];
    scene.apply(&bundle).gives(Created);
    scene.delete(&bundle).wait(PATIENCE).gives(Deleted);
    assert!(scene.delete(&bundle).gives(Unchanged).summary().ready);
    scene.restarted(&[]).delete(&bundle).gives(Unchanged);
}

#[test]
fn a_uid_or_resource_version_is_a_precondition() {
    let scene = scene();
    let old = scene.cluster.create("user", &settings("blue"));
    let live = scene
        .cluster
        .patch("user", &old, json!({"data": {"size": "1"}}));
    let by_name = |object: ObjectRef| {
        scene
            .delete([""; 0])
            .with(|request| request.objects.push(object))
    };
    let other_uid = "11111111-2222-3333-4444-555555555555";

    scene.delete(&old).fails(Stale);
    scene
        .delete(settings("blue").with_metadata(json!({"uid": other_uid})))
        .fails(Stale);
    by_name(ObjectRef {
        uid: other_uid.into(),
        ..reference(&live)
    })
    .fails(Stale);
    by_name(ObjectRef {
        resource_version: old.version().into(),
        ..reference(&live)
    })
    .fails(Stale);
    assert_untouched(&scene, &live);

    by_name(ObjectRef {
        resource_version: live.version().into(),
        ..reference(&live)
    })
    .gives(Deleted);
    assert!(!scene.cluster.has(&live));
}

#[test]
fn with_an_owner_only_what_it_controls_is_deleted() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    scene.apply(note("ours")).owner(&owner).gives(Created);
    let users = scene.cluster.create("user", &note("users"));
    let outcome = scene
        .delete([note("ours"), note("users")])
        .owner(&owner)
        .fails(NotOwned);
    outcome.has_actions(&[("ConfigMap/ours", Deleted), ("ConfigMap/users", Failed)]);
    assert_untouched(&scene, &users);
}

#[test]
fn a_name_reused_after_the_ownership_check_is_spared() {
    let (scene, tap) = scene().tapped();
    let (owner, cluster) = (new_owner(&scene, "owner"), scene.cluster.clone());
    scene.apply(settings("blue")).owner(&owner).gives(Created);
    tap.before("delete configmaps/settings", move || {
        cluster.delete(&settings("blue"));
        cluster.create("user", &settings("red"));
    });
    assert_eq!(
        scene
            .delete(settings("blue"))
            .owner(&owner)
            .send()
            .summary()
            .deleted,
        0
    );
    assert_eq!(scene.cluster.get(&settings("red"))["data"]["colour"], "red");
}

#[test]
fn a_retained_manifest_is_skipped_and_one_for_a_subresource_is_refused() {
    let scene = scene();
    let live = scene.cluster.create("user", &deployment("shop"));
    scene
        .delete(manifest(deployment("shop")).retain())
        .gives(Skipped)
        .warns("retain");
    scene
        .delete(manifest(deployment("shop")).subresource("status"))
        .is_refused(Invalid);
    assert_untouched(&scene, &live);
}

#[test]
fn an_object_that_a_finalizer_holds_is_deleted_but_not_gone() {
    let scene = scene();
    scene.apply(held()).gives(Created);
    assert!(!scene.delete(held()).gives(Deleted).summary().ready);
    scene
        .delete(held())
        .wait(Duration::from_millis(300))
        .fails(NotReady)
        .says("held");
}

#[test]
fn a_wait_lasts_until_the_finalizer_lets_go() {
    let (scene, tap) = scene().tapped();
    scene.apply(held()).gives(Created);
    let cluster = scene.cluster.clone();
    tap.before("watch configmaps", move || {
        cluster.patch("tidier", &held(), json!({"metadata": {"finalizers": null}}));
    });
    assert!(
        scene
            .delete(held())
            .wait(PATIENCE)
            .gives(Deleted)
            .has_progressed_to(ReadyState::Gone)
            .summary()
            .ready
    );
}

#[test]
fn dependents_go_with_their_owner_unless_they_are_to_be_orphaned() {
    let scene = scene_with_controllers();
    let [collected, orphaned] = ["collected", "orphaned"].map(|name| {
        let owner = scene
            .cluster
            .create("user", &job(name).with_spec(json!({"suspend": true})));
        scene.cluster.create(
            "controller",
            &note(name).with_metadata(controlled_by(&owner)),
        )
    });
    let_the_garbage_collector_catch_up(&scene);

    scene
        .delete(job("orphaned"))
        .with(|request| request.orphan_dependents = true)
        .wait(PATIENCE)
        .gives(Deleted);
    // Left to itself, the API server would orphan a Job's dependents too.
    scene.delete(job("collected")).gives(Deleted);
    eventually("the dependent is collected", || {
        !scene.cluster.has(&collected)
    });
    assert_eq!(
        scene.cluster.get(&orphaned)["metadata"]["ownerReferences"],
        Value::Null
    );
}
