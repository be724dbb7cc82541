//! What a call has seen of its objects, which later versions are compared with.

use std::sync::Arc;

use applyd_api::v1::Readiness;
use applyd_decide::address::Address;
use applyd_decide::bookkeeping;
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::reads::Read;
use applyd_decide::request::ApplyOptions;
use applyd_decide::watch::{Concern, Role, Selection};

use super::entry::{Doubt, Entry, Key, Told};
use super::shelves::FeedState;
use super::visit::{Visit, other_place, place};
use super::visiting::Place;
use crate::cluster::Listing;

/// How a call has left one object.
pub struct Ending<'a> {
    /// None if it is absent. One that was not read has only its version.
    pub live: Option<&'a Live>,
    pub is_read: bool,
    pub readiness: Option<&'a Readiness>,
    pub has_failed: bool,
}

impl Visit {
    /// Takes note of what the caller is told of an item.
    pub fn note(&self, call: &ApplyOptions, item: &Item, ending: &Ending<'_>) {
        if let Some(place) = place(call, item) {
            self.note_at(&place, Concern::of(call, item, ending.has_failed), ending);
        }
    }

    /// The same for the set's parent. `is_complete` says that every member has
    /// been noted.
    pub fn note_parent(&self, address: &Address, parent: Option<&Live>, is_complete: bool) {
        let ending = Ending {
            live: parent,
            is_read: true,
            readiness: None,
            has_failed: !is_complete,
        };
        self.note_at(
            &other_place(address, Role::Parent),
            Concern::plain(Role::Parent),
            &ending,
        );

        let revision = parent.map_or(Some(0), revision);
        self.if_latest(|state| {
            if let (Some(set), Some(revision), true) =
                (state.sets.get_mut(&self.id), revision, is_complete)
            {
                set.vouched = revision;
            }
        });
    }

    /// Takes in the owner as the server has it, so that later calls need not ask.
    pub fn note_owner(&self, address: &Address, live: &Live) {
        let text = live.to_string();

        self.hub.with(|state| {
            let key = state.key(address, Selection::Unlabelled);
            if let Some(key) = key.filter(|it| state.entries.contains_key(it)) {
                state.take_read(&key, Some(text.as_bytes()));
            }
        });
    }

    fn note_at(&self, place: &Place<'_>, concern: Concern, ending: &Ending<'_>) {
        let Some((key, held)) = self.if_latest(|state| {
            let key = state.pin(&self.id, place);
            let is_sure = state.entries[&key].doubt == Doubt::None;

            let version = ending.live.and_then(revision);
            let held = version.and_then(|it| state.version(&key, &self.id, place.role, it));
            (key, held.filter(|_| is_sure || !ending.is_read))
        }) else {
            return;
        };
        let read = ending.live.filter(|_| held.is_none() && ending.is_read);
        let text = read.map(|live| live.to_string());
        let is_absent = ending.live.is_none() && !ending.has_failed;

        self.if_latest(|state| {
            let mut told = match (held, &text, ending.live) {
                (Some(held), ..) => Told::of(Some(held)),
                (None, Some(text), _) => Told::of(state.take_read(&key, Some(text.as_bytes()))),
                (None, None, None) if is_absent => {
                    state.take_read(&key, None);

                    // A copy from before the call, or of our own write, is only late.
                    let is_late = |it: &&Entry| it.stamp < self.number || it.revision <= it.written;
                    let late = state.entries.get(&key).filter(is_late);
                    Told::of(late.and_then(|it| it.seen.clone()))
                }
                (None, None, _) => Told::Nothing,
            };

            // It exists, and lacks the label by which it would be watched.
            if ending.live.is_some() && matches!(told, Told::Absent) {
                self.note_gap();
            }
            if let Told::Version { readiness, .. } = &mut told {
                *readiness = ending.readiness.cloned();
            }
            if let (Some(entry), true) = (state.entries.get_mut(&key), ending.has_failed) {
                entry.doubt = Doubt::UntilRead;

                // A failure may leave writes behind, such as one that was undone.
                if told.seen().is_none_or(|it| it.revision < entry.written) {
                    told = Told::of(entry.seen.clone());
                }
            }

            let has_seen_it_go = is_absent && told.seen().is_some();
            state.tell(&key, &self.id, concern, told);
            if let Some(follower) = state.follower(&key, &self.id, place.role) {
                follower.is_muted = has_seen_it_go;
            }
        });
    }

