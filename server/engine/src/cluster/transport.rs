//! One request: its turn under the concurrency limit, its timeout and its retries.

use std::{error::Error, io, sync::atomic::Ordering, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, Method, Response, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{Answer, Refusal, Session, quoted_prefix};

/// With the pauses doubling, a fault that lasts is given up on after about three seconds.
const ATTEMPTS: u32 = 6;
const DEEPEST_REPLY: usize = 160;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

pub struct Request {
    /// Kubernetes' word for it, which the metrics layer reads from the request's extensions.
    pub verb: &'static str,
    pub method: Method,
    pub url: String,
    pub accept: &'static str,
    pub content_type: &'static str,
    pub body: Bytes,
    pub effect: Effect,
    /// A longer reply is given up on.
    pub most_reply_bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// A read or a dry run.
    None,
    /// A write that does the same when it is sent twice.
    Idempotent,
    /// A write that is sent again only if it surely did not arrive.
    Once,
}

impl Request {
    pub fn read(verb: &'static str, path: &str, query: &[(&str, &str)]) -> Self {
        let pairs = query.iter().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs)
            .finish();
        Self {
            verb,
            method: Method::GET,
            url: if query.is_empty() {
                path.to_owned()
            } else {
                format!("{path}?{query}")
            },
            accept: "application/json",
            content_type: "application/json",
            body: Bytes::new(),
            effect: Effect::None,
            most_reply_bytes: usize::MAX,
        }
    }

    fn to_http(&self) -> http::Result<http::Request<Body>> {
        let mut request = http::Request::builder()
            .method(self.method.clone())
            .uri(&self.url)
            .header(header::ACCEPT, self.accept)
            .extension(self.verb);
        if !self.body.is_empty() {
            request = request.header(header::CONTENT_TYPE, self.content_type);
        }
        request.body(Body::from(self.body.clone()))
    }
}

impl Session {
    /// Sends a request and reads the whole reply.
    pub(super) async fn send(&self, request: &Request) -> Answer<Response<Bytes>> {
        self.retrying(request, || async {
            read_whole(self.open(request).await?, request.most_reply_bytes).await
        })
        .await
    }

    pub(super) async fn fetch<T: DeserializeOwned>(&self, request: &Request) -> Answer<T> {
        parse(self.send(request).await?.body())
    }

    /// Sends a request whose reply goes on for long. Only its start takes a turn.
    pub(super) async fn stream(&self, request: &Request) -> Answer<Body> {
        Ok(self
            .retrying(request, || self.open(request))
            .await?
            .into_body())
    }

    async fn retrying<T, F: Future<Output = Answer<T>>>(
        &self,
        request: &Request,
        attempt: impl Fn() -> F,
    ) -> Answer<T> {
        let mut may_have_landed = false;
        let mut attempts_left = if self.unreachable.load(Ordering::Relaxed) {
            1
        } else {
            ATTEMPTS
        };
        let mut pause = FIRST_PAUSE;
        loop {
            let mut refusal = match self.take_turn(Box::pin(attempt())).await {
                Ok(reply) => {
                    self.unreachable.store(false, Ordering::Relaxed);
                    return Ok(reply);
                }
                Err(refusal) => refusal,
            };
            may_have_landed |= refusal.may_have_landed && request.effect != Effect::None;
            refusal.may_have_landed = may_have_landed;
            attempts_left -= 1;

            let backoff = pause.mul_f64(0.75 + fastrand::f64() / 2.0);
            let next = Instant::now() + backoff.max(refusal.retry_after.unwrap_or_default());
            let repeatable = !(may_have_landed && request.effect == Effect::Once);
            if !refusal.is_passing() || !repeatable || attempts_left == 0 || next >= self.deadline {
                self.unreachable
                    .store(refusal.is_unanswered(), Ordering::Relaxed);
                return Err(refusal);
            }
            tracing::debug!(
                verb = request.verb,
                code = refusal.code,
                "retrying a request"
            );
            sleep_until(next).await;
            pause *= 2;
        }
    }

    async fn take_turn<T>(&self, attempt: impl Future<Output = Answer<T>>) -> Answer<T> {
        let turn = timeout_at(self.deadline, self.cluster.permits.acquire()).await;
        let now = Instant::now();
        if turn.is_err() || now >= self.deadline {
            return Err(Refusal::out_of_time());
        }
        let limit = now + self.cluster.request_timeout.min(self.deadline - now);
        timeout_at(limit, attempt).await.unwrap_or_else(|_| {
            Err(Box::new(Refusal {
                may_have_landed: true,
                ..*Refusal::out_of_time()
            }))
        })
    }

    async fn open(&self, request: &Request) -> Answer<Response<Body>> {
        record(request);
        let request = request.to_http().map_err(|error| broken(&error))?;
        let response = self
            .cluster
            .client
            .send(request)
            .await
            .map_err(|error| broken(&error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(Refusal::from_response(
            &read_whole(response, usize::MAX).await?,
        ))
    }
}

async fn read_whole(response: Response<Body>, most_bytes: usize) -> Answer<Response<Bytes>> {
    let (head, body) = response.into_parts();
    match Limited::new(body, most_bytes).collect().await {
        Ok(body) => Ok(Response::from_parts(head, body.to_bytes())),
        Err(error) if error.is::<LengthLimitError>() => Err(Box::new(Refusal {
            code: 413,
            ..Refusal::default()
        })),
        Err(error) => Err(broken(&*error)),
    }
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    // The parser's own message could quote the body.
    let unreadable = || Refusal::unanswered("its reply is not the JSON that was asked for");
    let mut json =
        serde_json::Deserializer::from_str(str::from_utf8(body).map_err(|_| unreadable())?);
    // managedFields repeat an object's shape four levels down, so the reply for a manifest at our
    // depth limit is past the parser's own.
    json.disable_recursion_limit();
    if nesting(body) > DEEPEST_REPLY {
        let message =
            format!("the object in the cluster is nested more than {DEEPEST_REPLY} levels deep");
        return Err(Box::new(Refusal {
            code: 413,
            message,
            ..Refusal::default()
        }));
    }
    T::deserialize(&mut json).map_err(|_| unreadable())
}

fn nesting(json: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b'{' | b'[' if !in_string => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

/// A failure below HTTP, told by its innermost cause.
pub(super) fn broken(error: &(dyn Error + 'static)) -> Box<Refusal> {
    let cause = std::iter::successors(Some(error), |&error| error.source())
        .last()
        .unwrap_or(error);
    let never_sent = cause
        .downcast_ref::<io::Error>()
        .is_some_and(|io| io.kind() == io::ErrorKind::ConnectionRefused);
    Box::new(Refusal {
        may_have_landed: !never_sent,
        ..*Refusal::unanswered(cause)
    })
}

/// The texts of headers such as `Warning: 299 - "text"`.
pub(super) fn warnings(headers: &HeaderMap) -> Vec<String> {
    let headers = headers
        .get_all(header::WARNING)
        .iter()
        .map(|value| String::from_utf8_lossy(value.as_bytes()));
    headers
        .filter_map(|line| Some(quoted_prefix(line.get(line.find('"')?..)?)?.0))
        .collect()
}

/// A scaffold for `tests/recording`, which holds the engine to its requests while it is reshaped.
fn record(request: &Request) {
    use std::io::Write;
    let Some(path) = std::env::var_os("APPLYD_RECORD") else {
        return;
    };
    let body = String::from_utf8_lossy(&request.body);
    let line = serde_json::json!([request.verb, request.url, request.accept, body]);
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(path);
    let _ = file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()));
}
