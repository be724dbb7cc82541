//! The stream of a call, from its Plan to its Summary.

use std::mem::take;

use applyd_api::v1::{
    ApplyError, ApplyResponse, DeleteResponse, DiffDetail, FinalizeResponse, ObjectResult, Plan,
    Progress, Resolution, Summary, apply_response, delete_response, finalize_response,
};
use applyd_decide::event::Journal;
use applyd_decide::identity::Name;
use parking_lot::Mutex;
use serde_json::Value;

use super::bounds::fitting;
use super::details::details;
use super::outlet::Outlet;
use super::report::{Report, Writer};
use super::tally::{Outlook, Tally};

/// The events that every stream has.
pub trait Event: prost::Message {
    fn plan(plan: Plan) -> Self;
    fn result(result: ObjectResult) -> Self;
    fn summary(summary: Summary) -> Self;
}

/// The event of a stream that can wait.
pub trait Progressing: Event {
    fn progress(progress: Progress) -> Self;
}

macro_rules! impl_event {
    ($response:ty, $events:ident) => {
        impl Event for $response {
            fn plan(plan: Plan) -> Self {
                let event = Some($events::Event::Plan(plan));
                Self { event }
            }

            fn result(result: ObjectResult) -> Self {
                let event = Some($events::Event::Result(result));
                Self { event }
            }

            fn summary(summary: Summary) -> Self {
                let event = Some($events::Event::Summary(summary));
                Self { event }
            }
        }
    };
}
impl_event!(ApplyResponse, apply_response);
impl_event!(DeleteResponse, delete_response);
impl_event!(FinalizeResponse, finalize_response);

impl Progressing for ApplyResponse {
    fn progress(progress: Progress) -> Self {
        let event = Some(apply_response::Event::Progress(progress));
        Self { event }
    }
}

impl Progressing for DeleteResponse {
    fn progress(progress: Progress) -> Self {
        let event = Some(delete_response::Event::Progress(progress));
        Self { event }
    }
}

pub struct Stream<R> {
    events: Outlet<R>,
    writer: Writer,
    tally: Mutex<Tally>,
    journal: Mutex<Journal>,
}

impl<R: Event> Stream<R> {
    /// Opens the stream with its Plan.
    pub async fn start(events: Outlet<R>, writer: Writer, objects: Vec<&Name>) -> Self {
        let stream = Self {
            events,
            writer,
            tally: Mutex::default(),
            journal: Mutex::default(),
        };

        let (objects, truncated) = fitting(objects.iter().map(|it| it.reference(None)));
        stream.send(R::plan(Plan { objects, truncated })).await;
        stream
    }

    /// `sent` is what the caller gave for this object.
    pub async fn result(&self, report: &Report, sent: &Value) {
        let result = report.conclude(sent, &self.writer);

        let mut conflicts = report.conflicts.iter();
        let is_forced = conflicts.any(|it| it.resolution == Resolution::Forced);

        self.journal
            .lock()
            .note(&report.name, result.action(), is_forced);
        self.tally.lock().count(&result, report.position);
        self.send(R::result(result)).await;
    }

    /// For a write that gets no result: that of a record, or a second one to an object.
    pub fn log(&self, report: &Report) {
        report.log(&self.writer);
    }

    pub async fn progress(&self, progress: Progress)
    where
        R: Progressing,
    {
        self.send(R::progress(progress)).await;
    }

    pub fn has_failures(&self) -> bool {
        self.tally.lock().has_failures()
    }

    /// Ends the stream. `ended` is the fate of the call as a whole, and
    /// `not_ready` says what is still to come.
    pub async fn finish(
        self,
        ended: Result<(), ApplyError>,
        not_ready: Option<String>,
    ) -> Result<(), ApplyError> {
        let outlook = Outlook {
            not_ready,
            ..Outlook::default()
        };

        let (summary, _) = self.summarise(ended, outlook);
        self.end(summary).await
    }

    /// The first half of [`Self::finish`], with all that the call has written.
    pub fn summarise(&self, ended: Result<(), ApplyError>, outlook: Outlook) -> (Summary, Journal) {
        let summary = take(&mut *self.tally.lock()).summarise(ended.err(), outlook);
        (summary, take(&mut *self.journal.lock()))
    }

    /// The second half.
    pub async fn end(self, summary: Summary) -> Result<(), ApplyError> {
        let error = summary.error.clone();

        self.send(R::summary(summary)).await;
        error.map_or(Ok(()), Err)
    }

    async fn send(&self, event: R) {
        self.events.send(event).await;
    }
}

impl Stream<ApplyResponse> {
    /// Sends an object's conflicts, diff and drift, and then its result.
    pub async fn applied(&self, report: &Report, sent: &Value, detail: DiffDetail) {
        let details = details(report, &report.mask(sent), detail);

        for event in details {
            self.send(ApplyResponse { event: Some(event) }).await;
        }
        self.result(report, sent).await;
    }
}
