//! Whose object it is: owner, adopt, retain and create_only.

use crate::prelude::*;

fn owner_uids(scene: &Scene, object: &Value) -> Vec<String> {
    let live = scene.cluster.get(object);
    let references = live["metadata"]["ownerReferences"]
        .as_array()
        .into_iter()
        .flatten();
    references
        .map(|reference| reference["uid"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_owner_becomes_the_controller_and_lends_its_namespace() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    let call = scene
        .apply(settings("blue"))
        .owner(&owner)
        .with(|request| request.namespace.clear());
    call.gives(Created);
    let reference = &scene.cluster.get(&settings("blue"))["metadata"]["ownerReferences"][0];
    assert_eq!(
        reference.with(json!({"blockOwnerDeletion": null})),
        controlled_by(&owner)["ownerReferences"][0]
    );
    call.gives(Unchanged);
}

#[test]
fn the_owners_deletion_collects_its_objects_but_not_the_retained_ones() {
    let scene = scene_with_controllers();
    let owner = new_owner(&scene, "owner");
    scene
        .apply([manifest(note("child")), manifest(note("kept")).retain()])
        .owner(&owner)
        .prune("")
        .gives(Created);
    scene.cluster.delete(&owner);
    eventually("the child and the set's parent are collected", || {
        let left = scene.cluster.list(&note("kept"));
        left.iter()
            .all(|map| ["kept", "kube-root-ca.crt"].contains(&reference(map).name.as_str()))
    });
    assert_alive(&scene, &note("kept"));
}

#[test]
fn a_users_object_is_not_ours_until_it_is_adopted() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    let users = scene.cluster.create("user", &settings("blue"));
    scene
        .apply(settings("blue"))
        .owner(&owner)
        .force()
        .fails(NotOwned)
        .says("adopt")
        .is_final();
    scene
        .apply(settings("blue"))
        .prune("shop")
        .force()
        .fails(NotOwned);
    scene
        .apply(settings("blue"))
        .owner(&owner)
        .dry_run()
        .fails(NotOwned);
    assert_untouched(&scene, &users);

    scene
        .apply(settings("blue"))
        .owner(&owner)
        .adopt()
        .gives(Configured);
    assert_eq!(owner_uids(&scene, &users), [owner.uid()]);
    scene.apply(settings("blue")).owner(&owner).gives(Unchanged);
}

#[test]
fn what_our_manager_applied_without_an_owner_is_ours_but_what_it_merely_created_is_not() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    scene.apply(note("applied")).gives(Created);
    scene.cluster.create(MANAGER, &note("created"));
    let outcome = scene
        .apply([note("applied"), note("created")])
        .owner(&owner)
        .fails(NotOwned);
    outcome.has_actions(&[
        ("ConfigMap/applied", Configured),
        ("ConfigMap/created", Failed),
    ]);
}

#[test]
fn nothing_admits_the_object_of_another_controller_or_set() {
    let scene = scene();
    let (ours, theirs) = (new_owner(&scene, "ours"), new_owner(&scene, "theirs"));
    scene
        .apply(note("controlled"))
        .owner(&theirs)
        .gives(Created);
    scene.apply(note("member")).prune("theirs").gives(Created);

    for name in ["controlled", "member"] {
        let before = scene.cluster.get(&note(name));
        let insistent = scene
            .apply(note(name))
            .adopt()
            .force()
            .migrate_from(MANAGER);
        insistent.clone().owner(&ours).fails(NotOwned);
        insistent.prune("ours").fails(NotOwned);
        scene
            .apply(manifest(note(name)).retain())
            .owner(&ours)
            .adopt()
            .fails(NotOwned);
        assert_untouched(&scene, &before);
    }
}

#[test]
fn an_owner_of_the_same_name_with_a_new_uid_is_another_owner() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    scene.apply(note("child")).owner(&owner).gives(Created);
    let successor = owner.with_metadata(json!({"uid": "11111111-2222-3333-4444-555555555555"}));
    scene
        .apply(note("child"))
        .owner(&successor)
        .adopt()
        .fails(NotOwned);
}

#[test]
fn an_object_that_a_user_creates_between_our_read_and_our_write_is_not_taken() {
    let (scene, tap) = scene().tapped();
    let (owner, cluster) = (new_owner(&scene, "owner"), scene.cluster.clone());
    tap.before("patch configmaps/settings", move || {
        drop(cluster.create("user", &settings("red")))
    });
    scene
        .apply(settings("blue"))
        .owner(&owner)
        .force()
        .fails(NotOwned);
    assert_eq!(
        scene.cluster.get(&settings("red")).managers(),
        ["user Update"]
    );
}

#[test]
fn an_object_that_a_user_replaces_between_our_read_and_our_write_is_not_taken() {
    let (scene, tap) = scene().tapped();
    let (owner, cluster) = (new_owner(&scene, "owner"), scene.cluster.clone());
    scene.apply(settings("blue")).owner(&owner).gives(Created);
    tap.before("patch configmaps/settings", move || {
        cluster.delete(&settings("blue"));
        cluster.create("user", &settings("red"));
    });
    scene
        .apply(settings("green"))
        .owner(&owner)
        .force()
        .fails(NotOwned);
    assert_eq!(
        scene.cluster.get(&settings("red")).managers(),
        ["user Update"]
    );
}

