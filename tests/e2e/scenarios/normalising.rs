//! The few things that applyd changes in a manifest before it sends it.

use crate::prelude::*;

#[test]
fn two_spellings_of_a_quantity_are_one_value() {
    let scene = scene();
    let case = Case::new(&scene, "quantity-spelling");
    scene.apply(case.text(1)).gives(Created);
    scene.apply(case.text(1)).gives(Unchanged).has_changes(&[]);
    scene
        .apply(case.text(2))
        .by("other")
        .gives(Configured)
        .has_changes(&[]);
    scene
        .apply(case.text(1))
        .gives(Unchanged)
        .has_conflicts(&[]);
}

#[test]
fn quantities_do_not_conflict_with_their_stored_form_in_any_kind() {
    let scene = scene();
    let quota = object("v1", "ResourceQuota", "budget")
        .with_spec(json!({"hard": {"cpu": 0.5, "pods": "1000"}}));
    let objects = [
        Case::new(&scene, "quantity-spelling").object(1),
        claim("store", "1024Mi"),
        quota,
    ];
    for object in &objects {
        scene.cluster.create("legacy", object);
    }
    scene
        .apply(&objects)
        .gives(Configured)
        .has_conflicts(&[])
        .has_changes(&[]);
}

#[test]
fn a_string_that_only_looks_like_a_quantity_is_left_alone() {
    let scene = scene_with_widgets();
    let objects = [
        config_map("settings", json!({"cpu": "2000m"})),
        widget(&scene, json!({"colour": "2048Mi"})),
    ];
    scene.apply(&objects).gives(Created);
    assert_eq!(scene.cluster.get(&objects[0])["data"]["cpu"], "2000m");
    assert_eq!(scene.cluster.get(&objects[1])["spec"]["colour"], "2048Mi");
}

#[test]
fn a_null_is_dropped_unless_the_field_is_nullable() {
    let scene = scene();
    let case = Case::new(&scene, "serializer-nulls");
    scene.apply([case.text(1), case.text(2)]).gives(Created);
    assert_eq!(
        scene.cluster.get(&case.object(2))["spec"],
        json!({"colour": "red", "timer": null})
    );
    scene.apply(case.text(2)).gives(Unchanged);
}

