//! The cluster that applyd writes to: a real one or the embedded fake, behind the same layers.

mod credentials;
mod observe;
mod token_file;
mod transport;

use applyd_fake::Fake;
use kube::client::ClientBuilder;

pub use self::credentials::Credentials;

/// A client for the cluster, and the fake behind it if there is one.
pub struct Cluster {
    pub client: kube::Client,
    pub fake: Option<Fake>,
}

impl Cluster {
    /// An empty fake.
    pub fn fake() -> Self {
        let fake = Fake::new();
        let client = ClientBuilder::new(fake.clone(), "default")
            .with_layer(&observe::layer())
            .build();
        Self {
            client,
            fake: Some(fake),
        }
    }

    /// The cluster that the credentials name. Nothing is sent to it yet, so it may be down.
    pub async fn real(credentials: &Credentials) -> anyhow::Result<Self> {
        let client = transport::client(credentials.load().await?)?
            .with_layer(&observe::layer())
            .build();
        Ok(Self { client, fake: None })
    }
}
