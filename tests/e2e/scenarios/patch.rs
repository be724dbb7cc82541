//! Patch: the three kinds that Kubernetes has, and edit.

use applyd_api::v1::patch_request::Patch;
use applyd_api::v1::{Edit, PatchRequest, PatchResponse, ResultAction};

use crate::prelude::*;

fn merge(patch: Value) -> Patch {
    Patch::MergePatch(patch.to_string())
}

fn edit(scene: &Scene, original: &Value, modified: &Value) -> Result<PatchResponse, Failure> {
    let edit = Patch::Edit(Edit {
        original: original.to_string(),
        modified: modified.to_string(),
    });
    scene.applyd.patch(PatchRequest {
        object: None,
        ..patch_request(scene, original, edit)
    })
}

#[track_caller]
fn action(reply: Result<PatchResponse, Failure>) -> ResultAction {
    reply.unwrap().result.unwrap().action()
}

#[test]
fn merge_json_and_strategic_patches_are_sent_as_json_or_yaml_and_owned_as_updates() {
    let scene = scene();
    let shop = scene.cluster.apply(
        "user",
        &deployment("shop").with_metadata(json!({"labels": {"old": "1"}})),
    );
    let send = |patch| action(scene.applyd.patch(patch_request(&scene, &shop, patch)));

    assert_eq!(
        send(Patch::MergePatch(
            "metadata: {labels: {old: null, new: '1'}}".into()
        )),
        Configured
    );
    assert_eq!(
        send(Patch::JsonPatch(
            "- {op: replace, path: /spec/replicas, value: 3}".into()
        )),
        Configured
    );
    let container = json!({"name": "main", "workingDir": "/app"});
    let strategic =
        json!({"spec": {"template": {"spec": {"containers": [container]}}}}).to_string();
    assert_eq!(
        send(Patch::StrategicMergePatch(strategic.clone())),
        Configured
    );
    assert_eq!(send(Patch::StrategicMergePatch(strategic)), Unchanged);

    let live = scene.cluster.get(&shop);
    assert_eq!(
        (&live["metadata"]["labels"], &live["spec"]["replicas"]),
        (&json!({"new": "1"}), &json!(3))
    );
    assert_eq!(live.container(), &shop.container().with(container));
    assert_eq!(live.managers(), ["operator Update", "user Apply"]);
}

#[test]
fn a_dry_run_returns_the_patched_object_and_writes_nothing() {
    let scene = scene();
    let before = scene.cluster.create("user", &settings("blue"));
    let request = patch_request(&scene, &before, merge(json!({"data": {"colour": "green"}})));
    let result = scene
        .applyd
        .patch(PatchRequest {
            dry_run: true,
            return_object: true,
            ..request
        })
        .unwrap()
        .result
        .unwrap();
    assert!(
        result.action() == Configured && result.object_json.contains("green"),
        "{result:?}"
    );
    assert_untouched(&scene, &before);
}

#[test]
fn status_and_scale_can_be_patched() {
    let scene = scene_with_widgets();
    let sample = scene
        .cluster
        .create("user", &widget(&scene, json!({"replicas": 1})));
    for (subresource, patch) in [
        ("status", json!({"status": {"phase": "Hot"}})),
        ("scale", json!({"spec": {"replicas": 3}})),
    ] {
        let request = PatchRequest {
            subresource: subresource.into(),
            ..patch_request(&scene, &sample, merge(patch))
        };
        assert_eq!(action(scene.applyd.patch(request.clone())), Configured);
        assert_eq!(action(scene.applyd.patch(request)), Unchanged);
    }
    let live = scene.cluster.get(&sample);
    assert_eq!(
        (&live["status"]["phase"], &live["spec"]["replicas"]),
        (&json!("Hot"), &json!(3))
    );
}

#[test]
fn a_uid_or_resource_version_is_a_precondition_for_every_kind_of_patch() {
    let scene = scene();
    let old = scene.cluster.create("user", &settings("blue"));
    let live = scene
        .cluster
        .patch("user", &old, json!({"data": {"size": "1"}}));
    let change = json!({"data": {"colour": "green"}});
    let operations = json!([{"op": "replace", "path": "/data/colour", "value": "green"}]);
    for patch in [
        merge(change.clone()),
        Patch::StrategicMergePatch(change.to_string()),
        Patch::JsonPatch(operations.to_string()),
    ] {
        let mut request = patch_request(&scene, &live, patch);
        request.object.as_mut().unwrap().resource_version = old.version().into();
        scene.applyd.patch(request.clone()).unwrap_err().is(Stale);

        let object = request.object.as_mut().unwrap();
        (object.uid, object.resource_version) =
            ("11111111-2222-3333-4444-555555555555".into(), String::new());
        scene.applyd.patch(request).unwrap_err().is(Stale);
    }
    assert_untouched(&scene, &live);
}