#[test]
fn an_object_that_cannot_refer_to_its_owner_needs_retain_or_prune() {
    let scene = scene();
    let owner = new_owner(&scene, "owner");
    let elsewhere = note(&scene.namespace).with_metadata(json!({"namespace": "default"}));
    for object in [elsewhere, storage_class(&scene.namespace)] {
        scene
            .apply(&object)
            .owner(&owner)
            .fails(Invalid)
            .says("retain");
        assert!(!scene.cluster.has(&object));

        scene
            .apply(manifest(&object).retain())
            .owner(&owner)
            .gives(Created);
        scene
            .apply(&object)
            .owner(&owner)
            .prune("")
            .succeeds()
            .warns("owner");
        assert_eq!(owner_uids(&scene, &object), [""; 0]);

        scene
            .apply(note("other"))
            .owner(&owner)
            .prune("")
            .succeeds();
        assert!(!scene.cluster.has(&object));
    }
}

#[test]
fn a_cluster_scoped_owner_can_own_objects_in_any_namespace() {
    let scene = scene();
    let owner = scene
        .cluster
        .create("user", &object(RBAC, "ClusterRole", &scene.namespace));
    scene
        .apply(note("child"))
        .owner(&owner)
        .prune("")
        .gives(Created)
        .has_no_warnings();
    assert_eq!(owner_uids(&scene, &note("child")), [owner.uid()]);
}

#[test]
fn retain_takes_away_the_reference_and_the_label_so_that_prune_passes_the_claim_by() {
    let scene = scene();
    let (owner, store) = (new_owner(&scene, "owner"), claim("store", "1Gi"));
    scene.apply(&store).owner(&owner).prune("").gives(Created);
    scene
        .apply(manifest(&store).retain())
        .owner(&owner)
        .prune("")
        .allow_data_loss()
        .gives(Configured);
    let metadata = &scene.cluster.get(&store)["metadata"];
    assert_eq!(
        (&metadata["ownerReferences"], &metadata["labels"][SET_LABEL]),
        (&Value::Null, &Value::Null)
    );
    scene
        .apply(manifest(&store).retain())
        .owner(&owner)
        .prune("")
        .gives(Unchanged);

    scene
        .apply(note("other"))
        .owner(&owner)
        .prune("")
        .allow_data_loss()
        .gives(Created);
    assert_alive(&scene, &store);
}

#[test]
fn retain_removes_our_reference_whoever_wrote_it_and_also_under_create_only() {
    let scene = scene();
    let (owner, friend) = (new_owner(&scene, "owner"), new_owner(&scene, "friend"));
    let theirs = controlled_by(&friend)["ownerReferences"][0].with(json!({"controller": null}));
    let references =
        json!({"ownerReferences": [controlled_by(&owner)["ownerReferences"][0], theirs]});
    let (plain, once) = (claim("plain", "1Gi"), claim("once", "1Gi"));
    for store in [&plain, &once] {
        scene.cluster.create(
            "OpenAPI-Generator",
            &store.with_metadata(references.clone()),
        );
    }

    let manifests = [
        manifest(&plain).retain(),
        manifest(claim("once", "9Gi")).retain().create_only(),
    ];
    let call = scene.apply(manifests).owner(&owner);
    call.clone().dry_run().gives(Configured);
    assert_eq!(owner_uids(&scene, &once).len(), 2);
    call.gives(Configured);
    assert_eq!(
        [owner_uids(&scene, &plain), owner_uids(&scene, &once)],
        [[friend.uid()]; 2]
    );
    assert_eq!(
        scene.cluster.get(&once)["spec"]["resources"],
        once["spec"]["resources"]
    );
    call.gives(Unchanged);
}

#[test]
fn a_retained_object_that_has_no_fields_to_own_can_be_applied_again() {
    let scene = scene();
    let bare = [
        object("v1", "ServiceAccount", "bare"),
        namespace(&format!("{}-own", scene.namespace)),
    ];
    let call = scene
        .apply(bare.map(|object| manifest(object).retain()))
        .prune("shop");
    call.gives(Created);
    call.gives(Unchanged);
}

#[test]
fn create_only_leaves_the_content_of_an_existing_object_alone() {
    let scene = scene();
    scene
        .apply(manifest(settings("blue")).create_only())
        .gives(Created);
    let edited = scene.cluster.patch(
        "person",
        &settings("blue"),
        json!({"data": {"colour": "red"}}),
    );
    let call = scene
        .apply(manifest(settings("green")).create_only())
        .force()
        .return_objects();
    assert_eq!(call.gives(Unchanged).object()["data"]["colour"], "red");
    assert_untouched(&scene, &edited);

    scene.cluster.delete(&edited);
    call.gives(Created);
}

#[test]
fn create_only_yields_to_whoever_was_faster() {
    let (scene, tap) = scene().tapped();
    let cluster = scene.cluster.clone();
    tap.before("patch configmaps/settings", move || {
        drop(cluster.apply(MANAGER, &settings("red")))
    });
    scene
        .apply(manifest(settings("blue")).create_only())
        .gives(Unchanged);
    assert_eq!(scene.cluster.get(&settings("red"))["data"]["colour"], "red");
}

#[test]
fn a_create_only_object_is_a_member_of_its_set_like_any_other() {
    let scene = scene();
    scene
        .apply(manifest(settings("blue")).create_only())
        .prune("shop")
        .gives(Created);
    scene
        .apply(manifest(settings("green")).create_only())
        .prune("shop")
        .gives(Unchanged);
    scene
        .apply(note("other"))
        .prune("shop")
        .succeeds()
        .of("ConfigMap/settings")
        .is(Deleted);
}
