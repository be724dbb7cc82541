//! A request that has been read whole.

use std::str::FromStr;

use applyd_manifest::{Limits, read_value};
use applyd_validation::Stop;
use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderName};
use http::{HeaderMap, Method, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tower::BoxError;

use crate::access::{Credentials, Door};
use crate::catalog::snapshot::type_of;
use crate::go::read_protobuf;
use crate::limits::{BODY_LIMIT, DEPTH_LIMIT};
use crate::status::{Result, Status};

pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

pub struct Request {
    pub method: Method,
    /// The parts of the path. The real server decodes before it splits, so `%2F` separates too.
    pub segments: Vec<String>,
    /// Raised when the client has gone.
    pub stop: Stop,
    door: Door,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    body: Bytes,
}

impl Request {
    pub async fn read<B>(request: http::Request<B>) -> Result<Self>
    where
        B: http_body::Body<Error: Into<BoxError>>,
    {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, BODY_LIMIT)
            .collect()
            .await
            .map_err(|error| {
                if error.is::<LengthLimitError>() {
                    Status::new(
                        StatusCode::PAYLOAD_TOO_LARGE,
                        format!("a body may have at most {BODY_LIMIT} bytes"),
                    )
                } else {
                    Status::bad_request(error)
                }
            })?;
        let path = percent_decode_str(head.uri.path())
            .decode_utf8()
            .map_err(Status::bad_request)?;
        Ok(Self {
            method: head.method,
            segments: path
                .trim_matches('/')
                .split('/')
                .map(str::to_owned)
                .collect(),
            query: form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect(),
            stop: Stop::default(),
            door: head.extensions.get().copied().unwrap_or_default(),
            headers: head.headers,
            body: body.to_bytes(),
        })
    }

    pub fn credentials(&self) -> Credentials<'_> {
        let (_, token) = self
            .header(AUTHORIZATION)
            .split_once(' ')
            .unwrap_or_default();
        let groups = self.headers.get_all("impersonate-group").iter();

        Credentials {
            door: self.door,
            token: token.trim(),
            impersonated_user: self.header(HeaderName::from_static("impersonate-user")),
            impersonated_groups: groups.filter_map(|it| it.to_str().ok()).collect(),
        }
    }

    pub fn parameters(&self, name: &str) -> impl Iterator<Item = &str> {
        self.query
            .iter()
            .filter(move |(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    /// Empty if it was not given.
    pub fn parameter(&self, name: &str) -> &str {
        self.parameters(name).next().unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.optional_flag(name).unwrap_or(false)
    }

    pub fn optional_flag(&self, name: &str) -> Option<bool> {
        self.parameters(name)
            .next()
            .map(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let text = Some(self.parameter(name)).filter(|text| !text.is_empty());
        let refusal =
            |text| Status::bad_request(format!("{name} must be a whole number, and is {text:?}"));
        text.map(|text| text.parse().map_err(|_| refusal(text)))
            .transpose()
    }

    /// Empty if it was not sent.
    pub fn header(&self, name: HeaderName) -> &str {
        self.headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }

    /// The body's type without its parameters.
    pub fn media_type(&self) -> &str {
        self.header(CONTENT_TYPE)
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
    }

    /// The accepted types with their parameters, in the client's order.
    pub fn accepted(&self) -> impl Iterator<Item = Vec<&str>> {
        self.header(ACCEPT)
            .split(',')
            .map(|choice| choice.split(';').map(str::trim).collect())
    }

    pub fn body_size(&self) -> usize {
        self.body.len()
    }

    /// The body, which is JSON, YAML or protobuf.
    pub fn value(&self) -> Result<Value> {
        if self.media_type() == PROTOBUF {
            return read_protobuf(&self.body, type_of)
                .map_err(|_| Status::bad_request("the body is not a built-in kind in protobuf"));
        }

        let limits = Limits {
            max_bytes: BODY_LIMIT,
            max_depth: DEPTH_LIMIT,
            ..Limits::default()
        };
        let text = str::from_utf8(&self.body).map_err(Status::bad_request)?;
        read_value(text, limits)
            .map_err(|error| Status::bad_request(format!("the body cannot be read: {error}")))
    }
}
