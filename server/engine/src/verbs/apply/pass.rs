//! One pass over a call's objects: wave after wave, and within a wave in parallel.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ResultAction};
use applyd_decide::earlier::EarlierChanges;
use applyd_decide::error::Detail;
use applyd_decide::identity::Name;
use applyd_decide::item::Item;
use applyd_decide::readiness::Version;
use applyd_decide::{blocker, intent, restart};
use applyd_manifest::weight;
use futures::{StreamExt, stream};
use tokio::sync::OnceCell;
use tracing::Instrument;

use super::blockers::Suspects;
use super::ongoing::Call;
use super::progress::{Cause, Progress, State, Waiting};
use super::reads::Reads;
use super::{claims, object, run};
use crate::events::Report;
use crate::verbs::awaited::Awaited;
use crate::verbs::context::Context;
use crate::watch::Ending;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Every object gets its result.
    Reported,
    /// A dry run of which only the failures are reported.
    Preflight,
}

/// What is kept of an object's report once it is sent.
struct Done {
    position: usize,
    state: State,
    fingerprint: Option<String>,
    changes: EarlierChanges,
}

pub struct Pass<'a> {
    call: Call<'a>,
    /// The call's, and in time with its set's fence.
    pub context: Context,
    mode: Mode,
    pub so_far: intent::Pass,
    pub progress: Progress<'a>,
    /// An object that a member keeps out waits, instead of failing.
    pub awaits_blockers: bool,
    /// Those that a dry run has not stored, by the positions of their workloads.
    pub baselines: HashMap<usize, String>,
    /// Found at the first failure.
    suspects: OnceCell<Suspects>,
}

impl<'a> Pass<'a> {
    pub fn new(call: Call<'a>, mode: Mode) -> Self {
        let so_far = intent::Pass {
            call: Arc::clone(call.options),
            earlier: Arc::default(),
            dry_run: call.options.dry_run || mode == Mode::Preflight,
        };
        let prune = call.options.prune.as_ref();

        Self {
            call,
            context: call.context.clone(),
            mode,
            so_far,
            progress: Progress::new(call.items),
            awaits_blockers: prune.is_some_and(|it| it.blockers_first),
            baselines: HashMap::new(),
            suspects: OnceCell::new(),
        }
    }

    pub async fn run(&mut self, waves: &[Range<usize>]) {
        let call = self.call;

        for wave in waves {
            let items = &call.items[wave.clone()];
            let reads = Reads::prepare(call.context, call.options, items, call.members).await;
            self.run_wave(wave.clone().collect(), &reads).await;
        }
    }

    /// Tries the objects that wait once more. The set's lists are outdated by now.
    pub async fn run_waiting(&mut self) {
        let call = self.call;
        let reads = Reads::prepare(call.context, call.options, &[], None).await;
        let waiting: Vec<&Arc<Item>> = self.progress.waiting().map(|(item, _)| item).collect();

        for wave in waiting.chunk_by(|a, b| a.wave == b.wave) {
            self.run_wave(wave.iter().map(|it| it.position).collect(), &reads)
                .await;
        }
    }

    /// Takes note of the runs that have succeeded during a wait.
    pub async fn record_runs(&self) -> Result<(), ApplyError> {
        let reads = Reads::prepare(self.call.context, self.call.options, &[], None).await;

        for item in self.call.items {
            if !item.options.run_once {
                continue;
            }
            let context = self.context.for_work(weight(&item.object)).await?;

            let report = self.send(&context, item, &reads).await;
            self.call.stream.log(&report);
            report.result.map_err(|error| error.about(&item.name))?;
        }
        Ok(())
    }

    /// Gives every object that waits its result.
    pub async fn report_waiting(&self) {
        // Those of a dry run have gone out with their diffs.
        if self.so_far.dry_run {
            return;
        }

        for (item, waiting) in self.progress.waiting().collect::<Vec<_>>() {
            let report = Report::of(item).waiting(&waiting.reason);
            self.call.stream.result(&report, &item.object).await;
        }
    }

    /// Gives every object that has no result yet a SKIPPED one.
    pub async fn skip_rest(&self, reason: &str) {
        for item in self.call.items {
            if matches!(self.progress.state(item.position), State::Untried) {
                let report = Report::of(item).skipped(reason);
                self.call.stream.result(&report, &item.object).await;
            }
        }
    }

    async fn run_wave(&mut self, positions: Vec<usize>, reads: &Reads<'_>) {
        let mut done: Vec<Done> = stream::iter(positions)
            .map(|position| self.apply(position, reads))
            .buffer_unordered(self.context.concurrency)
            .collect()
            .await;
        done.sort_by_key(|done| done.position);

        let earlier = Arc::make_mut(&mut self.so_far.earlier);
        for done in done {
            self.progress
                .set(done.position, done.state, done.fingerprint);
            earlier.extend(done.changes);
        }
    }

    async fn apply(&self, position: usize, reads: &Reads<'_>) -> Done {
        let item = &self.call.items[position];
        if let Some((error, cause)) = self.progress.failed_need(item) {
            return self
                .conclude(item, Report::of(item).failed(error), cause)
                .await;
        }

        // A dry run still shows what the object would become.
        let holdup = self.progress.holdup(item);
        if let Some(holdup) = &holdup
            && !self.so_far.dry_run
        {
            return Done {
                position,
                state: holdup.clone().into(),
                fingerprint: None,
                changes: EarlierChanges::default(),
            };
        }

        // The context holds the object's memory until its report is sent.
        let context = self.context.for_work(weight(&item.object)).await;
        let mut report = match &context {
            Ok(context) => {
                let report = self.send(context, item, reads).await;
                self.unless_invalid(context, item, reads, report).await
            }
            Err(error) => Report::of(item).failed(error.clone()),
        };

        let changes = changes(item, &report);
        if let (Some(holdup), Ok(_)) = (holdup, &report.result) {
            report = report.waiting(holdup.reason);
        }
        Done {
            changes,
            ..self.conclude(item, report, position).await
        }
    }

