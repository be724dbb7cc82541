//! The object of a Patch, and what becomes of a patch that the caller wrote.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::{Path, Schema};
use serde_json::{Value, json};

use crate::address::Address;
use crate::cause_path;
use crate::diagnosis::{Existence, Validated};
use crate::error::{Detail, failure, invalid};
use crate::object::Object;
use crate::operation::{in_metadata, replace};
use crate::precondition;
use crate::refusal::Refusal;
use crate::write::{self, PatchType};

const NOT_STRATEGIC: &str =
    "a custom resource takes no strategic merge patch; use merge_patch, json_patch or edit";

/// What is patched, by whom and on what conditions.
#[derive(Debug)]
pub struct Target {
    /// The object or subresource.
    pub address: Address,
    /// The field manager.
    pub manager: String,
    /// Nothing is written.
    pub dry_run: bool,
    /// The caller's uid and resourceVersion, as a manifest.
    pub(super) preconditions: Value,
}

impl Target {
    /// Fails unless `live` meets the caller's preconditions.
    pub fn check(&self, live: &Value) -> Result<(), ApplyError> {
        precondition::check_callers(&self.preconditions, Some(live))
    }

    /// Whether the caller has set a condition on the object's content.
    pub fn needs_version(&self) -> bool {
        !self.preconditions.resource_version().is_empty()
    }

    /// The caller's patch, with the caller's preconditions.
    pub fn given(&self, kind: PatchType, mut body: Value) -> Result<write::Patch, ApplyError> {
        if kind == PatchType::Strategic && !self.address.kind().has_reserved_group() {
            return Err(invalid(NOT_STRATEGIC));
        }

        for field in ["uid", "resourceVersion"] {
            let Some(value) = self.preconditions["metadata"].get(field).cloned() else {
                continue;
            };
            match body.as_array_mut() {
                Some(list) => list.push(json!(replace(&in_metadata(field), value))),
                None => body.set_metadata(field, value),
            }
        }
        Ok(self.patch(kind, body))
    }

    pub(super) fn patch(&self, kind: PatchType, body: Value) -> write::Patch {
        write::Patch {
            address: self.address.clone(),
            manager: self.manager.clone(),
            kind,
            body,
            dry_run: self.dry_run,
        }
    }

    /// The error, if the server could not fit the patch to the object.
    pub fn explain_unfit(patch: &write::Patch, refusal: &Refusal) -> Option<ApplyError> {
        if patch.kind == PatchType::Strategic && refusal.code == 415 {
            return Some(invalid(NOT_STRATEGIC).with_http_status(415));
        }
        if patch.kind != PatchType::Json || !refusal.is_unfit_patch() {
            return None;
        }

        let error = if patch.body.items().iter().any(|it| it["op"] == "test") {
            let message = "a test of the patch failed, or one of its paths does not exist";
            failure(ErrorKind::Stale, message)
        } else {
            invalid("the patch is malformed, or one of its paths does not exist")
        };
        Some(error.with_http_status(refusal.code.into()))
    }

    /// The error for a patch of unknown fate. Only an object that has not moved
    /// shows that it did not land.
    pub fn explain_unanswered(
        refusal: &Refusal,
        before: &Value,
        now: Option<&Value>,
    ) -> ApplyError {
        if now.is_some_and(|now| now.resource_version() == before.resource_version()) {
            let message = "the API server gave no answer, and the object is as it was; \
                the write may still land";
            return failure(ErrorKind::Unavailable, message);
        }

        refusal.to_error()
    }

    /// The error for any other refusal, with the fields of `object` at fault.
    pub fn explain(refusal: &Refusal, schema: &Schema, object: &Value) -> ApplyError {
        let paths: Vec<Path> = refusal
            .faults()
            .filter(|cause| cause.field != "patch")
            .filter_map(|cause| cause_path::resolve(schema, object, &cause.field))
            .collect();

        let validated = Validated {
            schema,
            object,
            before: Existence::Present,
        };
        validated.error(refusal).at(&paths)
    }
}
