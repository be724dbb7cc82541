//! A kind or a refusal is taken for what the cluster shows it to be, not for what it sounds like.

use applyd_api::v1::patch_request::Patch;

use crate::prelude::*;

/// The Widgets' CRD with this schema for `spec`.
fn crd_with(scene: &Scene, properties: Value) -> Value {
    let mut crd = widget_crd(scene);
    let version = &mut crd["spec"]["versions"][0];

    version["subresources"] = json!({});
    version["schema"]["openAPIV3Schema"]["properties"]["spec"] =
        json!({"type": "object", "properties": properties});
    crd
}

fn with_rule(rule: &str, message: &str) -> Value {
    json!({"type": "integer", "x-kubernetes-validations": [{"rule": rule, "message": message}]})
}

fn scene_with_a_crd_in_a_k8s_io_group() -> Scene<'static> {
    let mut scene = scene();
    scene.group = format!("{}.k8s.io", scene.namespace);

    let labels =
        json!({"type": "object", "nullable": true, "additionalProperties": {"type": "string"}});
    let properties = json!({
        "size": {"type": "integer", "maximum": 100},
        "limit": {"x-kubernetes-int-or-string": true},
        "labels": labels,
    });
    let approval = json!({"annotations": {"api-approved.kubernetes.io": "unapproved, a test"}});
    install(
        &scene,
        &crd_with(&scene, properties).with_metadata(approval),
    );
    scene
}

#[test]
fn a_crd_in_a_k8s_io_group_keeps_its_values_as_any_other_does() {
    let scene = scene_with_a_crd_in_a_k8s_io_group();
    let spec = |labels| {
        widget(
            &scene,
            json!({"limit": 5_000_000_000_u64, "labels": labels}),
        )
    };
    scene.apply(spec(json!({"a": "b"}))).gives(Created);

    let emptied = spec(json!({}));
    scene.apply(&emptied).gives(Configured);
    assert_eq!(scene.cluster.get(&emptied)["spec"], emptied["spec"]);
    scene.apply(&emptied).gives(Unchanged);

    let patch = Patch::StrategicMergePatch(json!({"spec": {"size": 1}}).to_string());
    let reply = scene.applyd.patch(patch_request(&scene, &emptied, patch));
    reply
        .unwrap_err()
        .is(Invalid)
        .says("takes no strategic merge patch");
}

#[test]
fn a_crd_in_a_k8s_io_group_validates_a_preview_in_a_namespace_yet_to_come() {
    let scene = scene_with_a_crd_in_a_k8s_io_group();
    let large = widget(&scene, json!({"size": 101})).with_metadata(json!({"namespace": "unborn"}));

    let preview = scene.apply([namespace("unborn"), large]).dry_run();
    preview.fails(Invalid).at(&[".spec.size"]);
}

#[test]
fn a_rule_that_refuses_the_value_itself_is_no_immutability() {
    let scene = scene();
    let case = Case::new(&scene, "loss-cel-error-misclassed");
    install(&scene, &case.object(1));

    let is_invalid = || {
        for even in [manifest(case.text(2)), manifest(case.text(2)).recreate()] {
            let outcome = scene.apply(even).fails(Invalid);
            outcome
                .is_final()
                .at(&[".spec.shards"])
                .says("shards must be odd");
        }
    };
    is_invalid();

    let odd = case.object(2).with_spec(json!({"shards": 1}));
    let before = scene.cluster.apply(MANAGER, &odd);
    is_invalid();
    assert_untouched(&scene, &before);
}

#[test]
fn a_transition_rule_is_immutability_in_any_words() {
    let scene = scene();
    let properties = json!({
        "a": with_rule("self == oldSelf", "Immutable field"),
        "b": with_rule("self == oldSelf", "is read-only"),
        "shards": with_rule("self >= oldSelf", "fewer would lose data"),
    });
    install(&scene, &crd_with(&scene, properties));
    let mut wanted = widget(&scene, json!({"a": 1, "b": 1, "shards": 3}));
    scene.apply(&wanted).gives(Created);

    for field in ["a", "b"] {
        wanted = wanted.with_spec(json!({field: 2}));
        scene
            .apply(&wanted)
            .fails(Immutable)
            .at(&[&format!(".spec.{field}")]);

        let mut anew = manifest(&wanted).recreate();
        anew.recreate.as_mut().unwrap().allow_data_loss = true;
        scene.apply(anew).gives(Recreated);
    }

    let before = scene.cluster.get(&wanted);
    let shrunk = manifest(wanted.with_spec(json!({"shards": 2})));
    scene
        .apply(shrunk.recreate())
        .fails(Invalid)
        .says("would lose data");
    assert_untouched(&scene, &before);
}

#[test]
fn a_write_that_loses_the_race_for_a_quota_is_sent_again_without_a_new_read() {
    let (scene, tap) = scene().tapped();
    let mut busy = 2;
    tap.intercept(move |request| {
        if !request.is_write() || busy == 0 {
            return None;
        }
        busy -= 1;

        let message =
            r#"Operation cannot be fulfilled on resourcequotas "settings": it was modified"#;
        let mut reply = Reply::failure(409, "Conflict", message);
        reply.body["details"] = json!({"kind": "resourcequotas", "name": "settings"});
        Some(reply)
    });

    scene.apply(settings("blue")).gives(Created);
    let write = "patch configmaps/settings";
    assert_eq!(
        tap.take_lines(),
        ["get configmaps/settings", write, write, write]
    );
}

#[test]
fn the_throttle_of_eks_is_ridden_out() {
    let (scene, tap) = scene().tapped();
    let message =
        "rpc error: code = ResourceExhausted desc = etcdserver: throttle: too many requests";
    let mut codes = vec![429, 500];
    tap.intercept(move |it| {
        Some(Reply::failure(
            codes.pop_if(|_| it.is_write())?,
            "",
            message,
        ))
    });

    scene.apply(settings("blue")).gives(Created);
    assert_eq!(tap.take_writes().len(), 3);
}

#[test]
fn an_object_is_not_gone_because_its_version_is() {
    let scene = scene();
    let mut crd = widget_crd(&scene);
    let old = crd["spec"]["versions"][0].with(json!({"name": "v1beta1", "storage": false}));
    crd["spec"]["versions"].as_array_mut().unwrap().push(old);
    install(&scene, &crd);

    let current = widget(&scene, json!({"size": 1}));
    let old = current.with(json!({"apiVersion": format!("{}/v1beta1", scene.group)}));
    scene.apply(&old).gives(Created);

    let path = scene.cluster.path(&old);
    crd["spec"]["versions"][1]["served"] = false.into();
    scene.cluster.apply("installer", &crd);
    eventually("the version is gone", || {
        scene.cluster.read(&path).status == 404
    });

    scene.delete(&old).fails(Unavailable).is_retryable();
    scene.delete(&old).gives(Deleted);
    assert!(!scene.cluster.has(&current));
}
