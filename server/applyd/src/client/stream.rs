//! Follows a stream of events to its end, and decides whether the call succeeded.

use anyhow::{anyhow, ensure};
use applyd_api::v1::apply_response::Event;
use applyd_api::v1::{ApplyResponse, DeleteResponse, ObjectResult, ResultAction, delete_response};
use tonic::Streaming;

use super::connection::explain;
use super::kubectl_flags::Output;
use super::report::Report;
use super::terminal::Terminal;

const CUT: &str = "the stream was cut before its summary, so the outcome is unknown";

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
    /// Shows each event, and tells whether any of them was a difference.
    pub async fn follow<R: Response>(
        self,
        start: impl Future<Output = tonic::Result<tonic::Response<Streaming<R>>>>,
        terminal: &mut Terminal,
    ) -> anyhow::Result<bool> {
        let mut stream = start.await.map_err(explain)?.into_inner();
        let mut report = Report::new(self);
        let (mut differs, mut any_result, mut summary) = (false, false, None);
        let status = loop {
            let response = match stream.message().await {
                Ok(Some(response)) => response,
                ended => break ended.map(drop).map_err(explain),
            };
            if self.output == Output::Json {
                terminal.print_json(R::NAME, &response)?;
            }
            let Some(event) = response.into_event() else {
                continue;
            };
            match &event {
                Event::Diff(_) => differs = true,
                Event::Result(result) => {
                    (differs, any_result) = (differs || self.changes_object(result), true)
                }
                Event::Summary(last) => summary = Some(last.clone()),
                _ => {}
            }
            if self.output == Output::Text {
                report.show(event, terminal);
            }
        };
        let Some(summary) = summary else {
            return Err(match status {
                Err(error) => error.context(CUT),
                Ok(()) => anyhow!(CUT),
            });
        };
        summary.error.map_or(status, |error| Err(error.into()))?;
        ensure!(
            any_result || self.may_be_empty,
            "the input holds no objects"
        );
        Ok(differs)
    }

    /// Whether a result is a difference by itself. As for kubectl, a change of ownership alone is
    /// none, so a configured object counts only if there are no diffs to tell.
    pub fn changes_object(&self, result: &ObjectResult) -> bool {
        match result.action() {
            ResultAction::Created | ResultAction::Recreated | ResultAction::Deleted => true,
            ResultAction::Configured => !self.has_diffs,
            _ => false,
        }
    }
}

/// A message of a stream. The events of a Delete are some of those of an Apply.
pub trait Response: prost::Message {
    const NAME: &str;

    /// None for an event from a newer server.
    fn into_event(self) -> Option<Event>;
}

impl Response for ApplyResponse {
    const NAME: &str = "ApplyResponse";

    fn into_event(self) -> Option<Event> {
        self.event
    }
}

impl Response for DeleteResponse {
    const NAME: &str = "DeleteResponse";

    fn into_event(self) -> Option<Event> {
        Some(match self.event? {
            delete_response::Event::Plan(plan) => Event::Plan(plan),
            delete_response::Event::Result(result) => Event::Result(result),
            delete_response::Event::Progress(progress) => Event::Progress(progress),
            delete_response::Event::Summary(summary) => Event::Summary(summary),
        })
    }
}
