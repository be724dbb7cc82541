//! What Finalize removes, what it leaves, and in which order.

use crate::lifecycle::*;
use crate::prelude::*;

/// An owner that a finalizer keeps in place once it is deleted.
fn pinned_owner(scene: &Scene) -> Value {
    let owner = new_owner(scene, "shop");
    pin(&scene.cluster, &owner);
    owner
}

#[test]
fn every_set_of_the_owner_and_manager_goes_wherever_its_members_are() {
    let scene = scene();
    let (shop, blog) = (pinned_owner(&scene), new_owner(&scene, "blog"));
    let abroad = note(&scene.namespace).with_metadata(json!({"namespace": "default"}));
    let ours = [
        ("", login("fake-one")),
        ("web", deployment("web")),
        ("abroad", abroad),
        ("global", priority_class(&scene)),
    ];
    for (set, member) in &ours {
        scene.apply(member).owner(&shop).prune(set).gives(Created);
    }
    let others = [
        scene.apply(note("of-blog")).owner(&blog).prune("web"),
        scene
            .apply(note("of-backup"))
            .owner(&shop)
            .by("backup")
            .prune("web"),
        scene.apply(note("of-nobody")).prune("web"),
    ];
    for call in &others {
        call.gives(Created);
    }
    scene.cluster.delete(&shop);

    until_ready(|| scene.finalize(&shop).succeeds());
    for (_, member) in &ours {
        assert_eq!(scene.cluster.find(member), None);
    }
    for name in ["of-blog", "of-backup", "of-nobody"] {
        assert_alive(&scene, &note(name));
    }
    assert_eq!(bookkeeping(&scene).len(), others.len());
    scene.finalize(&shop).succeeds().is_ready().has_actions(&[]);
}

#[test]
fn a_cluster_scoped_owner_is_finalized_in_the_namespace_of_its_calls() {
    let scene = scene();
    let owner = scene.cluster.create("user", &priority_class(&scene));
    pin(&scene.cluster, &owner);
    scene
        .apply(note("member"))
        .owner(&owner)
        .prune("")
        .gives(Created);
    scene.cluster.delete(&owner);

    scene.finalize(&owner).gives(Deleted);
    until_ready(|| scene.finalize(&owner).succeeds());
    assert!(scene.cluster.list(&note("any")).is_empty());
}

#[test]
fn a_retained_object_stays_even_with_allow_data_loss() {
    let scene = scene();
    let owner = pinned_owner(&scene);
    let members = [
        manifest(note("member")),
        manifest(login("fake-one")).retain(),
    ];
    scene.apply(members).owner(&owner).prune("").gives(Created);
    let retained = scene.cluster.get(&login("fake-one"));
    scene.cluster.delete(&owner);

    until_ready(|| scene.finalize(&owner).allow_data_loss().succeeds());
    assert!(!scene.cluster.has(&note("member")));
    assert_untouched(&scene, &retained);
}

#[test]
fn a_claim_is_skipped_and_holds_nothing_up() {
    let scene = scene();
    let (owner, store) = (pinned_owner(&scene), claim("store", "1Gi"));
    let members = [&store, &note("member")];
    scene.apply(members).owner(&owner).prune("").gives(Created);
    scene.cluster.delete(&owner);

    let outcome = scene.finalize(&owner).succeeds();
    outcome
        .of("PersistentVolumeClaim/store")
        .is(Skipped)
        .warns("allow_data_loss");

    until_ready(|| scene.finalize(&owner).succeeds());
    assert!(!scene.cluster.has(&note("member")));
    assert_alive(&scene, &store);
}

#[test]
fn with_allow_data_loss_a_claim_goes() {
    let scene = scene_with_controllers();
    let (owner, store) = (pinned_owner(&scene), claim("store", "1Gi"));
    scene.apply(&store).owner(&owner).prune("").gives(Created);
    scene.cluster.delete(&owner);

    let call = scene.finalize(&owner).allow_data_loss();
    call.gives(Deleted);
    until_ready(|| call.succeeds());
    assert!(!scene.cluster.has(&store));
}

#[test]
fn a_dry_run_names_what_would_go_and_writes_nothing() {
    let (scene, tap) = scene().tapped();
    let owner = pinned_owner(&scene);
    let members = [note("member"), login("fake-one")];
    scene.apply(members).owner(&owner).prune("").gives(Created);
    scene.cluster.delete(&owner);
    tap.take();

    let outcome = scene.finalize(&owner).dry_run().succeeds();
    outcome.has_actions(&[("ConfigMap/member", Deleted), ("Secret/login", Deleted)]);
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn an_operator_stays_until_it_has_released_its_custom_resource() {
    let scene = scene_with_widgets();
    let owner = pinned_owner(&scene);
    let (operator, sample) = (deployment("operator"), widget(&scene, json!({"size": 1})));
    let parts = [&operator, &settings("blue")];
    scene
        .apply(parts)
        .owner(&owner)
        .prune("operator")
        .gives(Created);
    scene
        .apply(&sample)
        .owner(&owner)
        .prune("widgets")
        .gives(Created);
    pin(&scene.cluster, &sample);
    scene.cluster.delete(&owner);

    let held_back = [
        ("Deployment/operator", Skipped),
        ("ConfigMap/settings", Skipped),
    ];
    let first = scene.finalize(&owner).succeeds();
    first.is_pending().of("Widget/sample").is(Deleted);
    scene
        .finalize(&owner)
        .succeeds()
        .is_pending()
        .has_actions(&held_back);
    assert_alive(&scene, &operator);
    assert_alive(&scene, &settings("blue"));

    unpin(&scene.cluster, &sample);
    until_ready(|| scene.finalize(&owner).succeeds());
    assert!(!scene.cluster.has(&operator));
    assert!(scene.cluster.list(&note("any")).is_empty());
}

#[test]
fn it_needs_a_whole_owner_and_a_manager() {
    let scene = scene();
    let owner = pinned_owner(&scene);
    let without_uid = owner.with_metadata(json!({"uid": null}));

    scene
        .finalize(&owner)
        .with(|request| request.owner = None)
        .is_refused(Invalid)
        .says("owner");
    scene.finalize(&without_uid).is_refused(Invalid).says("uid");
    scene
        .finalize(&owner)
        .by("")
        .is_refused(Invalid)
        .says("manager");
}
