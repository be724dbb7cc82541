//! Taking over one object, or a whole set under its former name.

use crate::lifecycle::*;
use crate::prelude::*;

#[test]
fn adopt_on_one_object_takes_over_no_other() {
    let scene = scene();
    let theirs = scene.cluster.create("user", &note("theirs"));
    scene.cluster.create("user", &note("meant"));

    let call = scene.apply([manifest(note("meant")).adopt(), manifest(note("theirs"))]);
    call.is_refused(Invalid)
        .says("adopt needs an owner or prune");
    let outcome = call.prune("shop").fails(NotOwned);
    outcome.has_actions(&[
        ("ConfigMap/meant", Configured),
        ("ConfigMap/theirs", Failed),
    ]);
    assert_untouched(&scene, &theirs);
}

#[test]
fn a_renamed_set_and_manager_keep_their_objects_and_prune_the_rest() {
    let scene = scene();
    let owner = new_owner(&scene, "site");
    let apply = |data: Value| {
        let objects = [
            manifest(config_map("settings", data)),
            manifest(note("once")).create_only(),
            manifest(note("kept")).retain(),
        ];
        scene.apply(objects).owner(&owner)
    };

    let old = apply(json!({"colour": "blue", "size": "1"}))
        .by("former")
        .prune("old");
    old.with(|it| it.manifests.push(manifest(service("dropped"))))
        .gives(Created);
    let before = scene.cluster.get(&settings("any"));

    let call = apply(json!({"colour": "green"}))
        .prune("new")
        .previously("former", "old");
    call.clone()
        .dry_run()
        .succeeds()
        .of("Service/dropped")
        .is(Deleted);
    assert_untouched(&scene, &before);

    call.succeeds().of("Service/dropped").is(Deleted);
    let after = scene.cluster.get(&before);
    assert_eq!(
        (after.uid(), &after["data"]),
        (before.uid(), &json!({"colour": "green"}))
    );
    assert_eq!(after.managers(), ["operator Apply"]);
    assert_eq!(
        scene.cluster.list(&before).len(),
        4,
        "three objects and one parent"
    );
    call.gives(Unchanged);

    scene
        .apply(note("other"))
        .owner(&owner)
        .prune("new")
        .succeeds();
    assert_eq!(names_of(&scene, &before), ["kept", "other"]);
}

#[test]
fn a_previous_set_is_pruned_no_sooner_than_the_present_one() {
    let scene = scene();
    scene
        .apply([deployment("blue"), claim("data", "1Gi")])
        .prune("old")
        .gives(Created);

    let call = scene
        .apply(deployment("green"))
        .prune("new")
        .when_ready()
        .previously("", "old");
    call.succeeds().of("Deployment/blue").waits_for("green");

    roll_out(&scene.cluster, &deployment("green"));
    let outcome = call.succeeds();
    outcome.of("Deployment/blue").is(Deleted);
    outcome.of("PersistentVolumeClaim/data").is(Skipped);
    call.previously("", "new").is_refused(Invalid);
}

#[test]
fn an_object_moves_between_sets_by_way_of_retain() {
    let scene = scene();
    let case = Case::new(&scene, "move-between-sets");
    scene
        .apply([case.text(1), case.text(2)])
        .prune("old")
        .gives(Created);
    let before = scene.cluster.get(&case.object(1));

    let moved = scene.apply(case.text(1)).prune("new");
    let refusal = moved.clone().adopt().force().fails(NotOwned);
    refusal
        .says("first apply it with retain")
        .says("would delete it");

    scene
        .apply([manifest(case.text(1)).retain(), manifest(case.text(2))])
        .prune("old")
        .succeeds();
    moved.gives(Configured);
    scene.apply(case.text(2)).prune("old").gives(Unchanged);
    assert_eq!(scene.cluster.get(&before).uid(), before.uid());
}

