//! From results to the Summary.

use applyd_api::v1::{ApplyError, ErrorKind, ObjectResult, ResultAction, Summary};
use applyd_decide::error::shortened;
use applyd_decide::ready_condition;

/// For a caller with no better idea of when to come back.
const DEFAULT_RETRY_AFTER: prost_types::Duration = prost_types::Duration {
    seconds: 5,
    nanos: 0,
};

/// Which error the Summary has: the least. The choice never depends on timing,
/// since a status message that changed from one reconcile to the next would set
/// off yet another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    /// Causes come before their consequences.
    is_consequence: bool,
    /// What needs a decision comes before what may pass.
    is_retryable: bool,
    position: usize,
}

/// What is still to come of a call's objects.
#[derive(Default)]
pub struct Outlook {
    pub not_ready: Option<String>,
    /// The controller of one has given up.
    pub has_failed: bool,
    /// Some of it is no change that a Watch would report.
    pub has_to_poll: bool,
    pub is_watched: bool,
}

#[derive(Default)]
pub struct Tally {
    summary: Summary,
    foremost: Option<(Precedence, ApplyError)>,
}

impl Tally {
    pub fn count(&mut self, result: &ObjectResult, position: usize) {
        let summary = &mut self.summary;
        match result.action() {
            ResultAction::Created => summary.created += 1,
            ResultAction::Configured => summary.configured += 1,
            ResultAction::Unchanged => summary.unchanged += 1,
            ResultAction::Recreated => summary.recreated += 1,
            ResultAction::Deleted => summary.deleted += 1,
            ResultAction::Skipped => summary.skipped += 1,
            ResultAction::Waiting => summary.waiting += 1,
            ResultAction::Failed | ResultAction::Unspecified => summary.failed += 1,
        }

        let Some(error) = &result.error else { return };
        let precedence = Precedence {
            is_consequence: error.kind() == ErrorKind::DependencyFailed,
            is_retryable: error.retryable,
            position,
        };
        if self
            .foremost
            .as_ref()
            .is_none_or(|(it, _)| precedence < *it)
        {
            self.foremost = Some((precedence, error.clone()));
        }
    }

    pub fn has_failures(&self) -> bool {
        self.foremost.is_some()
    }

    pub fn summarise(mut self, call_error: Option<ApplyError>, outlook: Outlook) -> Summary {
        let error = self.take_error(call_error);

        let (reason, retry_after) = match (&error, outlook.not_ready) {
            (Some(error), _) => {
                let pause = error.retry_after.unwrap_or(DEFAULT_RETRY_AFTER);
                (
                    Some(error.message.clone()),
                    error.retryable.then_some(pause),
                )
            }
            (None, Some(reason)) => {
                let is_untold = outlook.has_to_poll || !outlook.is_watched;
                (
                    Some(shortened(reason)),
                    is_untold.then_some(DEFAULT_RETRY_AFTER),
                )
            }
            (None, None) => (None, None),
        };

        let mut summary = Summary {
            ready: reason.is_none(),
            not_ready_reason: reason.unwrap_or_default(),
            error,
            retry_after,
            watched: outlook.is_watched,
            ..self.summary
        };
        summary.condition = Some(ready_condition::of(&summary, outlook.has_failed));
        summary
    }

    /// An object's error comes before that of the call as a whole.
    fn take_error(&mut self, call_error: Option<ApplyError>) -> Option<ApplyError> {
        let Some((_, mut error)) = self.foremost.take() else {
            let mut error = call_error?;
            error.message = shortened(error.message);
            return Some(error);
        };

        if self.summary.failed > 1 {
            error.message += &format!(" ({} objects failed)", self.summary.failed);
        }
        Some(error)
    }
}
