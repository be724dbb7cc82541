//! Which watches of the API server there are, and how each is doing.
//!
//! A shelf is for the objects of one kind and selection. It has one feed for all
//! namespaces, or one for each where the scope or our rights are narrower.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use applyd_api::v1::{KindHealth, WatchState};
use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::identity::{GroupKind, Kind};
use applyd_decide::watch::Selection;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::entry::Key;

/// The feeds of a namespace end after this many rounds of upkeep without any object there.
const MOST_IDLE_ROUNDS: u32 = 6;
const UNKNOWN_OWNER_KIND: &str =
    "the cluster does not serve this owner_kind; it is KIND.GROUP, such as Deployment.apps";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FeedState {
    /// It has not listed yet.
    Starting,
    Live,
    /// Its connection has ended, as they all do in time.
    Resuming,
    Reconnecting(String),
    Forbidden(String),
}

/// What it takes to run one feed.
pub struct Feed {
    pub(super) shelf: usize,
    /// With an empty namespace for all.
    pub collection: Collection,
    pub selection: Selection,
    /// Since when its kind has been watched.
    pub since: Instant,
    pub stop: CancellationToken,
}

impl Feed {
    /// Whether others take over if it is forbidden.
    pub fn has_fallback(&self) -> bool {
        self.collection.resource.namespaced && self.collection.namespace.is_empty()
    }
}

pub struct Running {
    pub state: FeedState,
    _stop: DropGuard,
}

pub struct Shelf {
    pub resource: Arc<Resource>,
    pub selection: Selection,
    /// Its objects are owners, whose status any call may apply.
    pub keeps_all: bool,
    since: Instant,
    /// The namespaces that need a feed of their own if all are forbidden.
    pub wanted: BTreeSet<String>,
    /// By namespace.
    pub feeds: BTreeMap<String, Running>,
}

impl Shelf {
    /// That of the feed which has the objects of `namespace`.
    pub fn state(&self, namespace: &str) -> Option<&FeedState> {
        let [wide, narrow] = ["", namespace].map(|it| self.feeds.get(it).map(|it| &it.state));
        wide.filter(|it| **it == FeedState::Live)
            .or(narrow)
            .or(wide)
    }

    pub fn is_live(&self) -> bool {
        self.feeds.values().any(|it| it.state == FeedState::Live)
    }

    pub fn address(&self, key: &Key) -> Address {
        Collection::new(Arc::clone(&self.resource), &key.namespace).address(&key.name)
    }

    pub fn stop(&mut self, namespace: &str) {
        self.feeds.remove(namespace);
        self.wanted.remove(namespace);
    }
}

/// A kind that a parent or a request names, and discovery has yet to be asked for.
#[derive(Default)]
struct Unresolved {
    places: BTreeSet<(Selection, String)>,
    is_asked: bool,
    failure: Option<String>,
}

#[derive(Default)]
pub struct Shelves {
    /// None is ever removed, so that an index names it.
    pub all: Vec<Shelf>,
    /// Some stream wants every namespace.
    pub is_wide: bool,
    /// The namespaces that are watched for a stream, whatever they hold.
    pub scope: BTreeSet<String>,
    /// For how many rounds of upkeep each other namespace has held nothing.
    idle_rounds: BTreeMap<String, u32>,
    unstarted: Vec<Feed>,
    unresolved: BTreeMap<(String, String), Unresolved>,
}

impl Shelves {
    pub fn find(&self, kind: &Kind, selection: Selection) -> Option<usize> {
        let is_it = |it: &Shelf| it.selection == selection && it.resource.kind == *kind;
        self.all.iter().position(is_it)
    }

    /// Those of a kind, in any version.
    pub fn of_kind(&self, kind: GroupKind<'_>) -> impl Iterator<Item = (usize, &Shelf)> {
        let shelves = self.all.iter().enumerate();
        shelves.filter(move |(_, it)| it.resource.kind.group_kind() == kind)
    }

    pub fn state(&self, key: &Key) -> Option<&FeedState> {
        self.all[key.shelf].state(&key.namespace)
    }

