//! Refuses a request by its announced size, before its bytes are held in memory.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use applyd_api::v1::{ApplyError, ErrorKind};
use futures::{StreamExt, future::BoxFuture, stream};
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, BodyStream, Limited, StreamBody};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};
use tonic::{Status, body::Body, server::NamedService};
use tower::{Service, ServiceExt};

use super::record::Record;
use crate::status;

/// A gRPC message starts with a compression flag and its length in four bytes.
const PREFIX_BYTES: usize = 5;

/// Room in a request for all that is not manifest text. The engine holds the text to the exact limit.
const ENVELOPE_BYTES: usize = 2 << 20;

/// What even an empty call counts as, so that the cap also bounds the number of calls.
const MIN_CHARGE_BYTES: usize = 32 << 10;

/// In bytes.
#[derive(Clone, Copy)]
pub struct Limits {
    pub call: usize,
    pub in_flight: usize,
}

/// In the extensions of an admitted request. Its bytes count as in flight while a clone lives.
#[derive(Clone)]
pub struct Ticket {
    pub arrived: Instant,
    _bytes: Arc<OwnedSemaphorePermit>,
}

/// A service whose calls each carry one message, behind the limits.
#[derive(Clone)]
pub struct Admission<S> {
    inner: S,
    limits: Limits,
    free_bytes: Arc<Semaphore>,
}

impl<S> Admission<S> {
    pub fn new(inner: S, limits: Limits) -> Self {
        Self { inner, limits, free_bytes: Arc::new(Semaphore::new(limits.in_flight)) }
    }
}

impl<S: NamedService> NamedService for Admission<S> {
    const NAME: &'static str = S::NAME;
}

impl<S> Service<Request<Body>> for Admission<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
    S: Clone + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let Self { inner, limits, free_bytes } = self.clone();
        Box::pin(async move {
            let arrived = Instant::now();
            let (mut head, body) = request.into_parts();
            let (bytes, body) = match announced_size(body).await {
                Ok(announced) => announced,
                Err(status) => return Ok(status.into_http()),
            };
            match reserve(bytes, limits, free_bytes) {
                Ok(permit) => {
                    head.extensions.insert(Ticket { arrived, _bytes: Arc::new(permit) });
                    inner.oneshot(Request::from_parts(head, body)).await
                }
                Err(error) => {
                    let status = status::from_error(error);
                    Record::begin(head.uri.path(), &head.headers, arrived).end(Some(&status));
                    Ok(status.into_http())
                }
            }
        })
    }
}

/// The size of the body's message, and the whole body again, which now cannot go on past that message.
async fn announced_size(mut body: Body) -> Result<(usize, Body), Status> {
    let mut prefix = Vec::with_capacity(PREFIX_BYTES);
    let mut frames = Vec::new();
    loop {
        if let [_, a, b, c, d] = prefix[..] {
            let bytes = u32::from_be_bytes([a, b, c, d]) as usize;
            let whole = StreamBody::new(stream::iter(frames).chain(BodyStream::new(body)));
            return Ok((bytes, Body::new(Limited::new(whole, bytes.saturating_add(PREFIX_BYTES)))));
        }
        let data = body.frame().await.transpose()?.and_then(|frame| frame.into_data().ok());
        let data = data.ok_or_else(|| Status::internal("the request has no message"))?;
        prefix.extend(data.iter().take(PREFIX_BYTES - prefix.len()));
        frames.push(Ok(Frame::data(data)));
    }
}

/// Never waits: a request left unread would use up the window that its connection's other calls share.
fn reserve(bytes: usize, limits: Limits, free: Arc<Semaphore>) -> Result<OwnedSemaphorePermit, ApplyError> {
    if bytes > limits.call.saturating_add(ENVELOPE_BYTES) {
        return Err(ApplyError {
            kind: ErrorKind::TooLarge.into(),
            message: format!(
                "the request has {bytes} bytes, and the limit is {}: split it, or raise --max-call-bytes",
                limits.call
            ),
            ..Default::default()
        });
    }
    // A call that is alone always fits.
    let charge = u32::try_from(bytes.max(MIN_CHARGE_BYTES).min(limits.in_flight)).unwrap_or(u32::MAX);
    free.try_acquire_many_owned(charge).map_err(|_| ApplyError {
        kind: ErrorKind::Unavailable.into(),
        retryable: true,
        message: format!(
            "other calls hold too much of the {} bytes that may be in flight: \
             try again, or raise --max-bytes-in-flight",
            limits.in_flight
        ),
        retry_after: Some(prost_types::Duration { seconds: 1, nanos: 0 }),
        ..Default::default()
    })
}
