//! The layer that every request to the cluster passes: it adds a User-Agent, a span and a measurement.

use std::{
    task::{Context, Poll},
    time::Instant,
};

use futures::future::BoxFuture;
use http::{HeaderValue, Request, Response, StatusCode, header::USER_AGENT};
use tower::{Layer, Service};
use tracing::{Span, field::Empty};

use crate::telemetry::{self, metrics};

const AGENT: HeaderValue = HeaderValue::from_static(concat!("applyd/", env!("CARGO_PKG_VERSION")));

/// Wraps a cluster's service in [`Observe`].
pub fn layer<S>() -> impl Layer<S, Service = Observe<S>> {
    tower::layer::layer_fn(Observe)
}

/// Records a request's verb, path and status code, and nothing else of it.
pub struct Observe<S>(S);

impl<S, In, Out> Service<Request<In>> for Observe<S>
where
    S: Service<Request<In>, Response = Response<Out>, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<In>) -> Self::Future {
        let exchange = Exchange::begin(&request);
        request.headers_mut().insert(USER_AGENT, AGENT);
        telemetry::pass_trace(&exchange.span, request.headers_mut());
        let reply = self.0.call(request);
        Box::pin(async move {
            let reply = reply.await;
            exchange.end(reply.as_ref().ok().map(Response::status));
            reply
        })
    }
}

/// Reports on drop, so that a request which is given up counts too.
struct Exchange {
    verb: &'static str,
    uri: http::Uri,
    span: Span,
    started: Instant,
    status: Option<StatusCode>,
}

impl Exchange {
    fn begin<B>(request: &Request<B>) -> Self {
        let verb = request
            .extensions()
            .get::<&'static str>()
            .copied()
            .unwrap_or("other");
        let span = tracing::info_span!(
            "request",
            otel.name = verb,
            otel.kind = "client",
            otel.status_code = Empty,
            http.request.method = request.method().as_str(),
            http.response.status_code = Empty,
            url.path = request.uri().path(),
        );
        Self {
            verb,
            uri: request.uri().clone(),
            span,
            started: Instant::now(),
            status: None,
        }
    }

    fn end(mut self, status: Option<StatusCode>) {
        self.status = status;
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let elapsed = self.started.elapsed();
        let code = self.status.as_ref().map_or("none", StatusCode::as_str);
        self.span.record(
            "http.response.status_code",
            self.status.map(|status| i64::from(status.as_u16())),
        );
        // A 404 or 409 is an answer that applyd asked for, not a fault.
        if self.status.is_none_or(|status| {
            status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS
        }) {
            self.span.record("otel.status_code", "ERROR");
        }
        tracing::debug!(
            verb = self.verb,
            path = self.uri.path(),
            code,
            ?elapsed,
            "API request"
        );
        metrics::api_request(self.verb, code, elapsed);
    }
}
