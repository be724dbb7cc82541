//! How the client commands reach the service.

use std::{io, path::PathBuf};

use futures::{StreamExt, future, stream};
use hyper_util::rt::TokioIo;
use tonic::transport::{Channel, Server};

use crate::{
    cluster::{Cluster, Credentials},
    endpoint::{self, Endpoint},
    service::{self, Api},
};

const PIPE_BYTES: usize = 256 << 10;

/// A running applyd, or the cluster for one that starts inside this process.
#[derive(Debug, clap::Args)]
pub struct Target {
    /// A running applyd: unix:///path or a loopback host:port. With none of these four flags, the one
    /// that APPLYD_ENDPOINT names; without that, the service starts inside this process
    #[arg(long, value_name = "ADDR", conflicts_with_all = ["fake", "kubeconfig", "context"])]
    endpoint: Option<Endpoint>,
    /// Use an empty, embedded fake in place of a cluster
    #[arg(long, conflicts_with_all = ["kubeconfig", "context"])]
    fake: bool,
    /// The kubeconfig to use, in place of KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use, in place of its current one
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Target {
    /// Dials the endpoint, or else starts the service in this process, behind an in-memory pipe. That
    /// service is returned too, to be drained before the process exits.
    pub async fn connect(&self) -> anyhow::Result<(Channel, Option<Api>)> {
        if let Some(endpoint) = self.endpoint()? {
            return Ok((endpoint.dial().await?, None));
        }
        let settings = service::Settings::default();
        let cluster = if self.fake {
            Cluster::fake(applyd_fake::Fake::new())
        } else {
            let credentials = Credentials {
                kubeconfig: self.kubeconfig.clone(),
                context: self.context.clone(),
            };
            Cluster::real(&credentials, settings.engine.request_timeout).await?
        };
        let api = Api::new(cluster, settings);
        let routes = api.routes();
        let connector = tower::service_fn(move |_| {
            let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
            let incoming = stream::iter([io::Result::Ok(theirs)]).chain(stream::pending());
            tokio::spawn(
                Server::builder()
                    .add_routes(routes.clone())
                    .serve_with_incoming(incoming),
            );
            future::ok::<_, io::Error>(TokioIo::new(ours))
        });
        Ok((
            endpoint::localhost()
                .connect_with_connector(connector)
                .await?,
            Some(api),
        ))
    }

    /// A flag that names a cluster beats the variable, or `--fake` could write to a real one.
    fn endpoint(&self) -> anyhow::Result<Option<Endpoint>> {
        if self.endpoint.is_some()
            || self.fake
            || self.kubeconfig.is_some()
            || self.context.is_some()
        {
            return Ok(self.endpoint.clone());
        }
        Endpoint::from_env()
    }
}
