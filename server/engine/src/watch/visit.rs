//! One Apply's access to the Watch that covers it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::identity::{GroupKind, Subresource};
use applyd_decide::item::Item;
use applyd_decide::request::ApplyOptions;
use applyd_decide::watch::{Role, Selection, Subject};
use bytes::Bytes;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::entry::{Key, Seen, SetId, Told};
use super::hub::{Hub, Watches};
use super::shelves::FeedState;
use super::state::{Named, State};
use super::upkeep::Audit;
use super::visiting::Place;

/// While it lives, the changes of its set wait to be judged. So the call's own
/// writes are part of what they are compared with.
pub struct Visit {
    pub(super) hub: Arc<Hub>,
    pub(super) id: SetId,
    subject: Subject,
    pub(super) number: u64,
    named: Arc<Named>,
    is_heeded: bool,
    may_answer: AtomicBool,
    /// Every object of the call is followed.
    is_whole: AtomicBool,
    changed: Arc<Notify>,
}

impl Watches {
    /// None if no Watch covers the call. `others` are the objects that it
    /// concerns beside its items. It waits for new feeds to list, until `until`.
    pub async fn visit(
        &self,
        call: &ApplyOptions,
        items: &[Arc<Item>],
        others: &[(Address, Role)],
        until: Instant,
    ) -> Option<Visit> {
        let hub = self.hub(&call.manager)?;
        let mut places: Vec<_> = items.iter().filter_map(|it| place(call, it)).collect();
        let is_whole = places.len() == items.len();
        places.extend(
            others
                .iter()
                .map(|(address, role)| other_place(address, *role)),
        );

        let mut visit = hub.with(|state| {
            let (id, subject) = match call.set() {
                Some(set) => (set.id().to_owned(), Subject::of_set(set)),
                None => status_of_owner(state, items)?,
            };
            let is_heeded = state
                .readers
                .covering(&subject)
                .map(|it| !it.options.observe_only);
            let is_heeded = is_heeded.max()?;

            let id = state.arrive(&id, &subject);
            let set = state.sets.get_mut(&id)?;
            set.is_status = call.set().is_none();
            Some(Visit {
                changed: Arc::clone(&set.changed),
                hub: Arc::clone(&hub),
                id,
                subject,
                number: state.count(),
                named: Arc::default(),
                is_heeded,
                may_answer: AtomicBool::new(is_heeded && !call.always_send),
                is_whole: AtomicBool::new(is_whole),
            })
        })?;

        let _ = timeout_at(until, visit.await_lists(&places)).await;
        let mut named: Named = hub.with(|state| {
            let pin = |place: &Place<'_>| (state.pin(&visit.id, place), place.role);
            let named = places.iter().map(pin).collect();

            // A record gets no result, so whatever the call leaves of it counts as seen.
            for (address, _) in others.iter().filter(|(_, role)| *role == Role::Child) {
                let key = state.key(address, Selection::Members);
                if let Some(follower) =
                    key.and_then(|it| state.follower(&it, &visit.id, Role::Child))
                {
                    follower.tell(Told::Nothing);
                }
            }
            named
        });
        named.sort();
        visit.named = Arc::new(named);
        Some(visit)
    }

    pub fn is_open(&self, manager: &str) -> bool {
        self.hub(manager).is_some()
    }
}

pub(super) fn place<'a>(call: &ApplyOptions, item: &'a Item) -> Option<Place<'a>> {
    Some(Place {
        address: item.address.as_ref().ok()?,
        selection: Selection::of(call, item)?,
        role: Role::of(call, item),
    })
}

/// A child that is no item is one of the call's records.
pub(super) fn other_place(address: &Address, role: Role) -> Place<'_> {
    let selection = match role {
        Role::Child => Selection::Members,
        Role::Parent => Selection::Parents,
        Role::Read | Role::Owner(_) => Selection::Unlabelled,
    };

    Place {
        address,
        selection,
        role,
    }
}

/// A call without prune is covered if all it applies is the status of an owner.
fn status_of_owner(state: &State, items: &[Arc<Item>]) -> Option<(String, Subject)> {
    let [item] = items else { return None };
    let address = item.address.as_ref().ok()?;
    if address.subresource != Subresource::Status {
        return None;
    }

    let entry = state
        .entries
        .get(&state.key(address, Selection::Unlabelled)?)?;
    let mut followers = entry.followers.iter();
    let follower = followers.find(|it| matches!(it.concern.role(), Role::Owner(_)))?;

    let of_set = state.sets.get(&follower.set)?.subject.as_deref()?;
    let subject = Subject {
        set_name: String::new(),
        ..of_set.clone()
    };
    Some((
        format!("status of {}", subject.owner.as_ref()?.uid),
        subject,
    ))
}

