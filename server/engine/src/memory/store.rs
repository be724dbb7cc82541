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
use super::sets::{Census, Censuses};

/// More managers than this, on one object and through one applyd, evict each
/// other.
const MANAGERS_PER_OBJECT: usize = 8;

/// What is known about one request for one object.
pub enum Known {
    Nothing,
    /// The manager last sent something else.
    Changed,
    /// It was sent before, and may or may not be a no-op now.
    Repeated,
    /// The proof may have expired.
    Proven(Arc<Proof>),
}

/// One manager's latest request for one object.
struct Record {
    manager: Digest,
    request: Digest,
    proof: Option<Arc<Proof>>,
}

pub struct Memory {
    objects: Mutex<LruCache<Digest, Vec<Record>>>,
    censuses: Censuses,
    ttl: Duration,
}

impl Memory {
    pub fn new(capacity: usize, ttl: Duration) -> Self {
        // Grown on demand: an idle sidecar should not pay for the full table.
        let capacity = NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN);
        let mut objects = LruCache::unbounded();
        objects.resize(capacity);

        Self {
            objects: Mutex::new(objects),
            censuses: Censuses::new(capacity),
            ttl,
        }
    }

    /// Whether anything may be skipped.
    pub fn is_on(&self) -> bool {
        !self.ttl.is_zero()
    }

    /// That of the manager's latest request, whichever that was.
    pub fn proof(&self, address: &Address, manager: &Manager) -> Option<Arc<Proof>> {
        self.with_record(address, manager, |record| record.proof.clone())?
    }

    /// Whether a list has shown this set to have no other members.
    pub fn has_census(&self, census: Census) -> bool {
        self.censuses.has(census)
    }

    pub fn record_census(&self, census: Census) {
        if let Some(expires) = self.expiry() {
            self.censuses.insert(census, expires);
        }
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
        self.censuses.clear();
    }

    /// For what is proven now. With jitter, the proofs of one call do not all
    /// run out in the same later one.
    pub(super) fn expiry(&self) -> Option<Instant> {
        Instant::now().checked_add(self.ttl.mul_f64(0.8 + fastrand::f64() / 5.0))
    }

    pub(super) fn look_up(&self, address: &Address, manager: &Manager, request: Digest) -> Known {
        let known = self.with_record(address, manager, |record| match &record.proof {
            _ if record.request != request => Known::Changed,
            Some(proof) => Known::Proven(Arc::clone(proof)),
            None => Known::Repeated,
        });

        known.unwrap_or(Known::Nothing)
    }

    /// Notes a manager's latest request, and whether it was a no-op.
    pub(super) fn record(
        &self,
        address: &Address,
        manager: &Manager,
        request: Digest,
        proof: Option<Proof>,
    ) {
        let record = Record {
            manager: manager_key(manager),
            request,
            proof: proof.map(Arc::new),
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
            if let Some(proof) = &mut record.proof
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
