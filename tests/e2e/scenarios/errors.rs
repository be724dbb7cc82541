//! Each kind of failure, and whether to try again.

use crate::prelude::*;

const MAIN: &str = r#".spec.template.spec.containers[name="main"]"#;

#[test]
fn duplicate_list_keys_are_invalid_and_named() {
    let scene = scene();
    let case = Case::new(&scene, "duplicate-list-keys");
    scene
        .apply(case.text(1))
        .fails(Invalid)
        .at(&[&format!(r#"{MAIN}.env[name="LEVEL"]"#)])
        .is_final();
    let tcp = format!(r#"{MAIN}.ports[containerPort=7000,protocol="TCP"]"#);
    scene
        .apply(case.text(2))
        .fails(Invalid)
        .at(&[&tcp])
        .is_final();
    let finalizers = note("held").with_metadata(json!({"finalizers": ["a.io/b", "a.io/b"]}));
    scene
        .apply(finalizers)
        .fails(Invalid)
        .at(&[r#".metadata.finalizers[="a.io/b"]"#]);

    scene.apply(case.text(3)).gives(Created);
    let renamed =
        format!(r#"{MAIN}.ports[containerPort=7000,protocol="UDP"].name: "udp" -> "dns""#);
    scene
        .apply(case.text(3).replace("name: udp", "name: dns"))
        .gives(Configured)
        .has_changes(&[&renamed]);
}

#[test]
fn a_snake_case_key_is_invalid_and_the_right_spelling_is_suggested() {
    let scene = scene_with_widgets();
    let case = Case::new(&scene, "snake-case-keys");
    scene
        .apply(case.text(1))
        .is_refused(Invalid)
        .says("api_version")
        .says("apiVersion")
        .is_final();
    let path = r#".spec.ports[port=7000,protocol="TCP"].target_port"#;
    scene
        .apply(case.text(2))
        .fails(Invalid)
        .at(&[path])
        .says("targetPort")
        .is_final();
    assert!(!scene.cluster.has(&service("shop")));

    let sample = widget(&scene, json!({})).with_metadata(json!({"owner_references": []}));
    scene
        .apply(sample)
        .fails(Invalid)
        .at(&[".metadata.owner_references"])
        .says("ownerReferences");
}

#[test]
fn bad_input_is_invalid_and_never_sent_again_whatever_code_the_server_picks() {
    let (scene, tap) = scene().tapped();
    let faults = [
        deployment("shop").with_spec(json!({"replicaz": 1})),
        deployment("shop").with_spec(json!({"replicas": "one"})),
        deployment("shop").with_spec(json!({"replicas": 1.5})),
        deployment("shop").with_spec(json!({"replicas": -1})),
        deployment("shop").with_container(json!({"resources": {"limits": {"cpu": "lots"}}})),
        object("v1", "ConfigMap", "bytes").with(json!({"binaryData": {"a": "not base64"}})),
        note("versioned").with_metadata(json!({"resourceVersion": "x"})),
        note("Not_A_Name"),
    ];
    for fault in faults {
        scene.apply(&fault).fails(Invalid).is_final();
        assert!(tap.take_writes().len() <= 1, "{fault}");
    }
}

#[test]
fn a_validation_error_spells_its_path_as_diffs_do() {
    let scene = scene_with_widgets();
    let outcome = scene
        .apply(deployment("shop").with_container(json!({"image": null})))
        .fails(Invalid);
    assert_eq!(
        outcome
            .at(&[&format!("{MAIN}.image")])
            .says("shop")
            .error()
            .http_status,
        422
    );
    scene
        .apply(widget(&scene, json!({"size": 101})))
        .fails(Invalid)
        .at(&[".spec.size"]);
    scene
        .apply(widget(&scene, json!({"size": 13})))
        .fails(Invalid)
        .says("unlucky size");
}

#[test]
fn an_unknown_kind_version_or_group_fails_only_its_own_object() {
    let scene = scene();
    for (api_version, kind) in [
        ("v1", "Gizmo"),
        ("apps/v9", "Deployment"),
        ("nowhere.example.com/v1", "Gizmo"),
    ] {
        let outcome = scene
            .apply([object(api_version, kind, "odd"), note("fine")])
            .fails(UnknownKind);
        outcome.says(kind).says(api_version);
        assert!(scene.cluster.has(&note("fine")));
    }
}

#[test]
fn a_missing_namespace_is_not_found() {
    let scene = scene();
    let lost = note("lost").with_metadata(json!({"namespace": "nowhere"}));
    scene
        .apply(&lost)
        .fails(NotFound)
        .says("namespace")
        .says("nowhere");
    scene.apply(&lost).dry_run().fails(NotFound);
}

#[test]
fn an_object_beyond_the_clusters_limits_is_too_large() {
    let scene = scene();
    for bytes in [1_100_000, 3_200_000] {
        scene
            .apply(config_map("huge", json!({"text": "a".repeat(bytes)})))
            .fails(TooLarge)
            .is_final();
    }
}

#[test]
fn the_failure_of_many_objects_still_fits_in_the_trailers() {
    let scene = scene();
    let data: serde_json::Map<_, _> = (0..200)
        .map(|n| (format!("{}-{n}", "key".repeat(20)), n.into()))
        .collect();
    let objects: Vec<_> = (0..30)
        .map(|n| config_map(&format!("bad-{n}"), data.clone().into()))
        .collect();
    let outcome = scene.apply(objects).fails(Invalid);
    assert_eq!(outcome.summary().failed, 30);
    let failure = outcome.failure.unwrap();
    assert!(failure.message.len() + prost::Message::encoded_len(&failure.error.unwrap()) < 4096);
}

#[test]
fn a_passing_fault_is_ridden_out() {
    let (scene, tap) = scene().tapped();
    let mut faults = vec![429, 503];
    tap.intercept(move |request| {
        Some(Reply::failure(
            faults.pop_if(|_| request.is_write())?,
            "",
            "busy",
        ))
    });
    scene.apply(settings("blue")).gives(Created);
    assert_eq!(tap.take_writes().len(), 3);
}

#[test]
fn a_lasting_outage_is_unavailable_and_retryable() {
    let (scene, tap) = scene().tapped();
    scene.apply(settings("blue")).gives(Created);
    tap.intercept(|_| Some(Reply::failure(503, "ServiceUnavailable", "down")));
    let outcome = scene
        .apply(settings("green"))
        .timeout(Duration::from_secs(5))
        .fails(Unavailable);
    assert_eq!(outcome.is_retryable().error().http_status, 503);
}

#[test]
fn an_unreachable_cluster_gets_one_clear_line() {
    let sandbox = applyd_harness::Sandbox::new().unwrap();
    let scene = scene().cut_off(&sandbox);
    let outcome = scene
        .apply(settings("blue"))
        .timeout(Duration::from_secs(5))
        .fails(Unavailable);
    assert_eq!(
        outcome
            .says("API server")
            .is_retryable()
            .error()
            .message
            .lines()
            .count(),
        1
    );
    assert_eq!(scene.applyd.info().unwrap().kubernetes_version, "");
}

#[test]
fn a_call_that_runs_out_of_time_still_ends_with_a_summary() {
    let (scene, tap) = scene().tapped();
    scene.apply(settings("blue")).gives(Created);
    let (release, held) = std::sync::mpsc::channel::<()>();
    tap.before("patch configmaps/settings", move || {
        held.recv().unwrap_or_default()
    });
    let outcome = scene
        .apply(settings("green"))
        .timeout(Duration::from_secs(3))
        .fails(Timeout);
    assert_eq!(outcome.is_retryable().summary().failed, 1);
    drop(release);
}
