//! The API server fails. A call then succeeds within its deadline, or fails as retryable.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use applyd_api::v1::{
    ApplyRequest, ErrorKind, PatchRequest, ResultAction::*, patch_request::Patch,
};
use applyd_harness::{Call, ControlPlane, PlaneOptions, Sandbox, eventually, manifest};
use serde_json::{Value, json};

use crate::proxy::Fate;
use crate::{config_map, config_maps, is_healthy, proxied, scene, serve};

#[test]
fn a_throttled_write_is_repeated_no_sooner_than_the_server_asks() {
    let (scene, proxy) = proxied(&[]);
    proxy.next_writes([Fate::Throttle, Fate::Throttle]);
    scene.apply(config_map("a", "1")).gives(Created);

    let writes: Vec<_> = proxy
        .take()
        .into_iter()
        .filter(|seen| seen.is_write())
        .collect();
    assert_eq!(writes.len(), 3);
    assert!(
        writes
            .windows(2)
            .all(|pair| pair[1].at - pair[0].at >= Duration::from_secs(1))
    );
}

#[test]
fn a_passing_fault_on_any_request_of_a_reconcile_goes_unnoticed() {
    for fate in [
        Fate::Unavailable,
        Fate::DropRequest,
        Fate::DropReply,
        Fate::CutReply,
    ] {
        let (scene, proxy) = proxied(&[]);
        // Discovery, schemas, reads, writes and deletions each fail once.
        let (mut failed, fault) = (HashSet::new(), fate.clone());
        proxy.rule(
            move |seen| match failed.insert((seen.method.clone(), seen.uri.clone())) {
                true => fault.clone(),
                false => Fate::Pass,
            },
        );
        let [kept, pruned] = ["kept", "pruned"].map(|name| config_map(name, "1"));
        scene.apply([&kept, &pruned]).prune("set").gives(Created);
        scene
            .apply(&kept)
            .prune("set")
            .succeeds()
            .of("ConfigMap/pruned")
            .is(Deleted);
        assert!(
            scene.cluster.has(&kept) && !scene.cluster.has(&pruned),
            "{fate:?}"
        );
    }
}

#[test]
fn a_fault_that_lasts_fails_the_call_as_retryable_with_a_summary_and_the_next_call_works() {
    thread::scope(|scope| {
        for fate in [
            Fate::Throttle,
            Fate::Unavailable,
            Fate::DropRequest,
            Fate::hang(),
        ] {
            scope.spawn(move || {
                let (scene, proxy) = proxied(&[]);
                scene.apply(config_map("warm-up", "1")).gives(Created);
                proxy.all_writes(fate.clone());
                let apply = scene.apply(config_map("a", "1"));
                let outcome = apply.clone().timeout(Duration::from_secs(4)).send();
                let error = outcome.is_retryable().summary().error.clone().unwrap();
                assert!(
                    matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Timeout),
                    "{fate:?}: {outcome}"
                );
                assert!(
                    outcome.summary().retry_after.is_some(),
                    "{fate:?}: {outcome}"
                );

                proxy.all_writes(Fate::Pass);
                apply.gives(Created);
            });
        }
    });
}

#[test]
fn a_request_that_hangs_is_given_up_and_sent_again() {
    let (scene, proxy) = proxied(&["--request-timeout", "2s"]);
    proxy.next_writes([Fate::hang()]);
    scene.apply(config_map("a", "1")).gives(Created);
    eventually("applyd has closed the hung connection", || {
        proxy.open() == 0
    });
}

#[test]
fn a_write_whose_reply_is_lost_is_reported_as_what_it_did() {
    for fate in [Fate::DropReply, Fate::HoldReply] {
        let (scene, proxy) = proxied(&["--request-timeout", "2s"]);
        proxy.next_writes([fate.clone()]);
        scene.apply(config_map("a", "1")).gives(Created);
        proxy.next_writes([fate.clone()]);
        scene
            .apply(config_map("a", "2"))
            .gives(Configured)
            .has_change(".data.value");
        proxy.next_writes([fate.clone()]);
        scene.delete(config_map("a", "2")).gives(Deleted);
    }
}

