//! One HTTP request to the API server, and its URL.

use std::fmt::Display;
use std::sync::Arc;

use applyd_decide::address::{Address, Collection};
use applyd_decide::identity::Kind;
use bytes::Bytes;
use http::{Method, header};
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::account::Hold;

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
    pub target: Target,
    /// A longer reply is given up on.
    pub most_reply_bytes: usize,
    /// Counts the reply as it arrives, if its size has no other bound.
    pub hold: Option<Arc<Hold>>,
}

/// What a request is for, by which a refusal of it is judged.
pub enum Target {
    /// What every API server has, such as `/version`.
    Server,
    /// An API group.
    Group(String),
    /// The resources of this kind's group and version.
    Version(Kind),
    /// The OpenAPI document of this kind's group and version.
    Document(Kind),
    /// An object or subresource, or a collection if it has no name.
    Object(Address),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// A read or a dry run.
    None,
    /// A write that states a result, or whose precondition holds only once.
    Idempotent,
    /// A write that is sent again only if it surely did not arrive.
    Once,
}

impl Request {
    /// A GET of one object or subresource.
    pub fn object(verb: &'static str, address: &Address, query: &[(&str, &str)]) -> Self {
        let target = Target::Object(address.clone());
        Self::read(verb, &object_path(address), query, target)
    }

    /// A GET of a collection.
    pub fn collection(verb: &'static str, collection: &Collection, query: &[(&str, &str)]) -> Self {
        let target = Target::Object(collection.address(""));
        Self::read(verb, &collection_path(collection), query, target)
    }

    /// A GET of anything else.
    pub fn get(path: &str, target: Target) -> Self {
        Self::read("get", path, &[], target)
    }

    /// Empty values are left out of the query.
    fn read(verb: &'static str, path: &str, query: &[(&str, &str)], target: Target) -> Self {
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
            target,
            most_reply_bytes: usize::MAX,
            hold: None,
        }
    }

    pub fn address(&self) -> Option<&Address> {
        match &self.target {
            Target::Object(address) => Some(address),
            _ => None,
        }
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

fn object_path(address: &Address) -> String {
    let collection = collection_path(&address.collection);
    let name = segment(&address.name);

    match address.subresource.as_str() {
        "" => format!("{collection}/{name}"),
        subresource => format!("{collection}/{name}/{subresource}"),
    }
}

fn collection_path(collection: &Collection) -> String {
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
