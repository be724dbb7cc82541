//! Reading the API server's replies.

use std::error::Error;
use std::io;
use std::time::Duration;

use applyd_decide::address::Address;
use applyd_decide::cause::quoted_prefix;
use applyd_decide::refusal::{Refusal, Subject};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Response, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::client::Body;
use serde::de::DeserializeOwned;

use crate::account::Hold;

const DEEPEST_REPLY: usize = 160;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// The answer to one request.
pub type Answer<T> = Result<T, Box<Refusal>>;

/// The error of a client that has not sent a request, for want of credentials.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoCredentials(pub String);

/// Takes "it does not exist" for an answer.
pub fn found<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(refusal) if refusal.is_absent() => Ok(None),
        // That something else is missing says nothing of what was asked for.
        Err(mut refusal) if refusal.code == 404 => {
            refusal.subject = Subject::None;
            Err(refusal)
        }
        answer => answer.map(Some),
    }
}

pub async fn read_whole(response: Response<Body>, most_bytes: usize) -> Answer<Response<Bytes>> {
    let (head, body) = response.into_parts();

    match Limited::new(body, most_bytes).collect().await {
        Ok(body) => Ok(Response::from_parts(head, body.to_bytes())),
        Err(error) if error.is::<LengthLimitError>() => Err(Refusal::new(413, "").into()),
        Err(error) => Err(broken(&*error)),
    }
}

/// The same while there is room for two copies: the reply, and what is taken
/// out of it.
pub async fn read_counted(
    response: Response<Body>,
    most_bytes: usize,
    hold: &Hold,
) -> Answer<Response<Bytes>> {
    let (head, mut body) = response.into_parts();
    let (mut chunks, mut bytes) = (Vec::new(), 0);

    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| broken(&error))?;
        let chunk = frame.into_data().unwrap_or_default();

        bytes += chunk.len();
        if bytes > most_bytes {
            return Err(Refusal::new(413, "").into());
        }
        if let Err(shortage) = hold.try_set(2 * bytes) {
            hold.set(0);
            return Err(shortage.into());
        }
        chunks.push(chunk);
    }
    Ok(Response::from_parts(head, chunks.concat().into()))
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Answer<T> {
    // The parser's own message could quote the body.
    let unreadable = || Refusal::unanswered("its reply is not the JSON that was asked for");
    let text = str::from_utf8(body).map_err(|_| unreadable())?;

    if nesting(body) > DEEPEST_REPLY {
        let message =
            format!("the object in the cluster is nested more than {DEEPEST_REPLY} levels deep");
        return Err(Refusal::new(413, message).into());
    }

    // managedFields repeat an object's shape four levels down, so the reply for
    // a manifest at our depth limit is past the parser's own.
    let mut json = serde_json::Deserializer::from_str(text);
    json.disable_recursion_limit();
    Ok(T::deserialize(&mut json).map_err(|_| unreadable())?)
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

pub fn refusal(response: &Response<Bytes>, asked: Option<&Address>) -> Box<Refusal> {
    Box::new(Refusal {
        retry_after: retry_after(response.headers()),
        warnings: warnings(response.headers()),
        never_existed: response.headers().contains_key("applyd-fake-never-existed"),
        ..Refusal::from_reply(response.status().as_u16(), response.body(), asked)
    })
}

/// A failure below HTTP, told by its innermost cause.
pub fn broken(error: &(dyn Error + 'static)) -> Box<Refusal> {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let cause = causes.last().unwrap_or(error);
    if cause.is::<NoCredentials>() {
        return Refusal::without_credentials(cause).into();
    }

    let kind = cause.downcast_ref().map(io::Error::kind);

    Box::new(Refusal {
        may_have_landed: kind != Some(io::ErrorKind::ConnectionRefused),
        ..Refusal::unanswered(cause)
    })
}

/// The texts of headers such as `Warning: 299 - "text"`.
pub fn warnings(headers: &HeaderMap) -> Vec<String> {
    let text = |header: &HeaderValue| {
        let line = String::from_utf8_lossy(header.as_bytes());
        let (text, _) = quoted_prefix(line.get(line.find('"')?..)?)?;
        Some(text)
    };

    let warnings = headers.get_all(header::WARNING).iter();
    warnings.filter_map(text).collect()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    Some(Duration::from_secs(seconds.parse().ok()?).min(MAX_RETRY_AFTER))
}
