//! A CRD in which a list or map is no longer atomic.

use crate::prelude::*;

const LEGACY: &str = r#".spec.members[name="legacy"]"#;
const SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";

/// The roster has two members, which we applied while their list was atomic.
fn rekeyed(scene: &Scene) -> Case {
    let case = Case::new(scene, "list-becomes-keyed");
    scene.apply([case.text(1), case.text(2)]).gives(Created);
    scene.apply(case.text(3)).gives(Configured);
    await_parts(scene, &case.object(4));
    case
}

/// Waits until the server merges part by part, so that another manager can
/// apply some of what we have.
fn await_parts(scene: &Scene, part: &Value) {
    eventually("the new schema is in effect", || {
        scene.cluster.try_apply("probe", part, "dryRun=All").status == 200
    });
}

fn members(scene: &Scene, case: &Case) -> Value {
    scene.cluster.get(&case.object(2))["spec"]["members"].clone()
}

#[test]
fn an_item_that_is_dropped_from_a_list_that_became_keyed_is_removed() {
    let scene = scene();
    let case = rekeyed(&scene);
    let before = scene.cluster.get(&case.object(2));
    let removal = format!(r#"- {LEGACY}: {{"name":"legacy","role":"admin"}}"#);

    let call = scene.apply(case.text(4)).report_drift();
    let preview = call.clone().dry_run().gives(Configured);
    preview.has_changes(&[&removal]);
    assert_untouched(&scene, &before);

    call.gives(Configured)
        .has_changes(&[&removal])
        .has_drift(&[]);
    assert_eq!(members(&scene, &case), case.object(4)["spec"]["members"]);
    call.gives(Unchanged);
}

#[test]
fn the_crd_may_change_in_the_call_that_drops_the_item() {
    let scene = scene();
    let case = Case::new(&scene, "list-becomes-keyed");
    scene.apply([case.text(1), case.text(2)]).gives(Created);

    let call = scene.apply([case.text(3), case.text(4)]);
    for call in [call.clone().dry_run(), call] {
        call.gives(Configured).has_change(&format!("- {LEGACY}"));
    }
    assert_eq!(members(&scene, &case), case.object(4)["spec"]["members"]);
}

#[test]
fn all_items_can_be_dropped_at_once() {
    let scene = scene();
    let case = rekeyed(&scene);

    let call = scene.apply(case.object(4).with_spec(json!({"members": []})));
    call.gives(Configured);
    assert_eq!(members(&scene, &case).get(0), None);
}

#[test]
fn an_item_in_which_another_manager_has_a_field_stays() {
    let scene = scene();
    let case = rekeyed(&scene);
    let demotion = json!([{"op": "replace", "path": "/spec/members/1/role", "value": "guest"}]);
    let before = scene.cluster.patch("person", &case.object(2), demotion);

    scene.apply(case.text(4)).succeeds().has_changes(&[]);
    assert_eq!(members(&scene, &case), before["spec"]["members"]);
}

#[test]
fn an_item_that_was_left_behind_is_drift_of_nobody() {
    let scene = scene();
    let case = rekeyed(&scene);
    scene.cluster.apply(MANAGER, &case.object(4));

    scene
        .apply(case.text(4))
        .report_drift()
        .gives(Unchanged)
        .has_drift(&[&format!("{LEGACY}, of nobody")]);
}

/// The case's CRD with a set and a map under both `spec` and `status`, or with
/// their atomic forms.
fn crd_with_containers(case: &Case, is_atomic: bool) -> Value {
    let (list_type, map_type) = match is_atomic {
        true => ("atomic", "atomic"),
        false => ("set", "granular"),
    };
    let text = json!({"type": "string"});
    let part = json!({"type": "object", "properties": {
        "tags": {"type": "array", "items": text, "x-kubernetes-list-type": list_type},
        "limits": {"type": "object", "additionalProperties": text, "x-kubernetes-map-type": map_type},
    }});

    let mut crd = case.object(1);
    crd["spec"]["versions"][0]["subresources"] = json!({"status": {}});
    crd.pointer_mut(SCHEMA).unwrap()["properties"] = json!({"spec": part, "status": part});
    crd
}

/// We have applied two of each while they were atomic. Returns the object with
/// one of each in `spec`, and the same in `status`.
fn with_split_containers(scene: &Scene) -> [Value; 2] {
    let case = Case::new(scene, "list-becomes-keyed");
    let bare = case.object(2).with(json!({"spec": null}));
    let both = |it: Value| ["spec", "status"].map(|part| bare.with(json!({part: it})));

    let [spec, status] = both(json!({"tags": ["a", "b"], "limits": {"a": "1", "b": "2"}}));
    scene
        .apply([crd_with_containers(&case, true), spec])
        .gives(Created);
    scene
        .apply(manifest(status).subresource("status"))
        .gives(Configured);

    let fewer = both(json!({"tags": ["a"], "limits": {"a": "1"}}));
    scene
        .apply(crd_with_containers(&case, false))
        .gives(Configured);
    await_parts(scene, &fewer[0]);
    fewer
}

#[test]
fn the_same_holds_for_a_set_and_a_map_and_in_the_status() {
    let scene = scene();
    let [spec, status] = with_split_containers(&scene);

    scene.apply(&spec).gives(Configured);
    scene
        .apply(manifest(&status).subresource("status"))
        .gives(Configured);

    let live = scene.cluster.get(&spec);
    assert_eq!(
        (&live["spec"], &live["status"]),
        (&spec["spec"], &status["status"])
    );
}

#[test]
fn a_caller_that_may_write_only_the_status_is_warned_and_goes_on() {
    let (scene, tap) = scene().tapped();
    let [_, status] = with_split_containers(&scene);
    let refusal = r#"User "agent" cannot patch resource "rosters""#;
    tap.intercept(move |request| {
        (request.verb == "patch" && request.target == "rosters/sample")
            .then(|| Reply::failure(403, "Forbidden", refusal))
    });

    let status = status.with(json!({"status": {"limits": {"a": "3"}}}));
    scene
        .apply(manifest(&status).subresource("status"))
        .gives(Configured)
        .warns(".status.limits.b")
        .warns("grant `patch`");
    assert_eq!(
        scene.cluster.get(&status)["status"]["limits"],
        json!({"a": "3", "b": "2"})
    );
}
