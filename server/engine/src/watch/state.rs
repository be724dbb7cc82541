//! All that one manager's Watch holds, and the steps that keep it consistent.
//!
//! - Each follower's key is among its set's `followed`.
//! - Each labelled member is followed by its set.
//! - An entry stays while it is followed or being written, even if its object is
//!   gone. So an earlier version that a call brings later is known to be earlier.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use applyd_api::v1::{Trigger, TriggerCause};
use applyd_decide::watch::{Concern, Role, Selection, Subject};
use tokio::sync::Notify;

use super::budget::Budget;
use super::entry::{Doubt, Entry, Follower, Key, Seen, SetId, Told};
use super::readers::Readers;
use super::shelves::{FeedState, Shelves};

/// What a call names, in order.
pub type Named = Vec<(Arc<Key>, Role)>;

#[derive(Default)]
pub struct Set {
    /// None until a parent or a call has said whose it is.
    pub subject: Option<Arc<Subject>>,
    pub followed: BTreeSet<Arc<Key>>,
    /// Calls at work on it. Its changes are judged once they are done.
    pub calls: u32,
    /// The number of the last call that had its turn, and what that named.
    pub latest: Option<(u64, Arc<Named>)>,
    /// The revision of its parent, or zero for none, at which every member was
    /// known. The watches of other kinds may lag behind any later one.
    pub vouched: u64,
    /// It is only the status of an owner.
    pub is_status: bool,
    /// It had a trigger, and no subject to send that to.
    pub is_owed: bool,
    /// It has just had a trigger, so the next one is not worth a request.
    pub is_triggered: bool,
    /// Its owner or parent has gone while a call was at work on it.
    pub is_over: bool,
    /// For calls that wait.
    pub changed: Arc<Notify>,
}

pub struct State {
    pub manager: String,
    pub(super) budget: Budget,
    pub shelves: Shelves,
    pub(super) entries: BTreeMap<Arc<Key>, Entry>,
    pub(super) sets: BTreeMap<SetId, Set>,
    pub(super) readers: Readers,
    /// The entries that may have something to be judged.
    pub(super) dirty: BTreeSet<Arc<Key>>,
    /// Sets whose last call had read an outdated version of something, again.
    pub(super) behind: BTreeSet<(SetId, Arc<Key>)>,
    /// Most objects share theirs with many others.
    pub(super) concerns: HashSet<Arc<Concern>>,
    counter: u64,
}

impl State {
    pub(super) fn new(manager: &str, budget: Budget) -> Self {
        Self {
            manager: manager.to_owned(),
            budget,
            shelves: Shelves::default(),
            entries: BTreeMap::new(),
            sets: BTreeMap::new(),
            readers: Readers::default(),
            dirty: BTreeSet::new(),
            behind: BTreeSet::new(),
            concerns: HashSet::new(),
            counter: 0,
        }
    }

