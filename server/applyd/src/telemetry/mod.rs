//! Logs, traces and metrics.
//!
//! Only applyd's own crates are heard. kube and hyper log bodies and headers, so no level turns them on.

mod collector;
mod conventions;
mod logs;
pub mod metrics;
mod otlp;

use std::time::Duration;

use opentelemetry::{global, propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_http::{HeaderExtractor, HeaderInjector};
use opentelemetry_sdk::{
    metrics::SdkMeterProvider, propagation::TraceContextPropagator, trace::SdkTracerProvider,
};
use tokio::task::spawn_blocking;
use tracing::{Level, Metadata, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, filter::filter_fn, layer::SubscriberExt};

pub use self::{conventions::OPT_IN, logs::LogOptions, metrics::Scraper};

/// How long an exit waits for a collector.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// The exporters that are running.
pub struct Telemetry {
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
}

impl Telemetry {
    /// Sets up the process's logs, and the exporters that the OTEL_ variables ask for. One that is
    /// misconfigured stays off, with a warning: telemetry never keeps an operator from working.
    pub fn start(log: &LogOptions, scraper: Option<&Scraper>) -> anyhow::Result<Self> {
        let (span_exporter, metric_exporter) = (otlp::span_exporter(), otlp::metric_exporter());
        let mut problems = Vec::new();
        let span_exporter = span_exporter
            .map_err(|error| problems.push(("traces", error)))
            .ok()
            .flatten();
        let metric_exporter = metric_exporter
            .map_err(|error| problems.push(("metrics", error)))
            .ok()
            .flatten();

        let traces = span_exporter.map(|exporter| {
            SdkTracerProvider::builder()
                .with_resource(otlp::resource())
                .with_batch_exporter(exporter)
                .build()
        });
        let spans = traces.as_ref().map(|provider| {
            tracing_opentelemetry::layer()
                .with_tracer(provider.tracer("applyd"))
                .with_location(false)
                .with_threads(false)
                .with_target(false)
                .with_tracked_inactivity(false)
                .with_filter(filter_fn(|metadata| {
                    is_ours(metadata) && *metadata.level() <= Level::INFO
                }))
        });
        // Without this, the registry would still make each span that no layer wants, and h2 has dozens a call.
        let is_tracing = spans.is_some();
        let heard = filter_fn(move |metadata| {
            (is_ours(metadata) || is_export_failure(metadata))
                && (is_tracing || metadata.is_event())
        });
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry()
                .with(spans)
                .with(log.layer())
                .with(heard),
        )?;
        for (signal, error) in problems {
            tracing::warn!(error = %format_args!("{error:#}"), "{signal} are not exported");
        }

        let metrics = metrics::provider(metric_exporter, scraper)?;
        if let Some(provider) = &metrics {
            global::set_meter_provider(provider.clone());
        }
        Ok(Self { traces, metrics })
    }

    /// Exports what is pending, unless the collector is too slow.
    pub async fn flush(self) {
        let traces = spawn_blocking(|| self.traces.map(|provider| provider.shutdown()));
        let metrics = spawn_blocking(|| self.metrics.map(|provider| provider.shutdown()));
        if tokio::time::timeout(FLUSH_TIMEOUT, futures::future::join(traces, metrics))
            .await
            .is_err()
        {
            tracing::warn!("the collector did not take the last telemetry in time");
        }
    }
}

/// Makes the span a part of the trace that a caller's headers name.
pub fn continue_trace(span: &Span, headers: &http::HeaderMap) {
    if !span.is_disabled() {
        // This fails only for a span that has been entered or is not exported.
        let _ = span.set_parent(TraceContextPropagator::new().extract(&HeaderExtractor(headers)));
    }
}

/// Names the span in a request's headers, for an API server that traces too.
pub fn pass_trace(span: &Span, headers: &mut http::HeaderMap) {
    if !span.is_disabled() {
        TraceContextPropagator::new().inject_context(&span.context(), &mut HeaderInjector(headers));
    }
}

fn is_ours(metadata: &Metadata<'_>) -> bool {
    metadata.target().starts_with("applyd")
}

fn is_export_failure(metadata: &Metadata<'_>) -> bool {
    metadata.target() == "opentelemetry_sdk" && *metadata.level() <= Level::WARN
}
