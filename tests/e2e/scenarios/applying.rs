//! Creating and changing objects, and what the results say.

use crate::prelude::*;

#[test]
fn an_object_is_created_then_unchanged_then_configured() {
    let scene = scene();
    let created = scene.apply(settings("blue")).gives(Created);
    let live = scene.cluster.get(&settings("blue"));
    let named = created.has_basis(Server).result().object.clone().unwrap();
    assert_eq!(
        (named.uid.as_str(), named.resource_version.as_str()),
        (live.uid(), live.version())
    );
    assert_eq!(live.managers(), ["operator Apply"]);

    scene
        .apply(settings("blue"))
        .gives(Unchanged)
        .has_changes(&[]);
    assert_untouched(&scene, &live);

    scene
        .apply(settings("green"))
        .gives(Configured)
        .has_changes(&[r#".data.colour: "blue" -> "green""#]);
    assert_eq!(scene.cluster.get(&live)["data"], json!({"colour": "green"}));
}

#[test]
fn nothing_of_applyds_own_is_stored_in_an_object() {
    let scene = scene();
    scene.apply(settings("blue")).gives(Created);
    let metadata = &scene.cluster.get(&settings("blue"))["metadata"];
    assert_eq!(
        (&metadata["labels"], &metadata["annotations"]),
        (&Value::Null, &Value::Null)
    );
}

#[test]
fn a_result_names_the_manifest_that_held_its_object() {
    let scene = scene();
    let two = format!("{}\n---\n{}", note("second"), note("third"));
    let outcome = scene
        .apply([manifest(note("first")), manifest(two)])
        .gives(Created);
    let index = |name| outcome.of(name).result().manifest_index;
    assert_eq!(
        ["ConfigMap/first", "ConfigMap/second", "ConfigMap/third"].map(index),
        [Some(0), Some(1), Some(1)]
    );
}

#[test]
fn objects_are_returned_only_on_request() {
    let scene = scene();
    assert_eq!(
        scene
            .apply(service("shop"))
            .gives(Created)
            .result()
            .object_json,
        ""
    );
    let returned = scene
        .apply(service("shop"))
        .return_objects()
        .gives(Unchanged)
        .object();
    assert_eq!(
        returned["spec"],
        scene.cluster.get(&service("shop"))["spec"]
    );
    assert!(returned["spec"]["clusterIP"].is_string());
}

#[test]
fn an_objects_own_namespace_comes_before_the_calls_and_that_before_the_credentials() {
    let scene = scene();
    let name = &scene.namespace;
    let in_default = note(name).with_metadata(json!({"namespace": "default"}));
    scene.apply(&in_default).gives(Created);
    assert!(scene.cluster.has(&in_default) && !scene.cluster.has(&note(name)));

    scene
        .apply(note(name))
        .with(|request| request.namespace.clear())
        .gives(Unchanged);
    scene.apply(note(name)).gives(Created);
}

#[test]
fn a_claim_service_and_secret_stay_unchanged_once_the_cluster_has_filled_them_in() {
    let scene = scene();
    let store =
        claim("store", "1Gi").with_spec(json!({"storageClassName": expandable_class(&scene)}));
    let objects = [&store, &service("shop"), &login("fake-one")];
    scene.apply(objects).gives(Created);
    bind(&scene, &store);
    let before = objects.map(|object| scene.cluster.get(object));

    scene.apply(objects).gives(Unchanged).has_changes(&[]);
    scene
        .apply(objects)
        .always_send()
        .gives(Unchanged)
        .has_changes(&[]);
    assert_eq!(
        objects.map(|object| scene.cluster.get(object).substance()),
        before.map(|live| live.substance())
    );
}

#[test]
fn a_crd_too_large_for_client_side_apply_applies() {
    let scene = scene();
    let mut crd = widget_crd(&scene);
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] =
        "word ".repeat(60_000).into();
    scene.apply(&crd).gives(Created);
    scene.apply(&crd).gives(Unchanged);
}

#[test]
fn coming_to_share_a_field_is_a_change_without_a_diff() {
    let scene = scene();
    scene.cluster.apply("other", &settings("blue"));
    scene
        .apply(settings("blue"))
        .gives(Configured)
        .has_changes(&[]);
    assert_eq!(
        scene.cluster.get(&settings("blue")).managers(),
        ["operator Apply", "other Apply"]
    );
}

#[test]
fn two_partial_applies_by_one_manager_undo_each_other_in_plain_sight() {
    let scene = scene();
    let case = Case::new(&scene, "one-manager-two-partials");
    scene
        .apply([case.text(1), case.text(2)])
        .is_refused(Invalid);
    assert!(!scene.cluster.has(&case.object(1)));

    prove(&scene.apply(case.text(1)));
    scene
        .apply(case.text(2))
        .gives(Configured)
        .has_change("- .data")
        .has_change("+ .metadata.finalizers");
    scene
        .apply(case.text(1))
        .gives(Configured)
        .has_change("+ .data")
        .has_change("- .metadata.finalizers");

    let finalizers = &case.object(2)["metadata"]["finalizers"];
    let both = extract(&scene, &case.object(1)).with_metadata(json!({"finalizers": finalizers}));
    let live = scene
        .apply(both)
        .return_objects()
        .gives(Configured)
        .object();
    assert_eq!(
        (&live["data"], &live["metadata"]["finalizers"]),
        (&json!({"colour": "blue"}), finalizers)
    );
}

#[test]
fn a_namespace_on_a_cluster_scoped_object_is_no_part_of_its_identity() {
    let scene = scene();
    let case = Case::new(&scene, "namespace-on-cluster-scoped");
    let created = scene.apply(case.text(1)).prune("roles").gives(Created);
    assert_eq!(created.result().object.as_ref().unwrap().namespace, "");

    scene
        .apply(case.text(2))
        .prune("roles")
        .succeeds()
        .has_actions(&[("ClusterRole/shop-reader", Unchanged)]);
    assert_alive(&scene, &case.object(2));
}

#[test]
fn odd_names_work_in_every_verb() {
    let scene = scene();
    let case = Case::new(&scene, "rbac-odd-names");
    scene
        .apply([case.text(1), case.text(2)])
        .prune("roles")
        .wait(PATIENCE)
        .gives(Created);
    for role in [case.object(1), case.object(2)] {
        assert_eq!(
            extract(&scene, &role)["metadata"]["name"],
            role["metadata"]["name"]
        );
        let patch = applyd_api::v1::patch_request::Patch::MergePatch(
            "metadata: {labels: {seen: here}}".into(),
        );
        scene
            .applyd
            .patch(patch_request(&scene, &role, patch))
            .unwrap();
        assert_eq!(
            scene.cluster.get(&role)["metadata"]["labels"]["seen"],
            "here"
        );
    }

    let pruned = scene.apply(note("other")).prune("roles").succeeds();
    pruned.of("Role/shop:leader__lock_a").is(Deleted);
    pruned.of("Role/Shop réad?all#1+2").is(Deleted);
    assert!(scene.cluster.list(&case.object(1)).is_empty());

    scene.apply(case.text(2)).gives(Created);
    scene.delete(case.text(2)).wait(PATIENCE).gives(Deleted);
}

#[test]
fn an_odd_manager_name_stays_text() {
    let scene = scene();
    let odd = r#"we "q" \ é&force=true: using v1"#;
    scene.apply(settings("blue")).by(odd).gives(Created);
    let blocked = scene.apply(settings("green")).fails(Conflict);
    assert_eq!(
        blocked
            .conflicts()
            .next()
            .unwrap()
            .manager
            .as_ref()
            .unwrap()
            .name,
        odd
    );
}

#[test]
fn an_object_that_is_being_deleted_is_applied_to_but_never_called_ready() {
    let scene = scene();
    let case = Case::new(&scene, "apply-during-and-after-delete");
    prove(&scene.apply(case.text(1)));
    scene.cluster.delete(&case.object(1));
    scene
        .apply(case.text(1))
        .gives(Unchanged)
        .has_readiness(ReadyState::Terminating);

    let changed = scene.apply(case.text(2)).gives(Configured);
    assert!(
        !changed
            .has_readiness(ReadyState::Terminating)
            .summary()
            .ready
    );
    scene
        .apply(case.text(2))
        .wait(Duration::from_millis(300))
        .fails(NotReady);

    let extracted = extract(&scene, &case.object(1));
    scene.apply(case.text(3)).gives(Configured);
    assert!(!scene.cluster.has(&extracted));

    scene.apply(&extracted).fails(Stale);
    assert!(!scene.cluster.has(&extracted));

    let reused = scene.cluster.create("user", &case.object(3));
    scene
        .apply(manifest(&extracted).recreate())
        .force()
        .fails(Stale);
    assert_untouched(&scene, &reused);
}

#[test]
fn the_server_describes_itself_and_its_cluster() {
    let scene = scene();
    let info = scene.applyd.info().unwrap();
    assert_eq!(info.version, env!("CARGO_PKG_VERSION"));
    assert_eq!(
        info.kubernetes_version,
        scene.cluster.read("/version").ok()["gitVersion"]
    );
    assert_eq!(info.fake, scene.plane.is_none());
    assert!(
        ["patch", "prune"]
            .iter()
            .all(|feature| info.features.contains(&feature.to_string()))
    );
    let limits = info.limits.unwrap();
    assert_eq!(
        (limits.max_call_bytes, limits.max_objects, limits.max_depth),
        (64 << 20, 10_000, 128)
    );
}