#[test]
fn a_null_takes_no_field_from_its_owner_even_with_force() {
    let scene = scene();
    let case = Case::new(&scene, "serializer-nulls");
    scene.apply(case.text(3)).by("other").gives(Created);
    let outcome = scene.apply(case.text(4)).gives(Configured);
    outcome
        .has_conflicts(&[])
        .has_changes(&[r#"+ .metadata.labels: {"team":"blue"}"#]);
    scene.apply(case.text(4)).force().gives(Unchanged);
    assert_eq!(scene.cluster.get(&case.object(3))["spec"]["replicas"], 4);
}

#[test]
fn a_null_in_a_map_or_a_list_item_does_not_become_an_empty_string() {
    let scene = scene();
    let mut map = settings("blue");
    map["data"]["unset"] = Value::Null;
    map["metadata"]["labels"] = json!({"team": "blue", "unset": null});
    let mut shop = deployment("shop");
    shop["spec"]["template"]["spec"]["containers"][0]["env"] =
        json!([{"name": "A", "value": "1", "valueFrom": null}]);
    scene.apply([&map, &shop]).gives(Created);

    let live = scene.cluster.get(&map);
    assert_eq!(
        (&live["data"], &live["metadata"]["labels"]),
        (&json!({"colour": "blue"}), &json!({"team": "blue"}))
    );
    assert!(!scene.cluster.get(&shop).to_string().contains("valueFrom"));
}

#[test]
fn a_null_stays_where_unknown_fields_are_kept() {
    let scene = scene();
    let case = Case::new(&scene, "yaml-scalars");
    let mut bag = case.object(5);
    bag["spec"] = json!({"nothing": null, "something": 1});
    scene.apply([&case.object(4), &bag]).gives(Created);
    assert_eq!(scene.cluster.get(&bag)["spec"], bag["spec"]);
}

#[test]
fn an_empty_map_keeps_its_meaning() {
    let scene = scene();
    let volumes = json!([{"name": "scratch", "emptyDir": {}}]);
    let shop = deployment("shop")
        .with_spec(json!({"replicas": 0, "template": {"spec": {"volumes": volumes}}}));
    scene.apply(&shop).gives(Created);
    let ours = extract(&scene, &shop);
    assert_eq!(
        (
            &ours["spec"]["replicas"],
            &ours["spec"]["template"]["spec"]["volumes"]
        ),
        (&json!(0), &volumes)
    );
}

#[test]
fn an_integer_that_the_server_would_wrap_is_invalid() {
    let scene = scene();
    let shop = deployment("shop").with_spec(json!({"replicas": 4294967298_i64}));
    scene
        .apply(&shop)
        .fails(Invalid)
        .at(&[".spec.replicas"])
        .is_final();
    assert!(!scene.cluster.has(&shop));
}

#[test]
fn an_exported_object_loses_server_set_metadata_and_keeps_its_preconditions() {
    let scene = scene();
    // A version that the object cannot have by chance.
    let exported = Case::new(&scene, "exported-object")
        .object(1)
        .with_metadata(json!({"resourceVersion": "7000000"}));
    scene
        .apply(&exported)
        .fails(Stale)
        .says("uid")
        .has_conflicts(&[]);
    assert!(!scene.cluster.has(&exported));

    let without_uid = exported.with_metadata(json!({"uid": null}));
    scene.apply(&without_uid).gives(Created).warns("fields");
    assert_ne!(
        scene.cluster.get(&exported)["metadata"]["creationTimestamp"],
        "2024-01-02T03:04:05Z"
    );
    scene
        .apply(&without_uid)
        .force()
        .fails(Stale)
        .says("resourceVersion")
        .has_conflicts(&[]);

    let fetched = scene
        .cluster
        .get(&exported)
        .with(json!({"data": {"colour": "green"}}));
    scene
        .apply(fetched)
        .gives(Configured)
        .has_changes(&[r#".data.colour: "blue" -> "green""#]);
}

#[test]
fn an_exported_deletion_timestamp_deletes_nothing() {
    let scene = scene();
    let case = Case::new(&scene, "exported-object");
    scene.apply(case.text(2)).gives(Created).warns("fields");
    scene.apply(case.text(2)).always_send().gives(Unchanged);
    assert_alive(&scene, &case.object(2));
}

#[test]
fn empty_rules_never_take_an_aggregated_role_from_its_controller() {
    let scene = scene();
    let case = Case::new(&scene, "aggregated-clusterrole-conflict");
    let role = case
        .object(2)
        .with_metadata(json!({"name": scene.namespace}));
    // The fake has an aggregation controller, which must come to the rules that are written here.
    scene.cluster.create(
        "admin",
        &case
            .object(1)
            .with_metadata(json!({"name": format!("{}-part", scene.namespace)})),
    );
    scene.apply(&role).gives(Created);
    let filled = object(RBAC, "ClusterRole", &scene.namespace)
        .with(json!({"rules": case.object(1)["rules"]}));
    let before = scene
        .cluster
        .apply("clusterrole-aggregation-controller", &filled);

    let mut with_null = role.clone();
    with_null["rules"] = Value::Null;
    for spelling in [role, with_null] {
        scene.apply(&spelling).gives(Unchanged);
        scene
            .apply(&spelling)
            .force()
            .always_send()
            .gives(Unchanged);
    }
    assert_eq!(scene.cluster.get(&before).substance(), before.substance());
}

#[test]
fn an_empty_list_that_a_built_in_kind_stores_as_null_is_no_change() {
    let scene = scene();
    let call = scene
        .apply(object("rbac.authorization.k8s.io/v1", "Role", "idle").with(json!({"rules": []})));
    prove(&call);
    call.dry_run().always_send().gives(Unchanged);
}

#[test]
fn an_object_just_within_the_depth_limit_applies() {
    let scene = scene();
    let case = Case::new(&scene, "yaml-scalars");
    install(&scene, &case.object(4));
    let deep = (0..124).fold(json!("leaf"), |inner, _| json!({"a": inner}));
    let bag = object(
        case.object(5)["apiVersion"].as_str().unwrap(),
        "Bag",
        "deep",
    )
    .with(json!({"spec": deep}));
    prove(&scene.apply(bag));
}
