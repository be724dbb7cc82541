//! What Helm's hook annotations say of one object.

use applyd_api::v1::ApplyError;
use serde_json::Value;

use crate::error::invalid;
use crate::object::Object;

const HOOK: &str = "helm.sh/hook";
const WEIGHT: &str = "helm.sh/hook-weight";
const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

/// When a hook runs, beside the objects that are none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Before they are applied.
    Pre,
    /// Once they are ready.
    Post,
}

/// A hook that is to run.
#[derive(Clone, Debug)]
pub struct Hook {
    /// When.
    pub phase: Phase,
    /// Lighter ones go first.
    pub weight: i64,
    /// Tells this run of the release's hooks from all others.
    pub revision: String,
}

impl Hook {
    /// None unless `object` is a hook for `event`, which is `install` or `upgrade`.
    pub(crate) fn of(
        object: &Value,
        event: &str,
        revision: &str,
    ) -> Result<Option<Self>, ApplyError> {
        let phase = if object.annotation_lists(HOOK, &format!("pre-{event}")) {
            Phase::Pre
        } else if object.annotation_lists(HOOK, &format!("post-{event}")) {
            Phase::Post
        } else {
            return Ok(None);
        };

        let weight = object.annotation(WEIGHT).unwrap_or("0").trim().parse();
        Ok(Some(Self {
            phase,
            weight: weight.map_err(|_| invalid(format!("{WEIGHT} must be a whole number")))?,
            revision: revision.to_owned(),
        }))
    }
}

/// Whether it is a hook for any event.
pub(crate) fn is_hook(object: &Value) -> bool {
    object.annotation(HOOK).is_some()
}

/// Whether it is a hook that Helm never deletes, not even with its release.
pub(crate) fn is_left_behind(object: &Value) -> bool {
    is_hook(object) && !object.annotation_lists(DELETE_POLICY, "hook-succeeded")
}
