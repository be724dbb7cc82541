//! Get, create, replace, patch and delete.

use http::header::USER_AGENT;
use http::{Method, Response, StatusCode};
use serde_json::{Value, json};

use super::list::Page;
use super::options::ListOptions;
use super::reply::{Body, JSON, YAML};
use super::request::{PROTOBUF, Request};
use super::target::Target;
use crate::actions::Action;
use crate::causes::Causes;
use crate::fake::Fake;
use crate::go::is_empty;
use crate::json::Dotted;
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

pub fn write(fake: &Fake, request: &Request, target: &Target) -> Result<Response<Body>> {
    let change = change(request, target)?;
    let options = options(request)?;
    let change = change(request.value()?);
    if matches!(&change, Change::MergePatch(patch) | Change::StrategicPatch(patch) if !patch.is_object())
    {
        return Err(Status::bad_request("this kind of patch is a JSON object"));
    }

    let written = fake.change(|cluster| target.write(&options).run(cluster, change))?;
    let code = if written.created {
        StatusCode::CREATED
    } else {
        StatusCode::OK
    };
    Ok(target.form.reply(code, &written.object))
}

pub fn act(
    fake: &Fake,
    request: &Request,
    target: &Target,
    action: Action,
) -> Result<Response<Body>> {
    if !is_whole_object(request, target) {
        return Err(unsupported_media(request));
    }
    let (options, body) = (options(request)?, request.value()?);

    let answer = fake.change(|cluster| action.run(target.write(&options), cluster, body))?;
    Ok(target.form.reply(StatusCode::CREATED, &answer.into()))
}

pub fn delete(fake: &Fake, request: &Request, target: &Target) -> Result<Response<Body>> {
    if target.part != Part::Whole {
        return Err(Status::method_not_allowed());
    }
    let deletion = Deletion::from_options(delete_options(request, target)?)?;
    let options = Options {
        dry_run: deletion.dry_run,
        as_sent: deletion.as_sent.clone(),
        stop: request.stop.clone(),
        ..Options::default()
    };
    let write = target.write(&options);

    if !target.key.name.is_empty() {
        let answer = fake.change(|cluster| write.delete(cluster, &deletion))?;
        return Ok(target.form.reply(StatusCode::OK, &answer.into()));
    }

    let selection = ListOptions::of_list(request, target)?;
    let page = fake.change(|cluster| {
        let page = Page::read(&cluster.store, target, &selection)?;
        for (key, _) in &page.items {
            match (Write { key, ..write }).delete(cluster, &deletion) {
                // It may have gone since the page was read.
                Err(status) if status.code != StatusCode::NOT_FOUND => return Err(status),
                _ => {}
            }
        }
        Ok(page)
    })?;
    Ok(target.form.reply_list(&page.into_list(target)?))
}

impl Target<'_> {
    fn write<'a>(&'a self, options: &'a Options) -> Write<'a> {
        Write {
            resource: self.resource,
            key: &self.key,
            part: self.part,
            options,
            user: Some(self.user),
            warnings: self.warnings,
        }
    }
}

/// The server reads them from the body, or from the query if there is no body.
fn delete_options(request: &Request, target: &Target) -> Result<Value> {
    if request.body_size() > 0 {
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
        check.required("fieldManager", "an apply needs one");
    }
    if request.method == Method::PATCH
        && request.media_type() != APPLY
        && request.parameters("force").next().is_some()
    {
        check.forbidden("force", "only an apply can be forced");
    }
    if manager.len() > MANAGER_LIMIT {
        check.too_long("fieldManager", MANAGER_LIMIT);
    }
    if manager.contains(|it: char| it.is_control() || (it.is_whitespace() && it != ' ')) {
        check.invalid("fieldManager", "has a character that does not print");
    }
    check.one_of("fieldValidation", &["", "Ignore", "Strict", "Warn"]);
    causes.refuse("meta.k8s.io", kind, "")?;

    let agent = request
        .header(USER_AGENT)
        .split('/')
        .next()
        .filter(|agent| !agent.is_empty())
        .unwrap_or("unknown");
    let dry_run: Value = request.parameters("dryRun").collect();
    let mut as_sent = given.clone();
    as_sent.set("dryRun", dry_run.clone());
    as_sent
        .as_object_mut()
        .into_iter()
        .for_each(|it| it.retain(|_, value| !is_empty(value)));

    Ok(Options {
        as_sent,
        manager: if manager.is_empty() {
            agent.chars().take(MANAGER_LIMIT).collect()
        } else {
            manager.to_owned()
        },
        dry_run: is_dry_run(kind, &dry_run)?,
        force: request.flag("force"),
        stop: request.stop.clone(),
        unknown_fields: match validation {
            "Ignore" => UnknownFields::Ignore,
            "Strict" => UnknownFields::Refuse,
            _ => UnknownFields::Warn,
        },
    })
}
