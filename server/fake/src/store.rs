//! The objects.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use serde_json::Value;
use tokio::sync::watch;

use crate::history::{Event, History};
use crate::json::Dotted;
use crate::key::Key;
use crate::phrases::TOO_LARGE;
use crate::status::{Result, Status};
use crate::stored::Stored;

/// etcd's default limit on one request.
const MOST_OBJECT_BYTES: usize = 1536 * 1024;

#[derive(Default)]
pub struct Store {
    objects: BTreeMap<Key, Stored>,
    by_uid: HashMap<String, Key>,
    by_owner: Index,
    by_namespace: Index,
    /// Where an object has been removed.
    vacated: HashSet<Key>,
    pub history: History,
    /// The changes that the controllers have yet to see.
    unhandled: VecDeque<Event>,
    revision: Revision,
}

/// What a store holds, without its history.
#[derive(Clone, Default)]
pub struct Contents {
    objects: BTreeMap<Key, Stored>,
    vacated: HashSet<Key>,
}

struct Revision(watch::Sender<u64>);

impl Default for Revision {
    /// As in etcd, no object ever has the version 1, so that a client can send it to mean "only if absent".
    fn default() -> Self {
        Self(watch::Sender::new(1))
    }
}

impl Store {
    pub fn revision(&self) -> u64 {
        *self.revision.0.borrow()
    }

    /// Wakes its holder at each change.
    pub fn subscribe(&self) -> watch::Receiver<u64> {
        self.revision.0.subscribe()
    }

    pub fn get(&self, key: &Key) -> Option<Stored> {
        self.objects.get(key).cloned()
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.objects.keys()
    }

    pub fn list(&self, collection: &str, namespace: &str) -> impl Iterator<Item = (&Key, &Stored)> {
        let from = self.objects.range(Key::new(collection, namespace, "")..);
        from.take_while(move |(key, _)| key.is_in(collection, namespace))
    }

    /// What `list` gave at an earlier revision.
    pub fn list_at(
        &self,
        revision: u64,
        collection: &str,
        namespace: &str,
    ) -> Result<BTreeMap<Key, Stored>> {
        let mut objects: BTreeMap<_, _> = self
            .list(collection, namespace)
            .map(|(key, object)| (key.clone(), object.clone()))
            .collect();
        for event in self
            .history
            .since(revision)?
            .rev()
            .filter(|event| event.key.is_in(collection, namespace))
        {
            match &event.old {
                Some(old) => objects.insert(event.key.clone(), old.parse()?.into()),
                None => objects.remove(&event.key),
            };
        }
        Ok(objects)
    }

    pub fn with_uid(&self, uid: &str) -> Option<&Key> {
        self.by_uid.get(uid)
    }

    pub fn owned_by(&self, uid: &str) -> impl Iterator<Item = &Key> {
        self.by_owner.keys(uid)
    }

    pub fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = &Key> {
        self.by_namespace.keys(namespace)
    }

    /// Stores an object under a new resourceVersion.
    pub fn put(&mut self, key: Key, mut object: Value) -> Result<Stored> {
        object.set(
            "metadata.resourceVersion",
            (self.revision() + 1).to_string(),
        );
        let object = Stored::from(object);
        if object.json().0.len() > MOST_OBJECT_BYTES {
            return Err(Status::unclassified(format!(
                "the {TOO_LARGE} for storage, which takes 1.5 MiB"
            )));
        }
        let old = self.objects.insert(key.clone(), object.clone());
        self.record(key, old, Some(object.clone()));
        Ok(object)
    }

    pub fn remove(&mut self, key: &Key) {
        if let Some(old) = self.objects.remove(key) {
            self.vacated.insert(key.clone());
            self.record(key.clone(), Some(old), None);
        }
    }

    pub fn contents(&self) -> Contents {
        Contents {
            objects: self.objects.clone(),
            vacated: self.vacated.clone(),
        }
    }

    /// Touches only the objects that differ. Those get a new resourceVersion, since a watch cannot go back.
    pub fn restore(&mut self, Contents { objects, vacated }: Contents) {
        let is_kept = |key, now: &Value| {
            objects
                .get(key)
                .is_some_and(|then| then.at("metadata.uid") == now.at("metadata.uid"))
        };
        let gone = self.objects.iter().filter(|(key, now)| !is_kept(key, now));
        for key in gone.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.remove(&key);
        }

        for (key, then) in objects {
            if self
                .get(&key)
                .is_none_or(|now| !is_same_but_version(&now, &then))
            {
                // It was stored once, so it is not too large.
                let _ = self.put(key, then.into_value());
            }
        }
        self.vacated = vacated;
    }

    pub fn has_ever_held(&self, key: &Key) -> bool {
        self.objects.contains_key(key) || self.vacated.contains(key)
    }

    pub fn next_unhandled(&mut self) -> Option<Event> {
        self.unhandled.pop_front()
    }

    fn record(&mut self, key: Key, old: Option<Stored>, new: Option<Stored>) {
        if let Some(old) = &old {
            self.by_uid.remove(old.text("metadata.uid"));
            self.by_namespace.remove(&key.namespace, &key);
            owners(old).for_each(|owner| self.by_owner.remove(owner, &key));
        }
        if let Some(new) = &new {
            self.by_uid
                .insert(new.text("metadata.uid").to_owned(), key.clone());
            self.by_namespace.insert(&key.namespace, &key);
            owners(new).for_each(|owner| self.by_owner.insert(owner, &key));
        }
        self.revision.0.send_modify(|revision| *revision += 1);
        let revision = self.revision();
        let json = |version: &Option<Stored>| version.as_ref().map(|it| it.json().clone());
        self.history.push(Event {
            revision,
            key: key.clone(),
            old: json(&old),
            new: json(&new),
        });
        self.unhandled.push_back(Event {
            revision,
            key,
            old,
            new,
        });
    }
}

fn is_same_but_version(now: &Value, then: &Value) -> bool {
    let version = "metadata.resourceVersion";
    if now.at(version) == then.at(version) {
        return true;
    }

    let mut now = now.clone();
    now.copy_from(then, version);
    now == *then
}

/// It comes from fastrand's generator for this thread, so a seed repeats it.
pub fn new_uid() -> String {
    let bytes = fastrand::u128(..).to_be_bytes();
    uuid::Builder::from_random_bytes(bytes)
        .into_uuid()
        .to_string()
}

/// The uids of an object's owners.
pub fn owners(object: &Value) -> impl Iterator<Item = &str> {
    object
        .items("metadata.ownerReferences")
        .iter()
        .map(|reference| reference.text("uid"))
}

#[derive(Default)]
struct Index(HashMap<String, BTreeSet<Key>>);

impl Index {
    fn keys(&self, term: &str) -> impl Iterator<Item = &Key> + use<'_> {
        self.0.get(term).into_iter().flatten()
    }

    fn insert(&mut self, term: &str, key: &Key) {
        self.0
            .entry(term.to_owned())
            .or_default()
            .insert(key.clone());
    }

    fn remove(&mut self, term: &str, key: &Key) {
        if self
            .0
            .get_mut(term)
            .is_some_and(|keys| keys.remove(key) && keys.is_empty())
        {
            self.0.remove(term);
        }
    }
}