#[test]
fn a_patch_that_cannot_work_says_why() {
    let scene = scene_with_widgets();
    let sample = scene
        .cluster
        .create("user", &widget(&scene, json!({"size": 1, "serial": "1"})));
    let fail = |object: &Value, patch| {
        scene
            .applyd
            .patch(patch_request(&scene, object, patch))
            .unwrap_err()
    };

    fail(&note("absent"), merge(json!({"data": {"a": "1"}}))).is(NotFound);
    fail(&sample, merge(json!({"spec": {"size": 101}})))
        .is(Invalid)
        .at(&[".spec.size"]);
    fail(&sample, merge(json!({"spec": {"serial": "2"}})))
        .is(Immutable)
        .at(&[".spec.serial"]);
    fail(&sample, Patch::MergePatch("{not closed".into())).is(Invalid);
    fail(&sample, Patch::JsonPatch("{}".into())).is(Invalid);
    fail(
        &sample,
        Patch::StrategicMergePatch("spec: {size: 2}".into()),
    )
    .is(Invalid)
    .says("strategic");
    let request = patch_request(&scene, &sample, merge(json!({})));
    scene
        .applyd
        .patch(PatchRequest {
            patch: None,
            ..request.clone()
        })
        .unwrap_err()
        .is(Invalid);
    scene
        .applyd
        .patch(PatchRequest {
            field_manager: String::new(),
            ..request
        })
        .unwrap_err()
        .is(Invalid);
    assert_untouched(&scene, &sample);
}

#[test]
fn an_edit_keeps_a_concurrent_change_elsewhere() {
    let scene = scene();
    let read = scene.cluster.create(
        "user",
        &config_map("settings", json!({"colour": "blue", "old": "1"})),
    );
    scene.cluster.patch(
        "person",
        &read,
        json!({"data": {"size": "2"}, "metadata": {"labels": {"theirs": "1"}}}),
    );

    let modified = read.with(json!({"data": {"colour": "green", "old": null, "new": "1"}}));
    assert_eq!(action(edit(&scene, &read, &modified)), Configured);
    assert_eq!(
        scene.cluster.get(&read)["data"],
        json!({"colour": "green", "new": "1", "size": "2"})
    );
}

#[test]
fn an_edit_that_adds_the_first_label_never_wipes_one_added_meanwhile() {
    let scene = scene();
    let read = scene.cluster.create("user", &settings("blue"));
    scene.cluster.patch(
        "person",
        &read,
        json!({"metadata": {"labels": {"theirs": "1"}}}),
    );
    let modified = read.with_metadata(json!({"labels": {"example.com/ours": "1"}}));
    assert_eq!(action(edit(&scene, &read, &modified)), Configured);
    assert_eq!(
        scene.cluster.get(&read)["metadata"]["labels"],
        json!({"theirs": "1", "example.com/ours": "1"})
    );
}

#[test]
fn a_concurrent_change_to_an_edited_field_is_stale() {
    let scene = scene();
    let read = scene.cluster.create(
        "user",
        &config_map("settings", json!({"changed": "1", "removed": "1"})),
    );
    let live = scene.cluster.patch(
        "person",
        &read,
        json!({"data": {"changed": "2", "removed": "2", "added": "2"}}),
    );
    for change in [
        json!({"changed": "3"}),
        json!({"removed": null}),
        json!({"added": "3"}),
    ] {
        edit(&scene, &read, &read.with(json!({"data": change})))
            .unwrap_err()
            .is(Stale);
    }
    assert_untouched(&scene, &live);
}

#[test]
fn an_edit_of_a_list_item_follows_that_item_and_no_other() {
    let scene = scene_with_widgets();
    let parts = |parts: &[(&str, u32)]| json!({"parts": parts.iter().map(|(name, count)| json!({"name": name, "count": count})).collect::<Value>()});
    let read = scene
        .cluster
        .create("user", &widget(&scene, parts(&[("bolt", 1), ("nut", 1)])));
    let meanwhile = |now| {
        scene
            .cluster
            .patch("person", &read, json!({"spec": parts(now)}))
    };
    let more_nuts = read.with_spec(parts(&[("bolt", 1), ("nut", 2)]));

    let live = meanwhile(&[("bolt", 1), ("nut", 5)]);
    edit(&scene, &read, &more_nuts).unwrap_err().is(Stale);
    edit(&scene, &read, &read.with_spec(parts(&[("bolt", 1)])))
        .unwrap_err()
        .is(Stale);
    assert_untouched(&scene, &live);

    meanwhile(&[("washer", 1), ("bolt", 1), ("nut", 1)]);
    assert_eq!(action(edit(&scene, &read, &more_nuts)), Configured);
    assert_eq!(
        scene.cluster.get(&read)["spec"]["parts"],
        parts(&[("washer", 1), ("bolt", 1), ("nut", 2)])["parts"]
    );
}

