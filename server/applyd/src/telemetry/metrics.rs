//! The instruments. No label takes a caller's text, so their number is bounded.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use applyd_api::v1::{Conflict, ObjectResult};
use http::{Method, StatusCode};
use opentelemetry::{
    KeyValue, global,
    metrics::{Counter, Histogram},
};
use opentelemetry_otlp::MetricExporter;
use opentelemetry_sdk::{error::OTelSdkError, metrics::SdkMeterProvider};

/// In seconds: from an answer out of memory to a long wait.
const BUCKETS: [f64; 15] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 60.0, 300.0,
];

struct Instruments {
    calls: Counter<u64>,
    call_duration: Histogram<f64>,
    objects: Counter<u64>,
    conflicts: Counter<u64>,
    api_requests: Counter<u64>,
    api_request_duration: Histogram<f64>,
    /// The two durations again, under the names of OpenTelemetry's conventions.
    rpc_duration: Histogram<f64>,
    http_duration: Histogram<f64>,
}

/// They do nothing unless a provider was installed before their first use.
static INSTRUMENTS: LazyLock<Instruments> = LazyLock::new(|| {
    let meter = global::meter("applyd");
    let counter = |name, description| {
        meter
            .u64_counter(name)
            .with_description(description)
            .build()
    };
    let seconds = |name, description| {
        let histogram = meter.f64_histogram(name).with_description(description);
        histogram
            .with_unit("s")
            .with_boundaries(BUCKETS.to_vec())
            .build()
    };
    Instruments {
        calls: counter("applyd.calls", "Calls that have ended."),
        call_duration: seconds(
            "applyd.call.duration",
            "From a call's arrival to the end of its work.",
        ),
        objects: counter("applyd.objects", "Results of objects."),
        conflicts: counter(
            "applyd.conflicts",
            "Fields that another manager owned with another value.",
        ),
        api_requests: counter(
            "applyd.api.requests",
            "Requests to the API server, each attempt counted.",
        ),
        api_request_duration: seconds(
            "applyd.api.request.duration",
            "From a request to its reply's headers.",
        ),
        rpc_duration: seconds("rpc.server.call.duration", "The duration of a call."),
        http_duration: seconds(
            "http.client.request.duration",
            "The duration of a request to the API server.",
        ),
    }
});

/// Reads the metrics in Prometheus' text form.
#[derive(Clone, Default)]
pub struct Scraper(prometheus::Registry);

impl Scraper {
    pub fn scrape(&self) -> prometheus::Result<String> {
        prometheus::TextEncoder::new().encode_to_string(&self.0.gather())
    }
}

/// A provider, if there is anyone to read from it.
pub(super) fn provider(
    exporter: Option<MetricExporter>,
    scraper: Option<&Scraper>,
) -> Result<Option<SdkMeterProvider>, OTelSdkError> {
    if exporter.is_none() && scraper.is_none() {
        return Ok(None);
    }
    let mut builder = SdkMeterProvider::builder().with_resource(super::otlp::resource());
    if let Some(exporter) = exporter {
        builder = builder.with_periodic_exporter(exporter);
    }
    if let Some(Scraper(registry)) = scraper {
        let reader = opentelemetry_prometheus::exporter().with_registry(registry.clone());
        builder = builder.with_reader(reader.scope_info_enabled(false).build()?);
    }
    Ok(Some(builder.build()))
}

pub fn call(method: &'static str, code: &'static str, elapsed: Duration) {
    let method = KeyValue::new("method", method);
    INSTRUMENTS
        .calls
        .add(1, &[method.clone(), KeyValue::new("code", code)]);
    INSTRUMENTS
        .call_duration
        .record(elapsed.as_secs_f64(), &[method]);
}

/// `method` has the service's name before it. `is_fault` says that applyd is to blame.
pub fn rpc(method: String, code: &'static str, is_fault: bool, elapsed: Duration) {
    let mut labels = vec![
        KeyValue::new("rpc.system.name", "grpc"),
        KeyValue::new("rpc.method", method),
        KeyValue::new("rpc.response.status_code", code),
    ];
    labels.extend(is_fault.then(|| KeyValue::new("error.type", code)));

    INSTRUMENTS
        .rpc_duration
        .record(elapsed.as_secs_f64(), &labels);
}

pub fn http_request(
    method: &Method,
    (address, port): (&Arc<str>, u16),
    status: Option<StatusCode>,
    error: Option<&str>,
    elapsed: Duration,
) {
    let mut labels = vec![
        KeyValue::new("http.request.method", method.to_string()),
        KeyValue::new("server.address", Arc::clone(address)),
        KeyValue::new("server.port", i64::from(port)),
    ];
    let code = status.map(|it| i64::from(it.as_u16()));
    labels.extend(code.map(|it| KeyValue::new("http.response.status_code", it)));
    labels.extend(error.map(|it| KeyValue::new("error.type", it.to_owned())));

    INSTRUMENTS
        .http_duration
        .record(elapsed.as_secs_f64(), &labels);
}

pub fn api_request(verb: &'static str, code: &str, elapsed: Duration) {
    let verb = KeyValue::new("verb", verb);
    INSTRUMENTS
        .api_requests
        .add(1, &[verb.clone(), KeyValue::new("code", code.to_owned())]);
    INSTRUMENTS
        .api_request_duration
        .record(elapsed.as_secs_f64(), &[verb]);
}

/// Counts the events of one call.
#[derive(Clone, Copy)]
pub struct ObjectCounter {
    pub dry_run: bool,
}

impl ObjectCounter {
    pub fn result(self, result: &ObjectResult) {
        let action = KeyValue::new(
            "action",
            result
                .action()
                .as_str_name()
                .trim_start_matches("RESULT_ACTION_"),
        );
        let basis = KeyValue::new(
            "basis",
            result.basis().as_str_name().trim_start_matches("BASIS_"),
        );
        INSTRUMENTS
            .objects
            .add(1, &[action, basis, KeyValue::new("dry_run", self.dry_run)]);
    }

    pub fn conflict(self, conflict: &Conflict) {
        let resolution = conflict
            .resolution()
            .as_str_name()
            .trim_start_matches("RESOLUTION_");
        let labels = [
            KeyValue::new("resolution", resolution),
            KeyValue::new("dry_run", self.dry_run),
        ];
        INSTRUMENTS.conflicts.add(1, &labels);
    }
}
