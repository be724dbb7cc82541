//! An OTLP collector on loopback, for gRPC and for HTTP.

use std::sync::Arc;

use applyd_harness::block_on;
use axum::routing::post;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use parking_lot::Mutex;
use prost::Message;
use tokio::task::JoinHandle;
use tonic::transport::{Server, server::TcpIncoming};

type Exports = Arc<Mutex<Vec<Bytes>>>;

/// What precedes a gRPC message; here, an empty one.
const GRPC_PREFIX: &[u8] = &[0; 5];

pub struct Collector {
    pub url: String,
    traces: Exports,
    metrics: Exports,
    server: JoinHandle<Result<(), tonic::transport::Error>>,
}

impl Collector {
    /// It takes only this protocol.
    pub fn start(protocol: &str) -> Self {
        let (traces, metrics, grpc) = (Exports::default(), Exports::default(), protocol == "grpc");
        let keep = |exports: Exports| {
            post(move |body: Bytes| async move {
                let prefix = if grpc { GRPC_PREFIX } else { &[] };
                exports.lock().push(body.slice(prefix.len()..));
                let ok = [("grpc-status".parse().unwrap(), 0.into())]
                    .into_iter()
                    .collect();
                axum::body::Body::new(
                    Full::new(prefix.into()).with_trailers(async { Some(Ok(ok)) }),
                )
            })
        };
        let [trace_path, metric_path] = match grpc {
            true => ["trace.v1.Trace", "metrics.v1.Metrics"]
                .map(|name| format!("/opentelemetry.proto.collector.{name}Service/Export")),
            false => ["/v1/traces", "/v1/metrics"].map(String::from),
        };
        let router = axum::Router::new()
            .route(&trace_path, keep(traces.clone()))
            .route(&metric_path, keep(metrics.clone()));
        block_on(async {
            let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap();
            let url = format!("http://{}", incoming.local_addr().unwrap());
            let server = Server::builder()
                .accept_http1(!grpc)
                .add_routes(router.into());
            Self {
                url,
                traces,
                metrics,
                server: tokio::spawn(server.serve_with_incoming(incoming)),
            }
        })
    }

    pub fn spans(&self) -> Vec<Span> {
        let exports = self.traces.lock().clone().into_iter();
        let resources = exports.flat_map(|bytes| {
            ExportTraceServiceRequest::decode(bytes)
                .unwrap()
                .resource_spans
        });
        resources
            .flat_map(|resource| resource.scope_spans)
            .flat_map(|scope| scope.spans)
            .collect()
    }

    pub fn metric_names(&self) -> Vec<String> {
        let exports = self.metrics.lock().clone().into_iter();
        let resources = exports.flat_map(|bytes| {
            ExportMetricsServiceRequest::decode(bytes)
                .unwrap()
                .resource_metrics
        });
        let metrics = resources
            .flat_map(|resource| resource.scope_metrics)
            .flat_map(|scope| scope.metrics);
        metrics.map(|metric| metric.name).collect()
    }

    /// Every byte that it has received.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(
            &[self.traces.lock().concat(), self.metrics.lock().concat()].concat(),
        )
        .into_owned()
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.server.abort();
    }
}