    /// A number that is greater than all before it.
    pub(super) fn count(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    pub(super) fn selection(&self, key: &Key) -> Selection {
        self.shelves.all[key.shelf].selection
    }

    /// Makes the entry if there is none. Returns the key that all share.
    pub(super) fn enter(&mut self, key: Key) -> Arc<Key> {
        if let Some((shared, _)) = self.entries.get_key_value(&key) {
            return Arc::clone(shared);
        }

        let doubt = match self.selection(&key) {
            Selection::Unlabelled => Doubt::Unknown,
            Selection::Parents | Selection::Members => Doubt::None,
        };
        let entry = Entry {
            stamp: self.count(),
            doubt,
            ..Entry::default()
        };

        let key = Arc::new(key);
        self.entries.insert(Arc::clone(&key), entry);
        key
    }

    /// Makes the set if there is none. Returns the id that all share.
    pub(super) fn enter_set(&mut self, id: &str) -> SetId {
        if let Some((shared, _)) = self.sets.get_key_value(id) {
            return Arc::clone(shared);
        }

        let id = SetId::from(id);
        self.sets.insert(Arc::clone(&id), Set::default());
        id
    }

    pub(super) fn keys_in(&self, shelf: usize, namespace: &str) -> impl Iterator<Item = &Arc<Key>> {
        let from_there = self.entries.range(Key::new(shelf, namespace, "")..);
        let keys = from_there.map(|(key, _)| key);

        keys.take_while(move |key| key.is_in(shelf, namespace))
    }

    pub(super) fn shared(&mut self, concern: Concern) -> Arc<Concern> {
        if let Some(shared) = self.concerns.get(&concern) {
            return Arc::clone(shared);
        }

        let concern = Arc::new(concern);
        self.concerns.insert(Arc::clone(&concern));
        concern
    }

    /// Makes `seen` the latest of an entry. At least `steps` writes have led there.
    pub(super) fn put(&mut self, key: &Arc<Key>, revision: u64, seen: Option<Seen>, steps: u8) {
        let (stamp, selection) = (self.count(), self.selection(key));
        let Some(entry) = self.entries.get_mut(key) else {
            return;
        };
        (entry.revision, entry.stamp) = (revision, stamp);
        let before = std::mem::replace(&mut entry.seen, seen.clone());
        entry.settle_doubt();

        if before.is_some() || seen.is_some() {
            for follower in &mut entry.followers {
                follower.steps = follower.steps.saturating_add(steps);
                let Some(set) = self.sets.get(&follower.set) else {
                    continue;
                };

                set.changed.notify_waiters();
                if let (Some(subject), true) = (&set.subject, is_shown(follower.concern.role())) {
                    self.readers.add_member(&follower.set, subject, key);
                }
            }
        }

        if let Some(set) = seen.as_ref().and_then(|it| it.set.clone())
            && selection == Selection::Members
        {
            // One that no call has brought may be due to be pruned.
            let is_in_use = |it: &Set| it.calls > 0 || it.latest.is_some();
            let is_news = self.sets.get(&set).is_some_and(is_in_use);
            self.follow(key, &set, Role::Child, Told::of(seen.filter(|_| !is_news)));
        }
        self.review(key);
    }

    /// Adds a follower, unless there is one.
    pub(super) fn follow(&mut self, key: &Arc<Key>, id: &SetId, role: Role, told: Told) {
        let Some(Err(index)) = self.entries.get(key).map(|it| it.position(id, role)) else {
            return;
        };
        let follower = Follower {
            set: Arc::clone(id),
            concern: self.shared(Concern::plain(role)),
            told,
            is_called: false,
            is_muted: false,
            is_due: false,
            steps: 0,
            corrections: 0,
            turn: 0,
        };

        let set = self.sets.entry(Arc::clone(id)).or_default();
        set.followed.insert(Arc::clone(key));
        if let Some(entry) = self.entries.get_mut(key) {
            entry.followers.reserve_exact(1);
            entry.followers.insert(index, follower);

            if let (Some(subject), true) = (&set.subject, entry.seen.is_some() && is_shown(role)) {
                self.readers.add_member(id, subject, key);
            }
        }
    }

    pub(super) fn unfollow(&mut self, key: &Arc<Key>, id: &SetId, role: Role) {
        let (Some(entry), Some(set)) = (self.entries.get_mut(key), self.sets.get_mut(id)) else {
            return;
        };
        if let Ok(index) = entry.position(id, role) {
            entry.followers.remove(index);
        }

        if entry.roles(id).is_empty() {
            set.followed.remove(key);
        }
        if let (Some(subject), true) = (&set.subject, entry.seen.is_some() && is_shown(role)) {
            self.readers.add_member(id, subject, key);
        }
        if set.followed.is_empty() && set.calls == 0 {
            self.sets.remove(id);
        }

        let shelf = &self.shelves.all[key.shelf];
        let is_fed = !matches!(shelf.state(&key.namespace), Some(FeedState::Forbidden(_)));
        if entry.followers.is_empty() && entry.writes_underway == 0 && !(shelf.keeps_all && is_fed)
        {
            self.entries.remove(key);
        }
    }

    /// Ends a call's interest. The set goes on following what has its label.
    pub(super) fn demote(&mut self, key: &Arc<Key>, id: &SetId, role: Role) {
        let is_fed = !matches!(self.shelves.state(key), Some(FeedState::Forbidden(_)));
        let plain = self.shared(Concern::plain(role));
        let Some(entry) = self.entries.get_mut(key) else {
            return;
        };
        if !entry.is_in(id) || !is_fed {
            return self.unfollow(key, id, role);
        }

        let seen = entry.seen.clone();
        if let Some(follower) = entry.follower(id, role)
            && (follower.is_called || matches!(follower.told, Told::Nothing))
        {
            (follower.concern, follower.is_called) = (plain, false);
            follower.tell(Told::of(seen));
        }
        self.review(key);
    }

    /// Each follower of a set.
    pub(super) fn followers_of(&self, id: &str) -> Named {
        let mut followers = Vec::new();

        for key in self.sets.get(id).iter().flat_map(|set| &set.followed) {
            let roles = self.entries.get(key).map(|it| it.roles(id));
            followers.extend(roles.into_iter().flatten().map(|it| (Arc::clone(key), it)));
        }
        followers
    }

    /// Whether it has no parent, and nothing else that could trigger.
    pub(super) fn is_empty(&self, id: &str) -> bool {
        let is_needed = |(key, role): &(Arc<Key>, Role)| match role {
            Role::Owner(None) => false,
            Role::Parent => self.entries.get(key).is_some_and(|it| it.seen.is_some()),
            _ => true,
        };
        !self.followers_of(id).iter().any(is_needed)
    }

    /// For a set whose owner or parent has gone. No call may come to tidy up.
    pub(super) fn disband(&mut self, id: &SetId) {
        match self.sets.get_mut(id) {
            Some(set) if set.calls == 0 => (set.latest, set.is_over) = (None, false),
            Some(set) => return set.is_over = true,
            None => return,
        }

        for (key, role) in self.followers_of(id) {
            self.demote(&key, id, role);
        }
    }

    /// From now on, the deletion of a set's objects triggers nothing.
    pub(super) fn mute(&mut self, id: &str) {
        for (key, role) in self.followers_of(id) {
            if let Some(follower) = self.follower(&key, id, role) {
                follower.is_muted = true;
            }
        }
    }

    pub(super) fn follower(&mut self, key: &Key, set: &str, role: Role) -> Option<&mut Follower> {
        self.entries.get_mut(key)?.follower(set, role)
    }

    /// Has an entry judged if it needs that, and drops it if nothing needs it.
    pub(super) fn review(&mut self, key: &Arc<Key>) {
        let Some(entry) = self.entries.get(key) else {
            return;
        };
        let seen = entry.seen.as_ref();

        let is_idle = |it: &&Follower| self.sets.get(&it.set).is_some_and(|it| it.calls == 0);
        let has_news = entry
            .followers
            .iter()
            .filter(|it| it.has_news(seen))
            .any(|it| is_idle(&it));
        let has_to_shed = self.budget.is_exceeded() && seen.is_some_and(|it| it.text.is_some());
        let is_needed = !entry.followers.is_empty()
            || entry.writes_underway > 0
            || entry.doubt == Doubt::UntilRead;

        if has_news || has_to_shed {
            self.dirty.insert(Arc::clone(key));
        } else if seen.is_none() && !is_needed {
            self.entries.remove(key);
        }
    }

    /// `describe` adds to a trigger that names only the set.
    pub(super) fn trigger(
        &mut self,
        id: &SetId,
        cause: TriggerCause,
        describe: impl FnOnce(Trigger) -> Trigger,
    ) {
        let Some(set) = self.sets.get_mut(id) else {
            return;
        };

        match &set.subject {
            Some(subject) => {
                set.is_triggered |= cause != TriggerCause::Resync;
                let trigger = describe(subject.trigger(cause));
                self.readers.add_trigger(id, subject, &trigger);
            }
            None => set.is_owed = true,
        }
    }

    pub(super) fn resync(&mut self, id: &SetId) {
        self.trigger(id, TriggerCause::Resync, |trigger| trigger);
    }
}

/// Whether an object in this role gets Member events.
pub(super) fn is_shown(role: Role) -> bool {
    matches!(role, Role::Child | Role::Read)
}
