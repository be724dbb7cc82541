//! Get, create, replace, patch and delete.

use http::header::USER_AGENT;
use http::{Method, Response, StatusCode};
use serde_json::{Value, json};

use super::list::Page;
use super::options::ListOptions;
use super::reply::{Body, JSON, YAML};
use super::request::{PROTOBUF, Request};
use super::target::Target;
use crate::causes::Causes;
use crate::fake::Fake;
use crate::kinds::lifecycle::Part;
use crate::status::{Result, Status};
use crate::write::delete::Deletion;
use crate::write::{Change, Options, UnknownFields, Write, is_dry_run, scale};

const APPLY: &str = "application/apply-patch+yaml";
const MANAGER_LIMIT: usize = 128;

pub fn get(fake: &Fake, request: &Request, target: &Target) -> Result<Response<Body>> {
    let Target {
        resource,
        key,
        part,
        form,
        ..
    } = target;
    let stored = {
        let store = &fake.cluster.lock().store;
        Status::check_reached(
            request.number("resourceVersion")?.unwrap_or(0),
            store.revision(),
        )?;
        store
            .get(key)
            .ok_or_else(|| resource.not_found(&key.name))?
    };
    let object = resource.view(&stored)?;
    let object = match target.table {
        Some(table) => table.of_one(resource, object.into_value()).into(),
        None if *part == Part::Scale => scale::view(resource, &object).into(),
        None => object,
    };
    Ok(form.reply(StatusCode::OK, &object))
}

pub fn write(
    fake: &Fake,
    request: &Request,
    target: &Target,
    warnings: &mut Vec<String>,
) -> Result<Response<Body>> {
    let Target {
        resource,
        key,
        part,
        form,
        ..
    } = target;
    let change = change(request, target)?;
    let options = &options(request)?;
    let change = change(request.value()?);
    if matches!(&change, Change::MergePatch(patch) | Change::StrategicPatch(patch) if !patch.is_object())
    {
        return Err(Status::bad_request(
            "error decoding patch: it must be a JSON object",
        ));
    }
    let write = Write {
        resource,
        key,
        part: *part,
        options,
        warnings,
    };
    let written = fake.change(|cluster| write.run(cluster, change))?;
    Ok(form.reply(
        if written.created {
            StatusCode::CREATED
        } else {
            StatusCode::OK
        },
        &written.object,
    ))
}

pub fn delete(fake: &Fake, request: &Request, target: &Target) -> Result<Response<Body>> {
    let Target {
        resource,
        key,
        part,
        form,
        ..
    } = target;
    if *part != Part::Whole {
        return Err(Status::method_not_allowed());
    }
    let deletion = Deletion::from_options(delete_options(request, target)?)?;
    if !key.name.is_empty() {
        let answer = fake.change(|cluster| deletion.answer(&mut cluster.store, resource, key))?;
        return Ok(form.reply(StatusCode::OK, &answer.into()));
    }
    let options = ListOptions::of_list(request, target)?;
    fake.change(|cluster| {
        let page = Page::read(&cluster.store, target, &options)?;
        for (key, _) in &page.items {
            // A page of an earlier revision may name what has gone since.
            if cluster.store.get(key).is_some() {
                deletion.answer(&mut cluster.store, resource, key)?;
            }
        }
        Ok(form.reply_list(&page.into_list(target)?))
    })
}

/// The server reads them from the body, or from the query if there is no body.
fn delete_options(request: &Request, target: &Target) -> Result<Value> {
    if request.has_body() {
        return if is_whole_object(request, target) {
            request.value()
        } else {
            Err(unsupported_media(request))
        };
    }
    let given = |name| request.parameters(name).next();
    Ok(json!({
        "propagationPolicy": given("propagationPolicy"),
        "orphanDependents": request.optional_flag("orphanDependents"),
        "gracePeriodSeconds": request.number::<i64>("gracePeriodSeconds")?,
        "preconditions": {"uid": given("uid"), "resourceVersion": given("resourceVersion")},
        "dryRun": request.parameters("dryRun").collect::<Value>(),
    }))
}

fn change(request: &Request, target: &Target) -> Result<fn(Value) -> Change> {
    match (&request.method, request.media_type()) {
        (&Method::POST, _) if is_whole_object(request, target) => Ok(Change::Create),
        (&Method::PUT, _) if is_whole_object(request, target) => Ok(Change::Replace),
        (&Method::PATCH, APPLY) => Ok(Change::Apply),
        (&Method::PATCH, "application/merge-patch+json") => Ok(Change::MergePatch),
        (&Method::PATCH, "application/json-patch+json") => Ok(Change::JsonPatch),
        (&Method::PATCH, "application/strategic-merge-patch+json")
            if target.resource.definition().is_none() =>
        {
            Ok(Change::StrategicPatch)
        }
        _ => Err(unsupported_media(request)),
    }
}

fn is_whole_object(request: &Request, target: &Target) -> bool {
    match request.media_type() {
        PROTOBUF => target.resource.definition().is_none(),
        other => matches!(other, "" | JSON | YAML),
    }
}

fn unsupported_media(request: &Request) -> Status {
    let message = format!(
        "this request takes no body of the type {}",
        request.media_type()
    );
    Status::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message)
}

fn options(request: &Request) -> Result<Options> {
    let kind = match request.method {
        Method::POST => "CreateOptions",
        Method::PUT => "UpdateOptions",
        _ => "PatchOptions",
    };
    let (manager, validation) = (
        request.parameter("fieldManager"),
        request.parameter("fieldValidation"),
    );
    let given = json!({"fieldManager": manager, "fieldValidation": validation});
    let mut causes = Causes::default();
    let mut check = causes.at("", &given);
    if request.media_type() == APPLY && manager.is_empty() {
        check.required("fieldManager", "is required for apply patch");
    }
    if request.method == Method::PATCH
        && request.media_type() != APPLY
        && request.parameters("force").next().is_some()
    {
        check.forbidden("force", "may not be specified for non-apply patch");
    }
    if manager.len() > MANAGER_LIMIT {
        check.too_long("fieldManager", MANAGER_LIMIT);
    }
    if manager.contains(|it: char| it.is_control() || (it.is_whitespace() && it != ' ')) {
        check.invalid("fieldManager", "must have only printable characters");
    }
    check.one_of("fieldValidation", &["", "Ignore", "Strict", "Warn"]);
    causes.refuse("meta.k8s.io", kind, "")?;

    let agent = request
        .header(USER_AGENT)
        .split('/')
        .next()
        .filter(|agent| !agent.is_empty())
        .unwrap_or("unknown");
    Ok(Options {
        manager: if manager.is_empty() {
            agent.chars().take(MANAGER_LIMIT).collect()
        } else {
            manager.to_owned()
        },
        dry_run: is_dry_run(kind, &request.parameters("dryRun").collect())?,
        force: request.flag("force"),
        stop: request.stop.clone(),
        unknown_fields: match validation {
            "Ignore" => UnknownFields::Ignore,
            "Strict" => UnknownFields::Refuse,
            _ => UnknownFields::Warn,
        },
    })
}
