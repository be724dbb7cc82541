//! The requests that can change a cluster.
//!
//! Other crates can read these and not build them. So each comes from a
//! decision, and carries the preconditions which that decision rests on.

use std::borrow::Cow;

use json_patch::PatchOperation;
use serde_json::{Value, json};

use crate::address::{Address, Collection};

/// A server-side apply. Its preconditions are in the body's metadata.
#[derive(Debug)]
#[non_exhaustive]
pub struct Apply<'a> {
    /// The object or subresource.
    pub address: &'a Address,
    /// The field manager.
    pub manager: &'a str,
    /// The fields that the manager wants.
    pub body: Cow<'a, Value>,
    /// Whether it takes conflicting fields.
    pub force: bool,
    /// Whether the server only says what would happen.
    pub dry_run: bool,
}

/// The formats of a [`Patch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchType {
    /// RFC 6902.
    Json,
    /// RFC 7386.
    Merge,
    /// Kubernetes' own, for built-in kinds.
    Strategic,
}

/// Any other patch than an apply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Patch {
    /// The object or subresource.
    pub address: Address,
    /// The field manager.
    pub manager: String,
    /// The format of the body.
    pub kind: PatchType,
    /// The change, with its preconditions.
    pub body: Value,
    /// Whether the server only says what would happen.
    pub dry_run: bool,
}

impl Patch {
    /// The same as a dry run.
    pub fn as_dry_run(&self) -> Self {
        Self {
            dry_run: true,
            ..self.clone()
        }
    }

    pub(crate) fn json(address: &Address, manager: &str, operations: &[PatchOperation]) -> Self {
        Self {
            address: address.clone(),
            manager: manager.to_owned(),
            kind: PatchType::Json,
            body: json!(operations),
            dry_run: false,
        }
    }
}

/// A dry run that has the server validate an object as a new one.
#[derive(Debug)]
#[non_exhaustive]
pub struct DryRunCreate<'a> {
    /// Where the object would go.
    pub collection: &'a Collection,
    /// The field manager.
    pub manager: &'a str,
    /// The object.
    pub body: &'a Value,
}

/// A delete. It is always by uid, so it cannot hit a successor of the name.
#[derive(Debug)]
#[non_exhaustive]
pub struct Delete<'a> {
    /// The object.
    pub address: &'a Address,
    /// A precondition.
    pub uid: &'a str,
    /// A precondition, if the decision rests on the object's content.
    pub resource_version: Option<&'a str>,
    /// Whether the object's dependents stay.
    pub orphan_dependents: bool,
    /// Whether the object stays until they are gone.
    pub awaits_dependents: bool,
    /// Whether the server only says what would happen.
    pub dry_run: bool,
}
