//! The Kubernetes API over HTTP.

mod documents;
mod list;
mod objects;
mod options;
mod reply;
mod request;
mod table;
mod target;
mod watch;

use http::{HeaderValue, Method, Response, StatusCode};

pub use reply::{Body, refusal};
pub use request::Request;

use crate::catalog::Resource;
use crate::fake::Fake;
use crate::json::Dotted;
use crate::kinds::lifecycle::Part;
use crate::selector::FieldSelector;
use crate::status::{Result, Status};
use reply::Form;
use table::Table;
use target::Target;

const NEVER_EXISTED: &str = "applyd-fake-never-existed";

pub fn answer(fake: &Fake, request: &Request) -> Response<Body> {
    let mut warnings = Vec::new();
    let mut response =
        route(fake, request, &mut warnings).unwrap_or_else(|status| refusal(&status));
    reply::warn(&mut response, &warnings);
    response
}

fn route(fake: &Fake, request: &Request, warnings: &mut Vec<String>) -> Result<Response<Body>> {
    let segments: Vec<_> = request.segments.iter().map(String::as_str).collect();
    let (api_version, rest) = match segments.as_slice() {
        ["api", version, rest @ ..] if !rest.is_empty() => ((*version).to_owned(), rest),
        ["apis", group, version, rest @ ..] if !rest.is_empty() => {
            (format!("{group}/{version}"), rest)
        }
        path => return documents::answer(&fake.cluster.lock().catalog, request, path),
    };
    let (is_watch_path, rest) = match rest {
        ["watch", rest @ ..] if !rest.is_empty() => (true, rest),
        _ => (false, rest),
    };
    let (scope, rest) = match rest {
        ["namespaces", _, "status" | "finalize"] => (None, rest),
        ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (Some(*namespace), rest),
        _ => (None, rest),
    };
    let (plural, name, subresource) = match *rest {
        [plural] => (plural, "", ""),
        [plural, name] => (plural, name, ""),
        [plural, name, subresource] if !name.is_empty() && !is_watch_path => {
            (plural, name, subresource)
        }
        _ => return Err(Status::no_such_path()),
    };
    let Some(resource) = fake.cluster.lock().catalog.find(&api_version, plural) else {
        return reply::unknown_resource(&api_version);
    };
    // A client that is given no namespace may write an empty one, which also stands for all.
    let namespace = scope.unwrap_or_default();
    let reads_collection = request.method == Method::GET && name.is_empty();
    let fits_scope = if resource.namespaced {
        !namespace.is_empty() || reads_collection
    } else {
        scope.is_none()
    };
    if !fits_scope {
        return Err(Status::no_such_path());
    }
    let part = part(&resource, name, subresource)?;
    let verb = match verb(request, &resource, name)? {
        "get" | "list" | "watch" if is_watch_path => "watch",
        _ if is_watch_path => return Err(Status::method_not_allowed()),
        verb => verb,
    };
    warnings.extend(resource.deprecation());
    if !fake.cluster.lock().faults.is_empty() {
        let name = if name.is_empty() {
            &name_outside_path(request, &resource)
        } else {
            name
        };
        if let Some(fault) = fake
            .cluster
            .lock()
            .faults
            .take(verb, &resource.kind, namespace, name)
        {
            return Err(fault.refusal(verb, &resource, name));
        }
    }
    let table =
        Table::asked(request).filter(|_| request.method == Method::GET && part != Part::Scale);
    let target = Target {
        resource: &resource,
        key: resource.key(namespace, name),
        part,
        form: table.map_or_else(|| Form::asked(request), |_| Ok(Form::Whole))?,
        table,
    };
    let answer = match verb {
        "get" => objects::get(fake, request, &target),
        "list" => list::answer(fake, request, &target),
        "watch" => watch::answer(fake, request, &target),
        "delete" => objects::delete(fake, request, &target),
        _ => objects::write(fake, request, &target, warnings),
    };

    match answer {
        Err(status) if status.code == StatusCode::NOT_FOUND && !name.is_empty() => {
            Ok(not_found(fake, &target, &status))
        }
        answer => answer,
    }
}

/// Says whether the name was ever in use, so that an owner that a test made up
/// can be told from one that it deleted.
fn not_found(fake: &Fake, target: &Target, status: &Status) -> Response<Body> {
    let mut response = refusal(status);

    if !fake.cluster.lock().store.has_ever_held(&target.key) {
        let yes = HeaderValue::from_static("true");
        response.headers_mut().insert(NEVER_EXISTED, yes);
    }
    response
}

/// The one object that a request to a collection is about, or empty.
fn name_outside_path(request: &Request, resource: &Resource) -> String {
    let name = if request.method == Method::POST {
        request
            .value()
            .map(|body| body.text("metadata.name").to_owned())
    } else {
        FieldSelector::parse(request.parameter("fieldSelector"), resource)
            .map(|it| it.name().to_owned())
    };
    name.unwrap_or_default()
}

fn part(resource: &Resource, name: &str, subresource: &str) -> Result<Part> {
    match subresource {
        "" => Ok(Part::Whole),
        _ if !resource.has_subresource(subresource) => Err(if resource.definition().is_some() {
            resource.not_found(name)
        } else {
            Status::no_such_path()
        }),
        "status" => Ok(Part::Status),
        "scale" => Ok(Part::Scale),
        "finalize" => Ok(Part::Finalize),
        _ => Err(Status::not_modelled(format!(
            "the subresource {}/{subresource}",
            resource.plural
        ))),
    }
}

fn verb(request: &Request, resource: &Resource, name: &str) -> Result<&'static str> {
    let offers = |verb| resource.discovery.lists("verbs", verb);
    // What cannot be watched is not stored: the real server computes its answers.
    if !offers("watch") {
        return Err(Status::not_modelled(&resource.collection));
    }
    if resource.api_version == "autoscaling/v1" {
        return Err(Status::not_modelled(
            "conversion to and from autoscaling/v1: use autoscaling/v2",
        ));
    }
    match (&request.method, name.is_empty()) {
        (&Method::GET, true) => Ok(if request.flag("watch") {
            "watch"
        } else {
            "list"
        }),
        (&Method::GET, false) => Ok("get"),
        (&Method::POST, true) => Ok("create"),
        (&Method::PUT, false) => Ok("update"),
        (&Method::PATCH, false) => Ok("patch"),
        (&Method::DELETE, is_collection) if !is_collection || offers("deletecollection") => {
            Ok("delete")
        }
        _ => Err(Status::method_not_allowed()),
    }
}
