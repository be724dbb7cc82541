//! The OTLP exporters, as OpenTelemetry's standard variables describe them.

use std::{env, time::Duration};

use anyhow::{bail, ensure};
use opentelemetry::{Key, KeyValue};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithHttpConfig, WithTonicConfig};
use opentelemetry_sdk::Resource;
use tonic::transport::Channel;

use super::collector::{Collector, RuntimeClient};

/// OpenTelemetry's default for OTEL_EXPORTER_OTLP_TIMEOUT.
const EXPORT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn span_exporter() -> anyhow::Result<Option<SpanExporter>> {
    Ok(match transport("TRACES")? {
        Some(Transport::Grpc(channel)) => {
            Some(over(channel, SpanExporter::builder().with_tonic()).build()?)
        }
        Some(Transport::Http(client)) => Some(
            SpanExporter::builder()
                .with_http()
                .with_http_client(client)
                .build()?,
        ),
        None => None,
    })
}

pub fn metric_exporter() -> anyhow::Result<Option<MetricExporter>> {
    Ok(match transport("METRICS")? {
        Some(Transport::Grpc(channel)) => {
            Some(over(channel, MetricExporter::builder().with_tonic()).build()?)
        }
        Some(Transport::Http(client)) => Some(
            MetricExporter::builder()
                .with_http()
                .with_http_client(client)
                .build()?,
        ),
        None => None,
    })
}

/// The service is "applyd", unless OTEL_SERVICE_NAME or OTEL_RESOURCE_ATTRIBUTES names it.
pub fn resource() -> Resource {
    let name = Resource::builder()
        .build()
        .get(&Key::new("service.name"))
        .map(|name| name.to_string());
    let name = name
        .filter(|name| !name.starts_with("unknown_service"))
        .unwrap_or_else(|| "applyd".to_owned());
    let version = KeyValue::new("service.version", env!("CARGO_PKG_VERSION"));
    Resource::builder()
        .with_service_name(name)
        .with_attribute(version)
        .build()
}

enum Transport {
    Grpc(Option<Channel>),
    Http(RuntimeClient),
}

fn over<B: WithTonicConfig>(channel: Option<Channel>, builder: B) -> B {
    match channel {
        Some(channel) => builder.with_channel(channel),
        None => builder,
    }
}

/// How a signal is exported. It is off unless it has an endpoint or its exporter is named.
fn transport(signal: &str) -> anyhow::Result<Option<Transport>> {
    let setting = |name| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    if keyword("OTEL_SDK_DISABLED").as_deref() == Some("true") {
        return Ok(None);
    }
    let endpoint = setting("ENDPOINT");
    match keyword(&format!("OTEL_{signal}_EXPORTER")).as_deref() {
        Some("otlp") => {}
        None if endpoint.is_some() => {}
        None | Some("none") => return Ok(None),
        Some(other) => {
            bail!("OTEL_{signal}_EXPORTER is {other:?}, and applyd has only otlp and none")
        }
    }
    let has_scheme = |url: &String| {
        let url = url.to_lowercase();
        url.starts_with("http://") || url.starts_with("https://")
    };
    ensure!(
        endpoint.as_ref().is_none_or(has_scheme),
        "the OTLP endpoint must start with http:// or https://"
    );

    let timeout = setting("TIMEOUT").and_then(|millis| millis.parse().ok());
    let (certificate, key) = (setting("CLIENT_CERTIFICATE"), setting("CLIENT_KEY"));
    ensure!(
        certificate.is_some() == key.is_some(),
        "OTLP needs both CLIENT_CERTIFICATE and CLIENT_KEY, or neither"
    );
    let collector = Collector {
        url: endpoint,
        timeout: timeout.map_or(EXPORT_TIMEOUT, Duration::from_millis),
        authority: setting("CERTIFICATE"),
        identity: certificate.zip(key),
    };

    match setting("PROTOCOL").map(|it| it.to_lowercase()).as_deref() {
        Some("grpc") => Ok(Some(Transport::Grpc(collector.channel()?))),
        None | Some("http/protobuf") => Ok(Some(Transport::Http(collector.client()?))),
        Some(other) => {
            bail!("the OTLP protocol is {other:?}, and applyd has only grpc and http/protobuf")
        }
    }
}

/// OpenTelemetry takes an empty variable for unset.
fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok().map(|value| value.trim().to_owned());
    value.filter(|value| !value.is_empty())
}

/// It takes these in any case.
fn keyword(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_lowercase())
}
