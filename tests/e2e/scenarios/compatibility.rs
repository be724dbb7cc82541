//! Sets and retained objects that an earlier release wrote.

use crate::lifecycle::*;
use crate::prelude::*;
use crate::released::{abroad, intent, replay};

#[track_caller]
fn assert_only_the_retained_secret_is_left(scene: &Scene) {
    for member in [
        settings("blue"),
        service("web"),
        priority_class(scene),
        abroad(scene),
    ] {
        assert_eq!(scene.cluster.find(&member), None);
    }
    assert_eq!(bookkeeping(scene), [""; 0]);
    assert_unowned(scene, &login("fake-one"));
}

#[test]
fn the_same_reconcile_changes_no_member_and_then_writes_nothing() {
    let (scene, tap) = scene().tapped();
    let owner = replay(&scene);
    let members = [
        settings("blue"),
        service("web"),
        priority_class(&scene),
        abroad(&scene),
    ]
    .map(|member| scene.cluster.get(&member));

    let call = scene.apply(intent(&scene)).owner(&owner).prune("");
    call.succeeds().is_ready();
    for member in &members {
        assert_untouched(&scene, member);
    }
    assert_unowned(&scene, &login("fake-one"));

    tap.take();
    call.gives(Unchanged);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn its_members_are_changed_and_pruned() {
    let scene = scene();
    let owner = replay(&scene);

    let call = scene.apply(settings("green")).owner(&owner).prune("");
    call.owner_generation(1).succeeds().has_actions(&[
        ("ConfigMap/settings", Configured),
        ("Service/web", Deleted),
        (&format!("PriorityClass/{}", scene.namespace), Deleted),
        (&format!("ConfigMap/{}", scene.namespace), Deleted),
    ]);
    assert_unowned(&scene, &login("fake-one"));
}

#[test]
fn its_set_is_finalized() {
    let scene = scene();
    let owner = replay(&scene);
    pin(&scene.cluster, &owner);
    scene.cluster.delete(&owner);

    until_ready(|| scene.finalize(&owner).succeeds());
    assert_only_the_retained_secret_is_left(&scene);
}

#[test]
fn one_empty_apply_still_removes_its_set() {
    let scene = scene();
    let owner = replay(&scene);
    pin(&scene.cluster, &owner);
    scene.cluster.delete(&owner);

    let empty = scene.apply(NO_OBJECTS).owner(&owner).prune("");
    empty.allow_empty().gives(Deleted);
    assert_only_the_retained_secret_is_left(&scene);
}

#[test]
fn after_one_resync_a_foreground_delete_leaks_none_of_its_members() {
    let scene = scene_with_controllers();
    let owner = replay(&scene);
    pin(&scene.cluster, &owner);
    scene
        .apply(intent(&scene))
        .owner(&owner)
        .prune("")
        .succeeds();
    delete_in_the_foreground(&scene, &owner);

    until_ready(|| scene.finalize(&owner).succeeds());
    eventually("the Service is collected", || {
        !scene.cluster.has(&service("web"))
    });
    assert_only_the_retained_secret_is_left(&scene);
}

#[test]
fn its_orphaned_set_is_not_finalized() {
    let scene = scene_with_controllers();
    let owner = replay(&scene);
    pin(&scene.cluster, &owner);
    let_the_collector_see(&scene, &[&note("any"), &service("any")]);
    orphan(&scene, &owner);

    scene.finalize(&owner).succeeds().is_ready();
    for member in [
        settings("blue"),
        service("web"),
        priority_class(&scene),
        abroad(&scene),
    ] {
        assert_unowned(&scene, &member);
    }
}

#[test]
fn its_owner_can_stop_retaining_an_object() {
    let scene = scene();
    let (owner, secret) = (replay(&scene), login("fake-one"));

    scene.apply(&secret).owner(&owner).gives(Configured);
    assert_eq!(owner_uids(&scene.cluster.get(&secret)), [owner.uid()]);
}

#[test]
fn after_one_resync_its_retained_object_cannot_be_captured() {
    let scene = scene();
    let (shop, blog) = (replay(&scene), new_owner(&scene, "blog"));
    scene
        .apply(intent(&scene))
        .owner(&shop)
        .prune("")
        .succeeds();

    scene.apply(login("fake-one")).owner(&blog).fails(NotOwned);
}
