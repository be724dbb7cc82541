//! Taking in what the feeds report, and what this sidecar writes.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use applyd_decide::address::{Address, Resource};
use applyd_decide::applyset::Inventory;
use applyd_decide::digest::Digest;
use applyd_decide::lease::Lease;
use applyd_decide::live::Live;
use applyd_decide::refusal::Refusal;
use applyd_decide::watch::{Role, Selection, Subject};

use super::entry::{Doubt, Entry, Follower, Key, Seen, SetId, Told};
use super::shelves::{Feed, FeedState};
use super::state::State;
use crate::cluster::{Aftermath, Answer, Header, parse_object};

/// A list that is being read, page by page.
#[derive(Default)]
pub struct List {
    /// The state's count when it began.
    start: u64,
    /// Also of what is of no interest yet, since a call may name it meanwhile.
    names: HashSet<Digest>,
}

/// Where a version comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// It is the next after the one before, as far as we know.
    Step,
    /// A list that began at this count. It overrules all that was known by then,
    /// even at a greater revision, as after a restore of etcd.
    List(u64),
}

impl State {
    /// An object that was added or modified.
    pub fn take_event(&mut self, feed: &Feed, header: &Header<'_>, text: &[u8]) -> Answer<()> {
        self.take(feed.shelf, header, text, Source::Step)
    }

    pub fn begin_list(&mut self) -> List {
        List {
            start: self.count(),
            names: HashSet::new(),
        }
    }

    pub fn take_listed(&mut self, feed: &Feed, list: &mut List, text: &[u8]) -> Answer<()> {
        let header = Header::of(text)?;

        list.names
            .insert(Digest::of(&(&*header.namespace, &*header.name)));
        self.take(feed.shelf, &header, text, Source::List(list.start))
    }

    pub fn take_deletion(&mut self, feed: &Feed, header: &Header<'_>) -> Answer<()> {
        let revision = revision(header)?;
        let key = Key::new(feed.shelf, &header.namespace, &header.name);

        if let Some((key, entry)) = self.entries.get_key_value(&key)
            && revision >= entry.revision
        {
            let key = Arc::clone(key);
            self.put(&key, revision, None, 1);
            self.note_departure(&key, &header.uid);
        }
        Ok(())
    }

    /// What a list as of `revision` did not have is gone, unless it is later.
    pub fn end_list(&mut self, feed: &Feed, list: &List, revision: u64) {
        let is_missed = |key: &&Arc<Key>| {
            let entry = &self.entries[*key];
            let is_listed = list
                .names
                .contains(&Digest::of(&(&*key.namespace, &*key.name)));
            !is_listed && (entry.stamp < list.start || entry.revision <= revision)
        };
        let missed = self
            .keys_in(feed.shelf, &feed.collection.namespace)
            .filter(is_missed);

        for key in missed.cloned().collect::<Vec<_>>() {
            let seen = self.entries.get(&key).and_then(|it| it.seen.clone());
            self.put(&key, revision, None, 2);

            if let Some(seen) = seen {
                self.note_departure(&key, &seen.uid);
            }
        }
    }

