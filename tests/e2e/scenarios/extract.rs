//! Reading back what one manager has applied.

use applyd_api::v1::ExtractRequest;
use fastrand::Rng;

use crate::prelude::*;

#[test]
fn extract_gives_the_managers_fields_and_the_uid_and_nothing_else() {
    let scene = scene();
    let shop = deployment("shop").with_container(json!({"env": [{"name": "A", "value": "1"}]}));
    scene.apply(&shop).gives(Created);
    let live = scene
        .cluster
        .patch("person", &shop, json!({"spec": {"minReadySeconds": 5}}));
    assert_eq!(
        extract(&scene, &shop),
        shop.with_metadata(json!({"namespace": scene.namespace, "uid": live.uid()}))
    );
}

#[test]
fn a_manager_that_applied_nothing_gets_the_objects_name_alone() {
    let scene = scene();
    let live = scene.cluster.create(MANAGER, &settings("blue"));
    let named = object("v1", "ConfigMap", "settings")
        .with_metadata(json!({"namespace": scene.namespace, "uid": live.uid()}));
    assert_eq!(extract(&scene, &live), named);
}

#[test]
fn owners_are_listed_once_for_each_field_and_manager() {
    let scene = scene();
    scene.cluster.apply("first", &settings("blue"));
    scene.cluster.apply("second", &settings("blue"));
    scene.cluster.patch(
        "person",
        &settings("blue"),
        json!({"data": {"app.conf": "1"}}),
    );

    let request = ExtractRequest {
        field_manager: String::new(),
        ..extract_request(&scene, &settings("blue"))
    };
    let reply = scene.applyd.extract(request).unwrap();
    let mut owners: Vec<_> = reply
        .owners
        .into_iter()
        .map(|it| format!("{} {}", it.path, it.manager.unwrap()))
        .collect();
    owners.sort();
    let expected = [
        r#".data.colour "first" (Apply)"#,
        r#".data.colour "second" (Apply)"#,
        r#".data["app.conf"] "person" (Update)"#,
    ];
    assert_eq!(owners, expected);
    assert_eq!(reply.object_json, "");
}

#[test]
fn a_missing_object_or_kind_is_an_error() {
    let scene = scene();
    scene
        .applyd
        .extract(extract_request(&scene, &note("absent")))
        .unwrap_err()
        .is(NotFound);
    scene
        .applyd
        .extract(extract_request(&scene, &object("v1", "Gizmo", "a")))
        .unwrap_err()
        .is(UnknownKind);
    scene
        .applyd
        .extract(ExtractRequest::default())
        .unwrap_err()
        .is(Invalid);
}

#[test]
fn an_owned_field_that_the_object_lacks_does_not_trip_extract() {
    let scene = scene();
    let case = Case::new(&scene, "empty-values-never-unchanged");
    for number in [1, 3] {
        scene.apply(case.text(number)).gives(Created);
        let before = scene.cluster.get(&case.object(number));
        scene.apply(extract(&scene, &before)).gives(Unchanged);
        assert_eq!(scene.cluster.get(&before).substance(), before.substance());
    }
}

#[test]
fn extract_then_apply_changes_nothing() {
    let scene = scene_with_widgets();
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let name = json!({"name": format!("seed-{seed}")});
        let generate = [random_deployment, random_widget, random_secret][seed as usize % 3];
        let mut managers = [MANAGER, "first", "second"];
        rng.shuffle(&mut managers);
        let objects =
            managers.map(|manager| (manager, generate(&scene, rng).with_metadata(name.clone())));
        for (manager, object) in &objects {
            scene.apply(object).by(manager).force().succeeds();
        }

        let before = scene.cluster.get(&objects[0].1);
        let extracted = extract(&scene, &before);
        let outcome = scene.apply(&extracted).always_send().succeeds();
        assert_eq!(
            scene.cluster.get(&before).substance(),
            before.substance(),
            "seed {seed}: {extracted}"
        );
        outcome.is(Unchanged);
    }
}

/// Some of the entries of a map, or some of the items of a list in any order, but at least one.
fn some_of(rng: &mut Rng, all: Value) -> Value {
    match all {
        Value::Object(map) => {
            let count = rng.usize(1..=map.len());
            rng.choose_multiple(map, count).into_iter().collect()
        }
        list => {
            let mut items = list.as_array().unwrap().clone();
            rng.shuffle(&mut items);
            items.truncate(rng.usize(1..=items.len()));
            items.into()
        }
    }
}

fn random_deployment(_: &Scene, rng: &mut Rng) -> Value {
    let n = rng.u32(1..3);
    let from_pod = json!({"fieldRef": {"fieldPath": "metadata.name"}});
    let container = json!({
        "env": some_of(rng, json!([{"name": "A", "value": n.to_string()}, {"name": "B"}, {"name": "C", "valueFrom": from_pod}])),
        "ports": some_of(rng, json!([{"containerPort": 80}, {"containerPort": 80, "protocol": "UDP"}, {"containerPort": 81}])),
        "args": some_of(rng, json!(["--a", "--b"])),
        "resources": {"limits": some_of(rng, json!({"cpu": n * 1000, "memory": "1024Mi"}))},
    });
    let spec = json!({
        "replicas": n,
        "template": {"spec": {"volumes": [{"name": "scratch", "emptyDir": {}}], "nodeSelector": {"zone": n.to_string()}}},
    });
    let metadata = json!({"labels": {"a.b/c": n.to_string()}, "finalizers": some_of(rng, json!(["a.io/a", "a.io/b"]))});
    deployment("shop")
        .with_container(some_of(rng, container))
        .with_spec(some_of(rng, spec))
        .with_metadata(some_of(rng, metadata))
}

fn random_widget(scene: &Scene, rng: &mut Rng) -> Value {
    let spec = json!({
        "size": rng.u32(..3),
        "finish": "gloss",
        "steps": some_of(rng, json!(["cut", "fold"])),
        "tags": some_of(rng, json!(["a", "b", "c"])),
        "parts": some_of(rng, json!([{"name": "bolt", "count": 1}, {"name": "nut"}, {"name": "a \"b\"", "count": 0}])),
    });
    widget(scene, some_of(rng, spec))
}

fn random_secret(_: &Scene, rng: &mut Rng) -> Value {
    let keys = json!({"a": rng.u32(..2).to_string(), "b.c": "", "d": "fake"});
    object("v1", "Secret", "login").with(json!({"stringData": some_of(rng, keys)}))
}
