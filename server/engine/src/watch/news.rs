//! What a stream sends next.

use std::collections::{BTreeMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use applyd_api::v1::{KindHealth, Member, Trigger, TriggerCause};
use applyd_decide::address::Collection;
use applyd_decide::identity::Kind;
use applyd_decide::request::WatchOptions;
use applyd_decide::watch::{News, Selection, Subject};
use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};

use super::entry::{Key, SetId};
use super::readers::{Phase, Reader, Subjects};
use super::state::{State, is_shown};

/// Health lists every feed, and thousands of those can change at once.
const HEALTH_PAUSE: SignedDuration = SignedDuration::from_millis(900);

/// An event, before it is bounded.
pub enum Outgoing {
    Synced,
    Trigger(Box<Trigger>),
    Health(Vec<KindHealth>),
    /// With the object, if it is held.
    Member(Box<Member>, Option<(Kind, Bytes)>),
}

impl State {
    /// `fallback` is the namespace to watch if all are wanted and forbidden.
    pub(super) fn add_reader(&mut self, reader: Reader, fallback: &str) -> u64 {
        let WatchOptions {
            namespaces,
            owner_kind,
            ..
        } = &reader.options;
        self.shelves.is_wide |= namespaces.is_empty();

        let namespaces = namespaces.iter().map(String::as_str);
        for namespace in namespaces.chain(reader.options.namespaces.is_empty().then_some(fallback))
        {
            self.shelves.scope.insert(namespace.to_owned());
            let parents = Collection::config_maps(namespace);
            self.shelves.want(&parents, Selection::Parents);

            if let Some((group, kind)) = owner_kind {
                self.shelves
                    .want_kind((group, kind), Selection::Unlabelled, namespace);
            }
        }

        let number = self.count();
        self.readers.0.insert(number, reader);
        number
    }

    /// Queues a Member event for each object of a set.
    pub(super) fn introduce(&mut self, id: &SetId) {
        let Some(subject) = self.sets.get(id).and_then(|it| it.subject.clone()) else {
            return;
        };

        for key in self.shown_by(id) {
            self.readers.add_member(id, &subject, &key);
        }
    }

    fn shown_by(&self, id: &str) -> Vec<Arc<Key>> {
        let is_present = |key: &Key| self.entries.get(key).is_some_and(|it| it.seen.is_some());

        let followers = self.followers_of(id).into_iter();
        let shown = followers.filter(|(key, role)| is_shown(*role) && is_present(key));
        shown.map(|(key, _)| key).collect()
    }

    pub(super) fn next_event(&mut self, number: u64, now: Timestamp) -> Option<Outgoing> {
        let mut reader = self.readers.0.remove(&number)?;
        let event = self.next_for(&mut reader, now);

        self.readers.0.insert(number, reader);
        event
    }

    fn next_for(&self, reader: &mut Reader, now: Timestamp) -> Option<Outgoing> {
        if reader.phase == Phase::Waiting {
            if !self.shelves.have_started() {
                return None;
            }
            reader.phase = Phase::Introduced;

            let subjects = self.subjects(&reader.options).into_iter();
            for (id, subject) in subjects.filter(|_| reader.options.members) {
                for key in self.shown_by(&id) {
                    reader.outbox.add_member(&id, &subject, key);
                }
            }
        }

        if reader.phase == Phase::Synced {
            if take(&mut reader.owes_synced) {
                return Some(Outgoing::Synced);
            }

            let is_recent = |sent| now.duration_since(sent).abs() < HEALTH_PAUSE;
            if !reader.health_sent.is_some_and(is_recent) && take(&mut reader.owes_health) {
                reader.health_sent = Some(now);
                return Some(Outgoing::Health(self.shelves.health()));
            }
        }

        match reader.outbox.next(now) {
            Some(News::Trigger(trigger)) => Some(Outgoing::Trigger(trigger)),
            Some(News::Member(id, subject, key)) => Some(self.member(&id, &subject, &key)),
            None if reader.phase == Phase::Introduced => {
                self.begin(reader);
                Some(Outgoing::Synced)
            }
            None => None,
        }
    }

