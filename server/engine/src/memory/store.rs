//! The bounded table of requests and proofs.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use applyd_decide::address::Address;
use applyd_decide::digest::Digest;
use applyd_merge::Manager;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::proof::Proof;

/// More managers than this, on one object and through one applyd, evict each
/// other.
const MANAGERS_PER_OBJECT: usize = 8;

/// What is known about one request for one object.
pub enum Known {
    /// The manager last sent something else, or nothing.
    New,
    /// It was sent before, and may or may not be a no-op now.
    Repeated,
    Proven(Arc<Proof>),
}

/// One manager's latest request for one object.
struct Record {
    manager: Digest,
    request: Digest,
    /// With the time at which it expires.
    proof: Option<(Instant, Arc<Proof>)>,
}

pub struct Memory {
    objects: Mutex<LruCache<Digest, Vec<Record>>>,
    ttl: Duration,
}

impl Memory {
    pub fn new(capacity: usize, ttl: Duration) -> Self {
        // Grown on demand: an idle sidecar should not pay for the full table.
        let mut objects = LruCache::unbounded();
        objects.resize(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN));

        Self {
            objects: Mutex::new(objects),
            ttl,
        }
    }

    /// Whether a caller that has seen this version may need no read.
    pub fn is_proven_at(&self, address: &Address, manager: &Manager, version: &str) -> bool {
        let is_proven = |record: &mut Record| match &record.proof {
            Some((_, proof)) => proof.resource_version == version,
            None => false,
        };

        !version.is_empty() && self.with_record(address, manager, is_proven) == Some(true)
    }

    /// Drops the proofs about an object. To be called before it is written,
    /// since a cancelled call would never get to it afterwards.
    ///
    /// The requests stay known. Were they forgotten, two managers of one object
    /// would take turns at real writes for ever.
    pub fn invalidate(&self, address: &Address) {
        let object = object_key(address);

        if let Some(records) = self.objects.lock().peek_mut(&object) {
            records.iter_mut().for_each(|record| record.proof = None);
        }
    }

    pub fn clear(&self) {
        self.objects.lock().clear();
    }

    pub(super) fn look_up(&self, address: &Address, manager: &Manager, request: Digest) -> Known {
        let known = self.with_record(address, manager, |record| match &record.proof {
            _ if record.request != request => Known::New,
            Some((expires, it)) if Instant::now() < *expires => Known::Proven(Arc::clone(it)),
            _ => Known::Repeated,
        });

        known.unwrap_or(Known::New)
    }

    /// Notes a manager's latest request, and whether it was a no-op.
    pub(super) fn record(
        &self,
        address: &Address,
        manager: &Manager,
        request: Digest,
        proof: Option<Proof>,
    ) {
        // With jitter, the proofs of one call do not all run out in the same
        // later one.
        let ttl = self.ttl.mul_f64(0.8 + fastrand::f64() / 5.0);
        let record = Record {
            manager: manager_key(manager),
            request,
            proof: Instant::now().checked_add(ttl).zip(proof.map(Arc::new)),
        };
        let object = object_key(address);

        let mut objects = self.objects.lock();
        let records = objects.get_or_insert_mut(object, || Vec::with_capacity(1));
        records.retain(|other| other.manager != record.manager);
        records.truncate(MANAGERS_PER_OBJECT - 1);
        records.insert(0, record);
    }

    /// Moves a proof to a later version of the same object, without making it
    /// any younger.
    pub(super) fn advance(
        &self,
        address: &Address,
        manager: &Manager,
        old: &Arc<Proof>,
        new: Proof,
    ) {
        self.with_record(address, manager, |record| {
            if let Some((_, proof)) = &mut record.proof
                && Arc::ptr_eq(proof, old)
            {
                *proof = Arc::new(new);
            }
        });
    }

    fn with_record<T>(
        &self,
        address: &Address,
        manager: &Manager,
        read: impl FnOnce(&mut Record) -> T,
    ) -> Option<T> {
        let (object, manager) = (object_key(address), manager_key(manager));

        let mut objects = self.objects.lock();
        let mut records = objects.get_mut(&object)?.iter_mut();
        records.find(|record| record.manager == manager).map(read)
    }
}

fn object_key(address: &Address) -> Digest {
    let namespace = &address.collection.namespace;
    Digest::of(&(address.kind().group_kind(), namespace, &address.name))
}

fn manager_key(manager: &Manager) -> Digest {
    Digest::of(&(&manager.name, &manager.subresource))
}