#[test]
fn an_object_moves_between_owners_by_way_of_retain() {
    let scene = scene();
    let [old, new] = ["old", "new"].map(|name| new_owner(&scene, name));
    scene.apply(login("made-up")).owner(&old).gives(Created);
    let before = scene.cluster.get(&login("any"));

    let moved = scene.apply(manifest(login("made-up")).adopt()).owner(&new);
    moved.fails(NotOwned).says("first apply it with retain");
    scene
        .apply(manifest(login("made-up")).retain())
        .owner(&old)
        .gives(Configured);
    moved.gives(Configured);

    let after = scene.cluster.get(&before);
    assert_eq!(after.uid(), before.uid());
    assert_eq!(after["metadata"]["ownerReferences"][0]["uid"], new.uid());
}

#[test]
fn the_default_account_is_the_callers_only_in_the_callers_namespace() {
    let scene = scene();
    let home = format!("{}-shop", scene.namespace);
    let text = Case::new(&scene, "default-account-of-new-namespace")
        .text(1)
        .replace("shop", &home);
    let account = object("v1", "ServiceAccount", "default");

    scene.apply(namespace(&home)).prune("shop").gives(Created);
    scene
        .cluster
        .in_namespace(&home)
        .apply("controller", &account);
    scene
        .apply(&text)
        .prune("shop")
        .succeeds()
        .of("ServiceAccount/default")
        .is(Configured);

    scene.cluster.apply("controller", &account);
    scene.apply(&account).prune("other").fails(NotOwned);
}

#[test]
fn a_previous_set_keeps_its_parent_while_a_member_waits() {
    let scene = scene();
    scene.apply(service("front")).prune("old").gives(Created);

    let objects = [
        manifest(job("migrate")),
        manifest(service("front")).after("Job/migrate"),
    ];
    let renamed = scene.apply(objects).prune("new").previously("", "old");
    renamed.succeeds().of("Service/front").waits_for("migrate");

    let without = scene
        .apply(job("migrate"))
        .prune("new")
        .previously("", "old");
    without.succeeds().of("Service/front").is(Deleted);
}

#[test]
fn a_member_of_a_previous_set_that_is_in_the_way_goes_first() {
    let scene = scene();
    scene.apply(service("front")).prune("old").gives(Created);
    let address = &scene.cluster.get(&service("front"))["spec"]["clusterIP"];

    let renamed = scene
        .apply(service("shop").with_spec(json!({"clusterIP": address})))
        .prune("new")
        .previously("", "old");
    renamed.fails(Invalid).says("front is in the way");
    renamed
        .blockers_first()
        .succeeds()
        .has_actions(&[("Service/front", Deleted), ("Service/shop", Created)]);
}

#[test]
fn a_recreate_that_the_previous_manager_began_is_finished_with_its_kept_values() {
    let scene = scene();
    let secret = |password: &str, kind: &str| {
        manifest(login(password).with(json!({"type": kind})))
            .rule(".data.password", KeepLive)
            .recreate()
    };
    let first = scene.apply(secret("fake-one", "Opaque"));
    first.by("former").prune("shop").gives(Created);

    let (cut_off, tap) = scene.tapped();
    refuse_the_create(&tap, "secrets/login");
    let changed = cut_off.apply(secret("fake-two", "example.com/other"));
    changed.by("former").prune("shop").fails(Forbidden);
    assert!(!scene.cluster.has(&login("any")));

    let stranger = scene.apply(secret("fake-four", "Opaque")).by("another");
    stranger.fails(Stale).says("\"former\" is recreating it");

    scene
        .apply(secret("fake-three", "example.com/other"))
        .prune("shop")
        .previously("former", "shop")
        .succeeds();
    let after = scene.cluster.get(&login("any"));
    assert_eq!(after["data"]["password"], base64("fake-one"));
    assert_eq!(names_of(&scene, &after), ["login"]);
}

