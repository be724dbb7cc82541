//! The Ready condition that a call amounts to.

use applyd_api::v1::{ErrorKind, ReadyCondition, Summary};

pub(crate) const FAILED: &str = "Failed";

/// `has_failed` says that the controller of some object has given up.
pub fn of(summary: &Summary, has_failed: bool) -> ReadyCondition {
    let reason = match summary.error.as_ref().map(|error| error.kind()) {
        None if summary.ready => "Ready".to_owned(),
        None | Some(ErrorKind::NotReady) if has_failed => FAILED.to_owned(),
        None => "Progressing".to_owned(),
        Some(kind) => format!("{kind:?}"),
    };

    ReadyCondition {
        r#type: "Ready".to_owned(),
        status: if summary.ready { "True" } else { "False" }.to_owned(),
        reason,
        message: summary.not_ready_reason.clone(),
    }
}
