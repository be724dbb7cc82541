//! Nothing that applyd emits holds a secret value or its own token.

use applyd_api::v1::{DiffDetail, ErrorKind, PatchRequest, ResultAction::*, patch_request::Patch};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::collector::Collector;
use super::{stop, with_env};
use crate::scene;

/// 24 bytes, so that its base64 stays the same whatever follows it.
const PLANTED: &str = "planted-value-0123456789";

fn secret(content: Value) -> Value {
    let mut secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}});
    secret
        .as_object_mut()
        .unwrap()
        .extend(content.as_object().unwrap().clone());
    secret
}

#[test]
fn a_planted_value_appears_in_no_event_status_log_span_or_metric() {
    let collector = Collector::start("grpc");
    let variables = [
        ("APPLYD_LOG_LEVEL", "trace"),
        ("RUST_LOG", "trace"),
        ("APPLYD_HEALTH_LISTEN", "127.0.0.1:0"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
    ];
    let mut scene = with_env(scene(), &variables);
    let password =
        |suffix: &str| secret(json!({"stringData": {"password": format!("{PLANTED}{suffix}")}}));
    let mut exported = password("-3");
    exported["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": password("-3").to_string()});
    let patch = |patch: Patch| {
        let object = Some(scene.reference(&password("")));
        scene.applyd.patch(PatchRequest {
            object,
            patch: Some(patch),
            field_manager: "a".into(),
            ..Default::default()
        })
    };

    let outcomes = [
        scene
            .apply(password("-1"))
            .diff(DiffDetail::Unified)
            .gives(Created),
        scene
            .apply(password("-2"))
            .by("rival")
            .fails(ErrorKind::Conflict),
        scene
            .apply(password("-2"))
            .by("rival")
            .force()
            .diff(DiffDetail::Unified)
            .gives(Configured),
        scene
            .apply(&exported)
            .force()
            .report_drift()
            .gives(Configured),
        scene
            .apply(secret(json!({"data": {"password": PLANTED}})))
            .fails(ErrorKind::Invalid),
        scene
            .apply(secret(json!({"data": {"password": [PLANTED]}})))
            .fails(ErrorKind::Invalid),
        scene
            .apply(secret(json!({"stringData": PLANTED})))
            .fails(ErrorKind::Invalid),
        scene
            .apply(format!("kind: Secret\nstringData: {{password: \"{PLANTED}").as_str())
            .fails(ErrorKind::Invalid),
    ];
    let patches = [
        patch(Patch::MergePatch(
            json!({"data": {"password": PLANTED}}).to_string(),
        )),
        patch(Patch::JsonPatch(
            json!([{"op": "test", "path": "/data/password", "value": PLANTED}]).to_string(),
        )),
        patch(Patch::MergePatch(
            json!({"stringData": {"password": PLANTED}}).to_string(),
        )),
    ];
    let deletion = scene.delete(password("-1")).gives(Deleted);
    let replies = format!("{outcomes:?}{patches:?}{deletion:?}");
    let page = scene.applyd.health_page("/metrics").unwrap().1;
    let log = stop(&mut scene);

    let kubeconfig = std::fs::read_to_string(&scene.kubeconfig).unwrap();
    let token =
        serde_json::from_str(&kubeconfig).unwrap_or(Value::Null)["users"][0]["user"]["token"]
            .clone();
    assert!(token.is_string() || scene.plane.is_none());
    let forbidden = [
        PLANTED,
        &BASE64_STANDARD.encode(PLANTED),
        token.as_str().unwrap_or("Bearer"),
    ];
    for (text, sign_of_life) in [
        (replies, "login"),
        (log, "API request"),
        (collector.text(), "login"),
        (page, "applyd_objects"),
    ] {
        assert!(
            text.contains(sign_of_life) && forbidden.iter().all(|value| !text.contains(value)),
            "{text}"
        );
    }
}