    /// Sees to it that this collection is watched. Returns its shelf.
    pub fn want(&mut self, collection: &Collection, selection: Selection) -> usize {
        let Collection {
            resource,
            namespace,
        } = collection;
        let index = self.find(&resource.kind, selection).unwrap_or_else(|| {
            self.all.push(Shelf {
                resource: Arc::clone(resource),
                selection,
                keeps_all: false,
                since: Instant::now(),
                wanted: BTreeSet::new(),
                feeds: BTreeMap::new(),
            });
            self.all.len() - 1
        });

        let shelf = &mut self.all[index];
        if !shelf.wanted.contains(namespace) {
            shelf.wanted.insert(namespace.clone());
        }
        let wide = shelf.feeds.get("").map(|it| &it.state);
        let is_narrow = !self.is_wide || matches!(wide, Some(FeedState::Forbidden(_)));

        self.start(index, if is_narrow { namespace } else { "" });
        index
    }

    /// The same for a kind of which no version is known.
    pub fn want_kind(&mut self, kind: GroupKind<'_>, selection: Selection, namespace: &str) {
        let mut shelves = self.of_kind(kind).map(|(_, shelf)| shelf);
        let known = shelves.find(|it| it.selection == selection && !it.feeds.is_empty());
        let known = known.map(|it| Arc::clone(&it.resource));
        drop(shelves);

        match known {
            Some(resource) => self.want_resolved(&resource, selection, namespace),
            None => {
                let unresolved = self.unresolved.entry((kind.0.into(), kind.1.into()));
                let places = &mut unresolved.or_default().places;
                places.insert((selection, namespace.to_owned()));
            }
        }
    }

    /// The only unlabelled objects that are wanted by their kind are owners.
    fn want_resolved(&mut self, resource: &Arc<Resource>, selection: Selection, namespace: &str) {
        let index = self.want(&Collection::new(Arc::clone(resource), namespace), selection);
        self.all[index].keeps_all |= selection == Selection::Unlabelled;
    }

    /// The kinds to ask discovery for.
    pub fn take_unresolved(&mut self) -> Vec<(String, String)> {
        let kinds = self.unresolved.iter_mut().filter(|(_, it)| !it.is_asked);
        let ask = |(kind, unresolved): (&(String, String), &mut Unresolved)| {
            unresolved.is_asked = true;
            kind.clone()
        };

        kinds.map(ask).collect()
    }

    /// Says whether that settles it. A kind that is not served has no members to
    /// watch, but as a stream's `owner_kind` it is a mistake, or yet to come.
    pub fn resolve(
        &mut self,
        kind: (String, String),
        to: Result<Option<Arc<Resource>>, String>,
    ) -> bool {
        let Some(mut unresolved) = self.unresolved.remove(&kind) else {
            return true;
        };
        let is_of_owners = |(selection, _): &(Selection, _)| *selection == Selection::Unlabelled;

        unresolved.failure = Some(match to {
            Ok(Some(resource)) => {
                for (selection, namespace) in unresolved.places {
                    self.want_resolved(&resource, selection, &namespace);
                }
                return true;
            }
            Ok(None) if !unresolved.places.iter().any(is_of_owners) => return true,
            Ok(None) => UNKNOWN_OWNER_KIND.to_owned(),
            Err(reason) => reason,
        });
        self.unresolved.insert(kind, unresolved);
        false
    }

    fn start(&mut self, index: usize, namespace: &str) {
        let shelf = &mut self.all[index];
        if shelf.feeds.contains_key(namespace) {
            return;
        }

        let stop = CancellationToken::new();
        let running = Running {
            state: FeedState::Starting,
            _stop: stop.clone().drop_guard(),
        };
        shelf.feeds.insert(namespace.to_owned(), running);

        self.unstarted.push(Feed {
            shelf: index,
            collection: Collection::new(Arc::clone(&shelf.resource), namespace),
            selection: shelf.selection,
            since: shelf.since,
            stop,
        });
    }

