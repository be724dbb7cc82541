//! The names of OpenTelemetry's semantic conventions.

use applyd_api::v1::ErrorKind;
use opentelemetry_proto::tonic::common::v1::any_value::Value::{IntValue, StringValue};
use opentelemetry_proto::tonic::trace::v1::{Span, span::SpanKind, status::StatusCode};
use serde_json::json;

use super::collector::Collector;
use super::{stop, with_env};
use crate::objects::config_map;
use crate::scene;

fn attribute(span: &Span, key: &str) -> Option<String> {
    let found = span.attributes.iter().find(|it| it.key == key)?;

    match found.value.clone()?.value? {
        StringValue(text) => Some(text),
        IntValue(number) => Some(number.to_string()),
        other => panic!("{key} is {other:?}"),
    }
}

fn is_error(span: &Span) -> bool {
    span.status
        .as_ref()
        .is_some_and(|it| it.code() == StatusCode::Error)
}

/// Those of a call that works, one with a bad manifest, and one that needs a later applyd.
fn spans(opt_in: &str, kind: SpanKind) -> Vec<Span> {
    let collector = Collector::start("http/protobuf");
    let variables = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url.as_str()),
        ("OTEL_SEMCONV_STABILITY_OPT_IN", opt_in),
    ];
    let mut scene = with_env(scene(), &variables);

    scene.apply(config_map("a", json!({}))).succeeds();
    scene.apply(json!({})).is_refused(ErrorKind::Invalid);
    let novel = scene.apply(config_map("a", json!({})));
    let novel = novel.with(|it| it.required_features.push("novelty".into()));
    novel.is_refused(ErrorKind::Unsupported);
    stop(&mut scene);

    let mut spans = collector.spans();
    spans.retain(|it| it.kind() == kind);
    spans.sort_by_key(|it| it.start_time_unix_nano);
    spans
}

#[test]
fn a_call_has_both_sets_of_names_and_is_an_error_only_if_the_server_is_to_blame() {
    let calls = spans("", SpanKind::Server);
    let keys = [
        "rpc.system",
        "rpc.system.name",
        "rpc.method",
        "rpc.grpc.status_code",
        "rpc.response.status_code",
        "error.type",
    ];
    let lines = calls.iter().map(|span| {
        let values = Vec::from_iter(keys.iter().filter_map(|key| attribute(span, key)));
        (values.join(" "), is_error(span))
    });

    assert_eq!(
        Vec::from_iter(lines),
        [
            ("grpc grpc Apply 0 OK".to_owned(), false),
            ("grpc grpc Apply 3 INVALID_ARGUMENT".to_owned(), false),
            (
                "grpc grpc Apply 12 UNIMPLEMENTED UNIMPLEMENTED".to_owned(),
                true
            ),
        ]
    );
}

#[test]
fn the_opt_in_settles_the_names_that_clash_and_a_request_says_where_it_went() {
    let call = &spans("rpc", SpanKind::Server)[0];
    assert_eq!(
        attribute(call, "rpc.method").unwrap(),
        "applyd.v1.ApplyService/Apply"
    );

    let requests = spans("http/dup, database", SpanKind::Client);
    let write = requests.iter().find(|it| it.name == "PATCH").unwrap();
    let [address, port, url] =
        ["server.address", "server.port", "url.full"].map(|it| attribute(write, it).unwrap());
    assert!(
        url.contains(&format!("://{address}:{port}/api/v1/")) && url.contains("/configmaps/a?"),
        "{url}"
    );
    assert_eq!(address, "127.0.0.1");
}
