//! Follows a stream of events to its end, and decides whether the call succeeded.

use anyhow::{anyhow, ensure};
use applyd_api::v1::apply_response::Event;
use applyd_api::v1::{
    ApplyResponse, DeleteResponse, FinalizeResponse, Summary, delete_response, finalize_response,
};
use tonic::Streaming;

use super::call::Call;
use super::failure::explain;
use super::kubectl_flags::Output;
use super::report::Report;
use super::terminal::Terminal;

const CUT: &str = "the stream was cut before its summary, so the outcome is unknown";

/// A call that succeeded.
pub struct Success {
    /// Some event was a difference.
    pub differs: bool,
    pub summary: Summary,
}

/// Shows each event.
pub async fn follow<R: Response>(
    call: Call,
    start: impl Future<Output = tonic::Result<tonic::Response<Streaming<R>>>>,
    terminal: &mut Terminal,
) -> anyhow::Result<Success> {
    let mut stream = start.await.map_err(explain)?.into_inner();
    let mut report = Report::new(call);
    let (mut differs, mut any_result, mut summary) = (false, false, None);

    let status = loop {
        let response = match stream.message().await {
            Ok(Some(response)) => response,
            ended => break ended.map(drop).map_err(explain),
        };
        if call.output == Output::Json {
            terminal.print_json(R::NAME, &response)?;
        }

        let Some(event) = response.into_event() else {
            continue;
        };
        match &event {
            Event::Diff(_) => differs = true,
            Event::Result(result) => {
                differs |= call.changes_object(result);
                any_result = true;
            }
            Event::Summary(last) => summary = Some(last.clone()),
            _ => {}
        }

        if call.output == Output::Text {
            report.show(event, terminal);
        }
    };

    let Some(summary) = summary else {
        return Err(match status {
            Err(error) => error.context(CUT),
            Ok(()) => anyhow!(CUT),
        });
    };
    if let Some(error) = summary.error {
        return Err(error.into());
    }
    status?;

    ensure!(
        any_result || call.may_be_empty,
        "the input holds no objects"
    );
    Ok(Success { differs, summary })
}

/// A message of a stream. The events of a Delete or a Finalize are some of those of an Apply.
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

impl Response for FinalizeResponse {
    const NAME: &str = "FinalizeResponse";

    fn into_event(self) -> Option<Event> {
        Some(match self.event? {
            finalize_response::Event::Plan(plan) => Event::Plan(plan),
            finalize_response::Event::Result(result) => Event::Result(result),
            finalize_response::Event::Summary(summary) => Event::Summary(summary),
        })
    }
}
