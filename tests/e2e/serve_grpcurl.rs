//! grpcurl needs no proto files.

use std::process::Output;

use applyd_harness::{Sandbox, Scene, program};
use serde_json::{Value, json};

use crate::objects::config_map;
use crate::scene;

/// The events, and on failure what grpcurl says about it.
fn apply(scene: &Scene, manager: &str, color: &str, force: bool) -> (Vec<Value>, Option<String>) {
    let request = format!(
        r#"{{"fieldManager": "{manager}", "namespace": "{}", "force": {force}, "manifests": [{{"content":
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: theme}}\ndata: {{color: {color}}}"}}]}}"#,
        scene.namespace
    );
    let sandbox = Sandbox::new().unwrap();
    let mut grpcurl = sandbox.command(program("grpcurl").unwrap());
    grpcurl.args([
        "-plaintext",
        "-d",
        &request,
        &scene.applyd.endpoint,
        "applyd.v1.ApplyService/Apply",
    ]);
    let Output {
        status,
        stdout,
        stderr,
    } = grpcurl.output().unwrap();
    let events = serde_json::Deserializer::from_slice(&stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    (
        events,
        (!status.success()).then(|| String::from_utf8(stderr).unwrap()),
    )
}

#[test]
fn grpcurl_with_inline_yaml_shows_a_conflict_and_with_force_takes_the_field() {
    let scene = scene();
    let color = || scene.cluster.get(&config_map("theme", json!({})))["data"]["color"].clone();
    assert_eq!(apply(&scene, "alice", "red", false).1, None);

    let (events, failure) = apply(&scene, "bob", "blue", false);
    let (conflict, failure) = (&events[1]["conflict"], failure.unwrap());
    let shown = [
        "/path",
        "/manager/name",
        "/liveJson",
        "/wantedJson",
        "/resolution",
    ];
    let shown = shown.map(|field| conflict.pointer(field).unwrap());
    assert_eq!(
        shown,
        [
            ".data.color",
            "alice",
            "\"red\"",
            "\"blue\"",
            "RESOLUTION_BLOCKED"
        ]
    );
    assert!(
        failure.contains("Code: FailedPrecondition") && failure.contains(r#""reason": "CONFLICT""#),
        "{failure}"
    );
    assert_eq!(color(), "red");

    let (events, failure) = apply(&scene, "bob", "blue", true);
    assert_eq!(
        (&events[1]["conflict"]["resolution"], failure),
        (&json!("RESOLUTION_FORCED"), None)
    );
    assert_eq!(color(), "blue");
}
