//! The fake as a tower service.

use std::convert::Infallible;
use std::task::{Context, Poll};

use applyd_validation::Stop;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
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

/// A write may run CEL rules or call a webhook, and any other request then waits for it. So they
/// all leave the threads that do I/O. Dropping the future stops the rules.
async fn answer(fake: Fake, mut request: api::Request) -> Response<Body> {
    if !has_other_threads() {
        return api::answer(&fake, &request);
    }

    let (stop, _stop_on_drop) = Stop::on_drop();
    request.stop = stop;

    let answered = tokio::task::spawn_blocking(move || api::answer(&fake, &request)).await;
    answered.unwrap_or_else(|_| api::refusal(&Status::internal("the fake hit a bug")))
}
