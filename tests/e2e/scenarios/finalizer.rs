//! What holds an owner back: applyd's `finalizer`, and `block_owner_deletion`.

use crate::lifecycle::*;
use crate::prelude::*;

const FINALIZER: &str = "example.com/cleanup";

fn apply<'a>(scene: &'a Scene, owner: &Value, members: &[&Value]) -> Call<'a, ApplyRequest> {
    let members: Vec<Value> = members.iter().map(|&it| it.clone()).collect();
    let call = scene.apply(members).owner(owner).prune("");
    call.with(|it| it.finalizer = FINALIZER.into())
}

fn finalize(scene: &Scene, owner: &Value) -> Outcome {
    let call = scene.finalize(owner);
    call.with(|it| it.finalizer = FINALIZER.into()).succeeds()
}

fn finalizers(scene: &Scene, owner: &Value) -> Value {
    scene.cluster.get(owner)["metadata"]["finalizers"].clone()
}

#[test]
fn it_comes_before_the_first_member_that_needs_it_and_goes_after_the_last() {
    let (scene, tap) = scene().tapped();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));
    pin(&scene.cluster, &owner);

    apply(&scene, &owner, &[&note("a")]).gives(Created);
    let call = apply(&scene, &owner, &[&note("a"), &global]);
    call.clone().dry_run().succeeds();
    assert_eq!(finalizers(&scene, &owner), json!(["example.com/busy"]));

    tap.take();
    call.succeeds();
    assert_eq!(tap.take_writes()[0], "patch serviceaccounts/shop");
    let both = json!(["example.com/busy", FINALIZER]);
    assert_eq!(finalizers(&scene, &owner), both);

    pin(&scene.cluster, &global);
    scene.cluster.delete(&owner);
    finalize(&scene, &owner).is_pending();
    assert_eq!(finalizers(&scene, &owner), both);

    unpin(&scene.cluster, &global);
    let preview = scene.finalize(&owner).dry_run();
    preview
        .with(|it| it.finalizer = FINALIZER.into())
        .succeeds();
    assert_eq!(finalizers(&scene, &owner), both);

    until_ready(|| finalize(&scene, &owner));
    assert_eq!(finalizers(&scene, &owner), json!(["example.com/busy"]));
}

#[test]
fn finalize_lets_the_owner_go_and_spares_a_later_object_of_its_name() {
    let scene = scene();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));
    apply(&scene, &owner, &[&global]).gives(Created);

    scene.cluster.delete(&owner);
    apply(&scene, &owner, &[&global]).fails(Stale);
    until_ready(|| finalize(&scene, &owner));
    assert!(!scene.cluster.has(&owner) && !scene.cluster.has(&global));
    finalize(&scene, &owner).is_ready();

    let later = new_owner(&scene, "shop");
    apply(&scene, &owner, &[&global]).fails(Stale);
    assert_untouched(&scene, &later);

    apply(&scene, &later, &[&global]).gives(Created);
    finalize(&scene, &owner).is_ready();
    assert_eq!(finalizers(&scene, &later), json!([FINALIZER]));
    assert_alive(&scene, &global);
}

#[test]
fn a_write_that_loses_a_race_takes_no_other_finalizer_and_hits_no_successor() {
    let (scene, tap) = scene().tapped();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));
    let call = apply(&scene, &owner, &[&global]);

    let outcome = interrupted(&call, &tap, "patch serviceaccounts/shop", || {
        scene.cluster.delete(&owner);
        new_owner(&scene, "shop");
    });
    outcome.has_error(Stale).is(Skipped);
    assert_eq!(finalizers(&scene, &owner), Value::Null);
    assert!(!scene.cluster.has(&global));

    let owner = scene.cluster.get(&owner);
    let call = apply(&scene, &owner, &[&global]);
    let pinning = || pin(&scene.cluster, &owner);
    interrupted(&call, &tap, "patch serviceaccounts/shop", pinning).is(Created);
    let both = json!(["example.com/busy", FINALIZER]);
    assert_eq!(finalizers(&scene, &owner), both);
}

