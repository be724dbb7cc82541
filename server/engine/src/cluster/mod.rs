//! The API server: its requests, its refusals, and what it serves.

mod address;
mod cause;
mod discovery;
mod memo;
mod openapi;
mod refusal;
mod transport;
mod verbs;
mod watch;

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use applyd_merge::{Schema, SchemaSet};
use tokio::{sync::Semaphore, time::Instant};

use self::memo::Memo;
pub use self::{
    address::{Address, Collection, Resource},
    cause::{Cause, quoted_prefix},
    memo::Freshness,
    refusal::Refusal,
    verbs::{Deletion, Listing, PatchType, Write, Written},
    watch::Sighting,
};
use crate::identity::Kind;

/// The answer to one request.
pub type Answer<T> = Result<T, Box<Refusal>>;

/// What all calls share.
pub struct Cluster {
    client: kube::Client,
    /// First come, first served. Each call asks for at most as many as there are, so a small
    /// call waits for one round of a large one and not for all of it.
    permits: Semaphore,
    request_timeout: Duration,
    /// By the path of a group and version.
    resources: Memo<String, Arc<[Arc<Resource>]>>,
    /// By the path of a group and version.
    documents: Memo<String, Option<Arc<SchemaSet>>>,
    schemas: Memo<Kind, Schema>,
    /// By the name of a StorageClass: whether it waits for a consumer, if we may know.
    delayed_binding: Memo<String, Option<bool>>,
}

impl Cluster {
    pub fn new(client: kube::Client, concurrency: usize, request_timeout: Duration) -> Self {
        Self {
            client,
            permits: Semaphore::new(concurrency.min(Semaphore::MAX_PERMITS)),
            request_timeout,
            resources: Memo::default(),
            documents: Memo::default(),
            schemas: Memo::default(),
            delayed_binding: Memo::default(),
        }
    }

    pub fn forget(&self) {
        self.resources.clear();
        self.documents.clear();
        self.schemas.clear();
        self.delayed_binding.clear();
    }
}

/// One call's access to the cluster.
#[derive(Clone)]
pub struct Session {
    cluster: Arc<Cluster>,
    started: Instant,
    deadline: Instant,
    /// A request has used up its retries without any answer. The call's other requests then get
    /// one attempt each, until one is answered.
    unreachable: Arc<AtomicBool>,
}

impl Session {
    pub fn new(cluster: Arc<Cluster>, deadline: Instant) -> Self {
        Self {
            cluster,
            started: Instant::now(),
            deadline,
            unreachable: Arc::default(),
        }
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// For work that must finish even if the caller's time is up: it gets at least `grace`.
    pub fn with_grace(&self, grace: Duration) -> Self {
        Self::new(
            Arc::clone(&self.cluster),
            self.deadline.max(Instant::now() + grace),
        )
    }

    /// The namespace of applyd's credentials.
    pub fn default_namespace(&self) -> &str {
        self.cluster.client.default_namespace()
    }

    /// Nothing that was remembered before this call began.
    pub fn this_call(&self) -> Freshness {
        Freshness::Since(self.started)
    }
}
