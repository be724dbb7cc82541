//! The steps of one call in the state. `visit` takes them in order.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyd_decide::address::{Address, Collection};
use applyd_decide::watch::{Concern, Role, Selection, Subject};
use bytes::Bytes;

use super::entry::{Doubt, Key, Seen, SetId, Told};
use super::intake::Source;
use super::shelves::FeedState;
use super::state::{Named, State};
use crate::cluster::Header;

/// An object of a call, and how it is watched.
pub struct Place<'a> {
    pub address: &'a Address,
    pub selection: Selection,
    pub role: Role,
}

impl State {
    /// From here on, the set's changes wait to be judged.
    pub(super) fn arrive(&mut self, id: &str, subject: &Subject) -> SetId {
        let id = self.enter_set(id);

        if let Some(set) = self.sets.get_mut(&id) {
            set.calls += 1;
            set.is_triggered = false;
            set.subject.get_or_insert_with(|| Arc::new(subject.clone()));
        }
        self.readers.answer(&id);
        id
    }

    /// Has the place watched, and keeps its entry for the set.
    pub(super) fn pin(&mut self, id: &SetId, place: &Place<'_>) -> Arc<Key> {
        let Address {
            collection, name, ..
        } = place.address;
        let shelf = self.shelves.want(collection, place.selection);

        let key = self.enter(Key::new(shelf, &collection.namespace, name));
        self.follow(&key, id, place.role, Told::Nothing);
        key
    }

    /// The call has its turn, and is from now on the one that the set follows.
    pub(super) fn take_turn(
        &mut self,
        id: &str,
        number: u64,
        named: Arc<Named>,
        subject: &Subject,
    ) {
        let Some(set) = self.sets.get_mut(id) else {
            return;
        };

        (set.latest, set.is_over) = (Some((number, named)), false);
        if set.subject.as_deref() != Some(subject) {
            set.subject = Some(Arc::new(subject.clone()));
        }
    }

    pub(super) fn is_latest(&self, id: &str, number: u64) -> bool {
        let latest = self.sets.get(id).and_then(|set| set.latest.as_ref());
        latest.is_some_and(|(latest, _)| *latest == number)
    }

    pub(super) fn key(&self, address: &Address, selection: Selection) -> Option<Key> {
        let shelf = self.shelves.find(address.kind(), selection)?;
        Some(Key::new(
            shelf,
            &address.collection.namespace,
            &address.name,
        ))
    }

    /// What a read would have found a moment ago, if that is known.
    pub(super) fn answer(&self, key: &Key) -> Option<Option<Seen>> {
        if self.shelves.state(key) != Some(&FeedState::Live) {
            return None;
        }

        match self.entries.get(key) {
            Some(entry) => entry.answer().map(|seen| seen.cloned()),
            None => (self.selection(key) != Selection::Unlabelled).then_some(None),
        }
    }

    /// The same for a list of a set's members.
    pub(super) fn list(
        &self,
        id: &str,
        collection: &Collection,
    ) -> Option<BTreeMap<String, Bytes>> {
        let start = self.key(&collection.address(""), Selection::Members)?;
        if self.shelves.state(&start) != Some(&FeedState::Live) {
            return None;
        }

        let keys = self.sets.get(id)?.followed.range::<Key, _>(&start..);
        let mut members = BTreeMap::new();
        for key in keys.take_while(|key| key.is_in(start.shelf, &start.namespace)) {
            let entry = self.entries.get(key)?;

            if let (Some(seen), true) = (entry.answer()?, entry.is_in(id)) {
                members.insert(key.name.to_string(), seen.text.as_ref()?.unpack());
            }
        }
        Some(members)
    }

    /// The version of this revision, if it is held with its text.
    pub(super) fn version(&self, key: &Key, id: &str, role: Role, revision: u64) -> Option<Seen> {
        let entry = self.entries.get(key)?;
        let follower = entry.position(id, role).ok().map(|it| &entry.followers[it]);

        let versions = [entry.seen.as_ref(), follower.and_then(|it| it.told.seen())];
        let mut versions = versions.into_iter().flatten();
        versions
            .find(|it| it.revision == revision && it.text.is_some())
            .cloned()
    }

    /// Takes in what a call has read from the server. Returns it as its watch
    /// would show it.
    pub(super) fn take_read(&mut self, key: &Key, text: Option<&[u8]>) -> Option<Seen> {
        let read = text.and_then(|text| {
            let header = Header::of(text).ok()?;
            self.take(key.shelf, &header, text, Source::Step).ok()?;

            let revision = header.revision()?;
            let is_it = |it: &&Seen| it.revision == revision;
            let latest = self.entries.get(key)?.seen.as_ref().filter(is_it).cloned();
            latest.or_else(|| self.seen(self.selection(key), &header, text, revision))
        });

        // An object without the label is one that no watch of it will report on.
        let entry = self.entries.get_mut(key)?;
        let is_settled = read.is_some() || (text.is_none() && entry.seen.is_none());
        entry.doubt = match std::mem::take(&mut entry.doubt) {
            _ if !is_settled => Doubt::UntilRead,
            Doubt::UntilRead | Doubt::Unknown => Doubt::None,
            other => other,
        };
        read
    }

    /// Sets what a follower knows, as a call has left it.
    pub(super) fn tell(&mut self, key: &Key, id: &str, concern: Concern, told: Told) {
        let concern = self.shared(concern);

        if let Some(follower) = self.follower(key, id, concern.role()) {
            follower.concern = concern;
            follower.is_called = true;
            follower.tell(told);
        }
    }

    /// Once no call is left, the set follows what the latest has named, and
    /// whatever has happened meanwhile is judged.
    pub(super) fn leave(&mut self, id: &SetId) {
        match self.sets.get_mut(id) {
            Some(set) if set.calls > 1 => return set.calls -= 1,
            Some(_) => {}
            None => return,
        }

        let followers = self.followers_of(id);
        for (key, role) in &followers {
            if !self.is_named(key, id, *role) {
                self.demote(key, id, *role);
            } else if let Some(entry) = self.entries.get_mut(key)
                && *role != Role::Owner(None)
                && (entry.doubt != Doubt::Unknown || *role == Role::Read)
            {
                let seen = entry.seen.clone();
                let follower = entry.follower(id, *role);
                if let Some(follower) = follower.filter(|it| matches!(it.told, Told::Nothing)) {
                    follower.tell(Told::of(seen));
                }
            }
        }

        let is_empty = self.is_empty(id);
        if let Some(set) = self.sets.get_mut(id) {
            set.calls = 0;
            if set.followed.is_empty() {
                self.sets.remove(id);
            } else if set.is_over || is_empty {
                self.disband(id);
            }
        }
        for (key, _) in &followers {
            self.review(key);
        }
    }
}
