//! Building and sending an Apply, a Delete or a Finalize.

use std::time::Duration;

use applyd_api::v1::{
    ApplyRequest, DeleteRequest, DiffDetail, ErrorKind, FinalizeRequest, ObjectRef, PreviousSet,
    Prune, ResultAction, apply_response, delete_response, finalize_response,
};
use serde_json::Value;
use tonic::{Request, Response, Streaming};

use crate::applyd::Applyd;
use crate::manifests::reference;
use crate::outcome::{Event, Failure, Outcome};
use crate::protocol;
use crate::waiting::{PATIENCE, block_on};

/// A streamed call that has not been sent yet. It can be sent more than once.
#[must_use = "a call does nothing until it is sent"]
#[derive(Clone)]
pub struct Call<'a, R> {
    applyd: &'a Applyd,
    request: R,
    timeout: Duration,
    in_stages: bool,
    pub(crate) is_for_first_release: bool,
}

/// A request that is answered by a stream of events.
pub trait Streamed: Clone {
    fn exchange(applyd: &Applyd, request: Request<Self>) -> Outcome;
}

impl Streamed for ApplyRequest {
    fn exchange(applyd: &Applyd, request: Request<Self>) -> Outcome {
        collect(block_on(applyd.client().apply(request)), |message| {
            message.event
        })
    }
}

impl Streamed for DeleteRequest {
    fn exchange(applyd: &Applyd, request: Request<Self>) -> Outcome {
        collect(block_on(applyd.client().delete(request)), |message| {
            Some(match message.event? {
                delete_response::Event::Plan(plan) => apply_response::Event::Plan(plan),
                delete_response::Event::Result(result) => apply_response::Event::Result(result),
                delete_response::Event::Progress(progress) => {
                    apply_response::Event::Progress(progress)
                }
                delete_response::Event::Summary(summary) => apply_response::Event::Summary(summary),
            })
        })
    }
}

impl Streamed for FinalizeRequest {
    fn exchange(applyd: &Applyd, request: Request<Self>) -> Outcome {
        collect(block_on(applyd.client().finalize(request)), |message| {
            Some(match message.event? {
                finalize_response::Event::Plan(plan) => Event::Plan(plan),
                finalize_response::Event::Result(result) => Event::Result(result),
                finalize_response::Event::Summary(summary) => Event::Summary(summary),
            })
        })
    }
}

fn collect<M>(
    reply: tonic::Result<Response<Streaming<M>>>,
    event: fn(M) -> Option<Event>,
) -> Outcome {
    let mut events = Vec::new();
    let end: tonic::Result<()> = block_on(async {
        let mut stream = reply?.into_inner();
        while let Some(message) = stream.message().await? {
            events.extend(event(message));
        }
        Ok(())
    });
    Outcome {
        events,
        failure: end.err().map(Failure::from),
    }
}

impl<'a, R: Streamed> Call<'a, R> {
    /// A call with exactly this request.
    pub fn new(applyd: &'a Applyd, request: R) -> Self {
        Self {
            applyd,
            request,
            timeout: PATIENCE,
            in_stages: false,
            is_for_first_release: false,
        }
    }

    /// Changes the request.
    pub fn with(mut self, change: impl FnOnce(&mut R)) -> Self {
        change(&mut self.request);
        self
    }

    /// Sets the gRPC deadline.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Expects that some objects get their results only after a wait for others.
    pub fn in_stages(self) -> Self {
        Self {
            in_stages: true,
            ..self
        }
    }

    /// Sends it and collects the stream, which may be cut or malformed.
    pub fn send_unchecked(&self) -> Outcome {
        let mut request = Request::new(self.request.clone());
        request.set_timeout(self.timeout);
        R::exchange(self.applyd, request)
    }

    /// Sends it, and asserts what the API promises of every stream.
    #[track_caller]
    pub fn send(&self) -> Outcome {
        let outcome = self.send_unchecked();

        let mut kept = protocol::check(&outcome, self.in_stages);
        if !self.is_for_first_release {
            kept = kept.and(protocol::check_condition(&outcome));
        }
        if let Err(breach) = kept {
            panic!("{breach}, in:\n{outcome}");
        }
        outcome
    }

    /// Sends it, and asserts that it succeeds.
    #[track_caller]
    pub fn succeeds(&self) -> Outcome {
        let outcome = self.send();
        assert!(
            outcome.failure.is_none(),
            "the call should succeed:\n{outcome}"
        );
        outcome
    }

    /// Sends it, and asserts that it succeeds with this action for every object.
    #[track_caller]
    pub fn gives(&self, action: ResultAction) -> Outcome {
        let outcome = self.succeeds();
        let all = outcome.results().next().is_some()
            && outcome.results().all(|result| result.action() == action);
        assert!(all, "every result should be {action:?}:\n{outcome}");
        outcome
    }

    /// Sends it, and asserts that it fails with this kind of error, before or after planning.
    #[track_caller]
    pub fn fails(&self, kind: ErrorKind) -> Outcome {
        let outcome = self.send();
        assert!(
            outcome.error().kind() == kind,
            "the call should fail as {kind:?}:\n{outcome}"
        );
        outcome
    }

    /// Sends it, and asserts that it is refused before any event.
    #[track_caller]
    pub fn is_refused(&self, kind: ErrorKind) -> Outcome {
        let outcome = self.fails(kind);
        assert!(
            outcome.events.is_empty(),
            "the call should be refused before any event:\n{outcome}"
        );
        outcome
    }
}

