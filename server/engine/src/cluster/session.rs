//! What all calls share of the cluster, and what each has for itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use applyd_decide::address::Resource;
use applyd_decide::digest::Digest;
use applyd_decide::identity::Kind;
use applyd_merge::{Schema, SchemaSet};
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::cache::{Cache, Freshness};
use super::vouching::{Vouched, Voucher};
use super::witness::Witness;
use crate::account::{Share, Work};

pub struct Cluster {
    pub(super) client: kube::Client,
    /// First come, first served. Each call asks for at most as many as there
    /// are, so a small call waits for one round of a large one and not for all.
    pub(super) permits: Semaphore,
    pub(super) request_timeout: Duration,
    clock: fn() -> Timestamp,
    pub(super) witness: Arc<dyn Witness>,
    pub(super) vouched: Vouched,
    /// By the path of a group and version.
    pub(super) resources: Cache<String, Arc<[Arc<Resource>]>>,
    /// By the path of a group and version, with the digest of their text.
    pub(super) documents: Cache<String, Option<(Digest, Arc<SchemaSet>)>>,
    pub(super) schemas: Cache<Kind, Schema>,
    /// Whether a kind that its URL no longer serves is served at another.
    pub(super) moved: Cache<Kind, bool>,
    /// Whether each StorageClass waits for a consumer, if we may know.
    pub(super) delayed_binding: Cache<String, Option<bool>>,
}

impl Cluster {
    pub fn new(
        client: kube::Client,
        concurrency: usize,
        request_timeout: Duration,
        clock: fn() -> Timestamp,
        witness: Arc<dyn Witness>,
    ) -> Self {
        Self {
            client,
            permits: Semaphore::new(concurrency.min(Semaphore::MAX_PERMITS)),
            request_timeout,
            clock,
            witness,
            vouched: Vouched::default(),
            resources: Cache::default(),
            documents: Cache::default(),
            schemas: Cache::default(),
            moved: Cache::default(),
            delayed_binding: Cache::default(),
        }
    }

    pub fn forget(&self) {
        self.resources.clear();
        self.documents.clear();
        self.schemas.clear();
        self.moved.clear();
        self.delayed_binding.clear();
    }
}

/// One call's access to the cluster.
#[derive(Clone)]
pub struct Session {
    pub(super) cluster: Arc<Cluster>,
    started: Instant,
    deadline: Instant,
    /// A request has used up its retries without any answer. The call's other
    /// requests then get one attempt each, until one is answered.
    pub(super) unreachable: Arc<AtomicBool>,
    pub(super) share: Arc<Share>,
    /// Covers the replies, in a session for work on one object.
    pub(super) work: Option<Arc<Work>>,
    /// An apply got no answer, so it may yet create its object.
    pub(super) unanswered_apply: Arc<AtomicBool>,
    /// No attempt begins later than this.
    pub(super) last_start: Instant,
}

impl Session {
    pub fn new(cluster: Arc<Cluster>, share: Arc<Share>, deadline: Instant) -> Self {
        Self {
            cluster,
            started: Instant::now(),
            deadline,
            unreachable: Arc::default(),
            share,
            work: None,
            unanswered_apply: Arc::default(),
            last_start: deadline,
        }
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// The time of day.
    pub fn now(&self) -> Timestamp {
        (self.cluster.clock)()
    }

    /// For work that must finish even if the caller's time is up.
    pub fn with_grace(&self, at_least: Duration) -> Self {
        let deadline = self.deadline.max(Instant::now() + at_least);

        Self {
            unanswered_apply: Arc::clone(&self.unanswered_apply),
            work: self.work.clone(),
            ..Self::new(Arc::clone(&self.cluster), Arc::clone(&self.share), deadline)
        }
    }

    /// For one step of work that has no end, which shares nothing with the last.
    pub fn anew(&self, limit: Duration) -> Self {
        let (cluster, deadline) = (Arc::clone(&self.cluster), Instant::now() + limit);
        Self::new(cluster, self.share.another(), deadline)
    }

    /// For whoever has a watch of this kind open.
    pub fn vouch_for(&self, kind: &Kind) -> Voucher {
        self.cluster.vouched.add(kind)
    }

    /// For a write that may not be sent, or sent again, after `last_start`.
    pub fn sending_until(&self, last_start: Instant) -> Self {
        Self {
            last_start: last_start.min(self.last_start),
            ..self.clone()
        }
    }

    pub fn has_unanswered_apply(&self) -> bool {
        self.unanswered_apply.load(Ordering::Relaxed)
    }

    /// The namespace of applyd's credentials.
    pub fn default_namespace(&self) -> &str {
        self.cluster.client.default_namespace()
    }

    /// Nothing that was cached before this call began.
    pub fn this_call(&self) -> Freshness {
        Freshness::Since(self.started)
    }
}