    /// Nothing says what the reader has missed, so every set gets a trigger.
    fn begin(&self, reader: &mut Reader) {
        (reader.phase, reader.owes_synced, reader.owes_health) = (Phase::Synced, false, true);
        if reader.options.skip_initial_resync {
            return;
        }

        let mut subjects = take(&mut reader.former_sets);
        subjects.extend(self.subjects(&reader.options));
        subjects.extend(self.owners_without_set(&reader.options, &subjects));
        for (id, subject) in subjects {
            let trigger = subject.trigger(TriggerCause::Resync);
            reader.outbox.add_trigger(&id, &subject, trigger);
        }
    }

    /// Those that a stream has heard of, or is still to.
    pub(super) fn sets_of(&self, number: u64) -> Subjects {
        let Some(reader) = self.readers.0.get(&number) else {
            return Vec::new();
        };

        let mut sets = BTreeMap::from_iter(reader.former_sets.iter().cloned());
        sets.extend(self.subjects(&reader.options));
        sets.into_iter().collect()
    }

    fn subjects(&self, options: &WatchOptions) -> Subjects {
        let sets = self.sets.iter().filter(|(_, set)| !set.is_status);
        let subjects = sets.filter_map(|(id, set)| Some((Arc::clone(id), set.subject.clone()?)));

        subjects
            .filter(|(_, it)| it.is_covered_by(options))
            .collect()
    }

    /// A call that only retains leaves no parent by which to find its owner.
    fn owners_without_set(
        &self,
        options: &WatchOptions,
        subjects: &[(SetId, Arc<Subject>)],
    ) -> Subjects {
        let Some((group, kind)) = &options.owner_kind else {
            return Vec::new();
        };
        let owners = subjects.iter().filter_map(|(_, it)| it.owner.as_ref());
        let mut known: HashSet<&str> = owners.map(|it| it.uid.as_str()).collect();
        let mut found = Vec::new();

        for (index, shelf) in self.shelves.of_kind((group, kind)) {
            for key in self.keys_in(index, "").filter(|_| shelf.keeps_all) {
                if let Some(seen) = &self.entries[key].seen
                    && known.insert(&seen.uid)
                {
                    let subject = Subject::of_owner(&shelf.address(key).to_name(), &seen.uid);
                    found.push((Arc::clone(&seen.uid), Arc::new(subject)));
                }
            }
        }
        found.retain(|(_, it)| it.is_covered_by(options));
        found
    }

    fn member(&self, id: &str, subject: &Subject, key: &Key) -> Outgoing {
        let shelf = &self.shelves.all[key.shelf];
        let shown = |key: &Key| {
            let entry = self.entries.get(key)?;
            let is_followed = entry.roles(id).into_iter().any(is_shown);
            entry.seen.as_ref().filter(|_| is_followed)
        };

        // An object that comes to be retained, or ceases to be, changes shelves.
        let same_kind = self.shelves.of_kind(shelf.resource.kind.group_kind());
        let others = same_kind.filter(|(_, it)| it.resource == shelf.resource);
        let versions = others.filter_map(|(shelf, _)| {
            shown(&Key {
                shelf,
                ..key.clone()
            })
        });
        let seen = versions.max_by_key(|it| it.revision);

        let mut object = shelf.address(key).to_name().reference(None);
        if let Some(seen) = seen {
            (object.uid, object.resource_version) =
                (seen.uid.to_string(), seen.revision.to_string());
        }
        let member = Member {
            object: Some(object),
            object_json: String::new(),
            deleted: seen.is_none(),
            owner: subject.owner.clone(),
            set_name: subject.set_name.clone(),
        };

        let text = seen.and_then(|it| Some(it.text.as_ref()?.unpack()));
        Outgoing::Member(
            Box::new(member),
            text.map(|it| (shelf.resource.kind.clone(), it)),
        )
    }
}
