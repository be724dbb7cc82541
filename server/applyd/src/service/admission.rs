//! Refuses a request by its size, before it is read or decoded.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_manifest::Limits;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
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

/// The field of Apply and Delete that lists manifests, and how many options and rules one may have
/// on average.
const MANIFESTS_TAG: u32 = 1;
const FIELDS_PER_OBJECT: usize = 64;
/// The field of Apply that lists previous sets, which count as rules do.
const PRUNE_TAG: u32 = 9;

/// How long an upload has room kept for the size that it announces, so that large ones do not crowd
/// each other out half way. After that it holds only what has arrived.
const RESERVATION: Duration = Duration::from_secs(1);
/// An upload that sends nothing for this long is given up on.
const SILENCE: Duration = Duration::from_secs(8);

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
                _ => framed.extend_from_slice(&next_chunk(&mut body, Instant::now()).await?),
            }
        };
        self.check_length(length).map_err(status::from_error)?;

        let permit = self.upload(&mut body, &mut framed, length).await?;
        framed.truncate(PREFIX_BYTES + length);

        self.check_fields(framed.get(PREFIX_BYTES..).unwrap_or_default())
            .map_err(status::from_error)?;
        Ok((framed.into(), permit))
    }

    /// Reads the rest of a message, and returns the room that it takes.
    async fn upload(
        &self,
        body: &mut Body,
        framed: &mut Vec<u8>,
        length: usize,
    ) -> Result<OwnedSemaphorePermit, Status> {
        let end = PREFIX_BYTES + length;
        let mut permit = self.take(self.charge(length))?;
        framed.reserve_exact(end.saturating_sub(framed.len()));

        let mut heard = Instant::now();
        let reserved_until = heard + RESERVATION;
        while framed.len() < end && Instant::now() < reserved_until {
            if let Ok(chunk) = timeout_at(reserved_until, next_chunk(body, heard)).await {
                framed.extend_from_slice(&chunk?);
                heard = Instant::now();
            }
        }

        if framed.len() < end {
            let unused = permit
                .num_permits()
                .saturating_sub(self.charge(framed.len()));
            drop(permit.split(unused));
            framed.shrink_to_fit();
        }
        while framed.len() < end {
            let chunk = next_chunk(body, heard).await?;
            let charge = self.charge(length.min(framed.len() + chunk.len()));

            permit.merge(self.take(charge.saturating_sub(permit.num_permits()))?);
            framed.extend_from_slice(&chunk);
            heard = Instant::now();
        }
        Ok(permit)
    }

    /// A call that is alone always fits.
    fn charge(&self, bytes: usize) -> usize {
        bytes.max(MIN_CHARGE_BYTES).min(self.max_bytes_in_flight)
    }

    /// Never waits: a request left unread would use up the window that its connection's other calls share.
    fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Status> {
        let (free, cap) = (self.free_bytes.clone(), self.max_bytes_in_flight);
        let permit = free.try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));

        permit.map_err(|_| {
            unavailable(format!(
                "other calls hold too much of the {cap} bytes that may be in flight: \
                 try again, or raise --max-bytes-in-flight"
            ))
        })
    }

    fn check_length(&self, bytes: usize) -> Result<(), ApplyError> {
        let limit = self.call.max_bytes;
        if bytes > limit.saturating_add(SPARE_BYTES) {
            return Err(too_large(format!(
                "the request has {bytes} bytes, and the limit is {limit}: split it, or raise --max-call-bytes"
            )));
        }
        Ok(())
    }

    /// Decoded, millions of tiny manifests or rules would take gigabytes before the engine could
    /// count them.
    fn check_fields(&self, message: &[u8]) -> Result<(), ApplyError> {
        let limit = self.call.max_objects;
        let most = limit.saturating_add(SPARE_FIELDS);
        if fields(message).nth(most).is_some() {
            return Err(too_large(format!(
                "the request lists more than {limit} manifests or objects: split it, or raise --max-objects"
            )));
        }

        let most = most.saturating_mul(FIELDS_PER_OBJECT);
        let lists = fields(message).filter(|(tag, _)| matches!(*tag, MANIFESTS_TAG | PRUNE_TAG));
        if lists.flat_map(|(_, it)| fields(it)).nth(most).is_some() {
            return Err(too_large(format!(
                "the request lists more than {most} rules: split it, or raise --max-objects"
            )));
        }
        Ok(())
    }
}

/// Each field's tag, and its content if it has a length. A malformed message ends them, and tonic
/// then reports it.
fn fields(mut message: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        let (tag, wire_type) = decode_key(&mut message).ok()?;
        if wire_type != WireType::LengthDelimited {
            skip_field(wire_type, tag, &mut message, DecodeContext::default()).ok()?;
            return Some((tag, &[][..]));
        }

        let length = decode_varint(&mut message).ok()?.try_into().ok()?;
        Some((tag, message.split_off(..length)?))
    })
}

fn unavailable(message: String) -> Status {
    status::from_error(ApplyError {
        kind: ErrorKind::Unavailable.into(),
        retryable: true,
        message,
        retry_after: Some(prost_types::Duration {
            seconds: 1,
            nanos: 0,
        }),
        ..Default::default()
    })
}

fn too_large(message: String) -> ApplyError {
    ApplyError {
        kind: ErrorKind::TooLarge.into(),
        message,
        ..Default::default()
    }
}

/// `heard` is when the caller last sent anything.
async fn next_chunk(body: &mut Body, heard: Instant) -> Result<Bytes, Status> {
    let Ok(frame) = timeout_at(heard + SILENCE, body.frame()).await else {
        let message = format!("the request stopped arriving for {SILENCE:?}: send it again");
        return Err(unavailable(message));
    };

    let chunk = frame.transpose()?.and_then(|it| it.into_data().ok());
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

    #[test]
    fn a_request_is_refused_by_its_number_of_rules() {
        let check = |rules| {
            let mut request = ApplyRequest::default();
            request.manifests.push(Manifest {
                rules: vec![Default::default(); rules],
                ..Default::default()
            });
            Budget::new(Limits::default(), 1).check_fields(&request.encode_to_vec())
        };

        assert!(check(700_000).is_ok());
        assert_eq!(check(800_000).unwrap_err().kind(), ErrorKind::TooLarge);
    }
}
