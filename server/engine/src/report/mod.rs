//! The one exit of a stream: where secrets are masked, events are bounded and results are counted.

mod events;
mod tally;

use applyd_api::v1::{
    ApplyError, ApplyResponse, Basis, DeleteResponse, DiffDetail, ObjectRef, ObjectResult,
    OwnedField, Plan, Progress, Readiness, Resolution, ResultAction, Summary, apply_response,
    delete_response,
};
use applyd_merge::{Manager, Path};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;

pub use self::events::{fitting, shortened};
use self::tally::Tally;
use crate::{
    cluster::Write,
    comparison::Comparison,
    identity::{Name, Subresource},
    object::Object,
    plan::Item,
    secret::Mask,
};

/// The events that every stream has.
pub trait Event {
    fn plan(plan: Plan) -> Self;
    fn result(result: ObjectResult) -> Self;
    fn progress(progress: Progress) -> Self;
    fn summary(summary: Summary) -> Self;
}

macro_rules! impl_event {
    ($response:ty, $events:ident) => {
        impl Event for $response {
            fn plan(plan: Plan) -> Self {
                Self {
                    event: Some($events::Event::Plan(plan)),
                }
            }

            fn result(result: ObjectResult) -> Self {
                Self {
                    event: Some($events::Event::Result(result)),
                }
            }

            fn progress(progress: Progress) -> Self {
                Self {
                    event: Some($events::Event::Progress(progress)),
                }
            }

            fn summary(summary: Summary) -> Self {
                Self {
                    event: Some($events::Event::Summary(summary)),
                }
            }
        }
    };
}
impl_event!(ApplyResponse, apply_response);
impl_event!(DeleteResponse, delete_response);

#[derive(Clone)]
pub struct Conflict {
    pub path: Path,
    pub manager: Manager,
    pub live: Option<Value>,
    pub wanted: Option<Value>,
    pub resolution: Resolution,
}

/// All that is to be said about one object, secrets still in it.
pub struct Report {
    pub name: Name,
    pub subresource: Subresource,
    pub manifest_index: Option<u32>,
    /// Its place in the order of work, which decides whose error the Summary carries.
    pub position: usize,
    pub ending: Result<(ResultAction, Basis), ApplyError>,
    pub warnings: Vec<String>,
    pub conflicts: Vec<Conflict>,
    pub comparison: Option<Comparison>,
    pub drift: Vec<OwnedField>,
    pub readiness: Option<Readiness>,
    /// The object as it was last seen; after a skip without a read, only its uid and resourceVersion.
    pub live: Option<Value>,
    /// Whether `live` goes to the caller, unmasked.
    pub returns_object: bool,
}

impl Report {
    pub fn new(name: Name, ending: Result<(ResultAction, Basis), ApplyError>) -> Self {
        Self {
            name,
            subresource: Subresource::None,
            manifest_index: None,
            position: usize::MAX,
            ending,
            warnings: Vec::new(),
            conflicts: Vec::new(),
            comparison: None,
            drift: Vec::new(),
            readiness: None,
            live: None,
            returns_object: false,
        }
    }

    pub fn of(item: &Item, ending: Result<(ResultAction, Basis), ApplyError>) -> Self {
        Self {
            subresource: item.options.subresource,
            manifest_index: item.manifest_index,
            position: item.position,
            warnings: item.warnings.clone(),
            ..Self::new(item.name.clone(), ending)
        }
    }

    /// Turns it into that of an object that was left alone on purpose.
    pub fn skipped(mut self, reason: impl Into<String>) -> Self {
        self.ending = Ok((ResultAction::Skipped, Basis::Unspecified));
        self.warnings.push(reason.into());
        self
    }

    pub fn action(&self) -> ResultAction {
        self.ending
            .as_ref()
            .map_or(ResultAction::Failed, |&(action, _)| action)
    }

    fn reference(&self) -> ObjectRef {
        // The uid of an object that a dry run creates is made up, and it has no resourceVersion.
        self.name.reference(
            self.live
                .as_ref()
                .filter(|live| !live.resource_version().is_empty()),
        )
    }

    /// `sent` is what the caller gave for this object.
    fn mask<'a>(&'a self, sent: &'a Value) -> Mask<'a> {
        let before = self
            .comparison
            .as_ref()
            .and_then(|comparison| comparison.before.as_ref());
        Mask::new(
            &self.name.kind,
            [Some(sent), self.live.as_ref(), before]
                .into_iter()
                .flatten(),
        )
    }

    /// The masked result, logged if it stands for a write by `writer`.
    pub fn conclude(&self, sent: &Value, writer: Write<'_>) -> ObjectResult {
        use ResultAction::{Configured, Created, Deleted, Recreated};
        let action = self.action();
        if !writer.dry_run && matches!(action, Created | Configured | Recreated | Deleted) {
            let action = action
                .as_str_name()
                .trim_start_matches("RESULT_ACTION_")
                .to_lowercase();
            let [subresource, manager] = [self.subresource.as_str(), writer.manager]
                .map(|text| Some(text).filter(|text| !text.is_empty()));
            tracing::info!(object = %self.name, subresource, action, manager, "wrote an object");
        }
        events::result(self, &self.mask(sent))
    }
}

pub struct Reporter<R> {
    events: mpsc::Sender<R>,
    manager: String,
    dry_run: bool,
    tally: Mutex<Tally>,
}

impl<R: Event> Reporter<R> {
    /// Opens the stream with its Plan.
    pub async fn start<'a>(
        events: mpsc::Sender<R>,
        writer: Write<'_>,
        items: impl Iterator<Item = &'a Item>,
    ) -> Self {
        let (objects, truncated) = fitting(items.map(|item| item.name.reference(None)));
        let (manager, dry_run) = (writer.manager.to_owned(), writer.dry_run);
        let reporter = Self {
            events,
            manager,
            dry_run,
            tally: Mutex::default(),
        };
        reporter.send(R::plan(Plan { objects, truncated })).await;
        reporter
    }

    pub async fn send(&self, event: R) {
        // A caller that has gone drops this whole future next.
        let _ = self.events.send(event).await;
    }

    pub async fn result(&self, report: &Report, sent: &Value) {
        let result = report.conclude(
            sent,
            Write {
                manager: &self.manager,
                dry_run: self.dry_run,
            },
        );
        self.tally.lock().count(&result, report.position);
        self.send(R::result(result)).await;
    }

    pub fn has_failures(&self) -> bool {
        self.tally.lock().has_failures()
    }

    /// Ends the stream. `ended` is the fate of the call as a whole, and `shortfall` says what is not ready.
    pub async fn finish(
        self,
        ended: Result<(), ApplyError>,
        shortfall: Option<String>,
    ) -> Result<(), ApplyError> {
        let summary = std::mem::take(&mut *self.tally.lock()).summarise(ended.err(), shortfall);
        let error = summary.error.clone();
        self.send(R::summary(summary)).await;
        error.map_or(Ok(()), Err)
    }
}

impl Reporter<ApplyResponse> {
    /// Sends an object's conflicts, diff and drift, and then its result.
    pub async fn applied(&self, report: &Report, sent: &Value, detail: DiffDetail) {
        let details = events::details(report, &report.mask(sent), detail);
        for event in details {
            self.send(ApplyResponse { event: Some(event) }).await;
        }
        self.result(report, sent).await;
    }
}
