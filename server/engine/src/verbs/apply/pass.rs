//! One pass over a call's objects: wave after wave, and within a wave in parallel.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ApplyResponse, ErrorKind, ResultAction};
use applyd_decide::earlier::EarlierChanges;
use applyd_decide::error::failure;
use applyd_decide::intent;
use applyd_decide::item::Item;
use applyd_decide::readiness::Version;
use applyd_decide::request::ApplyOptions;
use applyd_manifest::weight;
use futures::{StreamExt, stream};
use tracing::Instrument;

use super::object;
use super::reads::Reads;
use crate::events::{Report, Stream};
use crate::verbs::context::Context;
use crate::verbs::set::Members;
use crate::verbs::wait::Awaited;

/// An Apply whose stream has begun.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub context: &'a Context,
    pub options: &'a Arc<ApplyOptions>,
    /// In the order of work.
    pub items: &'a [Arc<Item>],
    pub stream: &'a Stream<ApplyResponse>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Every object gets its result.
    Reported,
    /// A dry run of which only the failures are reported.
    Preflight,
}

#[derive(Clone, Copy)]
enum State {
    Unreported,
    Reported,
    /// With the position of the object whose failure is the first cause.
    Failed {
        cause: usize,
        retryable: bool,
    },
}

/// What is kept of an object's report once it is sent.
struct Done {
    position: usize,
    state: State,
    awaited: Option<Awaited>,
    changes: EarlierChanges,
}

pub struct Pass<'a> {
    call: Call<'a>,
    mode: Mode,
    so_far: intent::Pass,
    /// By position.
    states: Vec<State>,
    applied: Vec<Awaited>,
}

impl<'a> Pass<'a> {
    pub fn new(call: Call<'a>, mode: Mode) -> Self {
        let so_far = intent::Pass {
            call: Arc::clone(call.options),
            earlier: Arc::default(),
            dry_run: call.options.dry_run || mode == Mode::Preflight,
        };

        Self {
            call,
            mode,
            so_far,
            states: vec![State::Unreported; call.items.len()],
            applied: Vec::new(),
        }
    }

    pub async fn run(&mut self, waves: &[Range<usize>], members: Option<&Members>) {
        let (context, options) = (self.call.context, self.call.options);

        for wave in waves {
            let items = &self.call.items[wave.clone()];
            let reads = Reads::prepare(context, options, items, members).await;

            let mut done: Vec<Done> = stream::iter(wave.clone())
                .map(|position| self.apply(position, &reads))
                .buffer_unordered(context.concurrency)
                .collect()
                .await;
            done.sort_by_key(|done| done.position);

            let earlier = Arc::make_mut(&mut self.so_far.earlier);
            for done in done {
                self.states[done.position] = done.state;
                self.applied.extend(done.awaited);
                earlier.extend(done.changes);
            }
        }
    }

    /// The same pass, with another context for the waves to come.
    pub fn within<'b>(self, context: &'b Context) -> Pass<'b>
    where
        'a: 'b,
    {
        Pass {
            call: Call {
                context,
                ..self.call
            },
            ..self
        }
    }

    pub fn has_failures(&self) -> bool {
        let mut states = self.states.iter();
        states.any(|state| matches!(state, State::Failed { .. }))
    }

    /// Gives every object that has no result yet a SKIPPED one.
    pub async fn skip_rest(self, reason: &str) {
        for (item, state) in self.call.items.iter().zip(&self.states) {
            if matches!(state, State::Unreported) {
                let report = Report::of(item).skipped(reason);
                self.call.stream.result(&report, &item.object).await;
            }
        }
    }

    /// Each object once, as it was last seen: a subresource follows its object.
    pub fn into_applied(mut self) -> Vec<Awaited> {
        self.call.context.session.share().end_work();

        let mut seen = HashSet::new();
        self.applied.reverse();
        self.applied
            .retain(|it| seen.insert(it.address.to_name().identity()));
        self.applied.reverse();
        self.applied
    }

    async fn apply(&self, position: usize, reads: &Reads<'_>) -> Done {
        let item = &self.call.items[position];

        // The context holds the object's memory until its report is sent.
        let context = match self.failed_need(item) {
            Some(failed) => Err(failed),
            None => {
                let context = self.call.context.for_work(weight(&item.object));
                context.await.map_err(|error| (error, position))
            }
        };
        let (report, cause) = match &context {
            Err((error, cause)) => (Report::of(item).failed(error.clone()), *cause),
            Ok(context) => {
                let reads = reads.through(&context.session);
                let span = tracing::info_span!("object", object = %item.name);
                let report = object::apply(context, &self.so_far, item, &reads);
                (report.instrument(span).await, position)
            }
        };

        let state = match &report.result {
            Ok(_) if self.mode == Mode::Preflight => State::Unreported,
            Ok(_) => State::Reported,
            Err(ApplyError { retryable, .. }) => State::Failed {
                cause,
                retryable: *retryable,
            },
        };
        if !matches!(state, State::Unreported) {
            let detail = self.call.options.diff;
            self.call
                .stream
                .applied(&report, &item.object, detail)
                .await;
        }

        Done {
            position,
            state,
            awaited: self.awaited(item, &report),
            changes: changes(item, &report),
        }
    }

    fn failed_need(&self, item: &Item) -> Option<(ApplyError, usize)> {
        item.needs.iter().find_map(|&need| {
            let State::Failed { cause, retryable } = self.states[need] else {
                return None;
            };

            let name = &self.call.items[cause].name;
            let message = format!("it is not applied, because {name} failed");
            let error = failure(ErrorKind::DependencyFailed, message);
            Some((ApplyError { retryable, ..error }, cause))
        })
    }

    fn awaited(&self, item: &Item, report: &Report) -> Option<Awaited> {
        // The owner's own readiness is what the caller derives from ours.
        if self.call.options.is_owner(item) {
            return None;
        }

        Some(Awaited {
            address: item.address.as_ref().ok()?.object(),
            version: Version::of(report.live.as_ref()?),
            readiness: report.readiness.clone()?,
        })
    }
}

fn changes(item: &Item, report: &Report) -> EarlierChanges {
    let (Ok(address), Some(diff)) = (&item.address, &report.diff) else {
        return EarlierChanges::default();
    };

    EarlierChanges::of(address, diff, report.action() == ResultAction::Created)
}