#[test]
fn a_patch_whose_reply_is_lost_is_never_applied_twice() {
    let (scene, proxy) = proxied(&[]);
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a"},
        "imagePullSecrets": [{"name": "first"}]});
    scene.cluster.create("someone", &account);
    let append = json!([{"op": "add", "path": "/imagePullSecrets/-", "value": {"name": "second"}}]);
    proxy.next_writes([Fate::DropReply]);
    let reply = scene.applyd.patch(PatchRequest {
        object: Some(scene.reference(&account)),
        patch: Some(Patch::JsonPatch(append.to_string())),
        field_manager: "operator".into(),
        ..Default::default()
    });

    assert_eq!(
        scene.cluster.get(&account)["imagePullSecrets"],
        json!([{"name": "first"}, {"name": "second"}])
    );
    match reply {
        Ok(reply) => assert_eq!(reply.result.unwrap().action(), Configured),
        Err(failure) => {
            assert!(
                failure.message.contains("may"),
                "it must say that the fate is unknown: {failure:?}"
            )
        }
    }
}

#[test]
fn it_outlives_a_restart_of_the_api_server_and_starts_during_one() {
    let mut plane = ControlPlane::start(&PlaneOptions::default()).unwrap();
    let request = |value| ApplyRequest {
        manifests: config_maps(3, value).iter().map(manifest).collect(),
        field_manager: "operator".into(),
        ..Default::default()
    };
    let before = serve().kubeconfig(&plane.kubeconfig()).start().unwrap();
    Call::new(&before, request("1")).gives(Created);

    plane.stop_api_server();
    let during = serve().kubeconfig(&plane.kubeconfig()).start().unwrap();
    for applyd in [&before, &during] {
        Call::new(applyd, request("2")).send().is_retryable();
        assert!(is_healthy(&applyd.endpoint));
    }
    thread::scope(|scope| {
        let straddling = scope.spawn(|| Call::new(&before, request("2")).send());
        plane.restart_api_server().unwrap();
        let outcome = straddling.join().unwrap();
        assert!(
            outcome.failure.is_none() || outcome.error().retryable,
            "{outcome}"
        );
    });
    Call::new(&before, request("3")).gives(Configured);
    Call::new(&during, request("4")).gives(Configured);
}

#[test]
fn a_rotated_token_is_used_at_once() {
    let (mut scene, sandbox, plane) = (scene(), Sandbox::new().unwrap(), ControlPlane::shared());
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "patch"]}]);
    let kubeconfig =
        fs::read_to_string(plane.user(&scene.namespace, "operator", &rules).unwrap()).unwrap();
    let mut kubeconfig: Value = serde_json::from_str(&kubeconfig).unwrap();
    kubeconfig["users"][0]["user"] =
        json!({"tokenFile": sandbox.write("token", "expired").unwrap()});
    let kubeconfig = sandbox.write("kubeconfig", kubeconfig.to_string()).unwrap();
    scene.applyd = Arc::new(serve().kubeconfig(&kubeconfig).start().unwrap());

    for name in ["a", "b"] {
        let apply = scene.apply(config_map(name, "1"));
        sandbox.write("token", "expired").unwrap();
        apply.send().is_retryable().hides("expired");
        sandbox
            .write(
                "token",
                plane
                    .service_account_token(&scene.namespace, "operator")
                    .unwrap()
                    + "\n",
            )
            .unwrap();
        apply.gives(Created);
    }
}

#[test]
fn a_collector_that_never_answers_holds_up_neither_calls_nor_the_exit() {
    let collector = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for protocol in ["grpc", "http/protobuf"] {
        let mut scene = scene();
        // An export would outlast the test's patience, and the queue is full after one call.
        let serve = serve()
            .kubeconfig(&scene.kubeconfig)
            .env(
                "OTEL_EXPORTER_OTLP_ENDPOINT",
                format!("http://{}", collector.local_addr().unwrap()),
            )
            .env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
            .env("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000")
            .env("OTEL_BSP_MAX_QUEUE_SIZE", "4")
            .env("OTEL_METRIC_EXPORT_INTERVAL", "10");
        scene.applyd = Arc::new(serve.start().unwrap());
        scene.apply(config_maps(20, "1")).gives(Created);
        scene.apply(config_maps(20, "2")).gives(Configured);

        let process = crate::process(&mut scene);
        process.signal("TERM").unwrap();
        assert!(process.wait().unwrap().success());
        assert!(
            process
                .stderr()
                .contains("the collector did not take the last telemetry"),
            "{}",
            process.stderr()
        );
    }
}
