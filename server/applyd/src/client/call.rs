//! What a command has asked of the service.

use applyd_api::v1::{ObjectResult, ResultAction};

use super::kubectl_flags::Output;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Apply,
    Diff,
    Delete,
}

/// What was asked for, as far as it bears on reading the events.
#[derive(Clone, Copy)]
pub struct Call {
    pub verb: Verb,
    pub output: Output,
    pub dry_run: bool,
    pub waits: bool,
    pub has_diffs: bool,
    /// Otherwise no objects is a failure, as in kubectl: the command before the pipe has likely failed.
    pub may_be_empty: bool,
}

impl Call {
    /// Whether a result is a difference by itself. As for kubectl, a change of ownership alone is
    /// none, so a configured object counts only if there are no diffs to tell.
    pub fn changes_object(&self, result: &ObjectResult) -> bool {
        match result.action() {
            ResultAction::Created | ResultAction::Recreated | ResultAction::Deleted => true,
            // What is still to be done, such as a prune or another run, may have no diff.
            ResultAction::Waiting => true,
            ResultAction::Configured => !self.has_diffs,
            _ => false,
        }
    }
}
