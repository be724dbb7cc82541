//! The fake as a tower service, and on a TCP port for ordinary clients.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::task::{Context, Poll};
use std::time::Duration;

use applyd_validation::Stop;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response, StatusCode};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tower::{BoxError, Service};

use crate::api::{self, Body};
use crate::fake::Fake;
use crate::lock::has_other_threads;
use crate::status::Status;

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
                Ok(request) => answer(fake, request).await,
                Err(status) => api::refusal(&status),
            })
        })
    }
}

/// A write may run CEL rules, and any other request then waits for it. So they
/// all leave the threads that do I/O. Dropping the future stops the rules.
async fn answer(fake: Fake, mut request: api::Request) -> Response<Body> {
    if !has_other_threads() {
        return api::answer(&fake, &request);
    }

    let (stop, _stop_on_drop) = Stop::on_drop();
    request.stop = stop;

    let answered = tokio::task::spawn_blocking(move || api::answer(&fake, &request)).await;
    answered.unwrap_or_else(|_| {
        let code = StatusCode::INTERNAL_SERVER_ERROR;
        api::refusal(&Status::new(code, "the fake hit a bug"))
    })
}

impl Fake {
    /// Serves plain HTTP, without authentication, until the future is dropped. Bind the listener to loopback.
    pub async fn serve(&self, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Such as when file descriptors have run out, until a connection closes.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let service = TowerToHyperService::new(self.clone());
            connections.spawn(async move {
                stream.set_nodelay(true).ok()?;
                http1::Builder::new()
                    .serve_connection(TokioIo::new(stream), service)
                    .await
                    .ok()
            });
            while connections.try_join_next().is_some() {}
        }
    }

    /// A kubeconfig for a fake that is served at this address.
    pub fn kubeconfig(&self, address: SocketAddr) -> String {
        let name = "applyd-fake";
        applyd_manifest::to_yaml(&serde_json::json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": {"server": format!("http://{address}")}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": "default"}}],
            // Nothing checks the token, but some clients refuse a user who has no credentials.
            "users": [{"name": name, "user": {"token": "unused"}}],
        }))
    }
}