    pub(super) fn take(
        &mut self,
        shelf: usize,
        header: &Header<'_>,
        text: &[u8],
        source: Source,
    ) -> Answer<()> {
        let revision = revision(header)?;
        let key = Key::new(shelf, &header.namespace, &header.name);

        let known = self.entries.get(&key);
        let has_text = |it: &Entry| it.seen.as_ref().is_some_and(|it| it.text.is_some());
        let (is_news, steps) = match (known, source) {
            (None, _) if !self.is_of_interest(shelf, header) => return Ok(()),
            (None, _) => (true, 2),
            (Some(known), Source::List(start)) if known.stamp < start => {
                (known.revision != revision || known.seen.is_none(), 2)
            }
            (Some(known), Source::List(_)) => (revision > known.revision, 2),
            (Some(known), Source::Step) => {
                let is_back =
                    revision == known.revision && known.seen.is_some() && !has_text(known);
                (revision > known.revision || is_back, 1)
            }
        };

        if !is_news {
            return Ok(());
        }

        let parent = match self.selection(&key) {
            Selection::Parents => Some(parse_object(&self.shelves.all[shelf].resource.kind, text)?),
            _ => None,
        };
        let is_ours = |it: &serde_json::Value| it["data"]["fieldManager"] == self.manager;
        if !self.entries.contains_key(&key) && parent.as_ref().is_some_and(|it| !is_ours(it)) {
            return Ok(());
        }

        let seen = self.seen(self.selection(&key), header, text, revision);
        let key = self.enter(key);
        self.put(&key, revision, seen, steps);
        if let Some(parent) = parent {
            self.learn_set(&key, &parent.into(), source);
        }
        Ok(())
    }

    fn is_of_interest(&self, shelf: usize, header: &Header<'_>) -> bool {
        let shelf = &self.shelves.all[shelf];
        let is_in_known_set = || {
            header
                .part_of()
                .is_some_and(|it| self.sets.contains_key(it))
        };

        match shelf.selection {
            Selection::Parents => header.parent_of().is_some(),
            Selection::Members => header.has_manager(&self.manager) || is_in_known_set(),
            // After a restart, this is all that tells a retained object.
            Selection::Unlabelled => {
                shelf.keeps_all || (header.has_manager(&self.manager) && header.part_of().is_none())
            }
        }
    }

    /// None if the watch of this selection would not show it.
    pub(super) fn seen(
        &self,
        selection: Selection,
        header: &Header<'_>,
        text: &[u8],
        revision: u64,
    ) -> Option<Seen> {
        let set = match selection {
            Selection::Parents => Some(header.parent_of()?),
            Selection::Members => Some(header.part_of()?),
            Selection::Unlabelled => None,
        };
        let shared = |id| match self.sets.get_key_value(id) {
            Some((shared, _)) => Arc::clone(shared),
            None => SetId::from(id),
        };

        Some(Seen {
            uid: Arc::from(&*header.uid),
            revision,
            is_terminating: header.deletion_timestamp.is_some(),
            set: set.map(shared),
            text: Some(self.budget.keep(text)),
        })
    }

    fn learn_set(&mut self, key: &Arc<Key>, parent: &Live, source: Source) {
        let Some((id, subject)) = Subject::of_parent(parent, &self.manager) else {
            return;
        };
        self.want_members(&key.namespace, parent);
        let is_new = self.sets.get(id).is_none_or(|it| it.subject.is_none());
        let id = self.enter_set(id);

        let Some(seen) = self.entries.get(key).and_then(|it| it.seen.clone()) else {
            return;
        };
        let Some(set) = self.sets.get_mut(&id) else {
            return;
        };
        if set.calls > 0 {
            return self.follow(key, &id, Role::Parent, Told::Nothing);
        }

        // What happened in a gap cannot be told from the lists alone.
        let is_listed = matches!(source, Source::List(_));
        let is_owed = std::mem::take(&mut set.is_owed) || is_listed;
        if is_new && is_listed {
            set.vouched = seen.revision;
        }
        if set.subject.as_deref() != Some(&subject) {
            set.subject = Some(Arc::new(subject));
        }

        self.follow(key, &id, Role::Parent, Told::of(Some(seen)));
        self.mute_announced(&id, &Lease::of(Some(parent)));
        if is_new {
            self.introduce(&id);
        }
        if is_owed {
            self.resync(&id);
        }
    }

    fn want_members(&mut self, home: &str, parent: &Live) {
        let inventory = Inventory::from_annotations(&parent["metadata"]["annotations"]);

        for (group, kind) in &inventory.kinds {
            for namespace in inventory
                .namespaces
                .iter()
                .map(String::as_str)
                .chain([home])
            {
                self.shelves
                    .want_kind((group, kind), Selection::Members, namespace);
            }
        }
    }

