//! The gRPC services, whatever they are served on.

mod admission;
mod apply;
mod call;
mod deadline;
mod fake;
mod record;
mod reflection;

use std::time::Duration;

use applyd_api::{
    fake::v1::fake_service_server::FakeServiceServer, v1::apply_service_server::ApplyServiceServer,
};
use applyd_engine::Engine;
use applyd_fake::Fake;
use tokio::time::timeout;
use tonic::service::Routes;

use self::{
    admission::{Admission, Budget},
    call::Calls,
    fake::FakeControl,
};
use crate::cluster::Cluster;

/// How long a stop waits for the engine to undo or finish the writes of calls that it had to cut.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(5);

/// What the services can be told.
#[derive(Debug)]
pub struct Settings {
    pub engine: applyd_engine::Settings,
    /// Bytes of requests that all calls together may hold.
    pub max_bytes_in_flight: usize,
    /// For a call that brings no deadline. Its wait comes on top.
    pub default_deadline: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            engine: applyd_engine::Settings::default(),
            max_bytes_in_flight: 80 << 20,
            default_deadline: Duration::from_secs(5 * 60),
        }
    }
}

/// applyd's API over one cluster.
#[derive(Clone)]
pub struct Api {
    engine: Engine,
    fake: Option<Fake>,
    budget: Budget,
    calls: Calls,
}

impl Api {
    /// Sends nothing to the cluster.
    pub fn new(cluster: Cluster, settings: Settings) -> Self {
        let budget = Budget::new(settings.engine.limits, settings.max_bytes_in_flight);
        let engine = Engine::new(cluster.client, settings.engine);

        Self {
            calls: Calls::new(settings.default_deadline),
            fake: cluster.fake,
            engine,
            budget,
        }
    }

    /// ApplyService, and on the fake also FakeService.
    pub fn routes(&self) -> Routes {
        // Admission has refused what is too large, with an error that clients understand.
        let server = ApplyServiceServer::new(self.clone()).max_decoding_message_size(usize::MAX);
        let routes = Routes::new(Admission {
            inner: server,
            budget: self.budget.clone(),
        });
        match self.fake.clone() {
            Some(fake) => routes.add_service(FakeServiceServer::new(FakeControl {
                fake,
                engine: self.engine.clone(),
            })),
            None => routes,
        }
    }

    /// The same with reflection, in both of its versions.
    pub fn routes_with_reflection(&self) -> anyhow::Result<Routes> {
        let files = reflection::files(self.fake.as_ref())?;
        Ok(self
            .routes()
            .add_service(reflection::builder(files.clone()).build_v1()?)
            .add_service(reflection::builder(files).build_v1alpha()?))
    }

    /// Lets the calls in flight finish within the limit, and then ends the rest as UNAVAILABLE.
    pub async fn drain(&self, limit: Duration) {
        if timeout(limit, self.calls.finished()).await.is_err() {
            tracing::warn!(
                calls = self.calls.count(),
                "ending the calls that outlasted --drain-timeout"
            );
        }
        self.calls.cut().await;
        if timeout(SETTLE_TIMEOUT, self.engine.settle()).await.is_err() {
            tracing::warn!(
                "a migration or recreate is left unfinished; the same call will finish it"
            );
        }
    }
}
