//! How far each object of a call has got.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind, ReadyState};
use applyd_decide::error::{failure, listed};
use applyd_decide::identity::Name;
use applyd_decide::item::Item;
use applyd_decide::rollout::{self, Holdup, Standing};

use crate::events::Outlook;
use crate::verbs::awaited::{Awaited, shortfall};

pub enum State {
    /// It has no result, and has not been tried or has passed a preflight.
    Untried,
    /// The owner, and a Job that has run and gone, are not waited for.
    Applied(Option<Box<Awaited>>),
    /// It has no result yet, unless this is a dry run.
    Waiting(Waiting),
    /// With the position of the object whose failure is the first cause.
    Failed { cause: usize, retryable: bool },
}

pub struct Waiting {
    pub reason: String,
    pub cause: Cause,
}

/// What an object waits for.
pub enum Cause {
    /// An earlier object, by its position.
    Object(usize),
    /// Members that are due, and in its way.
    Blockers(Vec<Name>),
    /// An earlier run of itself.
    Itself,
}

impl From<Holdup> for State {
    fn from(Holdup { position, reason }: Holdup) -> Self {
        let cause = Cause::Object(position);
        Self::Waiting(Waiting { reason, cause })
    }
}

pub struct Progress<'a> {
    items: &'a [Arc<Item>],
    /// By position.
    states: Vec<State>,
    /// Of the objects that restart others.
    fingerprints: HashMap<usize, String>,
}

impl<'a> Progress<'a> {
    pub fn new(items: &'a [Arc<Item>]) -> Self {
        Self {
            items,
            states: items.iter().map(|_| State::Untried).collect(),
            fingerprints: HashMap::new(),
        }
    }

    pub fn state(&self, position: usize) -> &State {
        &self.states[position]
    }

    pub fn set(&mut self, position: usize, state: State, fingerprint: Option<String>) {
        self.states[position] = state;
        self.fingerprints
            .extend(fingerprint.map(|it| (position, it)));
    }

    /// Those of the objects whose change rolls the pods of `item`.
    pub fn fingerprints(&self, item: &Item) -> Vec<&str> {
        let sources = item.restart_on.iter();
        sources
            .filter_map(|it| Some(self.fingerprints.get(it)?.as_str()))
            .collect()
    }

    /// The error of an item that is not tried, and the position of its first cause.
    pub fn failed_need(&self, item: &Item) -> Option<(ApplyError, usize)> {
        item.needs.iter().find_map(|&need| {
            let State::Failed { cause, retryable } = self.states[need] else {
                return None;
            };

            let name = &self.items[cause].name;
            let message = format!("it is not applied, because {name} failed");
            let error = failure(ErrorKind::DependencyFailed, message);
            Some((ApplyError { retryable, ..error }, cause))
        })
    }

    pub fn holdup(&self, item: &Item) -> Option<Holdup> {
        rollout::holdup(item, |position| {
            let standing = match &self.states[position] {
                State::Waiting(_) => Standing::Waiting,
                State::Applied(Some(awaited)) => Standing::Applied(Some(&awaited.readiness)),
                _ => Standing::Applied(None),
            };
            (&self.items[position], standing)
        })
    }

    pub fn has_failures(&self) -> bool {
        let mut states = self.states.iter();
        states.any(|state| matches!(state, State::Failed { .. }))
    }

    pub fn waiting(&self) -> impl Iterator<Item = (&'a Arc<Item>, &Waiting)> {
        let states = self.items.iter().zip(&self.states);

        states.filter_map(|(item, state)| match state {
            State::Waiting(waiting) => Some((item, waiting)),
            _ => None,
        })
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting().next().is_some()
    }

    /// Whether an object waits for something that no change of another will tell.
    pub fn has_to_poll(&self) -> bool {
        self.waiting()
            .any(|(_, it)| !matches!(it.cause, Cause::Object(_)))
    }

    /// The members that are in the way of an object.
    pub fn blockers(&self) -> Vec<Name> {
        let mut blockers = Vec::new();
        for (_, waiting) in self.waiting() {
            if let Cause::Blockers(names) = &waiting.cause {
                blockers.extend_from_slice(names);
            }
        }
        blockers
    }

    /// Whether it is applied, and nothing of it is still to come.
    pub fn is_ready(&self, position: usize) -> bool {
        match &self.states[position] {
            State::Applied(awaited) => awaited.as_ref().is_none_or(|it| it.is(ReadyState::Ready)),
            _ => false,
        }
    }

    /// Each object that is applied, once: a subresource follows its object.
    pub fn applied(&mut self) -> Vec<&mut Awaited> {
        let mut seen = HashSet::new();
        let mut applied = Vec::new();

        for state in self.states.iter_mut().rev() {
            if let State::Applied(Some(awaited)) = state
                && seen.insert(awaited.address.to_name().identity())
            {
                applied.push(&mut **awaited);
            }
        }
        applied.reverse();
        applied
    }

    /// The applied objects that others wait for.
    pub fn awaited_by_others(&mut self) -> Vec<&mut Awaited> {
        let mut positions = HashSet::new();
        for (_, waiting) in self.waiting() {
            if let Cause::Object(position) = waiting.cause {
                positions.insert(position);
            }
        }

        let states = self.states.iter_mut().enumerate();
        let awaited = states.filter_map(|(position, state)| match state {
            State::Applied(Some(awaited)) if positions.contains(&position) => Some(&mut **awaited),
            _ => None,
        });
        awaited.collect()
    }

    /// What is applied comes first, since that is what the rest waits for.
    pub fn outlook(&mut self) -> Outlook {
        let applied = self.applied();
        let has_failed = applied.iter().any(|it| it.is(ReadyState::Failed));
        let not_ready = shortfall(applied.iter().map(|it| &**it), ReadyState::Ready);

        let describe = |(item, it): (&Arc<Item>, &Waiting)| format!("{}: {}", item.name, it.reason);
        let waiting = self
            .has_waiting()
            .then(|| listed(self.waiting().map(describe), "; "));
        Outlook {
            not_ready: not_ready.or(waiting),
            has_failed,
            has_to_poll: self.has_to_poll(),
            is_watched: false,
        }
    }
}
