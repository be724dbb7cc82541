//! Applying to status and scale.

use applyd_api::v1::ExtractRequest;

use crate::prelude::*;

#[test]
fn spec_and_status_each_go_to_their_own_endpoint_and_the_ignored_part_is_warned_of() {
    let scene = scene();
    let case = Case::new(&scene, "status-silently-ignored");
    let status = |number| manifest(case.text(number)).subresource("status");
    scene.apply(case.text(1)).gives(Created);
    scene.apply(status(2)).fails(NotFound).says("sample");

    scene.apply(case.text(2)).gives(Created).warns("status");
    let outcome = scene.apply(status(3)).gives(Configured);
    assert_eq!(
        outcome
            .warns("spec")
            .has_changes(&[r#"+ .status: {"phase":"Hot"}"#])
            .result()
            .subresource,
        "status"
    );
    let live = scene.cluster.get(&case.object(2));
    assert_eq!(
        (&live["spec"]["litres"], &live["status"]["phase"]),
        (&json!(1), &json!("Hot"))
    );

    let request = ExtractRequest {
        subresource: "status".into(),
        ..extract_request(&scene, &live)
    };
    let of_status: Value =
        serde_json::from_str(&scene.applyd.extract(request).unwrap().object_json).unwrap();
    assert_eq!(
        (&of_status["spec"], &of_status["status"]),
        (&Value::Null, &live["status"])
    );
    let of_object = extract(&scene, &live);
    assert_eq!(
        (&of_object["spec"], &of_object["status"]),
        (&live["spec"], &Value::Null)
    );
}

#[test]
fn a_proof_for_the_object_says_nothing_about_its_status() {
    let scene = scene();
    let case = Case::new(&scene, "status-silently-ignored");
    install(&scene, &case.object(1));
    prove(&scene.apply(case.text(2)));
    let status = scene.apply(manifest(case.text(2)).subresource("status"));
    status.gives(Configured);
    prove(&status);

    scene
        .cluster
        .set_status(&case.object(2), json!({"phase": "Hot"}));
    status
        .force()
        .gives(Configured)
        .has_changes(&[r#".status.phase: "Hot" -> "Cold""#]);
}

#[test]
fn a_kind_without_the_subresource_is_told_from_a_missing_object() {
    let scene = scene();
    scene.apply(settings("blue")).gives(Created);
    for subresource in ["status", "scale"] {
        scene
            .apply(manifest(settings("blue")).subresource(subresource))
            .fails(Invalid)
            .says("subresource");
    }
}

#[test]
fn an_empty_status_is_not_worth_a_warning() {
    scene()
        .apply(deployment("shop").with(json!({"status": {}})))
        .gives(Created)
        .has_no_warnings();
}

#[test]
fn one_call_can_create_an_object_and_set_its_status() {
    let scene = scene_with_widgets();
    let sample = widget(&scene, json!({"size": 1}));
    let status = sample.with(json!({"spec": null, "status": {"phase": "Hot"}}));
    scene
        .apply([manifest(status).subresource("status"), manifest(&sample)])
        .succeeds();
    assert_eq!(scene.cluster.get(&sample)["status"]["phase"], "Hot");
}

#[test]
fn a_condition_keeps_its_transition_time_until_its_status_changes() {
    let scene = scene_with_widgets();
    let sample = scene.cluster.create("user", &widget(&scene, json!({})));
    let report = |condition: Value| {
        let status = json!({"spec": null, "status": {"conditions": [condition.with(json!({"type": "Ready"}))]}});
        scene.apply(manifest(widget(&scene, json!({})).with(status)).subresource("status"))
    };
    let time =
        || scene.cluster.get(&sample)["status"]["conditions"][0]["lastTransitionTime"].clone();
    let long_ago = "2020-01-01T00:00:00Z";
    report(json!({"status": "False", "lastTransitionTime": long_ago})).gives(Configured);
    let before = scene.cluster.get(&sample);

    report(json!({"status": "False"})).gives(Unchanged);
    assert_untouched(&scene, &before);
    report(json!({"status": "False", "reason": "Starting"})).gives(Configured);
    assert_eq!(time(), long_ago);

    report(json!({"status": "True"})).gives(Configured);
    assert!(time().as_str().unwrap() > long_ago);
    report(json!({"status": "True"})).gives(Unchanged);
}

#[test]
fn scale_changes_the_replicas_of_built_in_and_custom_kinds() {
    let scene = scene_with_widgets();
    for object in [deployment("shop"), widget(&scene, json!({}))] {
        let scale = |replicas| {
            let wanted = object
                .with(json!({"spec": null}))
                .with_spec(json!({"replicas": replicas}));
            scene
                .apply(manifest(wanted).subresource("scale"))
                .by("scaler")
        };
        scale(3).fails(NotFound);
        scene
            .apply(object.with_spec(json!({"replicas": 2})))
            .gives(Created);

        scale(3)
            .fails(Conflict)
            .has_conflicts(&["Blocked .spec.replicas: 2 -> 3, of operator (Apply)"]);
        scale(3)
            .force()
            .gives(Configured)
            .has_changes(&[".spec.replicas: 2 -> 3"]);
        scale(3).gives(Unchanged);
        assert_eq!(scene.cluster.get(&object)["spec"]["replicas"], 3);
    }
}

#[test]
fn a_subresource_gets_no_owner_reference_label_or_ownership_check() {
    let scene = scene_with_widgets();
    let users = scene.cluster.create("user", &widget(&scene, json!({})));
    let status = widget(&scene, json!({})).with(json!({"spec": null, "status": {"phase": "Hot"}}));
    let manifests = [
        manifest(status).subresource("status"),
        manifest(note("child")),
    ];
    scene
        .apply(manifests)
        .owner(&users)
        .prune("")
        .succeeds()
        .of("Widget/sample")
        .is(Configured);
    let metadata = &scene.cluster.get(&users)["metadata"];
    assert_eq!(
        (&metadata["ownerReferences"], &metadata["labels"]),
        (&Value::Null, &Value::Null)
    );

    scene
        .apply(note("child"))
        .owner(&users)
        .prune("")
        .gives(Unchanged);
    assert_alive(&scene, &users);
}

#[test]
fn migrating_the_scale_takes_nothing_from_a_manager_who_writes_in_between() {
    let (scene, tap) = scene().tapped();
    scene
        .apply(deployment("shop").with_spec(json!({"replicas": 1})))
        .gives(Created);
    scene.cluster.scale("old-scaler", &deployment("shop"), 2);
    let (cluster, mut writes) = (scene.cluster.clone(), 0);
    tap.intercept(move |request| {
        writes += usize::from(request.is_write());
        if request.is_write() && writes == 2 {
            cluster.scale("hpa", &deployment("shop"), 5);
        }
        None
    });
    let wanted = deployment("shop")
        .with(json!({"spec": null}))
        .with_spec(json!({"replicas": 3}));
    let call = scene
        .apply(manifest(wanted).subresource("scale"))
        .migrate_from("old-scaler");
    call.fails(Conflict).says("hpa");
    assert_eq!(
        scene.cluster.get(&deployment("shop"))["spec"]["replicas"],
        5
    );
}