    /// Settles the doubts about members that the call has listed and does not
    /// name, or that are its records. Nothing else would take note of them, and
    /// each call would list again.
    pub fn note_listing(&self, listing: &Listing) {
        self.hub.with(|state| {
            for name in listing.names() {
                let key = state.key(&listing.collection().address(name), Selection::Members);
                let is_in_doubt = |key: &Key| {
                    let entry = state.entries.get(key);
                    entry.is_some_and(|it| it.doubt == Doubt::UntilRead)
                };
                let is_record =
                    || matches!(listing.get(name), Ok(Some(it)) if bookkeeping::is_record(&it));

                if let Some(key) = key.filter(is_in_doubt)
                    && (!self.names_child(&key) || is_record())
                {
                    state.take_read(&key, listing.text(name).map(|it| &**it));
                }
            }
        });
    }

    /// For a wait that has reported a later readiness than the item's result did.
    pub fn note_readiness(&self, address: &Address, now: &Readiness) {
        self.if_latest(|state| {
            for selection in [Selection::Members, Selection::Unlabelled] {
                let key = state.key(address, selection);
                let follower = key.and_then(|it| state.follower(&it, &self.id, Role::Child));

                if let Some(Told::Version { readiness, .. }) = follower.map(|it| &mut it.told) {
                    *readiness = Some(now.clone());
                }
            }
        });
    }

    /// Whether one of the call's reads has to be read from the server, since its
    /// watch has not shown it, or not the version that the caller has.
    pub fn lacks_read(&self, address: &Address, read: &Read) -> bool {
        self.hub.with(|state| {
            let key = state.key(address, Selection::Unlabelled);
            let key = key.filter(|it| state.shelves.state(it) == Some(&FeedState::Live));

            key.and_then(|it| state.entries.get(&it))
                .is_some_and(|entry| {
                    let revision = entry.seen.as_ref().map(|it| it.revision);
                    entry.doubt != Doubt::None || read.may_be_ahead_of(revision)
                })
        })
    }

    /// Takes note of one of the call's reads. `found` is what the server has
    /// said of it, if that was asked.
    pub fn note_read(&self, address: &Address, read: &Read, found: Option<Option<&Live>>) {
        let text = found.map(|live| live.map(|it| it.to_string()));

        self.if_latest(|state| {
            let key = state.pin(&self.id, &other_place(address, Role::Read));
            if let Some(text) = &text {
                state.take_read(&key, text.as_ref().map(String::as_bytes));
            }

            let Some(entry) = state
                .entries
                .get_mut(&key)
                .filter(|it| it.doubt == Doubt::None)
            else {
                return;
            };
            let seen = entry.seen.clone();
            let Some(follower) = entry.follower(&self.id, Role::Read) else {
                return;
            };

            // Otherwise, what has changed since the last call is yet to be judged.
            let is_first = !std::mem::replace(&mut follower.is_called, true);
            let revision = seen.as_ref().map(|it| it.revision);
            let is_outdated = read.is_outdated_by(revision, follower.corrections);
            follower.corrections = match revision {
                Some(_) => follower.corrections.saturating_add(is_outdated.into()),
                None => 0,
            };
            if is_first || (!is_outdated && !read.resource_version.is_empty()) {
                follower.tell(Told::of(seen));
            }

            if is_outdated && is_first {
                state.trigger_for_read(&self.id, &key);
            } else if is_outdated {
                state.behind.insert((Arc::clone(&self.id), key));
            }
        });
    }
}

fn revision(live: &Live) -> Option<u64> {
    live.resource_version().parse().ok()
}
