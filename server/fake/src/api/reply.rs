//! Responses.

use std::convert::Infallible;

use applyd_manifest::to_yaml;
use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER, WARNING};
use http::{HeaderValue, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};

use super::request::Request;
use crate::catalog::snapshot::Package;
use crate::json::Dotted;
use crate::status::{Result, Status};
use crate::stored::{Json, Stored};

/// The body of the fake's responses.
pub type Body = UnsyncBoxBody<Bytes, Infallible>;

pub const JSON: &str = "application/json";
pub const YAML: &str = "application/yaml";

/// How the client wants an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Whole,
    Metadata,
    /// Whole too. Refusals and watches stay JSON.
    Yaml,
}

impl Form {
    /// The first that the client accepts.
    pub fn asked(request: &Request) -> Result<Self> {
        let message = "applyd's fake API server answers only in JSON and YAML";
        let form = request.accepted().find_map(|choice| Self::offered(&choice));
        form.ok_or_else(|| Status::new(StatusCode::NOT_ACCEPTABLE, message))
    }

    /// `choice` is a media type with its parameters.
    pub fn offered(choice: &[&str]) -> Option<Self> {
        let shape = choice.iter().find_map(|it| it.strip_prefix("as="));

        match (*choice.first()?, shape) {
            (JSON, Some("PartialObjectMetadata" | "PartialObjectMetadataList")) => {
                Some(Self::Metadata)
            }
            (JSON | "application/*" | "*/*" | "", None) => Some(Self::Whole),
            (YAML, None) => Some(Self::Yaml),
            _ => None,
        }
    }

    pub fn of(self, object: Value) -> Value {
        self.reduced(&object).unwrap_or(object)
    }

    pub fn reply(self, code: StatusCode, object: &Stored) -> Response<Body> {
        match self.reduced(object) {
            Some(metadata) => json(code, &metadata),
            None if self == Self::Yaml => bytes(code, YAML, to_yaml(object)),
            None => bytes(code, JSON, object.json().0.clone()),
        }
    }

    /// The items have this form already.
    pub fn reply_list(self, list: &Value) -> Response<Body> {
        match self {
            Self::Yaml => bytes(StatusCode::OK, YAML, to_yaml(list)),
            Self::Whole | Self::Metadata => json(StatusCode::OK, list),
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
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn bytes(
    code: StatusCode,
    content_type: &'static str,
    body: impl Into<Bytes>,
) -> Response<Body> {
    with_body(code, content_type, Full::new(body.into()).boxed_unsync())
}

pub fn json(code: StatusCode, value: &Value) -> Response<Body> {
    bytes(code, JSON, Json::of(value).0)
}

pub fn refusal(status: &Status) -> Response<Body> {
    let body = status.to_value();
    let mut response = json(status.code, &body);
    let delay = body.at("details.retryAfterSeconds").as_u64();
    response
        .headers_mut()
        .extend(delay.map(|seconds| (RETRY_AFTER, seconds.into())));
    response
}

/// Outside the built-in groups, the real server's 404 is not a Status.
pub fn unknown_resource(api_version: &str) -> Result<Response<Body>> {
    match Package::find(api_version) {
        Some(_) => Err(Status::no_such_path()),
        None => Ok(page_not_found()),
    }
}

pub fn page_not_found() -> Response<Body> {
    bytes(
        StatusCode::NOT_FOUND,
        "text/plain; charset=utf-8",
        "nothing is served at this path\n",
    )
}

pub fn warn(response: &mut Response<Body>, warnings: &[String]) {
    for warning in warnings {
        let quoted = warning.replace('\\', "\\\\").replace('"', "\\\"");
        if let Ok(value) = HeaderValue::try_from(format!("299 - \"{quoted}\"")) {
            response.headers_mut().append(WARNING, value);
        }
    }
}
