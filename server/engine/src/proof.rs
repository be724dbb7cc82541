//! What applyd remembers in order to skip applies that would change nothing.
//!
//! A first apply is not always a fixed point: a webhook may act on creation only. So only an
//! apply that the server has shown to be a no-op is a proof, and only for the very object that it
//! was shown on. Nothing in an object reveals a change of admission, schemas or RBAC; the age limit
//! bounds how long those go unnoticed.

use std::{
    hash::{Hash, Hasher},
    num::NonZeroUsize,
    sync::Arc,
    time::Duration,
};

use applyd_api::v1::Readiness;
use applyd_merge::Manager;
use lru::LruCache;
use parking_lot::Mutex;
use serde_json::Value;
use sha2::{Digest as _, Sha256};
use tokio::time::Instant;

use crate::{cluster::Address, object::entries_except, report::Conflict};

/// More managers than this, on one object and through one applyd, evict each other.
const MANAGERS_PER_OBJECT: usize = 8;

/// A collision-resistant hash, so that no value, secret or not, is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(value: &impl Hash) -> Self {
        let mut hasher = Sha256Hasher(Sha256::new());
        value.hash(&mut hasher);
        Self(hasher.0.finalize().into())
    }

    /// All of a live object that bears on an apply to `address`: its values and who owns them.
    pub fn of_live(live: &Value, address: &Address) -> Self {
        let without = |map, keys: &[&str]| entries_except(map, keys).collect::<Vec<_>>();
        let ignored: &[&str] = if address.ignores_status() {
            &["metadata", "status"]
        } else {
            &["metadata"]
        };
        let entries = live["metadata"]["managedFields"]
            .as_array()
            .into_iter()
            .flatten();
        let mut owners: Vec<[u8; 32]> = entries
            .filter(|entry| !(address.ignores_status() && entry["subresource"] == "status"))
            .map(|entry| Self::of(&without(entry, &["time"])).0)
            .collect();
        owners.sort_unstable();
        let metadata = without(
            &live["metadata"],
            &["resourceVersion", "generation", "managedFields"],
        );
        Self::of(&(without(live, ignored), metadata, owners))
    }
}

struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0
            .clone()
            .finalize()
            .first_chunk()
            .copied()
            .map_or(0, u64::from_le_bytes)
    }
}

/// A no-op, with what it takes to report it again.
#[derive(Clone)]
pub struct Proof {
    pub live: Digest,
    pub uid: String,
    pub resource_version: String,
    pub readiness: Readiness,
    pub warnings: Vec<String>,
    pub yielded: Vec<Conflict>,
}

/// What is known about one request for one object.
pub enum Recollection {
    /// The manager last sent something else, or nothing.
    New,
    /// It was sent before, and may or may not be a no-op now.
    Repeated,
    Proven(Arc<Proof>),
}

struct Record {
    manager: Digest,
    request: Digest,
    proof: Option<(Instant, Arc<Proof>)>,
}

pub struct Proofs {
    objects: Mutex<LruCache<Digest, Vec<Record>>>,
    ttl: Duration,
}

impl Proofs {
    pub fn new(capacity: usize, ttl: Duration) -> Self {
        // Grown on demand: an idle sidecar should not pay for the full table.
        let mut objects = LruCache::unbounded();
        objects.resize(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN));
        Self {
            objects: Mutex::new(objects),
            ttl,
        }
    }

    pub fn recall(&self, address: &Address, manager: &Manager, request: Digest) -> Recollection {
        self.with_record(address, manager, |record| match &record.proof {
            _ if record.request != request => Recollection::New,
            Some((expires, proof)) if Instant::now() < *expires => {
                Recollection::Proven(Arc::clone(proof))
            }
            _ => Recollection::Repeated,
        })
        .unwrap_or(Recollection::New)
    }

    /// Whether a caller that has seen this version may need no read.
    pub fn is_proven_at(
        &self,
        address: &Address,
        manager: &Manager,
        resource_version: &str,
    ) -> bool {
        let proven = |record: &mut Record| {
            record
                .proof
                .as_ref()
                .is_some_and(|(_, proof)| proof.resource_version == resource_version)
        };
        !resource_version.is_empty() && self.with_record(address, manager, proven).unwrap_or(false)
    }

    /// Notes a manager's latest request, and whether it was a no-op.
    pub fn record(
        &self,
        address: &Address,
        manager: &Manager,
        request: Digest,
        proof: Option<Proof>,
    ) {
        // Jitter, so that the proofs of one call do not all run out in the same later one.
        let expires = Instant::now().checked_add(self.ttl.mul_f64(0.8 + fastrand::f64() / 5.0));
        let (object, manager) = (object_key(address), manager_key(manager));
        let mut objects = self.objects.lock();
        let records = objects.get_or_insert_mut(object, || Vec::with_capacity(1));
        records.retain(|record| record.manager != manager);
        records.truncate(MANAGERS_PER_OBJECT - 1);
        records.insert(
            0,
            Record {
                manager,
                request,
                proof: expires.zip(proof.map(Arc::new)),
            },
        );
    }

    /// Moves a proof to a later version of the same object, without making it any younger.
    pub fn advance(&self, address: &Address, manager: &Manager, old: &Arc<Proof>, new: Proof) {
        self.with_record(address, manager, |record| {
            if let Some((_, proof)) = record
                .proof
                .as_mut()
                .filter(|(_, proof)| Arc::ptr_eq(proof, old))
            {
                *proof = Arc::new(new);
            }
        });
    }

    /// Drops the proofs about an object that is written. The requests stay known: were they
    /// forgotten, two managers of one object would take turns at real writes for ever.
    pub fn doubt(&self, address: &Address) {
        let object = object_key(address);
        for record in self.objects.lock().peek_mut(&object).into_iter().flatten() {
            record.proof = None;
        }
    }

    pub fn clear(&self) {
        self.objects.lock().clear();
    }

    fn with_record<T>(
        &self,
        address: &Address,
        manager: &Manager,
        read: impl FnOnce(&mut Record) -> T,
    ) -> Option<T> {
        let (object, manager) = (object_key(address), manager_key(manager));
        self.objects
            .lock()
            .get_mut(&object)?
            .iter_mut()
            .find(|record| record.manager == manager)
            .map(read)
    }
}

fn object_key(address: &Address) -> Digest {
    Digest::of(&(
        address.kind().group_kind(),
        &address.collection.namespace,
        &address.name,
    ))
}

fn manager_key(manager: &Manager) -> Digest {
    Digest::of(&(&manager.name, &manager.subresource))
}