    /// Stops watching those of `namespaces` that have been idle for long.
    pub fn count_idle_round(&mut self, namespaces: Vec<String>) {
        let before = take(&mut self.idle_rounds);

        for namespace in namespaces {
            let rounds = before.get(&namespace).map_or(1, |it| it + 1);
            if rounds > MOST_IDLE_ROUNDS {
                self.all.iter_mut().for_each(|it| it.stop(&namespace));
            } else {
                self.idle_rounds.insert(namespace, rounds);
            }
        }
    }

    pub fn has_work(&self) -> bool {
        !self.unstarted.is_empty() || self.unresolved.values().any(|it| !it.is_asked)
    }

    pub fn take_unstarted(&mut self) -> Vec<Feed> {
        take(&mut self.unstarted)
    }

    /// Returns the state that it had.
    pub fn set_state(&mut self, feed: &Feed, state: FeedState) -> Option<FeedState> {
        let shelf = &mut self.all[feed.shelf];
        let running = shelf.feeds.get_mut(&feed.collection.namespace)?;
        let before = std::mem::replace(&mut running.state, state.clone());

        match state {
            _ if !feed.has_fallback() => {}
            FeedState::Live => shelf.feeds.retain(|namespace, _| namespace.is_empty()),
            FeedState::Forbidden(_) => {
                for namespace in shelf.wanted.clone() {
                    self.start(feed.shelf, &namespace);
                }
            }
            _ => {}
        }
        Some(before)
    }

    fn states(&self) -> impl Iterator<Item = (&Shelf, &FeedState)> {
        let shelves = self.all.iter();
        shelves.flat_map(|shelf| shelf.feeds.values().map(move |it| (shelf, &it.state)))
    }

    /// Whether every feed has had its first try. The sets themselves must be
    /// known, but one broken kind does not keep a stream from beginning.
    pub fn have_started(&self) -> bool {
        let has_started = |(shelf, state): (&Shelf, &FeedState)| match state {
            FeedState::Starting => false,
            FeedState::Reconnecting(_) => shelf.selection != Selection::Parents,
            _ => true,
        };

        self.unresolved.values().all(|it| it.failure.is_some()) && self.states().all(has_started)
    }

    pub fn have_gap(&self) -> bool {
        let is_open =
            |it: &FeedState| matches!(it, FeedState::Resuming | FeedState::Reconnecting(_));
        self.states().any(|(_, state)| is_open(state))
    }

    /// Those that are not watching come first.
    pub fn health(&self) -> Vec<KindHealth> {
        let mut kinds = Vec::new();

        for ((group, kind), unresolved) in &self.unresolved {
            kinds.extend(unresolved.failure.iter().map(|reason| KindHealth {
                api_version: group.clone(),
                kind: kind.clone(),
                namespace: String::new(),
                state: WatchState::Reconnecting.into(),
                reason: reason.clone(),
            }));
        }
        for shelf in &self.all {
            let feeds = shelf.feeds.iter();
            kinds.extend(feeds.filter_map(|(namespace, it)| health(shelf, namespace, &it.state)));
        }

        kinds.sort_by_key(|it| it.state() == WatchState::Watching);

        // Members and parents have a feed each, which nobody else need know.
        let mut shown = BTreeSet::new();
        kinds.retain(|it| {
            shown.insert([&it.api_version, &it.kind, &it.namespace].map(String::clone))
        });
        kinds
    }
}

fn health(shelf: &Shelf, namespace: &str, state: &FeedState) -> Option<KindHealth> {
    // That of the parents is shown, since it leaves sets in other namespaces unknown.
    let is_replaced =
        namespace.is_empty() && shelf.resource.namespaced && shelf.selection != Selection::Parents;

    let (state, reason) = match state {
        FeedState::Starting => return None,
        FeedState::Forbidden(_) if is_replaced => return None,
        FeedState::Live | FeedState::Resuming => (WatchState::Watching, ""),
        FeedState::Reconnecting(reason) => (WatchState::Reconnecting, reason.as_str()),
        FeedState::Forbidden(reason) => (WatchState::Forbidden, reason.as_str()),
    };
    Some(KindHealth {
        api_version: shelf.resource.kind.api_version(),
        kind: shelf.resource.kind.name.clone(),
        namespace: namespace.to_owned(),
        state: state.into(),
        reason: reason.to_owned(),
    })
}
