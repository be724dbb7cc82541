//! What one call leaves in traces, logs and metrics.

use tokio::time::Instant;
use tonic::{Code, Status};
use tracing::{Span, field::Empty};

use crate::telemetry::{self, OPT_IN, metrics};

const METHODS: [&str; 7] = [
    "Apply", "Delete", "Finalize", "Watch", "Patch", "Extract", "GetInfo",
];

/// A call's span, log line and metrics. One that is dropped before its end counts as cancelled.
pub struct Record {
    method: &'static str,
    pub span: Span,
    arrived: Instant,
    code: Code,
}

impl Record {
    /// `path` ends in the method's name.
    pub fn begin(path: &str, headers: &http::HeaderMap, arrived: Instant) -> Self {
        let method = METHODS
            .into_iter()
            .find(|method| path.ends_with(method))
            .unwrap_or("other");
        let span = tracing::info_span!(
            "call",
            otel.name = qualified(method),
            otel.kind = "server",
            otel.status_code = Empty,
            rpc.system = "grpc",
            rpc.system.name = "grpc",
            rpc.method = if OPT_IN.rpc {
                qualified(method)
            } else {
                method.to_owned()
            },
            rpc.grpc.status_code = Empty,
            rpc.response.status_code = Empty,
            "error.type" = Empty,
        );
        telemetry::continue_trace(&span, headers);
        Self {
            method,
            span,
            arrived,
            code: Code::Cancelled,
        }
    }

    pub fn end(mut self, failure: Option<&Status>) {
        self.code = failure.map_or(Code::Ok, Status::code);
        if let Some(status) = failure {
            tracing::warn!(
                method = self.method,
                code = code_name(self.code),
                error = status.message(),
                "call failed"
            );
        }
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let (code, elapsed) = (code_name(self.code), self.arrived.elapsed());
        self.span
            .record("rpc.grpc.status_code", i32::from(self.code));
        self.span.record("rpc.response.status_code", code);

        let is_fault = is_servers_fault(self.code);
        if is_fault {
            self.span.record("otel.status_code", "ERROR");
            self.span.record("error.type", code);
        }
        tracing::debug!(method = self.method, code, ?elapsed, "call ended");
        metrics::call(self.method, code, elapsed);
        metrics::rpc(qualified(self.method), code, is_fault, elapsed);
    }
}

fn qualified(method: &str) -> String {
    format!("applyd.v1.ApplyService/{method}")
}

/// By OpenTelemetry's conventions. A caller's bad manifest does not count against applyd.
fn is_servers_fault(code: Code) -> bool {
    use Code::{DataLoss, DeadlineExceeded, Internal, Unavailable, Unimplemented, Unknown};

    matches!(
        code,
        Unknown | DeadlineExceeded | Unimplemented | Internal | Unavailable | DataLoss
    )
}

/// gRPC's own names, for the codes that applyd sends.
fn code_name(code: Code) -> &'static str {
    match code {
        Code::Ok => "OK",
        Code::Cancelled => "CANCELLED",
        Code::InvalidArgument => "INVALID_ARGUMENT",
        Code::DeadlineExceeded => "DEADLINE_EXCEEDED",
        Code::NotFound => "NOT_FOUND",
        Code::PermissionDenied => "PERMISSION_DENIED",
        Code::ResourceExhausted => "RESOURCE_EXHAUSTED",
        Code::FailedPrecondition => "FAILED_PRECONDITION",
        Code::Aborted => "ABORTED",
        Code::Unimplemented => "UNIMPLEMENTED",
        Code::Unavailable => "UNAVAILABLE",
        _ => "INTERNAL",
    }
}
