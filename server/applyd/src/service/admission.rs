//! Refuses a request by its size, before it is read or decoded.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_manifest::Limits;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use prost::encoding::{DecodeContext, decode_key, skip_field};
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

/// Room in a request for all that is not manifests. The engine holds those to the exact limits.
const SPARE_BYTES: usize = 2 << 20;
const SPARE_FIELDS: usize = 1024;

/// What even an empty call counts as, so that the cap also bounds the number of calls.
const MIN_CHARGE_BYTES: usize = 32 << 10;

/// In the extensions of an admitted request. Its bytes count as in flight while a clone lives.
#[derive(Clone)]
pub struct Ticket {
    pub arrived: Instant,
    _bytes: Arc<OwnedSemaphorePermit>,
}

/// What one call may hold, and what is left for all calls together.
#[derive(Clone)]
pub struct Budget {
    pub call: Limits,
    max_bytes_in_flight: usize,
    free_bytes: Arc<Semaphore>,
}

impl Budget {
    pub fn new(call: Limits, max_bytes_in_flight: usize) -> Self {
        Self {
            call,
            max_bytes_in_flight,
            free_bytes: Arc::new(Semaphore::new(max_bytes_in_flight)),
        }
    }

    /// Reads the body's one message, with its prefix, if there is room for it.
    async fn admit(&self, mut body: Body) -> Result<(Bytes, OwnedSemaphorePermit), Status> {
        let mut framed = Vec::new();
        let length = loop {
            match framed[..] {
                [_, a, b, c, d, ..] => break u32::from_be_bytes([a, b, c, d]) as usize,
                _ => framed.extend_from_slice(&next_chunk(&mut body).await?),
            }
        };
        let permit = self.reserve(length).map_err(status::from_error)?;
        let end = PREFIX_BYTES + length;
        framed.reserve_exact(end.saturating_sub(framed.len()));
        while framed.len() < end {
            framed.extend_from_slice(&next_chunk(&mut body).await?);
        }
        framed.truncate(end);
        self.check_fields(framed.get(PREFIX_BYTES..).unwrap_or_default())
            .map_err(status::from_error)?;
        Ok((framed.into(), permit))
    }

    /// Never waits: a request left unread would use up the window that its connection's other calls share.
    fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, ApplyError> {
        let (limit, cap) = (self.call.max_bytes, self.max_bytes_in_flight);
        if bytes > limit.saturating_add(SPARE_BYTES) {
            return Err(too_large(format!(
                "the request has {bytes} bytes, and the limit is {limit}: split it, or raise --max-call-bytes"
            )));
        }
        // A call that is alone always fits.
        let charge = u32::try_from(bytes.max(MIN_CHARGE_BYTES).min(cap)).unwrap_or(u32::MAX);
        self.free_bytes
            .clone()
            .try_acquire_many_owned(charge)
            .map_err(|_| ApplyError {
                kind: ErrorKind::Unavailable.into(),
                retryable: true,
                message: format!(
                    "other calls hold too much of the {cap} bytes that may be in flight: \
                 try again, or raise --max-bytes-in-flight"
                ),
                retry_after: Some(prost_types::Duration {
                    seconds: 1,
                    nanos: 0,
                }),
                ..Default::default()
            })
    }

    /// Decoded, millions of tiny manifests would take gigabytes before the engine could count them.
    fn check_fields(&self, mut message: &[u8]) -> Result<(), ApplyError> {
        // A malformed message ends the count, and tonic then reports it.
        let mut fields = std::iter::from_fn(|| {
            let (tag, wire_type) = decode_key(&mut message).ok()?;
            skip_field(wire_type, tag, &mut message, DecodeContext::default()).ok()
        });
        let limit = self.call.max_objects;
        match fields.nth(limit.saturating_add(SPARE_FIELDS)) {
            Some(()) => Err(too_large(format!(
                "the request lists more than {limit} manifests or objects: split it, or raise --max-objects"
            ))),
            None => Ok(()),
        }
    }
}

fn too_large(message: String) -> ApplyError {
    ApplyError {
        kind: ErrorKind::TooLarge.into(),
        message,
        ..Default::default()
    }
}

async fn next_chunk(body: &mut Body) -> Result<Bytes, Status> {
    let chunk = body
        .frame()
        .await
        .transpose()?
        .and_then(|frame| frame.into_data().ok());
    chunk.ok_or_else(|| Status::internal("the request ends before its message does"))
}

/// A service whose calls each carry one message, behind a budget.
#[derive(Clone)]
pub struct Admission<S> {
    pub inner: S,
    pub budget: Budget,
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
        let Self { inner, budget } = self.clone();
        Box::pin(async move {
            let arrived = Instant::now();
            let (mut head, body) = request.into_parts();
            match budget.admit(body).await {
                Ok((message, permit)) => {
                    head.extensions.insert(Ticket {
                        arrived,
                        _bytes: Arc::new(permit),
                    });
                    inner
                        .oneshot(Request::from_parts(head, Body::new(Full::new(message))))
                        .await
                }
                Err(status) => {
                    Record::begin(head.uri.path(), &head.headers, arrived).end(Some(&status));
                    Ok(status.into_http())
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use applyd_api::v1::{ApplyRequest, Manifest};
    use http_body::Frame;
    use http_body_util::StreamBody;
    use prost::Message;
    use tonic::Code;

    use super::*;

    fn framed(manifests: usize) -> Vec<u8> {
        let request = ApplyRequest {
            manifests: vec![Manifest::default(); manifests],
            ..Default::default()
        };
        [
            &[0][..],
            &(request.encoded_len() as u32).to_be_bytes(),
            &request.encode_to_vec(),
        ]
        .concat()
    }

    async fn admit(bytes: &[u8], chunk: usize) -> Result<Bytes, Code> {
        let frames: Vec<_> = bytes
            .chunks(chunk)
            .map(|chunk| Ok::<_, Status>(Frame::data(Bytes::from(chunk.to_vec()))))
            .collect();
        let body = Body::new(StreamBody::new(futures::stream::iter(frames)));
        let admitted = Budget::new(Limits::default(), 1 << 20).admit(body).await;
        admitted
            .map(|(message, _)| message)
            .map_err(|status| status.code())
    }

    #[tokio::test]
    async fn exactly_one_message_is_read_however_it_is_cut_into_frames() {
        let (one, two) = (framed(3), [framed(3), framed(9)].concat());
        for chunk in 1..two.len() {
            assert_eq!(admit(&two, chunk).await.unwrap(), one);
            assert_eq!(
                admit(&one[..chunk.min(one.len() - 1)], 4).await,
                Err(Code::Internal)
            );
        }
    }

    #[tokio::test]
    async fn a_request_is_refused_by_its_announced_size_and_by_its_number_of_manifests() {
        assert_eq!(
            admit(&[0, 0xff, 0xff, 0xff, 0xff], 5).await,
            Err(Code::ResourceExhausted)
        );
        assert_eq!(
            admit(&framed(12_000), 1000).await,
            Err(Code::ResourceExhausted)
        );
        assert!(admit(&framed(10_000), 1000).await.is_ok());
    }
}
