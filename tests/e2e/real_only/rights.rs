//! applyd needs no right beyond the objects that it is given.

use crate::prelude::*;

fn on_config_maps(verbs: &[&str]) -> Value {
    json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs}])
}

/// The verbs of the user's requests for ConfigMaps, as the API server recorded them.
fn audited(scene: &Scene, user: &str) -> Vec<String> {
    let user = format!("system:serviceaccount:{}:{user}", scene.namespace);
    let events = scene.plane.unwrap().audit().unwrap().into_iter();
    events
        .filter(|event| event.user == user && event.uri.contains("/configmaps"))
        .map(|event| event.verb)
        .collect()
}

#[test]
fn a_missing_right_is_forbidden_and_named() {
    let scene = scene().as_user("reader", &on_config_maps(&["get"]));
    scene.cluster.apply(MANAGER, &settings("blue"));
    let outcome = scene.apply(settings("green")).fails(Forbidden);
    assert_eq!(
        outcome
            .says("patch")
            .says("configmaps")
            .is_final()
            .error()
            .http_status,
        403
    );
    scene
        .delete(settings("blue"))
        .fails(Forbidden)
        .says("delete");
}

#[test]
fn the_api_server_sees_one_get_for_a_proven_object_and_none_with_the_observed_version() {
    let scene = scene().as_user("writer", &on_config_maps(&["get", "create", "patch"]));
    prove(&scene.apply(settings("blue")));
    let live = scene.cluster.get(&settings("blue"));
    scene
        .apply(manifest(settings("blue")).observed(&live))
        .gives(Unchanged);
    assert_eq!(
        audited(&scene, "writer"),
        ["get", "patch", "get", "patch", "get"]
    );
}

#[test]
fn a_batched_read_gives_way_to_gets_when_list_is_forbidden() {
    let scene = scene().as_user("writer", &on_config_maps(&["get", "create", "patch"]));
    let call = scene.apply(
        (0..30)
            .map(|n| note(&format!("ours-{n}")))
            .collect::<Vec<_>>(),
    );
    prove(&call);
    let so_far = audited(&scene, "writer").len();

    call.gives(Unchanged).has_basis(Remembered);
    let verbs = audited(&scene, "writer").split_off(so_far);
    assert!(
        verbs.iter().filter(|verb| *verb == "get").count() == 30 && verbs.len() <= 31,
        "{verbs:?}"
    );
}

#[test]
fn a_custom_resource_needs_no_right_to_its_crd() {
    let admin = scene_with_widgets();
    let rules = json!([{"apiGroups": [admin.group], "resources": ["widgets"], "verbs": ["get", "create", "patch"]}]);
    let scene = admin.as_user("writer", &rules);
    let mut sample = widget(&scene, json!({"size": 1}));
    sample["spec"]["colour"] = Value::Null;
    scene.apply(&sample).gives(Created);
    assert_eq!(extract(&scene, &sample)["spec"], json!({"size": 1}));
}

#[test]
fn prune_without_the_right_to_list_fails_rather_than_forgets() {
    let admin = scene();
    admin
        .apply([note("kept"), note("old")])
        .prune("shop")
        .gives(Created);
    let scene = admin.as_user(
        "writer",
        &on_config_maps(&["get", "create", "patch", "delete"]),
    );
    scene
        .apply(note("kept"))
        .prune("shop")
        .fails(Forbidden)
        .says("list");
    admin
        .apply(note("kept"))
        .prune("shop")
        .succeeds()
        .of("ConfigMap/old")
        .is(Deleted);
}

#[test]
fn a_recreate_without_the_right_to_create_deletes_nothing() {
    let scene = scene().as_user("writer", &on_config_maps(&["get", "patch", "delete"]));
    let before = scene
        .cluster
        .apply(MANAGER, &settings("blue").with(json!({"immutable": true})));
    scene
        .apply(manifest(settings("green")).recreate())
        .fails(Forbidden);
    assert_untouched(&scene, &before);
}

#[test]
fn a_wait_without_the_right_to_watch_says_so() {
    let rules = json!([{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "create", "patch"]}]);
    scene()
        .as_user("writer", &rules)
        .apply(deployment("shop"))
        .wait(PATIENCE)
        .fails(Forbidden)
        .says("watch");
}

#[test]
fn without_the_right_to_record_events_the_call_succeeds_with_a_warning() {
    let scene = scene().as_user("quiet", &on_config_maps(&["get", "create", "patch"]));
    let owner = new_owner(&scene, "site");

    let outcome = scene
        .apply(note("a"))
        .owner(&owner)
        .record_events()
        .gives(Created);
    let warnings = &outcome.summary().warnings;
    assert!(
        warnings[0].contains("grant create and patch on events"),
        "{warnings:?}"
    );
}