#[test]
fn an_orphaning_keeps_the_values_of_a_recreate_that_the_previous_set_began() {
    let scene = scene_with_controllers();
    let owner = new_owner(&scene, "shop");
    let secret = |password: &str, kind: &str| {
        manifest(login(password).with(json!({"type": kind})))
            .rule(".data.password", KeepLive)
            .recreate()
    };
    let changed = || secret("fake-two", "example.com/other");
    let first = scene.apply(secret("fake-one", "Opaque"));
    first.owner(&owner).prune("old").gives(Created);

    let (cut_off, tap) = scene.tapped();
    refuse_the_create(&tap, "secrets/login");
    let recreate = cut_off.apply(changed()).owner(&owner);
    recreate.prune("old").fails(Forbidden);

    pin(&scene.cluster, &owner);
    let_the_collector_see(&scene, &[&note("any"), &login("any")]);
    orphan(&scene, &owner);
    let renamed = scene.apply(changed()).prune("new").previously("", "old");
    renamed.clone().owner(&owner).dry_run().fails(Stale);
    renamed.clone().owner(&owner).fails(Stale);
    until_ready(|| scene.finalize(&owner).succeeds());
    unpin(&scene.cluster, &owner);

    let successor = new_owner(&scene, "shop");
    renamed.owner(&successor).succeeds();
    let after = scene.cluster.get(&login("any"));
    assert_eq!(after["data"]["password"], base64("fake-one"));
}

#[test]
fn a_call_that_is_overtaken_prunes_nothing_of_a_previous_set() {
    let scene = scene();
    scene.apply(service("front")).prune("old").gives(Created);
    let [old_parent] = &scene.cluster.list(&note("any"))[..] else {
        panic!("the set has one parent");
    };

    let (slow, tap) = scene.tapped();
    let name = old_parent["metadata"]["name"].as_str().unwrap();
    let mut hold = tap.hold(&format!("get configmaps/{name}"));
    thread::scope(|scope| {
        let earlier = slow.apply(note("first")).prune("new").previously("", "old");
        let earlier = scope.spawn(move || earlier.fails(Stale));
        hold.wait();

        let objects = [
            manifest(job("migrate")),
            manifest(service("front")).after("Job/migrate"),
        ];
        let later = scene.apply(objects).prune("new").previously("", "old");
        later.succeeds().of("Service/front").waits_for("migrate");

        hold.release();
        earlier.join().unwrap().is_retryable();
    });
    assert!(scene.cluster.has(&service("front")));
}

#[test]
fn a_member_whose_take_over_stopped_half_way_is_still_pruned() {
    let scene = scene();
    let old = scene.apply(service("front")).by("former").prune("shop");
    old.gives(Created);

    // Neither the apply nor the undoing gets through.
    let (cut_off, tap) = scene.tapped();
    let mut writes = 0;
    tap.intercept(move |request| {
        let is_ours = request.line() == "patch services/front";
        writes += usize::from(is_ours);
        (is_ours && writes > 1).then(|| Reply::failure(403, "Forbidden", "cut off"))
    });
    let renamed = cut_off.apply(service("front")).prune("shop");
    renamed.previously("former", "shop").fails(Forbidden);
    let front = scene.cluster.get(&service("front"));
    assert_eq!(front.managers(), ["operator Apply"]);

    let without = scene.apply(note("other")).prune("shop");
    let outcome = without.previously("former", "shop").succeeds();
    outcome.of("Service/front").is(Deleted);
}

#[test]
fn a_member_loses_the_fence_label_that_it_had_in_the_previous_set() {
    let scene = scene();
    scene.apply(service("front")).prune("old").gives(Created);
    let fenced = json!({"metadata": {"labels": {"applyd.io/fence": "0123"}}});
    let front = scene
        .cluster
        .patch("applyd-applyset", &service("front"), fenced);

    let renamed = scene.apply(service("front")).prune("new");
    renamed.previously("", "old").gives(Configured);
    let labels = &scene.cluster.get(&front)["metadata"]["labels"];
    assert_eq!(labels["applyd.io/fence"], Value::Null);
}

#[test]
fn a_prune_of_a_previous_set_keeps_out_a_call_for_an_older_generation() {
    let scene = scene();
    let owner = new_owner(&scene, "site");
    let old = scene.apply(service("front")).owner(&owner).prune("old");
    old.gives(Created);

    let renamed = |objects: Vec<Value>, generation| {
        let call = scene.apply(objects).owner(&owner).prune("new");
        call.owner_generation(generation)
    };
    renamed(vec![note("page")], 1).gives(Created);
    let newer = renamed(vec![note("page")], 3).previously("", "old");
    newer.succeeds().of("Service/front").is(Deleted);

    let older = renamed(vec![note("page"), service("front")], 2);
    older.is_refused(Stale).says("already has generation 3");
}
