//! All that a call sent back.

mod assertions;
mod transcript;

use applyd_api::ERROR_TRAILER;
pub use applyd_api::v1::apply_response::Event;
use applyd_api::v1::{ApplyError, Conflict, Diff, ErrorKind, ObjectRef, ObjectResult, Summary};
use prost::Message;
use serde_json::Value;
use tonic::{Code, Status};

/// A gRPC status other than OK.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The status's code.
    pub code: Code,
    /// The status's message.
    pub message: String,
    /// What its trailer holds.
    pub error: Option<ApplyError>,
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        let trailer = status
            .metadata()
            .get_bin(ERROR_TRAILER)
            .and_then(|value| value.to_bytes().ok());
        let error = trailer.and_then(|bytes| ApplyError::decode(bytes).ok());
        Self {
            code: status.code(),
            message: status.message().to_owned(),
            error,
        }
    }
}

impl Failure {
    /// Asserts the kind of the error, and gives it as an outcome for more assertions.
    #[track_caller]
    pub fn is(self, kind: ErrorKind) -> Outcome {
        let outcome = Outcome {
            events: Vec::new(),
            failure: Some(self),
        };
        assert!(
            outcome.error().kind() == kind,
            "the call should fail as {kind:?}:\n{outcome}"
        );
        if let Err(breach) = crate::protocol::check(&outcome, false) {
            panic!("{breach}, in:\n{outcome}");
        }
        outcome
    }
}

/// The events and status of a streamed call. It prints as a transcript, also when an assertion fails.
/// Objects are named as `Kind/name`.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// In the order of arrival.
    pub events: Vec<Event>,
    /// Absent if the status was OK.
    pub failure: Option<Failure>,
}

impl Outcome {
    /// The part that is about one object.
    #[track_caller]
    pub fn of(&self, name: &str) -> Self {
        let is_about =
            |event: &&Event| object_of(event).is_some_and(|object| short_name(object) == name);
        let events: Vec<_> = self.events.iter().filter(is_about).cloned().collect();
        assert!(!events.is_empty(), "no event is about {name}:\n{self}");
        Self {
            events,
            failure: None,
        }
    }

    /// The planned objects, in the order of work.
    #[track_caller]
    pub fn plan(&self) -> Vec<String> {
        let Some(Event::Plan(plan)) = self.events.first() else {
            panic!("there is no Plan:\n{self}")
        };
        plan.objects.iter().map(short_name).collect()
    }

    /// The results.
    pub fn results(&self) -> impl Iterator<Item = &ObjectResult> {
        self.events.iter().filter_map(|event| {
            if let Event::Result(result) = event {
                Some(result)
            } else {
                None
            }
        })
    }

    /// The diffs.
    pub fn diffs(&self) -> impl Iterator<Item = &Diff> {
        self.events.iter().filter_map(|event| {
            if let Event::Diff(diff) = event {
                Some(diff)
            } else {
                None
            }
        })
    }

    /// The conflicts.
    pub fn conflicts(&self) -> impl Iterator<Item = &Conflict> {
        self.events.iter().filter_map(|event| {
            if let Event::Conflict(found) = event {
                Some(found)
            } else {
                None
            }
        })
    }

    /// The only result.
    #[track_caller]
    pub fn result(&self) -> &ObjectResult {
        match self.results().collect::<Vec<_>>()[..] {
            [result] => result,
            _ => panic!("there should be one result:\n{self}"),
        }
    }

    /// The object that the only result returns.
    #[track_caller]
    pub fn object(&self) -> Value {
        let Ok(object) = serde_json::from_str(&self.result().object_json) else {
            panic!("the result should hold its object:\n{self}")
        };
        object
    }

    /// The Summary.
    #[track_caller]
    pub fn summary(&self) -> &Summary {
        let Some(Event::Summary(summary)) = self.events.last() else {
            panic!("there is no Summary:\n{self}")
        };
        summary
    }

    /// The error of the first object that failed by its own fault, or else of the call.
    #[track_caller]
    pub fn error(&self) -> &ApplyError {
        let of_objects = self.results().filter_map(|result| result.error.as_ref());
        let of_call = self
            .failure
            .as_ref()
            .and_then(|failure| failure.error.as_ref());
        let first = of_objects
            .chain(of_call)
            .min_by_key(|error| error.kind() == ErrorKind::DependencyFailed);
        let Some(error) = first else {
            panic!("there should be an error:\n{self}")
        };
        error
    }
}

fn object_of(event: &Event) -> Option<&ObjectRef> {
    match event {
        Event::Plan(_) | Event::Summary(_) => None,
        Event::Conflict(conflict) => conflict.object.as_ref(),
        Event::Diff(diff) => diff.object.as_ref(),
        Event::Drift(drift) => drift.object.as_ref(),
        Event::Result(result) => result.object.as_ref(),
        Event::Progress(progress) => progress.object.as_ref(),
    }
}

fn short_name(object: &ObjectRef) -> String {
    format!("{}/{}", object.kind, object.name)
}
