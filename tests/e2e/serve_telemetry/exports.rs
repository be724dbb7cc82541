//! OTLP and Prometheus.

use applyd_api::v1::{ApplyRequest, ErrorKind, ResultAction::*};
use applyd_harness::{Scene, block_on, manifest};
use futures::TryStreamExt;
use serde_json::json;

use super::collector::Collector;
use super::{stop, with_env};
use crate::objects::config_map;
use crate::scene;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const PROTOCOL: &str = "OTEL_EXPORTER_OTLP_PROTOCOL";

fn apply_in_trace(scene: &Scene, traceparent: &str) {
    let mut request = tonic::Request::new(ApplyRequest {
        manifests: ["a", "b"]
            .map(|name| manifest(config_map(name, json!({}))))
            .into(),
        field_manager: "operator".into(),
        namespace: scene.namespace.clone(),
        ..Default::default()
    });
    request
        .metadata_mut()
        .insert("traceparent", traceparent.parse().unwrap());
    block_on(async {
        scene
            .applyd
            .client()
            .apply(request)
            .await?
            .into_inner()
            .try_collect::<Vec<_>>()
            .await
    })
    .unwrap();
}

#[test]
fn the_callers_trace_goes_on_through_call_object_and_request_in_either_protocol() {
    for protocol in ["grpc", "http/protobuf"] {
        let collector = Collector::start(protocol);
        let mut scene = with_env(scene(), &[(ENDPOINT, &collector.url), (PROTOCOL, protocol)]);
        apply_in_trace(
            &scene,
            &format!("00-{}-{}-01", "ab".repeat(16), "cd".repeat(8)),
        );
        let log = stop(&mut scene);

        let spans = collector.spans();
        let parent = |id: &[u8]| spans.iter().find(|span| span.span_id == id).unwrap();
        assert!(
            spans.iter().all(|span| span.trace_id == [0xab; 16]),
            "{spans:#?}"
        );
        let writes = spans
            .iter()
            .filter(|span| span.name == "apply" && span.kind().as_str_name().ends_with("CLIENT"));
        let objects: Vec<_> = writes
            .map(|request| parent(&request.parent_span_id))
            .collect();
        assert!(
            objects.len() == 2 && objects[0].span_id != objects[1].span_id,
            "{log}{spans:#?}"
        );
        for call in objects.iter().map(|object| parent(&object.parent_span_id)) {
            assert_eq!(call.name, "applyd.v1.ApplyService/Apply");
            assert_eq!(call.parent_span_id, [0xcd; 8]);
        }
        let metrics = collector.metric_names();
        for name in [
            "calls",
            "call.duration",
            "objects",
            "api.requests",
            "api.request.duration",
        ] {
            assert!(metrics.contains(&format!("applyd.{name}")), "{metrics:?}");
        }
        for name in ["rpc.server.call.duration", "http.client.request.duration"] {
            assert!(metrics.contains(&name.to_owned()), "{metrics:?}");
        }
        assert!(
            !collector.text().contains("unknown_service") && !log.contains("WARN"),
            "{log}"
        );
    }
}

#[test]
fn the_standard_variables_switch_signals_off_and_name_the_service() {
    for (variable, traces, metrics) in [
        (("OTEL_SDK_DISABLED", "TRUE"), false, false),
        (("OTEL_TRACES_EXPORTER", "none"), false, true),
        (("OTEL_METRICS_EXPORTER", "none"), true, false),
    ] {
        let collector = Collector::start("http/protobuf");
        let mut scene = with_env(
            scene(),
            &[
                (ENDPOINT, &collector.url),
                ("OTEL_SERVICE_NAME", "shop-writer"),
                variable,
            ],
        );
        scene.applyd.info().unwrap();
        stop(&mut scene);
        assert_eq!(
            (
                !collector.spans().is_empty(),
                !collector.metric_names().is_empty()
            ),
            (traces, metrics)
        );
        assert_eq!(collector.text().contains("shop-writer"), traces || metrics);
    }
}

#[test]
fn an_exporter_that_cannot_work_costs_a_warning_and_nothing_else() {
    let collector = Collector::start("http/protobuf");
    let mut scene = with_env(
        scene(),
        &[(ENDPOINT, &collector.url), (PROTOCOL, "http/json")],
    );
    scene.apply(config_map("a", json!({}))).gives(Created);
    assert!(
        stop(&mut scene)
            .contains("traces are not exported error=the OTLP protocol is \"http/json\"")
    );
}

#[test]
fn prometheus_counts_calls_objects_conflicts_and_requests_with_no_name_in_a_label() {
    let scene = with_env(scene(), &[("APPLYD_HEALTH_LISTEN", "127.0.0.1:0")]);
    let (ours, theirs) = (
        config_map("theme", json!({"a": "1"})),
        config_map("theme", json!({"a": "2"})),
    );
    scene.apply(&ours).gives(Created);
    scene
        .apply(&theirs)
        .by("newcomer")
        .fails(ErrorKind::Conflict);
    scene
        .apply(&theirs)
        .by("newcomer")
        .force()
        .dry_run()
        .gives(Configured);
    scene.delete(&ours).gives(Deleted);

    let (status, page) = scene.applyd.health_page("/metrics").unwrap();
    assert_eq!(status, 200);
    for line in [
        r#"applyd_calls_total{code="OK",method="Apply"} 2"#,
        r#"applyd_calls_total{code="FAILED_PRECONDITION",method="Apply"} 1"#,
        r#"applyd_call_duration_seconds_count{method="Delete"} 1"#,
        r#"applyd_objects_total{action="CREATED",basis="SERVER",dry_run="false"} 1"#,
        r#"applyd_objects_total{action="CONFIGURED",basis="SERVER",dry_run="true"} 1"#,
        r#"applyd_objects_total{action="DELETED",basis="SERVER",dry_run="false"} 1"#,
        r#"applyd_conflicts_total{dry_run="false",resolution="BLOCKED"} 1"#,
        r#"rpc_server_call_duration_seconds_count{rpc_method="applyd.v1.ApplyService/Apply",rpc_response_status_code="FAILED_PRECONDITION",rpc_system_name="grpc"} 1"#,
        r#"applyd_api_requests_total{code="201",verb="apply"} 1"#,
        r#"applyd_api_request_duration_seconds_count{verb="delete"} 1"#,
    ] {
        assert!(
            page.lines().any(|found| found == line),
            "no {line} in:\n{page}"
        );
    }
    assert!(
        ["theme", "newcomer", &scene.namespace]
            .iter()
            .all(|name| !page.contains(name)),
        "{page}"
    );
}
