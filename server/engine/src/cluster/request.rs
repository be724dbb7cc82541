//! One HTTP request to the API server, and its URL.

use std::fmt::Display;

use applyd_decide::address::{Address, Collection};
use applyd_decide::identity::Kind;
use bytes::Bytes;
use http::{Method, header};
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const JSON: &str = "application/json";

pub struct Request {
    /// Kubernetes' word for it, which the metrics layer reads from the
    /// request's extensions.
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
    /// A GET. Empty values are left out of the query.
    pub fn read(verb: &'static str, path: &str, query: &[(&str, &str)]) -> Self {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(query.iter().filter(|(_, value)| !value.is_empty()))
            .finish();
        let separator = if query.is_empty() { "" } else { "?" };

        Self {
            verb,
            method: Method::GET,
            url: format!("{path}{separator}{query}"),
            accept: JSON,
            content_type: JSON,
            body: Bytes::new(),
            effect: Effect::None,
            most_reply_bytes: usize::MAX,
        }
    }

    pub fn get(path: &str) -> Self {
        Self::read("get", path, &[])
    }

    pub fn to_http(&self) -> http::Result<http::Request<Body>> {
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

pub fn object_path(address: &Address) -> String {
    let collection = collection_path(&address.collection);
    let name = segment(&address.name);

    match address.subresource.as_str() {
        "" => format!("{collection}/{name}"),
        subresource => format!("{collection}/{name}/{subresource}"),
    }
}

pub fn collection_path(collection: &Collection) -> String {
    let root = group_version_path(&collection.resource.kind);
    let plural = segment(&collection.resource.plural);

    match collection.namespace.as_str() {
        "" => format!("{root}/{plural}"),
        namespace => format!("{root}/namespaces/{}/{plural}", segment(namespace)),
    }
}

pub fn group_version_path(kind: &Kind) -> String {
    let version = segment(&kind.version);

    match kind.group.as_str() {
        "" => format!("/api/{version}"),
        group => format!("/apis/{}/{version}", segment(group)),
    }
}

pub fn segment(text: &str) -> impl Display {
    utf8_percent_encode(text, ESCAPED)
}
