//! Taking over one object, or a whole set under its former name.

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
