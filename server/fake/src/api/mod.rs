//! The Kubernetes API over HTTP.

mod brief;
mod documents;
mod list;
mod objects;
mod options;
mod path;
mod reply;
mod request;
mod table;
mod target;
mod watch;

use std::sync::Arc;

use http::{HeaderValue, Response, StatusCode};

pub use brief::is_brief;
pub use reply::{Body, refusal};
pub use request::Request;

use crate::access::{Right, User};
use crate::actions::Action;
use crate::catalog::Resource;
use crate::cluster::Cluster;
use crate::fake::Fake;
use crate::json::Dotted;
use crate::kinds::lifecycle::Part;
use crate::names::api_version;
use crate::selector::FieldSelector;
use crate::status::{Result, Status};
use crate::warnings::Warnings;
use path::ResourcePath;
use reply::Form;
use table::Table;
use target::Target;

const NEVER_EXISTED: &str = "applyd-fake-never-existed";

pub fn answer(fake: &Fake, request: &Request) -> Response<Body> {
    let warnings = Warnings::default();
    let mut response = route(fake, request, &warnings).unwrap_or_else(|status| refusal(&status));

    reply::warn(&mut response, &warnings.into_texts());
    response
}

fn route(fake: &Fake, request: &Request, warnings: &Warnings) -> Result<Response<Body>> {
    let segments: Vec<_> = request.segments.iter().map(String::as_str).collect();
    let mut cluster = fake.cluster.lock();
    let user = cluster.identify(&request.credentials())?;

    let Some(path) = ResourcePath::parse(&segments)? else {
        let verb = request.method.as_str().to_lowercase();
        cluster.authorize(
            &user,
            &Right::on_url(&verb, &format!("/{}", segments.join("/"))),
        )?;
        return documents::answer(&cluster.catalog, request, &segments);
    };
    let verb = path.verb(request)?;
    cluster.authorize(&user, &path.right(verb, request))?;

    let Some(resource) = find(&cluster, &path, verb)? else {
        return reply::unknown_resource(&api_version(path.group, path.version));
    };
    resource
        .deprecation()
        .into_iter()
        .for_each(|it| warnings.add(it));
    fail_as_asked(&mut cluster, request, &path, &resource, verb)?;
    drop(cluster);

    serve(fake, request, &path, &resource, verb, (&user, warnings))
}

/// None if there is no such resource at all.
fn find(cluster: &Cluster, path: &ResourcePath, verb: &str) -> Result<Option<Arc<Resource>>> {
    let Some(resource) = cluster
        .catalog
        .find(&api_version(path.group, path.version), path.plural)
    else {
        return Ok(None);
    };

    let reads_collection = matches!(verb, "list" | "watch") && path.name.is_empty();
    let fits_scope = match (resource.namespaced, path.namespace) {
        (true, None | Some("")) => reads_collection,
        (namespaced, namespace) => namespaced == namespace.is_some(),
    };
    let has_subresource = path.subresource.is_empty() || resource.has_subresource(path.subresource);

    match (fits_scope, has_subresource) {
        (true, true) => Ok(Some(resource)),
        (true, false) if resource.definition().is_some() => Err(resource.not_found(path.name)),
        _ => Err(Status::no_such_path()),
    }
}

fn serve(
    fake: &Fake,
    request: &Request,
    path: &ResourcePath,
    resource: &Resource,
    verb: &str,
    (user, warnings): (&User, &Warnings),
) -> Result<Response<Body>> {
    let action = Action::of(resource, path.subresource);
    let part = if action.is_some() {
        Part::Whole
    } else {
        part(resource, path.subresource)?
    };
    let is_read = matches!(verb, "get" | "list" | "watch");
    let table = Table::asked(request).filter(|_| is_read && part != Part::Scale);
    let target = Target {
        resource,
        key: resource.key(path.namespace.unwrap_or_default(), path.name),
        part,
        form: table.map_or_else(|| Form::asked(request), |_| Ok(Form::Whole))?,
        table,
        user,
        warnings,
    };

    let answer = match (action, verb, path.name.is_empty()) {
        (Some(action), "create", _) => objects::act(fake, request, &target, action),
        (None, "get", _) => objects::get(fake, request, &target),
        (None, "list", _) => list::answer(fake, request, &target),
        (None, "watch", _) => watch::answer(fake, request, &target),
        (None, "create", true) | (None, "update" | "patch", false) => {
            objects::write(fake, request, &target)
        }
        (None, "delete" | "deletecollection", _) if resource.discovery.lists("verbs", verb) => {
            objects::delete(fake, request, &target)
        }
        _ => Err(Status::method_not_allowed()),
    };

    match answer {
        Err(status) if status.code == StatusCode::NOT_FOUND && !path.name.is_empty() => {
            Ok(not_found(fake, &target, &status))
        }
        answer => answer,
    }
}

fn part(resource: &Resource, subresource: &str) -> Result<Part> {
    // What cannot be watched is not stored: the real server computes its answers.
    if !resource.discovery.lists("verbs", "watch") {
        return Err(Status::not_modelled(&resource.collection));
    }
    if resource.api_version == "autoscaling/v1" {
        return Err(Status::not_modelled(
            "conversion to and from autoscaling/v1: use autoscaling/v2",
        ));
    }

    match subresource {
        "" => Ok(Part::Whole),
        "status" => Ok(Part::Status),
        "scale" => Ok(Part::Scale),
        "finalize" => Ok(Part::Finalize),
        _ => Err(Status::not_modelled(format!(
            "the subresource {}/{subresource}",
            resource.plural
        ))),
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

fn fail_as_asked(
    cluster: &mut Cluster,
    request: &Request,
    path: &ResourcePath,
    resource: &Resource,
    verb: &str,
) -> Result<()> {
    if cluster.faults.is_empty() {
        return Ok(());
    }

    let verb = verb.trim_end_matches("collection");
    let name = match (path.name, verb) {
        ("", "create") => request
            .value()
            .unwrap_or_default()
            .text("metadata.name")
            .to_owned(),
        ("", _) => FieldSelector::name_in(request.parameter("fieldSelector")),
        (name, _) => name.to_owned(),
    };

    match cluster.faults.take(
        verb,
        &resource.kind,
        path.namespace.unwrap_or_default(),
        &name,
    ) {
        Some(fault) => Err(fault.refusal(verb, resource, &name)),
        None => Ok(()),
    }
}
