//! The cluster that applyd writes to: a real one or the embedded fake, behind the same layers.

mod authorization;
mod certificates;
mod credentials;
mod kubeconfig;
mod link;
mod observe;
mod plugin;
mod proxy;
mod renewal;
mod transport;

use std::{sync::Arc, time::Duration};

use applyd_fake::Fake;
use kube::client::ClientBuilder;

pub use self::credentials::Credentials;
use self::{link::Source, renewal::Renewing};

/// A credential plugin gets as long as this many requests. It may make several, or wait for a login.
const PLUGIN_REQUESTS: u32 = 6;

/// A client for the cluster, and the fake behind it if there is one.
pub struct Cluster {
    pub client: kube::Client,
    pub fake: Option<Fake>,
}

impl Cluster {
    pub fn fake(fake: Fake) -> Self {
        let client = ClientBuilder::new(fake.clone(), "default")
            .with_layer(&observe::layer(&http::Uri::from_static("http://fake")))
            .build();
        Self {
            client,
            fake: Some(fake),
        }
    }

    /// The cluster that the credentials name. Nothing is sent to it yet, so it may be down.
    pub async fn real(
        credentials: &Credentials,
        request_timeout: Duration,
    ) -> anyhow::Result<Self> {
        let config = credentials.load().await?;
        let namespace = config.default_namespace.clone();
        let observe = observe::layer(&config.cluster_url);
        let source = Source::new(config, request_timeout * PLUGIN_REQUESTS);
        let renewing = Arc::new(Renewing::new(source).await?);

        let service = tower::service_fn(move |request| {
            let renewing = Arc::clone(&renewing);
            async move { renewing.send(request).await }
        });
        let client = ClientBuilder::new(service, namespace)
            .with_layer(&observe)
            .build();
        Ok(Self { client, fake: None })
    }
}
