//! Responses.

use std::convert::Infallible;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, WARNING};
use http::{HeaderValue, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};

use super::Request;
use crate::catalog::snapshot::Package;
use crate::json::Dotted;
use crate::status::{Result, Status};
use crate::stored::{Json, Stored};

/// The body of the fake's responses.
pub type Body = UnsyncBoxBody<Bytes, Infallible>;

pub const JSON: &str = "application/json";
const WARNINGS_LIMIT: usize = 32;

/// How much of an object the client wants.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Whole,
    Metadata,
}

impl Form {
    /// The first that the client accepts. kubectl asks for a table first, and does without.
    pub fn asked(request: &Request) -> Result<Self> {
        let offered =
            |choice: Vec<&str>| match (*choice.first()?, choice.iter().find_map(|it| it.strip_prefix("as=")))
            {
                (JSON, Some("PartialObjectMetadata" | "PartialObjectMetadataList")) => Some(Self::Metadata),
                (JSON | "application/*" | "*/*" | "", None) => Some(Self::Whole),
                _ => None,
            };
        let message = "applyd's fake API server answers only in application/json, and has no tables";
        request.accepted().find_map(offered).ok_or_else(|| Status::new(StatusCode::NOT_ACCEPTABLE, message))
    }

    pub fn of(self, object: Value) -> Value {
        self.reduced(&object).unwrap_or(object)
    }

    pub fn reply(self, code: StatusCode, object: &Stored) -> Response<Body> {
        match self.reduced(object) {
            Some(metadata) => json(code, &metadata),
            None => bytes(code, JSON, object.json().0.clone()),
        }
    }

    fn reduced(self, object: &Value) -> Option<Value> {
        (self == Self::Metadata && object.text("kind") != "Status").then(|| {
            json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object.at("metadata")})
        })
    }
}

pub fn with_body(code: StatusCode, content_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn bytes(code: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Response<Body> {
    with_body(code, content_type, Full::new(body.into()).boxed_unsync())
}

pub fn json(code: StatusCode, value: &Value) -> Response<Body> {
    bytes(code, JSON, Json::of(value).0)
}

pub fn refusal(status: &Status) -> Response<Body> {
    json(status.code, &status.to_value())
}

/// Outside the built-in groups, the real server's 404 is not a Status.
pub fn unknown_resource(api_version: &str) -> Result<Response<Body>> {
    match Package::find(api_version) {
        Some(_) => Err(Status::no_such_path()),
        None => Ok(page_not_found()),
    }
}

pub fn page_not_found() -> Response<Body> {
    bytes(StatusCode::NOT_FOUND, "text/plain; charset=utf-8", "404 page not found\n")
}

pub fn warn(response: &mut Response<Body>, warnings: &[String]) {
    for warning in warnings.iter().take(WARNINGS_LIMIT) {
        let quoted = warning.replace('\\', "\\\\").replace('"', "\\\"");
        if let Ok(value) = HeaderValue::try_from(format!("299 - \"{quoted}\"")) {
            response.headers_mut().append(WARNING, value);
        }
    }
}