#[test]
fn no_member_is_written_after_a_finalize_that_came_before_the_set() {
    let other = scene();
    let (scene, tap) = other.tapped();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));

    let call = apply(&scene, &owner, &[&global]);
    let of_parent = "patch configmaps/applyd-set-6cbb335316f4a1093bf063f6";
    let outcome = interrupted(&call, &tap, of_parent, || {
        scene.cluster.delete(&owner);
        finalize(&other, &owner).is_ready();
    });

    outcome.has_error(Stale);
    assert!(!scene.cluster.has(&owner) && !scene.cluster.has(&global));
}

#[test]
fn under_a_watch_it_costs_no_request_and_comes_back_once_it_is_removed() {
    let base = scene();
    let (owner, global) = (new_owner(&base, "shop"), priority_class(&base));
    apply(&base, &owner, &[&global]).gives(Created);

    let (scene, tap) = base.tapped();
    let _watch = scene.watch();
    let call = apply(&scene, &owner, &[&global]);
    call.gives(Unchanged);
    tap.take();
    call.gives(Unchanged);
    assert_eq!(by_object(&tap), [""; 0]);

    unpin(&scene.cluster, &owner);
    eventually("the finalizer is back", || {
        call.gives(Unchanged);
        finalizers(&scene, &owner) == json!([FINALIZER])
    });
}

fn annotations(scene: &Scene, owner: &Value) -> Value {
    scene.cluster.get(owner)["metadata"]["annotations"].clone()
}

/// A second object that cannot refer to the owner, of another kind.
fn abroad(scene: &Scene) -> Value {
    note(&scene.namespace).with_metadata(json!({"namespace": "default"}))
}

fn finalize_as(scene: &Scene, owner: &Value, manager: &str) {
    let call = scene.finalize(owner).by(manager);
    let call = call.with(|it| it.finalizer = FINALIZER.into());
    until_ready(|| call.send());
}

fn delete_the_namespace(scene: &Scene, owner: &Value) {
    scene.cluster.delete(&namespace(&scene.namespace));
    eventually("only the owner is left", || {
        let is_going = scene.cluster.get(owner)["metadata"]["deletionTimestamp"].is_string();
        is_going && bookkeeping(scene).is_empty()
    });
}

#[test]
fn an_orphaning_holds_although_the_owners_namespace_has_taken_the_parent() {
    let scene = scene_with_controllers();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));
    apply(&scene, &owner, &[&global]).gives(Created);

    let_the_collector_see(&scene, &[&note("any")]);
    orphan(&scene, &owner);
    delete_the_namespace(&scene, &owner);

    until_ready(|| finalize(&scene, &owner));
    assert!(!scene.cluster.has(&owner));
    assert_alive(&scene, &global);
}

#[test]
fn the_members_go_although_the_owners_namespace_has_taken_the_parent() {
    let scene = scene_with_controllers();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));
    apply(&scene, &owner, &[&global]).gives(Created);
    apply(&scene, &owner, &[&note("a"), &global, &abroad(&scene)]).succeeds();
    pin(&scene.cluster, &global);

    delete_the_namespace(&scene, &owner);
    finalize(&scene, &owner).is_pending();

    unpin(&scene.cluster, &global);
    until_ready(|| finalize(&scene, &owner));
    for object in [&owner, &global, &abroad(&scene)] {
        assert_eq!(scene.cluster.find(object), None);
    }
}