    async fn send(&self, context: &Context, item: &Arc<Item>, reads: &Reads<'_>) -> Report {
        let item = if item.restart_on.is_empty() {
            Arc::clone(item)
        } else {
            let mut marked = restart::marked(item, self.progress.fingerprints(item));
            if let Some(baseline) = self.baselines.get(&item.position) {
                restart::spare_pods(&mut marked.object, baseline);
            }
            Arc::new(marked)
        };
        let (pass, reads) = (&self.so_far, reads.through(&context.session));

        let work = async {
            if item.options.run_once {
                Box::pin(run::apply(context, pass, &item, &reads)).await
            } else if item.options.grow_claims {
                Box::pin(claims::apply(context, pass, &item, &reads)).await
            } else {
                Ok(object::apply(context, pass, &item, &reads).await)
            }
        };
        let span = tracing::info_span!("object", object = %item.name);
        let ended = work.instrument(span).await;
        ended.unwrap_or_else(|error| Report::of(&item).failed(error))
    }

    /// The API server finds a port taken before it validates the Service. No
    /// member is to go for one that would then be refused.
    async fn unless_invalid(
        &self,
        context: &Context,
        item: &Item,
        reads: &Reads<'_>,
        report: Report,
    ) -> Report {
        if !self.awaits_blockers || self.blockers_of(item, &report).await.is_empty() {
            return report;
        }
        let Some(trial) = blocker::without_allocations(item) else {
            return report;
        };

        let dry_run = intent::Pass {
            dry_run: true,
            ..self.so_far.clone()
        };
        let (trial, reads) = (Arc::new(trial), reads.through(&context.session));
        let trial = Box::pin(object::apply(context, &dry_run, &trial, &reads)).await;
        if trial.result.is_err() { trial } else { report }
    }

    /// Sends the result, unless a later one may stand in for it. `cause` is the
    /// position of the object that is to blame for a failure.
    async fn conclude(&self, item: &Item, mut report: Report, cause: usize) -> Done {
        self.note_for_watch(item, &report);

        let blockers = self.blockers_of(item, &report).await;
        if let (Err(error), false) = (&report.result, blockers.is_empty()) {
            let error = blocker::explain(error.clone(), &blockers);
            report = if self.awaits_blockers {
                report.waiting(blocker::reason(&blockers))
            } else {
                report.failed(error)
            };
        }

        let state = match &report.result {
            Err(ApplyError { retryable, .. }) => State::Failed {
                cause,
                retryable: *retryable,
            },
            Ok(_) if self.mode == Mode::Preflight => State::Untried,
            Ok((ResultAction::Waiting, _)) => waiting(&report, blockers),
            Ok(_) => State::Applied(self.awaited(item, &report).map(Box::new)),
        };

        let is_final = match state {
            State::Untried => false,
            State::Waiting(_) => self.so_far.dry_run,
            State::Applied(_) | State::Failed { .. } => true,
        };
        if is_final {
            let (stream, detail) = (self.call.stream, self.call.options.diff);
            stream.applied(&report, &item.object, detail).await;
        }

        let source = report.live.as_ref().filter(|_| item.restarts_others);
        Done {
            position: item.position,
            state,
            fingerprint: source.map(|live| restart::fingerprint(item, live)),
            changes: EarlierChanges::default(),
        }
    }

    fn note_for_watch(&self, item: &Item, report: &Report) {
        // What passes a preflight is yet to be applied.
        let is_final = self.mode == Mode::Reported || report.result.is_err();
        let (Some(visit), true) = (&self.context.visit, is_final) else {
            return;
        };

        let ending = Ending {
            live: report.live.as_ref(),
            is_read: !report.is_unread,
            readiness: report.readiness.as_ref(),
            has_failed: report.result.is_err(),
        };
        visit.note(self.call.options, item, &ending);
    }

    async fn blockers_of(&self, item: &Item, report: &Report) -> Vec<Name> {
        let Err(error) = &report.result else {
            return Vec::new();
        };

        let find = || Box::pin(Suspects::find(self.call));
        self.suspects.get_or_init(find).await.blocking(item, error)
    }

    fn awaited(&self, item: &Item, report: &Report) -> Option<Awaited> {
        // The owner's own readiness is what the caller derives from ours.
        if self.call.options.is_owner(item) {
            return None;
        }

        Some(Awaited {
            address: item.address.as_ref().ok()?.object(),
            criteria: item.criteria.clone(),
            version: Version::of(report.live.as_ref()?),
            readiness: report.readiness.clone()?,
        })
    }
}

fn waiting(report: &Report, blockers: Vec<Name>) -> State {
    let reason = report.readiness.clone().unwrap_or_default().reason;
    let cause = if blockers.is_empty() {
        Cause::Itself
    } else {
        Cause::Blockers(blockers)
    };

    State::Waiting(Waiting { reason, cause })
}

fn changes(item: &Item, report: &Report) -> EarlierChanges {
    let (Ok(address), Some(diff)) = (&item.address, &report.diff) else {
        return EarlierChanges::default();
    };

    EarlierChanges::of(address, diff, report.action() == ResultAction::Created)
}
