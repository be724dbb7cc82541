//! Edit: sending only the difference between two versions of an object.
//!
//! The first patch goes out without a read, and carries tests for what it
//! changes. Only if one fails is the object read, and the edit merged into it.

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_merge::Schema;
use serde_json::{Value, json};

use super::operations::Operations;
use super::rebase::rebase;
use super::target::Target;
use crate::address::Address;
use crate::error::{Detail, failure};
use crate::normalise::{
    NAMING_METADATA, normalise_values, strip_ignored_parts, strip_server_metadata,
};
use crate::object::Object;
use crate::operation::{in_metadata, test};
use crate::write::{self, PatchType};

/// An edit, as it applies to the version of the object that was last seen.
pub struct Edit {
    schema: Schema,
    original: Value,
    modified: Value,
    operations: Operations,
    /// The version that the operations were made from. Empty if it is unknown.
    version: String,
    warning: Option<String>,
}

/// What an edit needs next.
#[derive(Debug)]
pub enum Next {
    /// The object is as the edit would make it.
    Nothing,
    /// A patch.
    Send(write::Patch),
    /// A read, for a version to tie the patch to.
    Read,
}

impl Edit {
    /// Ties `target` to the original's uid, unless the caller gave one.
    pub fn new(
        target: &mut Target,
        schema: Schema,
        original: Value,
        modified: Value,
    ) -> Result<Self, ApplyError> {
        if target.preconditions.uid().is_empty() && !original.uid().is_empty() {
            target.preconditions.set_metadata("uid", original.uid());
        }

        let address = &target.address;
        let version = original.resource_version().to_owned();
        let edits_ignored_status =
            address.ignores_status() && original["status"] != modified["status"];

        let (original, _) = editable(original, address, &schema)?;
        let (modified, warning) = editable(modified, address, &schema)?;
        Ok(Self {
            operations: Operations::between(schema.root(), &original, &modified),
            schema,
            original,
            modified,
            version,
            warning: if edits_ignored_status { warning } else { None },
        })
    }

    /// Set if a part of the edit is left out.
    pub fn warning(&self) -> Option<String> {
        self.warning.clone()
    }

    /// The object as it should be.
    pub fn modified(&self) -> &Value {
        &self.modified
    }

    /// What to do about it.
    pub fn next(&self, target: &Target) -> Next {
        let Operations {
            list,
            needs_version,
        } = &self.operations;

        if list.is_empty() {
            return Next::Nothing;
        }
        if *needs_version && self.version.is_empty() {
            return Next::Read;
        }

        let version = match target.preconditions.resource_version() {
            "" if *needs_version => &self.version,
            given => given,
        };
        let mut operations = Vec::new();
        for (field, value) in [
            ("uid", target.preconditions.uid()),
            ("resourceVersion", version),
        ] {
            if !value.is_empty() {
                operations.push(test(&in_metadata(field), value));
            }
        }
        operations.extend_from_slice(list);

        Next::Send(target.patch(PatchType::Json, json!(operations)))
    }

    /// Makes the edit again on `live`. Fails if others changed the same field.
    pub fn rebase(&mut self, target: &Target, live: Value) -> Result<(), ApplyError> {
        self.version = live.resource_version().to_owned();
        let (base, _) = editable(live, &target.address, &self.schema)?;

        let root = self.schema.root();
        let merged = rebase(root, &self.original, &self.modified, &base).map_err(|path| {
            let message = format!("{path} has changed since the object was read; read it again");
            failure(ErrorKind::Stale, message).at([&path])
        })?;

        self.operations = Operations::between(root, &base, &merged);
        Ok(())
    }
}

/// The part of an object that an edit can change, and a warning if that leaves
/// something out.
fn editable(
    mut object: Value,
    address: &Address,
    schema: &Schema,
) -> Result<(Value, Option<String>), ApplyError> {
    strip_server_metadata(&mut object);
    let warning = strip_ignored_parts(&mut object, address);
    normalise_values(&mut object, address.kind(), schema)?;

    object.take_at(&["apiVersion"]);
    object.take_at(&["kind"]);
    if let Some(metadata) = object.map_at(&["metadata"]) {
        metadata.retain(|field, _| !NAMING_METADATA.contains(&field.as_str()));
    }
    Ok((object, warning))
}
