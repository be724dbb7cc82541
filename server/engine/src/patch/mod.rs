//! Patch: a change to part of one existing object.

mod edit;
mod operations;
mod rebase;

use applyd_api::v1::{
    ApplyError, Basis, ErrorKind, ObjectRef, PatchRequest, PatchResponse, ResultAction,
    patch_request::Patch,
};
use applyd_merge::{Path, Schema};
use serde_json::{Value, json};

use crate::{
    Engine,
    cluster::{Address, Freshness, PatchType, Refusal, Session, Write},
    comparison::content,
    failure::{Detail, absent, failure, invalid},
    identity::{Name, Subresource, check_field_manager},
    object::{Object, check_preconditions},
    plan::unreadable,
    report::Report,
    secret::Mask,
    server_path,
};

/// A patch that is longer than this is not echoed, so that the reply fits a default client.
const MOST_ECHOED_BYTES: usize = 1 << 20;

/// One patch on its way.
struct Job<'a> {
    session: &'a Session,
    address: Address,
    /// The caller's uid and resourceVersion, as a manifest.
    preconditions: Value,
    write: Write<'a>,
    report: Report,
    /// What went to the API server; null if nothing did.
    sent: Value,
    /// Versions of the object, or parts of it, whose secrets an error may quote.
    seen: Vec<Value>,
}

pub async fn run(
    engine: &Engine,
    session: Session,
    request: PatchRequest,
) -> Result<PatchResponse, ApplyError> {
    let PatchRequest {
        object,
        patch,
        field_manager,
        subresource,
        dry_run,
        return_object,
    } = request;
    check_field_manager(&field_manager)?;
    let subresource = Subresource::parse(&subresource)?;
    let read = |source: &str, text: &str| {
        applyd_manifest::read_value(text, engine.limits).map_err(|error| unreadable(source, error))
    };
    let change = match patch.ok_or_else(|| {
        invalid("give one of edit, merge_patch, json_patch and strategic_merge_patch")
    })? {
        Patch::Edit(edit) => Change::Edit(
            read("original", &edit.original)?,
            read("modified", &edit.modified)?,
        ),
        Patch::MergePatch(text) => Change::Given(PatchType::Merge, read("merge_patch", &text)?),
        Patch::JsonPatch(text) => Change::Given(PatchType::Json, read("json_patch", &text)?),
        Patch::StrategicMergePatch(text) => {
            Change::Given(PatchType::Strategic, read("strategic_merge_patch", &text)?)
        }
    };
    let name = change.target(object.as_ref())?;
    let address = session
        .locate(&name, subresource)
        .await
        .map_err(|error| error.about(&name))?;

    let unchanged = Report::new(
        address.to_name(),
        Ok((ResultAction::Unchanged, Basis::Server)),
    );
    let mut job = Job {
        session: &session,
        preconditions: name.with_preconditions(&object.unwrap_or_default()),
        write: Write {
            manager: &field_manager,
            dry_run,
        },
        report: Report {
            subresource,
            returns_object: return_object,
            ..unchanged
        },
        sent: Value::Null,
        seen: Vec::new(),
        address,
    };
    let ended = match change {
        Change::Edit(original, modified) => job.edit(original, modified).await,
        Change::Given(kind, patch) => job.send_as_given(kind, patch).await,
    };
    if !dry_run && !job.sent.is_null() {
        engine.proofs.doubt(&job.address);
    }
    job.respond(ended)
}

enum Change {
    Edit(Value, Value),
    Given(PatchType, Value),
}

impl Change {
    fn target(&self, object: Option<&ObjectRef>) -> Result<Name, ApplyError> {
        match (self, object) {
            (Self::Given(PatchType::Json, patch), _) if !patch.is_array() => {
                Err(invalid("json_patch must be a list"))
            }
            (Self::Given(PatchType::Merge | PatchType::Strategic, patch), _)
                if !patch.is_object() =>
            {
                Err(invalid("a merge patch must be a map"))
            }
            (Self::Given(..), None) => Err(invalid("object is required")),
            (Self::Given(..), Some(object)) => Name::from_reference(object),
            (Self::Edit(original, modified), _) => edit::target(original, modified, object),
        }
    }
}

