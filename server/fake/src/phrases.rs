//! The phrases of the real server that a client is known to act on, each with that client.
//!
//! Codes, reasons, cause types and field paths are protocol. All other wording is our own.
//! `applyd_validation` has the phrases for custom resources' schemas.

pub use applyd_validation::{FORBIDDEN, INVALID_VALUE, UNSUPPORTED_VALUE};

/// applyd: after a quoted name, it shows which object a request needs and the cluster lacks.
pub const NOT_FOUND: &str = "not found";
/// applyd: the same for a PriorityClass, as `KIND with name NAME was found`.
pub const WITH_NAME: &str = "with name";
/// applyd: the end of that sentence.
pub const WAS_FOUND: &str = "was found";

/// applyd: only a new object can have this change.
pub const IS_IMMUTABLE: &str = "is immutable";
/// applyd: the same for a claim that may not grow.
pub const NO_RESIZE: &str = "only dynamically provisioned pvc can be resized";
/// applyd: the field may be a leftover that blocks the change, which it then removes.
pub const RULED_OUT: &str = "may not be set when";
/// applyd: the same for a field that excludes one beside it.
pub const ONLY_ONE: &str = "only one";
/// applyd: a Service that it is about to prune may hold the address or the port.
pub const ALREADY_ALLOCATED: &str = "already allocated";
/// applyd: the refusal lifts once the CRD has been made again.
pub const IS_TERMINATING: &str = "is terminating";
/// applyd: a 500 that no retry cures.
pub const TOO_LARGE: &str = "request is too large";

/// applyd: before the manager in a conflict's cause.
pub const CONFLICT_WITH: &str = "conflict with";
/// applyd: a 500 for a manifest that does not fit its schema.
pub const UNTYPED: &str = "failed to create typed";
/// applyd: a 500 for a field that the schema, or the version of an entry, lacks.
pub const UNDECLARED: &str = "field not declared in schema";
/// applyd: a 500 for other bad input.
pub const FAILED_TO_CONVERT: &str = "failed to convert";
/// applyd: the same for a strategic-merge patch.
pub const MERGE_KEY: &str = "merge key";
/// applyd: before the version of an entry that it then rewrites.
pub const REMOVED_VERSION: &str = "request to convert CR to an invalid group/version";

/// applyd: `cannot VERB resource` is for want of a right, and no objection to the object.
pub fn lacks_right(verb: &str) -> String {
    format!("cannot {verb} resource")
}

/// applyd: a webhook's causes are no verdict on a field, and a webhook that it prunes may be in the way.
pub fn denied_by_webhook(name: &str) -> String {
    format!("admission webhook {name:?} denied the request")
}

/// applyd: the same for a policy and its binding.
pub fn denied_by_policy(policy: &str, binding: &str) -> String {
    format!("ValidatingAdmissionPolicy '{policy}' with binding '{binding}'")
}

/// applyd: the fault is not in the manifest.
pub const CONVERSION_WEBHOOK: &str = "conversion webhook";
