//! Fields that cannot change, and changes that only seem impossible.

use crate::prelude::*;

#[test]
fn a_jobs_template_is_immutable_and_the_error_does_not_repeat_it() {
    let scene = scene();
    let case = Case::new(&scene, "immutable-field-change");
    scene.apply(case.text(1)).gives(Created);
    let before = scene.cluster.get(&case.object(1));

    let outcome = scene.apply(case.text(2)).force().fails(Immutable);
    outcome
        .at(&[r#".spec.template.spec.containers[name="main"].image"#])
        .is_final()
        .hides("fake-token");
    assert!(outcome.error().message.len() < 400, "{outcome}");
    assert_untouched(&scene, &before);
}

#[test]
fn a_service_cannot_become_headless() {
    let scene = scene();
    let case = Case::new(&scene, "immutable-field-change");
    scene.apply(case.text(4)).gives(Created);
    scene
        .apply(case.text(5))
        .force()
        .fails(Immutable)
        .at(&[".spec.clusterIP"])
        .is_final();
}

#[test]
fn the_very_field_is_named_however_the_server_words_it() {
    let scene = scene_with_widgets();
    let role_ref =
        json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "reader"});
    let binding = object(RBAC, "RoleBinding", "readers").with(json!({"roleRef": role_ref}));
    let pod = object("v1", "Pod", "single")
        .with_spec(deployment("a")["spec"]["template"]["spec"].clone());
    let selector = json!({"selector": {"matchLabels": {"app": "new"}}, "template": {"metadata": {"labels": {"app": "new"}}}});
    let changes = [
        (
            deployment("shop"),
            json!({"spec": selector}),
            ".spec.selector",
        ),
        (
            stateful_set("db"),
            json!({"spec": {"serviceName": "other", "replicas": 2}}),
            ".spec.serviceName",
        ),
        (
            claim("store", "1Gi"),
            json!({"spec": {"accessModes": ["ReadWriteMany"]}}),
            ".spec.accessModes",
        ),
        (
            settings("blue").with(json!({"immutable": true})),
            json!({"data": {"colour": "red"}}),
            ".data",
        ),
        (
            login("fake-one"),
            json!({"type": "example.com/other"}),
            ".type",
        ),
        (binding, json!({"roleRef": {"name": "writer"}}), ".roleRef"),
        (
            pod,
            json!({"spec": {"restartPolicy": "Never"}}),
            ".spec.restartPolicy",
        ),
        (
            widget(&scene, json!({"serial": "1"})),
            json!({"spec": {"serial": "2"}}),
            ".spec.serial",
        ),
    ];
    for (object, change, field) in changes {
        scene.apply(&object).gives(Created);
        let outcome = scene.apply(object.with(change)).fails(Immutable);
        assert!(
            matches!(&outcome.is_final().error().paths[..], [path] if path.starts_with(field)),
            "{outcome}"
        );
    }
}

#[test]
fn a_claim_grows_once_it_is_bound_but_never_shrinks_or_changes_class() {
    let scene = scene();
    let class = expandable_class(&scene);
    let store = |size| claim("store", size).with_spec(json!({"storageClassName": class}));
    let size = ".spec.resources.requests.storage";
    scene.apply(store("2Gi")).gives(Created);
    scene
        .apply(store("3Gi"))
        .fails(Immutable)
        .at(&[size])
        .is_retryable();

    bind(&scene, &store("2Gi"));
    scene
        .apply(store("3Gi"))
        .gives(Configured)
        .has_changes(&[&format!(r#"{size}: "2Gi" -> "3Gi""#)]);
    scene
        .apply(store("1Gi"))
        .fails(Immutable)
        .at(&[size])
        .is_final();
    let reclassed = store("4Gi").with_spec(json!({"storageClassName": "other"}));
    scene
        .apply(reclassed)
        .fails(Immutable)
        .at(&[".spec.storageClassName"])
        .is_final();
}

#[test]
fn rolling_update_to_recreate_simply_works() {
    let scene = scene();
    let case = Case::new(&scene, "strategy-to-recreate");
    scene.apply(case.text(1)).gives(Created);
    let before = scene.cluster.get(&case.object(1));

    let preview = scene.apply(case.text(2)).dry_run().gives(Configured);
    assert_untouched(&scene, &before);
    let outcome = scene.apply(case.text(2)).gives(Configured);
    outcome
        .has_change(r#".spec.strategy.type: "RollingUpdate" -> "Recreate""#)
        .has_change("- .spec.strategy.rollingUpdate");
    assert_eq!(preview.changes(), outcome.changes());
    let after = scene.cluster.get(&before);
    assert_eq!(
        (&after["spec"]["strategy"], after.uid()),
        (&json!({"type": "Recreate"}), before.uid())
    );
    assert_eq!(after.managers(), ["operator Apply"]);

    scene.apply(case.text(1)).gives(Configured);
    assert_eq!(
        scene.cluster.get(&before)["spec"]["strategy"],
        before["spec"]["strategy"]
    );
}

#[test]
fn a_new_image_never_rolls_out_under_the_strategy_that_is_being_left() {
    let scene = scene();
    scene.apply(deployment("shop")).gives(Created);
    let next = deployment("shop").with_spec(json!({"strategy": {"type": "Recreate"}}));
    let live = scene
        .apply(next.with_container(json!({"image": "example.invalid/app:2"})))
        .return_objects();
    // One new generation: the image and the strategy changed in the same write.
    assert_eq!(live.gives(Configured).object()["metadata"]["generation"], 2);
}

#[test]
fn an_unowned_default_does_not_block_a_stateful_set_either() {
    let scene = scene();
    scene.apply(stateful_set("db")).gives(Created);
    let on_delete = json!({"type": "OnDelete"});
    scene
        .apply(stateful_set("db").with_spec(json!({"updateStrategy": on_delete})))
        .gives(Configured);
    assert_eq!(
        scene.cluster.get(&stateful_set("db"))["spec"]["updateStrategy"],
        on_delete
    );
}

#[test]
fn a_blocking_value_that_someone_chose_is_not_taken_for_a_default() {
    let scene = scene();
    scene.apply(deployment("shop")).gives(Created);
    let surge = json!({"spec": {"strategy": {"rollingUpdate": {"maxSurge": 3}}}});
    let before = scene.cluster.patch("person", &deployment("shop"), surge);
    let recreate = deployment("shop").with_spec(json!({"strategy": {"type": "Recreate"}}));
    scene.apply(recreate).fails(Invalid).says("person");
    assert_eq!(scene.cluster.get(&before).substance(), before.substance());
}

#[test]
fn an_object_in_a_custom_resource_can_be_emptied() {
    let scene = scene();
    let case = Case::new(&scene, "emptied-object-becomes-null");
    scene.apply([case.text(1), case.text(2)]).gives(Created);
    scene
        .apply(case.text(3))
        .gives(Configured)
        .has_changes(&["- .spec.backup.nightly: true"]);

    let live = scene.cluster.get(&case.object(3));
    assert_eq!(live["spec"], json!({"title": "books", "backup": {}}));
    assert_eq!(live.managers(), ["operator Apply"]);
    scene.apply(case.text(3)).gives(Unchanged);
}
