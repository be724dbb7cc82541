//! Remembering that a set has no members but those that a call names.
//!
//! Whoever adds a member writes the set's parent first. While that stays as it
//! is, the same call need not list anything: a list costs the API server as
//! much as its whole namespace.

use std::num::NonZeroUsize;

use applyd_decide::address::Address;
use applyd_decide::digest::Digest;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::Instant;

/// A version of a set's parent, with what a call names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Census {
    set: Digest,
    content: Digest,
}

impl Census {
    /// For more objects, a list of each kind is cheaper than a read of each.
    pub const MOST_NAMED: usize = 16;

    /// None for a set that is better listed.
    pub fn new(set: &str, parent: &Live, named: &[&Address]) -> Option<Self> {
        if named.len() > Self::MOST_NAMED {
            return None;
        }
        let names = named
            .iter()
            .map(|it| (&it.collection, &it.name, it.subresource));

        Some(Self {
            set: Digest::of(&set),
            content: Digest::of(&(
                parent.uid(),
                parent.resource_version(),
                Vec::from_iter(names),
            )),
        })
    }
}

/// By set, with the time at which each expires.
pub(super) struct Censuses(Mutex<LruCache<Digest, (Digest, Instant)>>);

impl Censuses {
    pub(super) fn new(capacity: NonZeroUsize) -> Self {
        let mut sets = LruCache::unbounded();
        sets.resize(capacity);
        Self(Mutex::new(sets))
    }

    pub(super) fn has(&self, census: Census) -> bool {
        let mut sets = self.0.lock();
        let known = sets.get(&census.set);

        known.is_some_and(|(content, expires)| {
            *content == census.content && Instant::now() < *expires
        })
    }

    pub(super) fn insert(&self, census: Census, expires: Instant) {
        self.0.lock().put(census.set, (census.content, expires));
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }
}