#[test]
fn managers_that_share_it_hold_the_owner_until_the_last_is_done() {
    let scene = scene();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));
    apply(&scene, &owner, &[&global]).gives(Created);
    let second = apply(&scene, &owner, &[&abroad(&scene)]).by("backup");
    second.gives(Created);

    scene.cluster.delete(&owner);
    finalize_as(&scene, &owner, "bystander");
    finalize_as(&scene, &owner, MANAGER);
    assert!(!scene.cluster.has(&global) && scene.cluster.has(&abroad(&scene)));
    assert_eq!(finalizers(&scene, &owner), json!([FINALIZER]));

    finalize_as(&scene, &owner, "backup");
    assert!(!scene.cluster.has(&owner) && !scene.cluster.has(&abroad(&scene)));
}

#[test]
fn a_renamed_manager_leaves_nothing_that_holds_the_owner() {
    let scene = scene();
    let global = priority_class(&scene);
    let waiting = manifest(note("late")).after("Job/migrate");
    let successors = [
        vec![manifest(&global)],
        vec![manifest(note("near"))],
        vec![manifest(job("migrate")), waiting],
    ];

    for (index, manifests) in successors.into_iter().enumerate() {
        let owner = new_owner(&scene, &format!("shop-{index}"));
        apply(&scene, &owner, &[&global]).by("old").gives(Created);
        let call = scene.apply(manifests).owner(&owner).prune("");
        let call = call.previously("old", "");
        call.with(|it| it.finalizer = FINALIZER.into()).succeeds();

        scene.cluster.delete(&owner);
        finalize_as(&scene, &owner, MANAGER);
        assert!(!scene.cluster.has(&owner) && !scene.cluster.has(&global));
    }

    // This one is deleted before the new manager's first Apply.
    let owner = new_owner(&scene, "shop");
    apply(&scene, &owner, &[&global]).by("old").gives(Created);
    scene.cluster.delete(&owner);
    until_ready(|| scene.finalize(&owner).by("old").succeeds());
    finalize_as(&scene, &owner, MANAGER);
    assert!(!scene.cluster.has(&owner) && !scene.cluster.has(&global));
}

#[test]
fn orphaning_deletes_nothing_and_neither_does_a_copy_of_the_owners_annotations() {
    let scene = scene_with_controllers();
    let (owner, global) = (new_owner(&scene, "shop"), priority_class(&scene));
    apply(&scene, &owner, &[&global]).gives(Created);
    let copied = json!({"annotations": annotations(&scene, &owner), "finalizers": [FINALIZER]});

    let_the_collector_see(&scene, &[&note("any")]);
    orphan(&scene, &owner);
    finalize_as(&scene, &owner, MANAGER);
    assert!(!scene.cluster.has(&owner));
    assert_alive(&scene, &global);

    for name in bookkeeping(&scene) {
        scene.cluster.delete(&note(&name));
    }
    for manager in [MANAGER, "bystander"] {
        let copy = new_owner(&scene, "shop");
        scene
            .cluster
            .patch("user", &copy, json!({"metadata": copied}));
        scene.cluster.delete(&copy);

        finalize_as(&scene, &copy, manager);
        assert!(!scene.cluster.has(&copy));
        assert_alive(&scene, &global);
    }
}

#[test]
fn with_block_owner_deletion_a_foreground_deletion_waits_for_the_members() {
    let scene = scene_with_controllers();
    let (owner, member) = (new_owner(&scene, "shop"), note("member"));
    let call = scene.apply(&member).owner(&owner).prune("");
    call.gives(Created);

    let call = call.with(|it| it.block_owner_deletion = true);
    call.gives(Configured);
    call.gives(Unchanged);

    pin(&scene.cluster, &member);
    let_the_collector_see(&scene, &[&note("any")]);
    scene.cluster.delete_with(&owner, "Foreground");
    eventually("the member is being deleted", || {
        scene.cluster.get(&member)["metadata"]["deletionTimestamp"].is_string()
    });
    let_the_collector_see(&scene, &[&note("any")]);
    assert!(scene.cluster.has(&owner));

    unpin(&scene.cluster, &member);
    eventually("the owner is gone", || !scene.cluster.has(&owner));
}
