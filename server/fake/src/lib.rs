//! An in-memory Kubernetes 1.34 API server with true server-side apply.
//!
//! A [`Fake`] is a tower service, so `kube::Client::new(Fake::new(), "default")` is a client for an
//! empty cluster. [`Fake::serve`] opens the same cluster to kubectl and to other languages' clients.
//!
//! A request goes from `api` (HTTP) through `write` (the server's pipeline) to `store`. `catalog` knows
//! the kinds, `go` and `kinds` what is particular to the built-in ones, and `controllers` reacts to
//! each change before the reply is sent.

mod api;
mod catalog;
mod causes;
mod clock;
mod cluster;
mod control;
mod controllers;
mod faults;
mod go;
mod history;
mod json;
mod kinds;
mod outcomes;
mod selector;
mod serve;
mod status;
mod store;
mod stored;
mod write;

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
use parking_lot::Mutex;
use tower::{BoxError, Service};

pub use api::Body;
pub use control::{ControlError, ObjectKey};
pub use faults::Fault;

use cluster::Cluster;

/// The real server's limit on a request's body.
const BODY_LIMIT: usize = 3 * 1024 * 1024;
/// How deeply a body, or a patched object, may nest.
const DEPTH_LIMIT: usize = 128;

/// A cluster in memory. Its clones are handles to the same cluster.
#[derive(Clone)]
pub struct Fake {
    cluster: Arc<Mutex<Cluster>>,
}

impl Fake {
    /// A cluster that has only the initial namespaces.
    pub fn new() -> Self {
        let fake = Self {
            cluster: Arc::default(),
        };
        fake.reset();
        fake
    }

    /// Makes a change, and lets the controllers react before anyone else sees it.
    fn change<T>(&self, change: impl FnOnce(&mut Cluster) -> T) -> T {
        let mut cluster = self.cluster.lock();
        let outcome = change(&mut cluster);
        cluster.settle();
        outcome
    }
}

impl Default for Fake {
    fn default() -> Self {
        Self::new()
    }
}

impl<B> Service<Request<B>> for Fake
where
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let fake = self.clone();
        Box::pin(async move {
            Ok(match api::Request::read(request).await {
                Ok(request) => api::answer(&fake, &request),
                Err(status) => api::refusal(&status),
            })
        })
    }
}

/// The OpenAPI v3 document, without descriptions, of a built-in group-version such as `v1` or `apps/v1`.
pub fn builtin_openapi(api_version: &str) -> Option<Vec<u8>> {
    catalog::snapshot::Package::find(api_version).map(catalog::snapshot::Package::openapi)
}