    /// These are the deletes of another sidecar's prune.
    fn mute_announced(&mut self, id: &SetId, lease: &Lease) {
        if !lease.has_announcements() {
            return;
        }

        for (key, role) in self.followers_of(id) {
            if let Some(follower) = self.follower(&key, id, role)
                && !follower.is_called
                && follower
                    .told
                    .seen()
                    .is_some_and(|it| lease.announces(&it.uid))
            {
                follower.is_muted = true;
            }
        }
    }

    /// The sets of an owner that has gone have nobody to trigger.
    fn note_departure(&mut self, key: &Key, uid: &str) {
        let followers = self
            .entries
            .get(key)
            .into_iter()
            .flat_map(|it| &it.followers);
        let is_owned = |it: &&Follower| {
            let subject = self.sets.get(&it.set).and_then(|it| it.subject.as_ref());
            let owner = subject.and_then(|it| it.owner.as_ref());
            matches!(it.concern.role(), Role::Owner(_)) && owner.is_some_and(|it| it.uid == uid)
        };

        let sets = followers.filter(is_owned).map(|it| Arc::clone(&it.set));
        for id in sets.collect::<BTreeSet<_>>() {
            self.mute(&id);
            self.disband(&id);
        }
    }

    /// Takes what discovery has said of a kind. Says whether that settles it.
    pub fn resolve(
        &mut self,
        kind: (String, String),
        to: Result<Option<Arc<Resource>>, String>,
    ) -> bool {
        self.readers.wake_after(|_| {});
        self.shelves.resolve(kind, to)
    }

    /// `was_listed` says that the state follows a list.
    pub fn set_state(&mut self, feed: &Feed, state: FeedState, was_listed: bool) {
        let Some(before) = self.shelves.set_state(feed, state.clone()) else {
            return;
        };
        let is_sound = |it: &FeedState| matches!(it, FeedState::Live | FeedState::Resuming);
        let is_forbidden = |it: &FeedState| matches!(it, FeedState::Forbidden(_));

        // Their callers were told that they need not poll.
        if is_forbidden(&state) && !is_forbidden(&before) && before != FeedState::Starting {
            self.resync_all_in(feed);
        }

        let is_change = before != state && !(is_sound(&before) && is_sound(&state));
        let has_caught_up = was_listed
            && state == FeedState::Live
            && before != FeedState::Starting
            && !self.shelves.have_gap();
        self.readers.wake_after(|reader| {
            reader.owes_health |= is_change;
            reader.owes_synced |= has_caught_up;
        });
    }

    /// For a kind whose schema has changed, and with it perhaps what each of its
    /// objects reads as. Returns their addresses.
    pub fn redefine(&mut self, feed: &Feed) -> Vec<Address> {
        self.resync_all_in(feed);
        let keys = self.keys_in(feed.shelf, &feed.collection.namespace);
        let keys: Vec<_> = keys.cloned().collect();

        for key in &keys {
            if let Some(entry) = self.entries.get_mut(key) {
                (entry.revision, entry.doubt) = (0, Doubt::UntilRead);
            }
        }
        let shelf = &self.shelves.all[feed.shelf];
        keys.iter().map(|key| shelf.address(key)).collect()
    }

    /// For a kind or version that is no longer served. A call that names it
    /// starts another feed.
    pub fn abandon(&mut self, feed: &Feed) {
        self.resync_all_in(feed);
        let keys = self.keys_in(feed.shelf, &feed.collection.namespace);

        for key in keys.cloned().collect::<Vec<_>>() {
            let followers = self.entries[&key].followers.iter();
            let followers = followers.map(|it| (Arc::clone(&it.set), it.concern.role()));

            for (set, role) in followers.collect::<Vec<_>>() {
                self.unfollow(&key, &set, role);
            }
            self.entries.remove(&key);
        }

        self.shelves.all[feed.shelf].stop(&feed.collection.namespace);
        self.readers.wake_after(|reader| reader.owes_health = true);
    }

