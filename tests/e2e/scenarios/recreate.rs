//! Deleting and creating again, and all that must hold first.

use applyd_api::v1::Recreate;

use crate::prelude::*;

fn frozen(colour: &str) -> Value {
    settings(colour).with(json!({"immutable": true}))
}

fn with_data_loss() -> Recreate {
    Recreate {
        enabled: true,
        allow_data_loss: true,
        ..Default::default()
    }
}

#[test]
fn a_job_with_a_new_image_is_recreated_and_a_dry_run_says_so() {
    let scene = scene();
    let case = Case::new(&scene, "immutable-field-change");
    scene
        .apply(manifest(case.text(1)).recreate())
        .gives(Created);
    let before = scene.cluster.get(&case.object(1));
    let call = scene.apply(manifest(case.text(2)).recreate());
    let image = r#".spec.template.spec.containers[name="main"].image: "example.invalid/seed:1" -> "example.invalid/seed:2""#;

    call.clone().dry_run().gives(Recreated).has_change(image);
    assert_untouched(&scene, &before);
    call.gives(Recreated).has_change(image);
    let after = scene.cluster.get(&before);
    assert_eq!(after.container()["image"], "example.invalid/seed:2");
    assert_ne!(after.uid(), before.uid());
    call.gives(Unchanged);
}

#[test]
fn a_change_that_can_be_applied_is_applied() {
    let scene = scene();
    scene.apply(settings("blue")).gives(Created);
    scene
        .apply(manifest(settings("green")).recreate())
        .gives(Configured);
}

#[test]
fn the_mere_presence_of_the_option_is_no_consent() {
    let scene = scene();
    let before = scene.cluster.apply(MANAGER, &frozen("blue"));
    let disabled = Recreate {
        enabled: false,
        ..with_data_loss()
    };
    scene
        .apply(manifest(frozen("green")).recreate_with(disabled))
        .force()
        .fails(Immutable)
        .says("recreate");
    assert_untouched(&scene, &before);
}

#[test]
fn a_typo_never_deletes() {
    let scene = scene();
    let before = [job("seed"), deployment("shop"), frozen("blue")]
        .map(|it| scene.cluster.apply(MANAGER, &it));
    let typos = [
        job("seed").with_container(json!({"image": null})),
        job("seed").with_container(json!({"imag": "example.invalid/app:2"})),
        job("seed")
            .with_container(json!({"image": "example.invalid/app:2"}))
            .with_spec(json!({"parallelism": -1})),
        // The server calls the selector immutable, but no Deployment can be created without one.
        deployment("shop").with_spec(json!({"selector": null})),
        frozen("green").with(json!({"data": {"not a key": "1"}})),
    ];
    for typo in typos {
        scene
            .apply(manifest(typo).recreate_with(with_data_loss()))
            .force()
            .fails(Invalid);
    }
    before
        .iter()
        .for_each(|object| assert_untouched(&scene, object));
}

#[test]
fn a_conflict_is_no_reason_to_recreate() {
    let scene = scene();
    let before = scene.cluster.apply("other", &frozen("blue"));
    scene
        .apply(manifest(frozen("green")).recreate())
        .fails(Conflict);
    assert_untouched(&scene, &before);
}

#[test]
fn an_object_that_holds_data_needs_allow_data_loss() {
    let scene = scene();
    let deleting = json!({
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
        "volumeClaimTemplates": [claim("store", "1Gi")],
    });
    let changes = [
        (
            claim("store", "1Gi"),
            json!({"accessModes": ["ReadWriteMany"]}),
        ),
        (
            stateful_set("db").with_spec(deleting),
            json!({"serviceName": "other"}),
        ),
        (widget_crd(&scene), json!({"scope": "Cluster"})),
    ];
    for (object, change) in changes {
        let uid = scene
            .apply(&object)
            .gives(Created)
            .result()
            .object
            .clone()
            .unwrap()
            .uid;
        scene
            .apply(manifest(object.with_spec(change)).recreate())
            .force()
            .fails(Immutable)
            .says("allow_data_loss");
        assert_alive(&scene, &object);
        assert_eq!(scene.cluster.get(&object).uid(), uid);
    }
}

#[test]
fn with_allow_data_loss_a_claim_is_recreated() {
    let scene = scene_with_controllers();
    scene.apply(claim("store", "1Gi")).gives(Created);
    let shared = claim("store", "1Gi").with_spec(json!({"accessModes": ["ReadWriteMany"]}));
    scene
        .apply(manifest(&shared).recreate_with(with_data_loss()))
        .gives(Recreated);
    assert_eq!(
        scene.cluster.get(&shared)["spec"]["accessModes"],
        json!(["ReadWriteMany"])
    );
}