impl Call<'_, ApplyRequest> {
    /// Sets the field manager.
    pub fn by(self, manager: &str) -> Self {
        self.with(|request| request.field_manager = manager.into())
    }

    /// Sets `force`.
    pub fn force(self) -> Self {
        self.with(|request| request.force = true)
    }

    /// Sets `dry_run`.
    pub fn dry_run(self) -> Self {
        self.with(|request| request.dry_run = true)
    }

    /// Sets the owner to a live object.
    pub fn owner(self, live: &Value) -> Self {
        self.with(|request| request.owner = Some(reference(live)))
    }

    /// Sets `owner_generation`.
    pub fn owner_generation(self, generation: i64) -> Self {
        self.with(|request| request.owner_generation = generation)
    }

    /// Adds to `required_features`.
    pub fn requiring(self, feature: &str) -> Self {
        self.with(|request| request.required_features.push(feature.into()))
    }

    /// Sets `adopt`.
    pub fn adopt(self) -> Self {
        self.with(|request| request.adopt = true)
    }

    /// Adds a manager to `migrate_from`.
    pub fn migrate_from(self, manager: &str) -> Self {
        self.with(|request| request.migrate_from.push(manager.into()))
    }

    /// Prunes the set of this name.
    pub fn prune(self, set_name: &str) -> Self {
        let prune = Prune {
            enabled: true,
            set_name: set_name.into(),
            ..Default::default()
        };
        self.with(|request| request.prune = Some(prune))
    }

    /// Sets `prune.allow_empty`.
    pub fn allow_empty(self) -> Self {
        self.with(|request| request.prune.get_or_insert_default().allow_empty = true)
    }

    /// Sets `prune.allow_data_loss`.
    pub fn allow_data_loss(self) -> Self {
        self.with(|request| request.prune.get_or_insert_default().allow_data_loss = true)
    }

    /// Sets `prune.when_ready`.
    pub fn when_ready(self) -> Self {
        self.with(|request| request.prune.get_or_insert_default().when_ready = true)
    }

    /// Sets `prune.blockers_first`.
    pub fn blockers_first(self) -> Self {
        self.with(|request| request.prune.get_or_insert_default().blockers_first = true)
    }

    /// Adds to `prune.previous`.
    pub fn previously(self, manager: &str, set_name: &str) -> Self {
        let previous = PreviousSet {
            field_manager: manager.into(),
            set_name: set_name.into(),
        };
        self.with(|request| {
            request
                .prune
                .get_or_insert_default()
                .previous
                .push(previous)
        })
    }

    /// Adds to `reads`, with the resourceVersion that `object` has.
    pub fn reading(self, object: &Value) -> Self {
        let version = object["metadata"]["resourceVersion"].as_str();
        let read = ObjectRef {
            resource_version: version.unwrap_or_default().into(),
            ..reference(object)
        };
        self.with(|request| request.reads.push(read))
    }

    /// Sets `helm_hooks`.
    pub fn helm_hooks(self) -> Self {
        self.with(|request| request.helm_hooks = true)
    }

    /// Sets `record_events`.
    pub fn record_events(self) -> Self {
        self.with(|request| request.record_events = true)
    }

    /// Sets `wait`.
    pub fn wait(self, wait: Duration) -> Self {
        self.with(|request| request.wait = wait.try_into().ok())
    }

    /// Sets `preflight`.
    pub fn preflight(self) -> Self {
        self.with(|request| request.preflight = true)
    }

    /// Sets `return_objects`.
    pub fn return_objects(self) -> Self {
        self.with(|request| request.return_objects = true)
    }

    /// Sets `always_send`.
    pub fn always_send(self) -> Self {
        self.with(|request| request.always_send = true)
    }

    /// Sets `report_drift`.
    pub fn report_drift(self) -> Self {
        self.with(|request| request.report_drift = true)
    }

    /// Sets how much the diffs hold.
    pub fn diff(self, detail: DiffDetail) -> Self {
        self.with(|request| request.set_diff(detail))
    }
}

impl Call<'_, FinalizeRequest> {
    /// Sets the field manager.
    pub fn by(self, manager: &str) -> Self {
        self.with(|request| request.field_manager = manager.into())
    }

    /// Sets `dry_run`.
    pub fn dry_run(self) -> Self {
        self.with(|request| request.dry_run = true)
    }

    /// Sets `allow_data_loss`.
    pub fn allow_data_loss(self) -> Self {
        self.with(|request| request.allow_data_loss = true)
    }

    /// Adds to `required_features`.
    pub fn requiring(self, feature: &str) -> Self {
        self.with(|request| request.required_features.push(feature.into()))
    }
}

impl Call<'_, DeleteRequest> {
    /// Adds to `required_features`.
    pub fn requiring(self, feature: &str) -> Self {
        self.with(|request| request.required_features.push(feature.into()))
    }

    /// Sets `dry_run`.
    pub fn dry_run(self) -> Self {
        self.with(|request| request.dry_run = true)
    }

    /// Sets the owner to a live object.
    pub fn owner(self, live: &Value) -> Self {
        self.with(|request| request.owner = Some(reference(live)))
    }

    /// Sets `wait`.
    pub fn wait(self, wait: Duration) -> Self {
        self.with(|request| request.wait = wait.try_into().ok())
    }
}