impl Job<'_> {
    async fn send_as_given(&mut self, kind: PatchType, mut patch: Value) -> Result<(), ApplyError> {
        self.seen.extend(secrets_in(&patch));
        let live = self.read().await?;
        if kind == PatchType::Strategic && !self.address.kind().is_built_in() {
            return Err(invalid(
                "a custom resource takes no strategic merge patch; use merge_patch, json_patch or edit",
            ));
        }
        let has_test = patch
            .items()
            .iter()
            .any(|operation| operation["op"] == "test");
        for field in ["uid", "resourceVersion"] {
            let Some(value) = self.preconditions["metadata"].get(field) else {
                continue;
            };
            match patch.as_array_mut() {
                Some(operations) => operations.push(
                    json!({"op": "replace", "path": format!("/metadata/{field}"), "value": value}),
                ),
                None => patch.set_metadata(field, value.clone()),
            }
        }
        self.sent = patch;
        let written = match self
            .session
            .patch(&self.address, kind, &self.sent, self.write)
            .await
        {
            Ok(written) => written,
            Err(refusal) if kind == PatchType::Json && refusal.is_misfit_patch() => {
                let (kind, message) = match has_test {
                    true => (
                        ErrorKind::Stale,
                        "a test of the patch failed, or one of its paths does not exist",
                    ),
                    false => (
                        ErrorKind::Invalid,
                        "the patch is malformed, or one of its paths does not exist",
                    ),
                };
                return Err(ApplyError {
                    http_status: refusal.code.into(),
                    ..failure(kind, message)
                });
            }
            Err(refusal) if refusal.may_have_landed => {
                return Err(self.look_up(&refusal, &live).await);
            }
            Err(refusal) => return Err(self.explain(&refusal, &live).await),
        };
        if content(&live, &self.address) != content(&written.object, &self.address) {
            self.report.ending = Ok((ResultAction::Configured, Basis::Server));
        }
        self.report.warnings = written.warnings;
        self.report.live = Some(written.object);
        Ok(())
    }

    /// The object or subresource, which must exist and meet the caller's preconditions.
    async fn read(&mut self) -> Result<Value, ApplyError> {
        let live = self.session.get(&self.address).await?.ok_or_else(absent)?;
        self.seen.push(live.clone());
        check_preconditions(&self.preconditions, Some(&live))?;
        Ok(live)
    }

    /// After a patch of unknown fate: only an object that has not moved shows that it did not land.
    async fn look_up(&self, refusal: &Refusal, before: &Value) -> ApplyError {
        match self.session.get(&self.address).await {
            Ok(Some(now)) if now.resource_version() == before.resource_version() => failure(
                ErrorKind::Unavailable,
                "the API server gave no answer, and the object is as it was",
            ),
            _ => refusal.to_error(),
        }
    }

    async fn explain(&self, refusal: &Refusal, object: &Value) -> ApplyError {
        let schema = self
            .session
            .schema(self.address.kind(), Freshness::Recent)
            .await;
        let schema = schema.unwrap_or_else(|_| Schema::untyped());
        let faults = refusal.faults().filter(|cause| cause.field != "patch");
        let paths: Vec<Path> = faults
            .filter_map(|cause| server_path::resolve(&schema, object, &cause.field))
            .collect();
        refusal.to_error().at(&paths)
    }

    fn respond(mut self, ended: Result<(), ApplyError>) -> Result<PatchResponse, ApplyError> {
        if let Err(error) = ended {
            self.report.ending = Err(error);
        }
        // As one object's data, so that the report masks them all.
        let secrets = json!({"data": self.seen.iter().map(|it| [&it["data"], &it["stringData"]]).collect::<Vec<_>>()});
        let result = self.report.conclude(&secrets, self.write);
        if let Some(error) = result.error {
            return Err(error);
        }
        let mask = Mask::new(self.address.kind(), [&secrets]);
        match self.sent.as_array_mut() {
            Some(operations) => operations
                .iter_mut()
                .for_each(|operation| hide_operation(&mask, operation)),
            None => drop(mask.hide(&Path::default(), &mut self.sent)),
        }
        let echo = Some(self.sent)
            .filter(|sent| !sent.is_null())
            .map(|sent| sent.to_string());
        let sent_patch = echo
            .filter(|text| text.len() <= MOST_ECHOED_BYTES)
            .unwrap_or_default();
        Ok(PatchResponse {
            result: Some(result),
            sent_patch,
        })
    }
}

fn field_of(operation: &Value) -> Path {
    let keys = operation["path"].text().split('/').skip(1);
    Path::fields(keys.map(|key| key.replace("~1", "/").replace("~0", "~")))
}

fn hide_operation(mask: &Mask<'_>, operation: &mut Value) {
    let path = field_of(operation);
    if let Some(value) = operation.get_mut("value") {
        mask.hide(&path, value);
    }
}

/// The parts of an object that a patch holds.
fn secrets_in(patch: &Value) -> Vec<Value> {
    let Some(operations) = patch.as_array() else {
        return vec![patch.clone()];
    };
    let part = |operation: &Value| match operation["path"].text().split('/').nth(1) {
        Some(field) => json!({field: operation["value"]}),
        None => operation["value"].clone(),
    };
    operations.iter().map(part).collect()
}
