//! Webhooks, and the other parts of admission that only a real server has.

use crate::prelude::*;

#[test]
fn a_field_that_a_webhook_changes_on_create_only_is_put_back_before_anything_is_skipped() {
    let scene = scene();
    let _webhook = Webhook::start(&scene, |request| match request["operation"].as_str() {
        Some("CREATE") => {
            Verdict::Mutate(json!([{"op": "add", "path": "/data", "value": {"colour": "red"}}]))
        }
        _ => Verdict::Allow,
    })
    .unwrap();
    let call = scene.apply(settings("blue"));
    let created = call.clone().return_objects().gives(Created).object();
    assert_eq!(created["data"]["colour"], "red");

    let hinted = scene.apply(manifest(settings("blue")).observed(&created));
    hinted
        .gives(Configured)
        .has_changes(&[r#".data.colour: "red" -> "blue""#]);
    prove(&call);
}

#[test]
fn an_object_that_a_webhook_stamps_on_every_write_is_never_called_unchanged() {
    let scene = scene();
    let _webhook = Webhook::start(&scene, |request| {
        Verdict::Mutate(
            json!([{"op": "add", "path": "/metadata/annotations", "value": {"stamp": request["uid"]}}]),
        )
    })
    .unwrap();
    scene.apply(settings("blue")).gives(Created);
    for _ in 0..3 {
        scene
            .apply(settings("blue"))
            .gives(Configured)
            .has_change(".metadata.annotations.stamp");
    }
}

#[test]
fn a_denial_is_a_denial_whatever_code_the_webhook_picks_and_never_sets_off_a_recreate() {
    let scene = scene();
    let before = scene.cluster.apply(MANAGER, &settings("blue"));
    let _webhook = Webhook::start(&scene, |request| {
        let code = request["object"]["data"]["colour"]
            .as_str()
            .and_then(|code| code.parse().ok());
        code.map_or(Verdict::Allow, |code| {
            Verdict::Deny(code, "this field is immutable here")
        })
    })
    .unwrap();
    for code in ["400", "403", "409", "422", "500"] {
        scene
            .apply(manifest(settings(code)).recreate())
            .fails(AdmissionDenied)
            .says("immutable here")
            .is_final();
    }
    assert_untouched(&scene, &before);
}

#[test]
fn a_recreate_whose_create_would_be_denied_deletes_nothing() {
    let scene = scene();
    let before = scene
        .cluster
        .apply(MANAGER, &settings("blue").with(json!({"immutable": true})));
    let _webhook = Webhook::start(&scene, |request| match request["operation"].as_str() {
        Some("CREATE") => Verdict::Deny(403, "no new ones"),
        _ => Verdict::Allow,
    })
    .unwrap();
    scene
        .apply(manifest(settings("green")).recreate())
        .fails(AdmissionDenied);
    assert_untouched(&scene, &before);
}

#[test]
fn a_webhook_that_does_not_answer_is_unavailable() {
    let scene = scene();
    scene.apply(settings("blue")).gives(Created);
    drop(Webhook::start(&scene, |_| Verdict::Allow).unwrap());
    scene
        .apply(settings("green"))
        .timeout(Duration::from_secs(5))
        .fails(Unavailable)
        .says("webhook")
        .is_retryable();
}

#[test]
fn the_servers_warnings_reach_the_result() {
    let scene = scene();
    let selector =
        json!({"template": {"spec": {"nodeSelector": {"beta.kubernetes.io/os": "linux"}}}});
    let outcome = scene
        .apply(deployment("shop").with_spec(selector))
        .gives(Created);
    outcome.warns(r#"use "kubernetes.io/os" instead"#);
}

#[test]
fn a_used_up_quota_is_forbidden() {
    let scene = scene();
    let none = json!({"configmaps": "0"});
    let quota = scene.cluster.create(
        "admin",
        &object("v1", "ResourceQuota", "none").with_spec(json!({"hard": none})),
    );
    scene
        .cluster
        .set_status(&quota, json!({"hard": none, "used": none}));
    eventually("the quota counts", || {
        scene
            .cluster
            .try_apply("probe", &note("a"), "dryRun=All")
            .status
            == 403
    });
    scene.apply(note("a")).fails(Forbidden).says("quota");
}

#[test]
fn an_object_too_large_for_etcd_is_too_large() {
    let scene = scene_with_widgets();
    for bytes in [1_700_000, 2_200_000] {
        scene
            .apply(widget(&scene, json!({"blob": "a".repeat(bytes)})))
            .fails(TooLarge)
            .is_final();
    }
}

#[test]
fn a_dead_webhook_that_is_due_is_named_and_goes_first_on_request() {
    let scene = scene();
    let case = Case::new(&scene, "doomed-member-blocks-apply");
    let own = |number| {
        case.text(number)
            .replace("checker", &scene.namespace)
            .replace("yes", &scene.namespace)
    };
    scene.apply(own(3)).prune("shop").gives(Created);
    eventually("the webhook is called", || {
        scene.apply(own(4)).dry_run().send().failure.is_some()
    });

    let call = scene.apply(own(4)).prune("shop");
    call.fails(Unavailable)
        .says(&format!("{} is in the way", scene.namespace));

    let outcome = call.blockers_first().wait(PATIENCE).succeeds();
    outcome.of("ConfigMap/settings").is(Created);
    outcome
        .of(&format!(
            "ValidatingWebhookConfiguration/{}",
            scene.namespace
        ))
        .is(Deleted);
}
