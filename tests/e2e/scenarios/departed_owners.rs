//! No call hands an object to the garbage collector by way of an owner that is gone or going.

use crate::lifecycle::*;
use crate::prelude::*;

/// A scene with the owner `shop`, and a Secret that has not been applied yet.
fn arrange() -> (Scene<'static>, Tap, Value, Value) {
    let (scene, tap) = scene_with_controllers().tapped();
    let case = Case::new(&scene, "loss-reconcile-after-owner-is-gone");
    let owner = scene.cluster.create("user", &case.object(0));
    (scene, tap, owner, case.object(1))
}

#[track_caller]
fn assert_spared(scene: &Scene, outcome: &Outcome, secret: &Value) {
    outcome.has_error(Stale).says("shop").is_final();
    let_the_collector_see(scene, &[secret]);
    assert_unowned(scene, secret);
}

#[test]
fn one_more_reconcile_leaves_the_orphans_alone() {
    for with_prune in [false, true] {
        let (scene, _tap, owner, secret) = arrange();
        let store = claim("store", "1Gi");
        let mut call = scene.apply([&secret, &store]).owner(&owner);
        if with_prune {
            call = call.prune("");
        }
        call.gives(Created);
        let_the_collector_see(&scene, &[&secret, &store, &note("any")]);
        orphan(&scene, &owner);

        assert_spared(&scene, &call.send(), &secret);
        assert_unowned(&scene, &store);
    }
}

#[test]
fn orphans_are_left_alone_while_a_finalizer_holds_the_owner() {
    let (scene, _tap, owner, secret) = arrange();
    let call = scene.apply(&secret).owner(&owner);
    call.gives(Created);
    pin(&scene.cluster, &owner);
    let_the_collector_see(&scene, &[&secret]);
    orphan(&scene, &owner);

    let outcome = call.send();
    unpin(&scene.cluster, &owner);
    assert_spared(&scene, &outcome, &secret);
}

#[test]
fn an_orphaning_between_the_read_and_the_write_is_not_undone() {
    let (scene, tap, owner, secret) = arrange();
    scene.apply(&secret).owner(&owner).gives(Created);
    let_the_collector_see(&scene, &[&secret]);

    let change = scene.apply(login("fake-two")).owner(&owner);
    let outcome = interrupted(&change, &tap, "patch secrets/login", || {
        orphan(&scene, &owner)
    });
    assert_spared(&scene, &outcome, &secret);
}

#[test]
fn an_orphaning_just_before_the_write_that_adopts_costs_no_object() {
    let (scene, tap, owner, secret) = arrange();
    scene.cluster.create("user", &secret);

    let adoption = scene.apply(&secret).owner(&owner).adopt();
    let outcome = interrupted(&adoption, &tap, "patch secrets/login", || {
        orphan(&scene, &owner)
    });
    outcome.has_error(Stale).says("shop").is_final();
    eventually("the Secret no longer refers to the owner", || {
        !owner_uids(&scene.cluster.get(&secret)).contains(&owner.uid())
    });
    let_the_collector_see(&scene, &[&secret]);
    assert_alive(&scene, &secret);

    let heir = new_owner(&scene, "heir");
    scene.apply(&secret).owner(&heir).adopt().gives(Configured);
    assert_eq!(owner_uids(&scene.cluster.get(&secret)), [heir.uid()]);
}

#[test]
fn an_object_that_never_had_the_reference_gets_none_to_an_owner_that_is_gone() {
    let (scene, _tap, owner, secret) = arrange();
    scene.apply(&secret).gives(Created);
    scene.cluster.delete(&owner);

    let call = scene.apply(&secret).owner(&owner);
    assert_spared(&scene, &call.clone().dry_run().send(), &secret);
    assert_spared(&scene, &call.send(), &secret);
}

#[test]
fn an_adopted_object_refers_to_its_owner_alone_and_goes_with_it() {
    let (scene, _tap, owner, secret) = arrange();
    scene.cluster.create("user", &secret);
    scene.apply(&secret).owner(&owner).adopt().gives(Configured);
    assert_eq!(owner_uids(&scene.cluster.get(&secret)), [owner.uid()]);

    scene.cluster.delete(&owner);
    eventually("the Secret is collected", || !scene.cluster.has(&secret));
}

