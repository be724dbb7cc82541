//! `applyd health`, for exec probes.

use std::time::Duration;

use anyhow::{anyhow, ensure};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::endpoint::{self, Endpoint};

const TIMEOUT: Duration = Duration::from_secs(5);

/// The flags of `applyd health`.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// The applyd to ask: unix:///path or a loopback host:port
    #[arg(long, env = endpoint::VARIABLE, value_name = "ADDR", default_value_t)]
    endpoint: Endpoint,
}

/// Succeeds if the applyd at the endpoint is serving.
pub async fn run(Options { endpoint }: Options) -> anyhow::Result<()> {
    let mut client = HealthClient::new(endpoint.dial().await?);
    let reply = tokio::time::timeout(TIMEOUT, client.check(HealthCheckRequest::default()))
        .await
        .map_err(|_| anyhow!("applyd at {endpoint} gave no answer within {TIMEOUT:?}"))?
        .map_err(|status| {
            anyhow!(
                "the health check at {endpoint} failed: {}",
                status.message()
            )
        })?;
    ensure!(
        reply.get_ref().status() == ServingStatus::Serving,
        "applyd at {endpoint} is shutting down"
    );
    Ok(())
}
