//! The writes that applyd makes. Each is one that `applyd_decide` has built.

use applyd_decide::identity::Subresource;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::refusal::Refusal;
use applyd_decide::write::{self, PatchType};
use http::Method;
use serde_json::{Value, json};

use super::reply::{Answer, parse, warnings};
use super::request::{Effect, Request, Target};
use super::session::Session;
use super::witness::{Aftermath, Underway};

const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// The reply to a write that went through.
pub struct Written {
    pub object: Value,
    pub warnings: Vec<String>,
}

impl Session {
    pub async fn apply(&self, apply: &write::Apply<'_>) -> Answer<Written> {
        let (dry_run, effect) = dry_run_or(apply.dry_run, Effect::Idempotent);
        let query = [
            ("fieldManager", apply.manager),
            ("dryRun", dry_run),
            ("force", if apply.force { "true" } else { "" }),
        ];

        let request = Request {
            method: Method::PATCH,
            content_type: "application/apply-patch+yaml",
            body: applyd_manifest::apply_body(&apply.body).into(),
            effect,
            ..Request::object("apply", apply.address, &query)
        };
        self.write(&request).await
    }

    pub async fn patch(&self, patch: &write::Patch) -> Answer<Written> {
        self.write(&patch_request(patch)).await
    }

    /// A patch whose reply holds the object's metadata alone.
    pub async fn patch_for_metadata(&self, patch: &write::Patch) -> Answer<Written> {
        let request = Request {
            accept: METADATA,
            ..patch_request(patch)
        };
        self.write(&request).await
    }

    pub async fn try_create(&self, create: &write::DryRunCreate<'_>) -> Answer<Written> {
        let query = [("fieldManager", create.manager), ("dryRun", "All")];

        let request = Request {
            method: Method::POST,
            body: create.body.to_string().into(),
            target: Target::Object(create.collection.address(create.body.name())),
            ..Request::collection("create", create.collection, &query)
        };
        self.write(&request).await
    }

    /// Returns the object if finalizers or a grace period still hold it.
    pub async fn delete(&self, delete: &write::Delete<'_>) -> Answer<Option<Live>> {
        let (dry_run, effect) = dry_run_or(delete.dry_run, Effect::Idempotent);
        // Never the kind's own default, which for a Job is to orphan its pods.
        let policy = if delete.orphan_dependents {
            "Orphan"
        } else if delete.awaits_dependents {
            "Foreground"
        } else {
            "Background"
        };
        let options = json!({
            "apiVersion": "v1",
            "kind": "DeleteOptions",
            "preconditions": {
                "uid": delete.uid,
                "resourceVersion": delete.resource_version,
            },
            "propagationPolicy": policy,
            "dryRun": Vec::from_iter(delete.dry_run.then_some(dry_run)),
        });

        let request = Request {
            method: Method::DELETE,
            body: options.to_string().into(),
            effect,
            ..Request::object("delete", delete.address, &[("dryRun", dry_run)])
        };
        let mut underway = self.begin(&request);
        let answer = self.fetch::<Value>(&request).await;
        underway.end(match &answer {
            Ok(_) => Aftermath::Deleted(delete.uid),
            Err(refusal) => aftermath_of(refusal),
        });

        let reply = self.found(delete.address.kind(), answer).await?;
        Ok(reply.filter(Value::is_terminating).map(Live::from))
    }

    async fn write(&self, request: &Request) -> Answer<Written> {
        let mut underway = self.begin(request);
        let answer = self.send(request).await;

        let is_scale = request
            .address()
            .is_some_and(|it| it.subresource == Subresource::Scale);
        underway.end(match &answer {
            Ok(reply) if is_scale || request.accept == METADATA => Aftermath::Changed(reply.body()),
            Ok(reply) => Aftermath::Stored(reply.body()),
            Err(refusal) => aftermath_of(refusal),
        });

        let response = answer?;
        self.count_written(response.body());

        Ok(Written {
            object: parse(response.body())?,
            warnings: warnings(response.headers()),
        })
    }

    fn begin(&self, request: &Request) -> Underway {
        let written = request.address().filter(|_| request.effect != Effect::None);
        Underway(written.and_then(|it| self.cluster.witness.before_write(it)))
    }
}

fn aftermath_of(refusal: &Refusal) -> Aftermath<'static> {
    if refusal.may_have_landed || refusal.is_stale() || refusal.is_absent() {
        return Aftermath::Doubt;
    }
    Aftermath::Nothing
}

fn patch_request(patch: &write::Patch) -> Request {
    let content_type = match patch.kind {
        PatchType::Json => "application/json-patch+json",
        PatchType::Merge => "application/merge-patch+json",
        PatchType::Strategic => "application/strategic-merge-patch+json",
    };

    // No body shows that a patch is safe to repeat: a second one would undo what
    // others wrote in between, or hit a successor of the object. Only a
    // resourceVersion rules that out, and "0" is none.
    let effect = match patch.body.resource_version() {
        "" | "0" => Effect::Once,
        _ => Effect::Idempotent,
    };
    let (dry_run, effect) = dry_run_or(patch.dry_run, effect);
    let query = [
        ("fieldManager", patch.manager.as_str()),
        ("dryRun", dry_run),
        // Or the server would drop a misspelt field with a mere warning.
        ("fieldValidation", "Strict"),
    ];

    Request {
        method: Method::PATCH,
        content_type,
        body: patch.body.to_string().into(),
        effect,
        ..Request::object("patch", &patch.address, &query)
    }
}

/// The value of the `dryRun` parameter, and what the request can do.
fn dry_run_or(dry_run: bool, effect: Effect) -> (&'static str, Effect) {
    if dry_run {
        ("All", Effect::None)
    } else {
        ("", effect)
    }
}
