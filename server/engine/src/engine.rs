//! The engine's public face.

use std::sync::Arc;
use std::time::Duration;

use applyd_api::v1::{
    ApplyError, ApplyRequest, ApplyResponse, DeleteRequest, DeleteResponse, ExtractRequest,
    ExtractResponse, FinalizeRequest, FinalizeResponse, PatchRequest, PatchResponse, WatchRequest,
    WatchResponse,
};
use applyd_manifest::Limits;
use jiff::Timestamp;
use tokio::sync::mpsc;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

use crate::account::{Account, Share};
use crate::cluster::{Cluster, Session};
use crate::events::{Outlet, Queued};
use crate::memory::Memory;
use crate::verbs::{self, Context, Turns};
use crate::watch::Watches;

/// What holds for every call.
#[derive(Clone, Debug)]
pub struct Settings {
    /// What one call may hold.
    pub limits: Limits,
    /// The memory for parsed objects and the work on them, over all calls.
    pub max_memory: usize,
    /// API requests in flight, over all calls.
    pub concurrency: usize,
    /// How long one attempt of one API request may take.
    pub request_timeout: Duration,
    /// How long a proven no-op may be skipped. Zero never skips.
    pub proof_ttl: Duration,
    /// How many objects are remembered.
    pub proof_capacity: usize,
    /// The memory for the text of watched objects, over all Watches.
    pub watch_memory: usize,
    /// The time of day. A simulation has its own.
    pub clock: fn() -> Timestamp,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            max_memory: 256 << 20,
            concurrency: 16,
            request_timeout: Duration::from_secs(30),
            proof_ttl: Duration::from_secs(30 * 60),
            proof_capacity: 50_000,
            watch_memory: 128 << 20,
            clock: Timestamp::now,
        }
    }
}

/// Carries out requests on one cluster. Clones share their caches and their
/// concurrency limit.
///
/// Dropping a verb's future stops its work. Each verb also watches its
/// deadline, so that a stream still ends with a Summary when time runs out.
#[derive(Clone)]
pub struct Engine {
    cluster: Arc<Cluster>,
    memory: Arc<Memory>,
    watches: Arc<Watches>,
    account: Arc<Account>,
    detached: TaskTracker,
    turns: Turns,
    limits: Limits,
    concurrency: usize,
}

impl Engine {
    /// Does no I/O. The engine owns retries, so `client` should have none.
    pub fn new(client: kube::Client, settings: Settings) -> Self {
        let concurrency = settings.concurrency.max(1);
        let watches = Arc::new(Watches::new(settings.watch_memory));
        let cluster = Cluster::new(
            client,
            concurrency,
            settings.request_timeout,
            settings.clock,
            Arc::<Watches>::clone(&watches),
        );
        let memory = Memory::new(settings.proof_capacity, settings.proof_ttl);

        Self {
            cluster: Arc::new(cluster),
            memory: Arc::new(memory),
            watches,
            account: Arc::new(Account::new(settings.max_memory)),
            detached: TaskTracker::new(),
            turns: Turns::default(),
            limits: settings.limits,
            concurrency,
        }
    }

    /// Applies manifests. The error is the refusal of the request, or else that
    /// of the Summary.
    pub async fn apply(
        &self,
        request: ApplyRequest,
        deadline: Instant,
        events: mpsc::Sender<Queued<ApplyResponse>>,
    ) -> Result<(), ApplyError> {
        let events = Outlet::new(events, &self.account);
        verbs::apply(&self.context(deadline), request, events).await
    }

    /// Deletes objects. The error is the refusal of the request, or else that
    /// of the Summary.
    pub async fn delete(
        &self,
        request: DeleteRequest,
        deadline: Instant,
        events: mpsc::Sender<Queued<DeleteResponse>>,
    ) -> Result<(), ApplyError> {
        let events = Outlet::new(events, &self.account);
        verbs::delete(&self.context(deadline), request, events).await
    }

    /// Removes an owner's sets. The error is the refusal of the request, or
    /// else that of the Summary.
    pub async fn finalize(
        &self,
        request: FinalizeRequest,
        deadline: Instant,
        events: mpsc::Sender<Queued<FinalizeResponse>>,
    ) -> Result<(), ApplyError> {
        let events = Outlet::new(events, &self.account);
        verbs::finalize(&self.context(deadline), request, events).await
    }

    /// Sends the events of a Watch until nobody receives them.
    pub async fn watch(
        &self,
        request: WatchRequest,
        events: mpsc::Sender<Queued<WatchResponse>>,
    ) -> Result<(), ApplyError> {
        let events = Outlet::new(events, &self.account);
        // Each step of it has a deadline of its own.
        verbs::watch(&self.context(Instant::now()), request, events).await
    }

    /// Patches one object.
    pub async fn patch(
        &self,
        request: PatchRequest,
        deadline: Instant,
    ) -> Result<PatchResponse, ApplyError> {
        let (context, request) = (self.context(deadline), Arc::new(request));
        let weight = verbs::weigh_patch(&context, &request).await?;

        let context = context.for_work(weight).await?;
        verbs::patch(&context, Arc::unwrap_or_clone(request)).await
    }

    /// Reads one manager's part of an object.
    pub async fn extract(
        &self,
        request: ExtractRequest,
        deadline: Instant,
    ) -> Result<ExtractResponse, ApplyError> {
        let context = self.context(deadline).for_work(0).await?;
        verbs::extract(&context.session, request).await
    }

    /// The API server's version, such as `v1.34.3`.
    pub async fn kubernetes_version(&self, deadline: Instant) -> Result<String, ApplyError> {
        Ok(self.context(deadline).session.version().await?)
    }

    /// Drops all that is remembered about the cluster.
    pub fn forget(&self) {
        self.cluster.forget();
        self.memory.clear();
        self.watches.forget();
    }

    /// Waits for the writes that outlive a dropped call: those of a migration
    /// and of a recreate.
    pub async fn settle(&self) {
        self.detached.close();
        self.detached.wait().await;
    }

    fn context(&self, deadline: Instant) -> Context {
        let share = Share::new(&self.account);

        Context {
            session: Session::new(Arc::clone(&self.cluster), share, deadline),
            evaluating: Arc::default(),
            memory: Arc::clone(&self.memory),
            watches: Arc::clone(&self.watches),
            visit: None,
            detached: self.detached.clone(),
            turns: self.turns.clone(),
            fence: None,
            limits: self.limits,
            concurrency: self.concurrency,
        }
    }
}