#[test]
fn a_claim_that_only_waits_to_be_bound_is_not_recreated_for_a_resize() {
    let scene = scene();
    let before = scene.cluster.apply(MANAGER, &claim("store", "1Gi"));
    scene
        .apply(manifest(claim("store", "2Gi")).recreate())
        .fails(Immutable);
    assert_untouched(&scene, &before);
}

#[test]
fn orphan_dependents_leaves_what_the_old_object_owned() {
    let scene = scene_with_controllers();
    let db = stateful_set("db").with_spec(json!({"replicas": 0}));
    let old = scene.apply(&db).return_objects().gives(Created).object();
    let dependent = scene.cluster.create(
        "controller",
        &note("dependent").with_metadata(controlled_by(&old)),
    );
    let_the_garbage_collector_catch_up(&scene);

    let orphaning = Recreate {
        enabled: true,
        orphan_dependents: true,
        ..Default::default()
    };
    scene
        .apply(manifest(db.with_spec(json!({"serviceName": "other"}))).recreate_with(orphaning))
        .gives(Recreated);
    assert_eq!(
        scene.cluster.get(&dependent)["metadata"]["ownerReferences"],
        Value::Null
    );
}

#[test]
fn keep_live_values_are_carried_over_whoever_owns_them() {
    let scene = scene();
    scene
        .apply([login("fake-one"), stateful_set("db")])
        .gives(Created);
    scene.cluster.scale("autoscaler", &stateful_set("db"), 5);

    let secret = manifest(login("fake-two").with(json!({"type": "example.com/other"})));
    let db = manifest(stateful_set("db").with_spec(json!({"serviceName": "other", "replicas": 1})));
    let call = scene.apply([
        secret.rule(".data.password", KeepLive).recreate(),
        db.rule(".spec.replicas", KeepLive).recreate(),
    ]);
    call.gives(Recreated).hides(&base64("fake-one"));
    assert_eq!(
        scene.cluster.get(&login(""))["data"]["password"],
        base64("fake-one")
    );
    assert_eq!(
        scene.cluster.get(&stateful_set("db"))["spec"]["replicas"],
        5
    );
}

#[test]
fn a_name_reused_just_before_the_delete_is_spared() {
    let (scene, tap) = scene().tapped();
    let (owner, cluster) = (new_owner(&scene, "owner"), scene.cluster.clone());
    scene.apply(frozen("blue")).owner(&owner).gives(Created);
    tap.before("delete configmaps/settings", move || {
        cluster.delete(&frozen("blue"));
        cluster.create("user", &frozen("red"));
    });
    let outcome = scene
        .apply(manifest(frozen("green")).recreate())
        .owner(&owner)
        .force()
        .send();
    outcome.is(Failed);
    assert_eq!(scene.cluster.get(&frozen("red"))["data"]["colour"], "red");
}

#[test]
fn the_owner_is_never_recreated() {
    let scene = scene();
    let owner = scene.cluster.apply(MANAGER, &frozen("blue"));
    scene
        .apply(manifest(frozen("green")).recreate())
        .owner(&owner)
        .fails(Immutable)
        .says("owner");
    assert_untouched(&scene, &owner);
}

#[test]
fn a_dry_run_shows_that_what_others_added_is_lost() {
    let scene = scene();
    scene.apply(frozen("blue")).gives(Created);
    scene.cluster.patch(
        "person",
        &frozen("blue"),
        json!({"metadata": {"labels": {"theirs": "1"}}}),
    );
    let call = scene.apply(manifest(frozen("green")).recreate());
    let preview = call.clone().dry_run().gives(Recreated).changes();
    assert_eq!(preview.len(), 2, "{preview:?}");
    assert_eq!(call.gives(Recreated).changes(), preview);
}

#[test]
fn a_yielded_value_is_carried_over() {
    let scene = scene();
    let database =
        |service| stateful_set("db").with_spec(json!({"replicas": 1, "serviceName": service}));
    scene.apply(database("old")).gives(Created);
    scene.cluster.scale("person", &database("old"), 3);
    scene
        .apply(
            manifest(database("new"))
                .rule(".spec.replicas", Yield)
                .recreate(),
        )
        .gives(Recreated);
    assert_eq!(scene.cluster.get(&database("new"))["spec"]["replicas"], 3);
}