    fn resync_all_in(&mut self, feed: &Feed) {
        let keys = self.keys_in(feed.shelf, &feed.collection.namespace);
        let present = keys
            .map(|key| &self.entries[key])
            .filter(|it| it.seen.is_some());

        let followers = present.flat_map(|it| &it.followers);
        let followers = followers.filter(|it| it.concern.role() != Role::Owner(None));
        for set in followers
            .map(|it| Arc::clone(&it.set))
            .collect::<BTreeSet<_>>()
        {
            self.resync(&set);
        }
    }

    /// The entries that a write to `address` bears on. They answer no read until
    /// it has ended.
    pub(super) fn begin_write(&mut self, address: &Address) -> Vec<Arc<Key>> {
        let namespace = &address.collection.namespace;
        let shelves = self.shelves.of_kind(address.kind().group_kind());
        let shelves = shelves.filter(|(_, shelf)| shelf.state(namespace).is_some());

        let keys = shelves.map(|(index, _)| Key::new(index, namespace, &address.name));
        let keys: Vec<_> = keys.collect();
        let keys: Vec<_> = keys.into_iter().map(|key| self.enter(key)).collect();
        for key in &keys {
            if let Some(entry) = self.entries.get_mut(key) {
                entry.writes_underway += 1;
            }
        }
        keys
    }

    pub(super) fn end_write(
        &mut self,
        key: &Arc<Key>,
        address: &Address,
        aftermath: Aftermath<'_>,
    ) {
        let doubt = self.take_written(key, address, aftermath);
        let Some(entry) = self.entries.get_mut(key) else {
            return;
        };
        entry.writes_underway = entry.writes_underway.saturating_sub(1);

        if doubt != Doubt::None && entry.doubt != Doubt::UntilRead {
            entry.doubt = doubt;
            entry.settle_doubt();
        }

        // The write was another manager's, or to an object that no set has.
        let shelf = &self.shelves.all[key.shelf];
        let is_needless = shelf.selection == Selection::Unlabelled && !shelf.keeps_all;
        if is_needless && entry.followers.is_empty() && entry.writes_underway == 0 {
            self.entries.remove(key);
        }
        self.review(key);
    }

    fn take_written(&mut self, key: &Key, address: &Address, aftermath: Aftermath<'_>) -> Doubt {
        let (Aftermath::Stored(text) | Aftermath::Changed(text)) = aftermath else {
            return match aftermath {
                Aftermath::Deleted(uid) => Doubt::Deleted(uid.into()),
                Aftermath::Doubt => Doubt::UntilRead,
                _ => Doubt::None,
            };
        };
        let Some((header, revision)) = Header::of(text)
            .ok()
            .and_then(|header| header.revision().map(|it| (header, it)))
        else {
            return Doubt::UntilRead;
        };

        let is_of_interest = self.is_of_interest(key.shelf, &header);
        let is_whole = matches!(aftermath, Aftermath::Stored(_))
            && self.shelves.all[key.shelf].resource.kind == *address.kind();
        let Some(entry) = self.entries.get_mut(key) else {
            return Doubt::None;
        };
        entry.written = revision;

        if entry.seen.is_none() && entry.followers.is_empty() && !is_of_interest {
            return Doubt::None;
        }
        if !is_whole || self.take(key.shelf, &header, text, Source::Step).is_err() {
            return Doubt::Behind(revision);
        }
        Doubt::None
    }
}

/// Without numbers, a late version could not be told from news.
fn revision(header: &Header<'_>) -> Answer<u64> {
    let message = "its resourceVersions are not numbers, so applyd cannot follow it";
    header
        .revision()
        .ok_or_else(|| Refusal::new(405, message).into())
}
