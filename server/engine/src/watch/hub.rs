//! Sharing one manager's state between its streams, its feeds and its calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::address::Address;
use applyd_decide::applyset::ApplySet;
use applyd_decide::error::failure;
use applyd_decide::request::WatchOptions;
use applyd_decide::watch::{Role, Selection};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::entry::Key;
use super::news::Outgoing;
use super::readers::{Reader, Subjects};
use super::state::State;
use super::upkeep::Audits;
use crate::cluster::{Aftermath, Testimony, Witness};

/// Each has its own queue of all the sets.
const MOST_STREAMS: usize = 64;

/// It lasts for as long as the manager has a stream open.
pub struct Hub {
    state: Mutex<State>,
    pub audits: Mutex<Audits>,
    /// From then on it answers no call, and its streams have to begin again.
    pub closed: CancellationToken,
    /// There are feeds to start.
    pub feeds_wanted: Notify,
    /// There are changes to judge.
    pub cases_opened: Notify,
    /// A feed is in another state.
    pub feeds_changed: Notify,
}

impl Hub {
    /// Reads or changes the state, and wakes whoever has work from that.
    pub fn with<T>(&self, step: impl FnOnce(&mut State) -> T) -> T {
        let (value, has_cases) = self.with_own_cases(|state| (step(state), state.has_cases()));

        if has_cases {
            self.cases_opened.notify_one();
        }
        value
    }

    /// The same for a caller that goes on to judge what it has changed.
    pub fn with_own_cases<T>(&self, step: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let value = step(&mut state);

        if state.shelves.has_work() {
            self.feeds_wanted.notify_one();
        }
        value
    }
}

/// The open Watches of a sidecar.
pub struct Watches {
    budget: Budget,
    /// By field manager.
    hubs: Mutex<BTreeMap<String, Arc<Hub>>>,
}

/// One stream's place in a hub. Dropping the last closes that.
pub struct Subscription {
    watches: Arc<Watches>,
    pub hub: Arc<Hub>,
    /// The hub is new, and has nobody yet to run its feeds.
    pub is_first: bool,
    pub wake: Arc<Notify>,
    number: u64,
}

impl Watches {
    pub fn new(memory: usize) -> Self {
        Self {
            budget: Budget::new(memory),
            hubs: Mutex::default(),
        }
    }

    /// `fallback` is the namespace to watch if all are wanted and forbidden.
    pub fn subscribe(
        self: &Arc<Self>,
        options: &WatchOptions,
        fallback: &str,
        former_sets: Subjects,
    ) -> Result<Subscription, ApplyError> {
        let mut hubs = self.hubs.lock();
        hubs.retain(|_, hub| !hub.closed.is_cancelled());

        let streams = hubs.values().map(|hub| hub.state.lock().readers.0.len());
        if streams.sum::<usize>() >= MOST_STREAMS {
            let message = format!("{MOST_STREAMS} Watch streams are open, which is the limit");
            return Err(failure(ErrorKind::Unavailable, message));
        }

        let is_first = !hubs.contains_key(&options.manager);
        let hub = hubs.entry(options.manager.clone()).or_insert_with(|| {
            Arc::new(Hub {
                state: Mutex::new(State::new(&options.manager, self.budget.clone())),
                audits: Mutex::default(),
                closed: CancellationToken::new(),
                feeds_wanted: Notify::new(),
                cases_opened: Notify::new(),
                feeds_changed: Notify::new(),
            })
        });

        let wake = Arc::new(Notify::new());
        let reader = Reader::new(options.clone(), former_sets, Arc::clone(&wake));
        Ok(Subscription {
            watches: Arc::clone(self),
            number: hub.with(|state| state.add_reader(reader, fallback)),
            hub: Arc::clone(hub),
            is_first,
            wake,
        })
    }

    pub(super) fn hub(&self, manager: &str) -> Option<Arc<Hub>> {
        let hub = self.hubs.lock().get(manager).cloned();
        hub.filter(|hub| !hub.closed.is_cancelled())
    }

    /// Has every stream begin again.
    pub fn forget(&self) {
        for hub in std::mem::take(&mut *self.hubs.lock()).into_values() {
            hub.closed.cancel();
        }
    }

    /// To be called before prune deletes a member, so that this triggers nothing.
    pub fn let_go(&self, set: &ApplySet, member: &Address) {
        let Some(hub) = self.hub(set.manager()) else {
            return;
        };

        hub.with(|state| {
            let shelves = state.shelves.of_kind(member.kind().group_kind());
            let shelves = shelves.filter(|(_, it)| it.selection == Selection::Members);

            for shelf in shelves.map(|(index, _)| index).collect::<Vec<_>>() {
                let key = Key::new(shelf, &member.collection.namespace, &member.name);
                if let Some(follower) = state.follower(&key, set.id(), Role::Child) {
                    follower.is_muted = true;
                }
            }
        });
    }

    /// For a set that is about to be removed or taken over.
    pub fn retire(&self, set: &ApplySet) {
        if let Some(hub) = self.hub(set.manager()) {
            hub.with(|state| {
                state.readers.answer(set.id());
                state.disband(&set.id().into());
            });
        }
    }
}

impl Witness for Watches {
    fn before_write(&self, address: &Address) -> Option<Testimony> {
        let hubs: Vec<Arc<Hub>> = self.hubs.lock().values().cloned().collect();
        let begin = |hub: Arc<Hub>| (hub.with(|state| state.begin_write(address)), hub);

        let mut concerned: Vec<_> = hubs.into_iter().map(begin).collect();
        concerned.retain(|(keys, _)| !keys.is_empty());
        if concerned.is_empty() {
            return None;
        }

        let address = address.clone();
        Some(Box::new(move |aftermath: Aftermath<'_>| {
            for (keys, hub) in concerned {
                hub.with(|state| {
                    keys.iter()
                        .for_each(|it| state.end_write(it, &address, aftermath))
                });
            }
        }))
    }
}

impl Subscription {
    pub fn next_event(&self, now: Timestamp) -> Option<Outgoing> {
        self.hub.with(|state| state.next_event(self.number, now))
    }

    /// Ends it, and returns the sets that the next has to begin with.
    pub fn into_sets(self) -> Subjects {
        self.hub.with(|state| state.sets_of(self.number))
    }
}

impl Drop for Subscription {
    /// The other streams begin again if that is how to stop watching a namespace.
    fn drop(&mut self) {
        let mut hubs = self.watches.hubs.lock();
        let mut state = self.hub.state.lock();
        let Some(gone) = state.readers.0.remove(&self.number) else {
            return;
        };

        let mut others = state.readers.0.values();
        if !others.any(|it| it.options.spans(&gone.options)) {
            self.hub.closed.cancel();
            hubs.retain(|_, hub| !hub.closed.is_cancelled());
        }
    }
}
