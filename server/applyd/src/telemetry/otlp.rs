//! The OTLP exporters, as OpenTelemetry's standard variables describe them.

use std::{env, sync::Arc, time::Duration};

use anyhow::{bail, ensure};
use bytes::Bytes;
use http::{Request, Response};
use opentelemetry::{Key, KeyValue};
use opentelemetry_http::{HttpClient, HttpError, hyper::HyperClient};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithHttpConfig};
use opentelemetry_sdk::Resource;
use tokio::runtime::Handle;

/// OpenTelemetry's default for OTEL_EXPORTER_OTLP_TIMEOUT.
const EXPORT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn span_exporter() -> anyhow::Result<Option<SpanExporter>> {
    Ok(match transport("TRACES")? {
        Some(Transport::Grpc) => Some(SpanExporter::builder().with_tonic().build()?),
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
        Some(Transport::Grpc) => Some(MetricExporter::builder().with_tonic().build()?),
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
    Grpc,
    Http(RuntimeClient),
}

/// How a signal is exported. It is off unless it has an endpoint or its exporter is named.
fn transport(signal: &str) -> anyhow::Result<Option<Transport>> {
    let setting = |name| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    if variable("OTEL_SDK_DISABLED").as_deref() == Some("true") {
        return Ok(None);
    }
    let endpoint = setting("ENDPOINT");
    match variable(&format!("OTEL_{signal}_EXPORTER")).as_deref() {
        Some("otlp") => {}
        None if endpoint.is_some() => {}
        None | Some("none") => return Ok(None),
        Some(other) => {
            bail!("OTEL_{signal}_EXPORTER is {other:?}, and applyd has only otlp and none")
        }
    }
    let plain = endpoint.is_none_or(|endpoint| endpoint.starts_with("http://"));
    ensure!(
        plain,
        "the OTLP endpoint must start with http://, since applyd exports without TLS"
    );
    match setting("PROTOCOL").as_deref() {
        Some("grpc") => Ok(Some(Transport::Grpc)),
        None | Some("http/protobuf") => {
            let timeout = setting("TIMEOUT").and_then(|millis| millis.parse().ok());
            let timeout = timeout.map_or(EXPORT_TIMEOUT, Duration::from_millis);
            let client = Arc::new(HyperClient::with_default_connector(timeout, None));
            Ok(Some(Transport::Http(RuntimeClient {
                client,
                runtime: Handle::current(),
            })))
        }
        Some(other) => {
            bail!("the OTLP protocol is {other:?}, and applyd has only grpc and http/protobuf")
        }
    }
}

/// OpenTelemetry takes an empty variable for unset, and its keywords in any case.
fn variable(name: &str) -> Option<String> {
    env::var(name)
        .ok()
        .map(|value| value.trim().to_lowercase())
        .filter(|value| !value.is_empty())
}

/// The SDK exports from threads of its own, where hyper would find no runtime.
#[derive(Debug)]
struct RuntimeClient {
    client: Arc<HyperClient>,
    runtime: Handle,
}

#[tonic::async_trait]
impl HttpClient for RuntimeClient {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let client = Arc::clone(&self.client);
        self.runtime
            .spawn(async move { client.send_bytes(request).await })
            .await?
    }
}
