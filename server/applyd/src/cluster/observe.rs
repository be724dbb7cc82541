//! The layer that every request to the cluster passes: it adds a User-Agent, a span and a measurement.

use std::{
    sync::Arc,
    task::{Context, Poll},
    time::Instant,
};

use futures::future::BoxFuture;
use http::{HeaderValue, Method, Request, Response, StatusCode, Uri, header::USER_AGENT};
use tower::{Layer, Service};
use tracing::{Span, field::Empty};

use crate::telemetry::{self, OPT_IN, metrics};

const AGENT: HeaderValue = HeaderValue::from_static(concat!("applyd/", env!("CARGO_PKG_VERSION")));

/// Wraps the service of the cluster at `url` in [`Observe`].
pub fn layer<S>(url: &Uri) -> impl Layer<S, Service = Observe<S>> + use<S> {
    let server = Arc::new(Server::at(url));
    tower::layer::layer_fn(move |inner| Observe(inner, Arc::clone(&server)))
}

/// Records a request's verb, URL and status code, and nothing else of it.
pub struct Observe<S>(S, Arc<Server>);

struct Server {
    address: Arc<str>,
    port: u16,
    /// Without a user and password, should it have them.
    url: String,
}

impl Server {
    fn at(url: &Uri) -> Self {
        let (scheme, host) = (
            url.scheme_str().unwrap_or_default(),
            url.host().unwrap_or_default(),
        );
        let port = url
            .port_u16()
            .unwrap_or(if scheme == "http" { 80 } else { 443 });

        Self {
            address: host.trim_matches(['[', ']']).into(),
            port,
            url: format!(
                "{scheme}://{host}:{port}{}",
                url.path().trim_end_matches('/')
            ),
        }
    }
}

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
        let exchange = Exchange::begin(&self.1, &request);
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
    method: Method,
    server: Arc<Server>,
    uri: Uri,
    span: Span,
    started: Instant,
    status: Option<StatusCode>,
}

impl Exchange {
    fn begin<B>(server: &Arc<Server>, request: &Request<B>) -> Self {
        let verb = request
            .extensions()
            .get::<&'static str>()
            .copied()
            .unwrap_or("other");
        let span = tracing::info_span!(
            "request",
            otel.name = if OPT_IN.http {
                request.method().as_str()
            } else {
                verb
            },
            otel.kind = "client",
            otel.status_code = Empty,
            http.request.method = request.method().as_str(),
            http.response.status_code = Empty,
            "error.type" = Empty,
            server.address = &*server.address,
            server.port = i64::from(server.port),
            url.full = format!("{}{}", server.url, request.uri()),
            url.path = request.uri().path(),
        );
        Self {
            verb,
            method: request.method().clone(),
            server: Arc::clone(server),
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
        let error = match self.status {
            None => Some("no_reply"),
            Some(it) if it.is_server_error() || it == StatusCode::TOO_MANY_REQUESTS => Some(code),
            Some(_) => None,
        };
        if error.is_some() {
            self.span.record("otel.status_code", "ERROR");
            self.span.record("error.type", error);
        }
        tracing::debug!(
            verb = self.verb,
            path = self.uri.path(),
            code,
            ?elapsed,
            "API request"
        );
        metrics::api_request(self.verb, code, elapsed);

        let server = (&self.server.address, self.server.port);
        metrics::http_request(&self.method, server, self.status, error, elapsed);
    }
}