impl Visit {
    async fn await_lists(&self, places: &[Place<'_>]) {
        loop {
            let changed = self.hub.feeds_changed.notified();
            let is_starting = self.hub.with(|state| {
                let mut is_starting = false;
                for place in places {
                    let collection = &place.address.collection;
                    let index = state.shelves.want(collection, place.selection);

                    let shelf = &mut state.shelves.all[index];
                    shelf.keeps_all |= place.role == Role::Owner(Some(Subresource::Status));
                    is_starting |= shelf.state(&collection.namespace) == Some(&FeedState::Starting);
                }
                is_starting
            });

            if !is_starting || self.hub.closed.run_until_cancelled(changed).await.is_none() {
                return;
            }
        }
    }

    /// Whether some stream reconciles on the set's triggers.
    pub fn is_heeded(&self) -> bool {
        self.is_heeded
    }

    /// Whether held objects may stand in for reads.
    fn answers(&self) -> bool {
        self.may_answer.load(Relaxed) && !self.hub.closed.is_cancelled()
    }

    /// From here on, the call reads from the API server.
    pub fn stop_answering(&self) {
        self.may_answer.store(false, Relaxed);
    }

    /// What a read of the object would have found a moment ago, if that is known.
    pub fn held(&self, address: &Address, selection: Selection) -> Option<Option<Seen>> {
        let answer = |state: &mut State| state.answer(&state.key(address, selection)?);
        self.answers().then(|| self.hub.with(answer))?
    }

    /// The same for an item, which the call goes on to decide by.
    pub fn held_item(&self, call: &ApplyOptions, item: &Item) -> Option<Option<Seen>> {
        let place = place(call, item).filter(|_| self.answers())?;

        self.hub.with(|state| {
            let key = state.key(place.address, place.selection)?;
            let seen = state.answer(&key)?;

            // A later version may have taken its place by the time the call is done.
            if state.is_latest(&self.id, self.number) {
                state
                    .follower(&key, &self.id, place.role)?
                    .tell(Told::of(seen.clone()));
            }
            Some(seen)
        })
    }

    pub(super) fn names_child(&self, key: &Key) -> bool {
        let order = |(named, role): &(Arc<Key>, Role)| (&**named, *role).cmp(&(key, Role::Child));
        self.named.binary_search_by(order).is_ok()
    }

    /// A member or a retained object that the call has named, if it is held.
    pub fn held_child(&self, address: &Address) -> Option<Seen> {
        let answer = |state: &mut State| {
            let keys = [Selection::Members, Selection::Unlabelled].map(|it| state.key(address, it));
            state.answer(&keys.into_iter().flatten().find(|it| self.names_child(it))?)?
        };

        let is_open = self.is_heeded && !self.hub.closed.is_cancelled();
        is_open.then(|| self.hub.with(answer))?
    }

    /// The same for the set's parent, if no other sidecar has written that since
    /// all its members were known.
    pub fn held_parent(&self, parent: &Address) -> Option<Option<Seen>> {
        let seen = self.held(parent, Selection::Parents)?;
        let vouched = self
            .hub
            .with(|state| Some(state.sets.get(&self.id)?.vouched))?;

        (seen.as_ref().map_or(0, |it| it.revision) == vouched).then_some(seen)
    }

    /// The same for the set's members in a collection, by name.
    pub fn held_members(&self, collection: &Collection) -> Option<BTreeMap<String, Bytes>> {
        self.answers()
            .then(|| self.hub.with(|state| state.list(&self.id, collection)))?
    }

    /// The version in which members of this kind are watched.
    pub fn resource(&self, kind: GroupKind<'_>) -> Option<Arc<Resource>> {
        self.hub.with(|state| {
            let mut shelves = state.shelves.of_kind(kind).map(|(_, shelf)| shelf);
            let shelf = shelves.find(|it| it.selection == Selection::Members && it.is_live());
            shelf
                .filter(|_| self.answers())
                .map(|it| Arc::clone(&it.resource))
        })
    }

    /// Tells of each change of an object that the set follows.
    pub fn changes(&self) -> &Notify {
        &self.changed
    }

    /// To be called once the call has its set's turn.
    pub fn take_turn(&self) {
        let named = Arc::clone(&self.named);
        self.hub
            .with(|state| state.take_turn(&self.id, self.number, named, &self.subject));
    }

    /// Does nothing once a later call has had its turn, which knows better.
    pub(super) fn if_latest<T>(&self, step: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.hub
            .with(|state| state.is_latest(&self.id, self.number).then(|| step(state)))
    }

    /// For an object of the call that cannot be followed.
    pub fn note_gap(&self) {
        self.is_whole.store(false, Relaxed);
    }

    /// Has the proof of an item checked against the server in the background.
    pub fn audit(&self, call: &Arc<ApplyOptions>, item: &Arc<Item>) {
        let key = place(call, item)
            .and_then(|it| self.hub.with(|state| state.key(it.address, it.selection)));
        let Some(key) = key else { return };

        self.hub.audits.lock().add(Audit {
            key: Arc::new(key),
            set: Arc::clone(&self.id),
            call: Arc::clone(call),
            item: Arc::clone(item),
            weight: applyd_manifest::weight(&item.object),
        });
    }

    /// Whether any change of the call's objects will reach its caller.
    pub fn is_watched(&self) -> bool {
        let is_fed = |state: &State, key: &Key| {
            let feed = state.shelves.state(key);
            matches!(feed, Some(FeedState::Live | FeedState::Resuming))
        };
        let are_all_fed = |state: &mut State| {
            let mut needed = self
                .named
                .iter()
                .filter(|(_, role)| *role != Role::Owner(None));
            let is_heeded = state
                .readers
                .covering(&self.subject)
                .any(|it| !it.options.observe_only);
            is_heeded && needed.all(|(key, _)| is_fed(state, key))
        };

        self.is_heeded
            && self.is_whole.load(Relaxed)
            && !self.hub.closed.is_cancelled()
            && self.if_latest(are_all_fed) == Some(true)
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.hub.with(|state| state.leave(&self.id));
    }
}
