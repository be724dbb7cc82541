//! What this server can do, and refusing a request that needs more.

use applyd_api::v1::{ApplyError, ErrorKind};

use crate::error::{failure, listed, shortened};

/// The RPCs and request fields that are honoured, as `GetInfo` lists them.
pub const FEATURES: &[&str] = &[
    "adopt",
    "always_send",
    "apply",
    "create_only",
    "delete",
    "diff",
    "dry_run",
    "edit",
    "extract",
    "finalize",
    "force",
    "migrate_from",
    "observed_resource_version",
    "owner",
    "owner_generation",
    "patch",
    "preflight",
    "prune",
    "recreate",
    "report_drift",
    "required_features",
    "retain",
    "return_objects",
    "rules",
    "subresource",
    "wait",
];

/// Protobuf drops a field that it does not know, so without this check a newer
/// caller's safeguard would be ignored in silence.
pub(crate) fn require(features: &[String]) -> Result<(), ApplyError> {
    let missing: Vec<String> = features
        .iter()
        .filter(|feature| !FEATURES.contains(&feature.as_str()))
        .map(|feature| format!("{feature:?}"))
        .collect();
    if missing.is_empty() {
        return Ok(());
    }

    let missing = shortened(listed(missing, ", "));
    let message = format!("this applyd lacks {missing}, which the call requires; upgrade it");
    Err(failure(ErrorKind::Unsupported, message))
}