#[test]
fn an_edit_never_touches_server_set_metadata_and_sends_nothing_for_no_change() {
    let (scene, tap) = scene().tapped();
    let read = scene.cluster.create("user", &settings("blue"));
    let stripped = json!({"managedFields": null, "creationTimestamp": null, "resourceVersion": null, "generation": 9});
    let reply = edit(&scene, &read, &read.with_metadata(stripped)).unwrap();
    assert_eq!(
        (reply.result.unwrap().action(), reply.sent_patch.as_str()),
        (Unchanged, "")
    );
    assert_eq!(tap.take_writes(), [""; 0]);
}

#[test]
fn an_edit_does_not_reach_another_object_of_the_same_name() {
    let scene = scene();
    let read = scene.cluster.create("user", &settings("blue"));
    scene.cluster.delete(&read);
    let reused = scene.cluster.create("user", &settings("blue"));
    edit(
        &scene,
        &read,
        &read.with(json!({"data": {"colour": "green"}})),
    )
    .unwrap_err()
    .is(Stale);
    assert_untouched(&scene, &reused);
}

#[test]
fn editing_one_field_of_a_megabyte_moves_almost_nothing() {
    let (scene, tap) = scene_with_widgets().tapped();
    let read = scene.cluster.create(
        "user",
        &widget(&scene, json!({"size": 1, "blob": "a".repeat(1 << 20)})),
    );
    let reply = edit(&scene, &read, &read.with_spec(json!({"size": 2}))).unwrap();
    assert!(reply.sent_patch.contains("size"));
    assert_eq!(scene.cluster.get(&read)["spec"]["size"], 2);

    let exchanges = tap.take();
    assert!(
        exchanges
            .iter()
            .map(|exchange| exchange.body.len())
            .sum::<usize>()
            < 1024
    );
    assert!(
        exchanges
            .iter()
            .map(|exchange| exchange.reply_bytes)
            .sum::<usize>()
            < 8192
    );
}

#[test]
fn an_edit_of_arguments_that_have_moved_is_stale() {
    let scene = scene();
    let with = |args: &str| {
        deployment("shop").with_container(json!({"args": args.split(' ').collect::<Vec<_>>()}))
    };
    scene.cluster.create("user", &deployment("shop"));
    for [original, modified, meanwhile] in [
        ["--min 1 --max 2", "--min 1 --max 9", "--min 2 --max 5 -v"],
        ["--a 1 --b 1", "--a 2 --b 1", "--b 1 --a 1"],
        ["x", "x new", "x new other"],
    ] {
        let read = scene.cluster.replace("user", &with(original));
        let live = scene.cluster.replace("person", &with(meanwhile));
        let modified = read.with_container(json!({"args": with(modified).container()["args"]}));
        edit(&scene, &read, &modified).unwrap_err().is(Stale);
        assert_untouched(&scene, &live);
    }
}

#[test]
fn an_edit_finds_an_unchanged_map_in_a_list_without_keys() {
    let scene = scene();
    let tolerating = |tolerations: &[(&str, &str)]| {
        let list: Value = tolerations
            .iter()
            .map(|(key, value)| json!({"key": key, "value": value}))
            .collect();
        json!({"spec": {"template": {"spec": {"tolerations": list}}}})
    };
    let read = scene.cluster.create(
        "user",
        &deployment("shop").with(tolerating(&[("a", "1"), ("b", "1")])),
    );
    scene.cluster.patch(
        "person",
        &read,
        tolerating(&[("c", "1"), ("a", "5"), ("b", "1")]),
    );

    edit(
        &scene,
        &read,
        &read.with(tolerating(&[("a", "2"), ("b", "1")])),
    )
    .unwrap_err()
    .is(Stale);
    assert_eq!(
        action(edit(
            &scene,
            &read,
            &read.with(tolerating(&[("a", "1"), ("b", "2")]))
        )),
        Configured
    );
    let live = scene.cluster.get(&read);
    assert_eq!(
        live.with(tolerating(&[("c", "1"), ("a", "5"), ("b", "2")])),
        live
    );
}

#[test]
fn a_malformed_strategic_patch_is_not_worth_retrying() {
    let scene = scene();
    let shop = scene.cluster.create("user", &deployment("shop"));
    for patch in [
        "metadata: {$patch: bad}",
        "spec: {template: {spec: {containers: [{image: a}]}}}",
    ] {
        let request = patch_request(&scene, &shop, Patch::StrategicMergePatch(patch.into()));
        scene
            .applyd
            .patch(request)
            .unwrap_err()
            .is(Invalid)
            .is_final();
    }
}