#[test]
fn a_resync_does_not_read_the_owner() {
    let (scene, tap, owner, secret) = arrange();
    let call = scene.apply(&secret).owner(&owner);
    prove(&call);
    tap.take();

    call.gives(Unchanged);
    assert_eq!(tap.take_lines(), ["get secrets/login"]);
}

#[test]
fn only_the_fake_takes_a_made_up_owner_at_its_word() {
    let scene = scene();
    let identity = json!({"namespace": scene.namespace, "uid": "made-up"});
    let owner = note("shop").with_metadata(identity);
    scene.apply(login("fake-one")).gives(Created);

    let call = scene.apply(login("fake-one")).owner(&owner).prune("");
    if scene.plane.is_some() {
        call.fails(Stale).says("shop");
        return;
    }
    call.gives(Configured).has_no_warnings();
    assert_eq!(owner_uids(&scene.cluster.get(&login("any"))), ["made-up"]);

    until_ready(|| scene.finalize(&owner).succeeds());
    assert!(!scene.cluster.has(&login("any")));
}

#[test]
fn a_call_with_the_owners_old_uid_writes_nothing_and_the_set_still_prunes() {
    let (scene, tap) = scene_with_controllers().tapped();
    let case = Case::new(&scene, "loss-stale-owner-uid");
    let old = scene.cluster.create("user", &case.object(0));
    scene.cluster.delete(&old);
    let new = scene.cluster.create("user", &case.object(0));
    scene
        .apply(case.text(1))
        .owner(&new)
        .prune("")
        .gives(Created);
    tap.take();

    let stale = scene.apply(case.text(1)).owner(&old).prune("");
    stale.fails(Stale).says("owner").says("shop");
    assert_eq!(tap.take_writes(), [""; 0]);

    let_the_collector_see(&scene, &[&note("any")]);
    let outcome = scene.apply(case.text(2)).owner(&new).prune("").succeeds();
    outcome.of("Service/web").is(Deleted);
}

#[test]
fn a_set_passes_to_a_new_owner_of_the_same_name() {
    let scene = scene_with_controllers();
    let case = Case::new(&scene, "loss-stale-owner-uid");
    let old = scene.cluster.create("user", &case.object(0));
    scene
        .apply(case.text(1))
        .owner(&old)
        .prune("")
        .gives(Created);
    let_the_collector_see(&scene, &[&note("any"), &service("any")]);
    orphan(&scene, &old);

    let new = scene.cluster.create("user", &case.object(0));
    let outcome = scene.apply(case.text(2)).owner(&new).prune("").succeeds();
    outcome.has_actions(&[("ConfigMap/settings", Configured), ("Service/web", Deleted)]);

    scene.cluster.delete(&new);
    eventually("the member and the parent go with it", || {
        !scene.cluster.has(&settings("blue")) && bookkeeping(&scene).is_empty()
    });
}

#[test]
fn an_orphan_that_cannot_refer_to_its_owner_is_not_moved_to_a_renamed_set() {
    let (scene, tap, owner, _) = arrange();
    let class = storage_class(&scene.namespace);
    scene
        .apply(&class)
        .owner(&owner)
        .prune("old")
        .gives(Created);
    let before = scene.cluster.get(&class);
    let_the_collector_see(&scene, &[&note("any")]);

    let renamed = scene.apply(&class).owner(&owner).prune("new");
    let renamed = renamed.previously("", "old");
    let outcome = interrupted(&renamed, &tap, "list storageclasses", || {
        orphan(&scene, &owner);
    });

    outcome.has_error(Stale);
    assert_untouched(&scene, &before);
}

#[test]
fn an_object_that_cannot_refer_to_a_departing_owner_does_not_join_its_set() {
    let (scene, _tap, owner, secret) = arrange();
    let class = storage_class(&scene.namespace);
    let before = scene.cluster.create("user", &class);
    scene.apply(&secret).owner(&owner).prune("").gives(Created);
    pin(&scene.cluster, &owner);
    scene.cluster.delete(&owner);

    let adoption = scene.apply([&secret, &class]).owner(&owner).prune("");
    let outcome = adoption.adopt().send();
    outcome.has_error(Stale).says("is being deleted");

    until_ready(|| scene.finalize(&owner).succeeds());
    unpin(&scene.cluster, &owner);
    assert_untouched(&scene, &before);
}
