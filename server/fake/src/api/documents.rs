//! The paths that describe the server: version, health, discovery and OpenAPI.

use http::{Method, Response, StatusCode};

use super::reply::{self, Body, JSON};
use super::request::Request;
use crate::catalog::Catalog;
use crate::catalog::discovery::Root;
use crate::catalog::snapshot::SERVER;
use crate::json::Dotted;
use crate::status::{Result, Status};
use crate::stored::Json;

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

pub fn answer(catalog: &Catalog, request: &Request, path: &[&str]) -> Result<Response<Body>> {
    if request.method != Method::GET {
        return Err(Status::method_not_allowed());
    }
    let found = |content_type, body: Vec<u8>| reply::bytes(StatusCode::OK, content_type, body);
    let json = |value| reply::json(StatusCode::OK, &value);
    let root = |root| {
        if request
            .accepted()
            .any(|choice| choice.contains(&"as=APIGroupDiscoveryList") && choice.contains(&"v=v2"))
        {
            reply::bytes(
                StatusCode::OK,
                AGGREGATED,
                Json::of(&catalog.aggregated(root)).0,
            )
        } else {
            json(catalog.legacy(root))
        }
    };
    let response = match *path {
        ["version"] => Some(json(SERVER.at("version").clone())),
        ["healthz" | "livez" | "readyz"] => Some(found("text/plain", b"ok".to_vec())),
        ["api"] => Some(root(Root::Core)),
        ["apis"] => Some(root(Root::Named)),
        ["api", version] => catalog.legacy_resources("", version).map(json),
        ["apis", group] => catalog.legacy_group(group).map(json),
        ["apis", group, version] => catalog.legacy_resources(group, version).map(json),
        // kubectl fetches this before it applies a List. No bytes are a protobuf document without schemas.
        ["openapi", "v2"]
            if request
                .accepted()
                .flatten()
                .any(|it| it.ends_with("+protobuf")) =>
        {
            Some(found("application/octet-stream", Vec::new()))
        }
        ["openapi", "v2"] => Some(json(catalog.swagger())),
        ["openapi", "v3"] => Some(json(catalog.openapi_index())),
        ["openapi", "v3", "api", version] => {
            catalog.openapi("", version).map(|text| found(JSON, text))
        }
        ["openapi", "v3", "apis", group, version] => catalog
            .openapi(group, version)
            .map(|text| found(JSON, text)),
        _ => None,
    };
    Ok(response.unwrap_or_else(reply::page_not_found))
}
