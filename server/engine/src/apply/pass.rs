//! One pass over a call's objects: wave after wave, and within a wave in parallel.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
};

use applyd_api::v1::{ApplyError, ApplyResponse, Basis, ErrorKind, ResultAction};
use applyd_merge::{Path, Schema};
use futures::{StreamExt, stream};
use tracing::Instrument;

use super::{call::Call, object, prune::Survey, reads::Reads};
use crate::{
    cluster::{Refusal, Resource},
    failure::failure,
    identity::{CRD, Kind, Name},
    object::Object,
    plan::Item,
    report::{Report, Reporter},
    wait::Awaited,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Real,
    DryRun,
    /// A dry run of which only the failures are reported.
    Preflight,
}

/// What the earlier waves did, or in a dry run would have done.
#[derive(Clone, Default)]
pub struct Precedents {
    /// By each word that the server has for an object's kind, and its name.
    created: HashSet<(String, String)>,
    /// The kinds whose CRD is new or changed.
    redefined: HashMap<Kind, Schema>,
}

impl Precedents {
    pub fn redefined(&self, kind: &Kind) -> Option<&Schema> {
        self.redefined.get(kind)
    }

    /// Whether the server misses only an object that the call creates.
    pub fn would_supply(&self, refusal: &Refusal) -> bool {
        let Some((word, name)) = refusal.missing() else {
            return false;
        };
        // A binding's missing role is reported under the binding's own kind.
        let words = if word.ends_with("rolebindings") {
            vec!["role", "clusterrole"]
        } else {
            vec![word.as_str()]
        };
        words.into_iter().any(|word| self.creates(word, name))
    }

    pub fn creates(&self, kind_word: &str, name: &str) -> bool {
        self.created
            .contains(&(kind_word.to_owned(), name.to_owned()))
    }

    fn of(item: &Item, report: &Report) -> Self {
        let mut precedents = Self::default();
        let (Ok(address), Some(comparison)) = (&item.address, &report.comparison) else {
            return precedents;
        };
        if report.action() == ResultAction::Created {
            let words = [
                address.resource().plural.clone(),
                address.kind().name.to_lowercase(),
            ];
            precedents
                .created
                .extend(words.map(|word| (word, address.name.clone())));
        }
        let spec = Path::fields(["spec"]);
        if address.kind().group_kind() == CRD
            && comparison
                .changes
                .iter()
                .any(|change| spec.covers(&change.path))
        {
            let crd = &comparison.after;
            let schema =
                |Resource { kind, .. }| Some((Schema::from_crd(crd, &kind.version).ok()?, kind));
            let schemas = Resource::defined_by(crd).filter_map(schema);
            precedents
                .redefined
                .extend(schemas.map(|(schema, kind)| (kind, schema)));
        }
        precedents
    }
}

#[derive(Clone)]
enum State {
    Unreported,
    Reported,
    Failed { cause: Name, retryable: bool },
}

/// What is kept of an object's report once it is sent.
struct Ending {
    position: usize,
    state: State,
    awaited: Option<Awaited>,
    precedents: Precedents,
}

pub struct Pass<'a> {
    call: &'a Arc<Call>,
    items: &'a [Arc<Item>],
    reporter: &'a Reporter<ApplyResponse>,
    mode: Mode,
    /// By position.
    states: Vec<State>,
    applied: Vec<Awaited>,
    precedents: Arc<Precedents>,
}

impl<'a> Pass<'a> {
    pub fn new(
        call: &'a Arc<Call>,
        items: &'a [Arc<Item>],
        reporter: &'a Reporter<ApplyResponse>,
        mode: Mode,
    ) -> Self {
        let states = vec![State::Unreported; items.len()];
        Self {
            call,
            items,
            reporter,
            mode,
            states,
            applied: Vec::new(),
            precedents: Arc::default(),
        }
    }

    pub async fn run(&mut self, waves: &[Range<usize>], survey: Option<&Survey>) {
        for wave in waves {
            let reads = Reads::prepare(self.call, &self.items[wave.clone()], survey).await;
            let work = stream::iter(wave.clone()).map(|position| self.apply(position, &reads));
            let mut endings: Vec<Ending> = work
                .buffer_unordered(self.call.engine.concurrency)
                .collect()
                .await;
            endings.sort_by_key(|ending| ending.position);
            let precedents = Arc::make_mut(&mut self.precedents);
            for ending in endings {
                self.states[ending.position] = ending.state;
                self.applied.extend(ending.awaited);
                precedents.created.extend(ending.precedents.created);
                precedents.redefined.extend(ending.precedents.redefined);
            }
        }
    }

    pub fn has_failures(&self) -> bool {
        self.states
            .iter()
            .any(|state| matches!(state, State::Failed { .. }))
    }

    /// Gives every object that has no result yet a SKIPPED one.
    pub async fn skip_rest(self, reason: &str) {
        for (item, state) in self.items.iter().zip(&self.states) {
            if matches!(state, State::Unreported) {
                let report = Report::of(item, Ok((ResultAction::Skipped, Basis::Unspecified)));
                self.reporter
                    .result(&report.skipped(reason), &item.object)
                    .await;
            }
        }
    }

    /// Each object once, as it was last seen: a subresource follows its object.
    pub fn into_applied(mut self) -> Vec<Awaited> {
        let mut seen = HashSet::new();
        self.applied.reverse();
        self.applied
            .retain(|object| seen.insert(object.address.to_name().identity()));
        self.applied.reverse();
        self.applied
    }

    async fn apply(&self, position: usize, reads: &Reads<'_>) -> Ending {
        let item = &self.items[position];
        let (report, cause) = match self.failed_need(item) {
            Some((error, cause)) => (Report::of(item, Err(error)), cause),
            None => {
                let work = object::apply(
                    self.call,
                    item,
                    self.mode != Mode::Real,
                    &self.precedents,
                    reads,
                );
                (
                    work.instrument(tracing::info_span!("object", object = %item.name))
                        .await,
                    &item.name,
                )
            }
        };
        let state = match &report.ending {
            Err(error) => State::Failed {
                cause: cause.clone(),
                retryable: error.retryable,
            },
            Ok(_) if self.mode == Mode::Preflight => State::Unreported,
            Ok(_) => State::Reported,
        };
        if !matches!(state, State::Unreported) {
            self.reporter
                .applied(&report, &item.object, self.call.diff)
                .await;
        }
        // The owner's own readiness is what the caller derives from ours.
        let awaited = match (&item.address, &report.live, &report.readiness) {
            (Ok(address), Some(live), Some(readiness)) if !self.call.is_owner(item) => {
                Some(Awaited {
                    address: address.object(),
                    uid: live.uid().to_owned(),
                    readiness: readiness.clone(),
                })
            }
            _ => None,
        };
        Ending {
            position,
            state,
            awaited,
            precedents: Precedents::of(item, &report),
        }
    }

    fn failed_need(&self, item: &Item) -> Option<(ApplyError, &Name)> {
        item.needs.iter().find_map(|&need| {
            let State::Failed { cause, retryable } = &self.states[need] else {
                return None;
            };
            let error = failure(
                ErrorKind::DependencyFailed,
                format!("it is not applied, because {cause} failed"),
            );
            Some((
                ApplyError {
                    retryable: *retryable,
                    ..error
                },
                cause,
            ))
        })
    }
}
