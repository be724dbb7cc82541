//! The fake as a tower service.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};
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

/// A write may run CEL rules or call a webhook, and any other request then waits for it. Those
/// leave the threads that do I/O, and dropping the future stops the rules. For the others, waking
/// a thread and being woken by it would take as long as the answer.
async fn answer(fake: Fake, mut request: api::Request) -> Response<Body> {
    if !has_other_threads() {
        return api::answer(&fake, &request);
    }

    let is_brief = fake
        .cluster
        .if_free()
        .is_some_and(|cluster| api::is_brief(&cluster, &request));
    let (stop, _stop_on_drop) = Stop::on_drop();
    request.stop = stop;

    let work = move || api::answer(&fake, &request);
    let answered = if is_brief {
        catch_unwind(AssertUnwindSafe(work)).ok()
    } else {
        tokio::task::spawn_blocking(work).await.ok()
    };
    answered.unwrap_or_else(|| api::refusal(&Status::internal("the fake hit a bug")))
}
