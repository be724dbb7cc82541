//! What this server can do, and refusing a request that needs more.

use applyd_api::v1::{ApplyError, ErrorKind};

use crate::error::{failure, listed, shortened};

/// The RPCs and request fields that are honoured, as `GetInfo` lists them.
pub const FEATURES: &[&str] = &[
    "adopt",
    "adopt_one",
    "after",
    "always_send",
    "apply",
    "block_owner_deletion",
    "condition",
    "create_only",
    "delete",
    "diff",
    "dry_run",
    "edit",
    "events",
    "extract",
    "failed_when",
    "finalize",
    "finalizer",
    "force",
    "grow_claims",
    "helm_hooks",
    "migrate_from",
    "observed_resource_version",
    "option_annotations",
    "owner",
    "owner_generation",
    "patch",
    "preflight",
    "prune",
    "prune_blockers_first",
    "prune_previous",
    "prune_when_ready",
    "readiness_rules",
    "reads",
    "ready_when",
    "record_events",
    "recreate",
    "report_drift",
    "required_features",
    "restart_on",
    "retain",
    "return_objects",
    "rules",
    "run_once",
    "subresource",
    "take_over",
    "wait",
    "watch",
    "watch_fields",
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
