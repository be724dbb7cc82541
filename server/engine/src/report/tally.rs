//! From results to the Summary.

use applyd_api::v1::{ApplyError, ErrorKind, ObjectResult, ResultAction, Summary};

use super::shortened;

/// For a caller with no better idea of when to come back.
const DEFAULT_RETRY_AFTER: prost_types::Duration = prost_types::Duration {
    seconds: 5,
    nanos: 0,
};

/// Causes come before their consequences, what needs a decision before what may pass, and then
/// the order of work. The choice never depends on timing: a status message that changed from one
/// reconcile to the next would set off yet another.
type Precedence = (bool, bool, usize);

#[derive(Default)]
pub struct Tally {
    summary: Summary,
    foremost: Option<(Precedence, ApplyError)>,
}

impl Tally {
    pub fn count(&mut self, result: &ObjectResult, position: usize) {
        let summary = &mut self.summary;
        *match result.action() {
            ResultAction::Created => &mut summary.created,
            ResultAction::Configured => &mut summary.configured,
            ResultAction::Unchanged => &mut summary.unchanged,
            ResultAction::Recreated => &mut summary.recreated,
            ResultAction::Deleted => &mut summary.deleted,
            ResultAction::Skipped => &mut summary.skipped,
            ResultAction::Failed | ResultAction::Unspecified => &mut summary.failed,
        } += 1;
        let Some(error) = &result.error else { return };
        let precedence = (
            error.kind() == ErrorKind::DependencyFailed,
            error.retryable,
            position,
        );
        if self
            .foremost
            .as_ref()
            .is_none_or(|(other, _)| precedence < *other)
        {
            self.foremost = Some((precedence, error.clone()));
        }
    }

    pub fn has_failures(&self) -> bool {
        self.foremost.is_some()
    }

    pub fn summarise(self, call_error: Option<ApplyError>, shortfall: Option<String>) -> Summary {
        let object_error = self.foremost.map(|(_, error)| match self.summary.failed {
            1 => error,
            failed => ApplyError {
                message: format!("{} ({failed} objects failed)", error.message),
                ..error
            },
        });
        let call_error = call_error.map(|error| ApplyError {
            message: shortened(error.message),
            ..error
        });
        let error = object_error.or(call_error);
        let retry_after = match &error {
            Some(error) => error
                .retryable
                .then(|| error.retry_after.unwrap_or(DEFAULT_RETRY_AFTER)),
            None => shortfall.is_some().then_some(DEFAULT_RETRY_AFTER),
        };
        let not_ready = error
            .as_ref()
            .map(|error| error.message.clone())
            .or(shortfall.map(shortened));
        Summary {
            ready: not_ready.is_none(),
            not_ready_reason: not_ready.unwrap_or_default(),
            error,
            retry_after,
            ..self.summary
        }
    }
}
