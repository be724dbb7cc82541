//! The flags that every command has, and the connection that they describe.

use std::time::Duration;

use anyhow::anyhow;
use applyd_api::v1::apply_service_client::ApplyServiceClient;
use applyd_api::v1::{
    ApplyRequest, ApplyResponse, DeleteRequest, DeleteResponse, ExtractRequest, ExtractResponse,
};
use tonic::transport::Channel;
use tonic::{Request, Status, Streaming};

use crate::connect::Target;
use crate::status;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Cluster {
    /// The namespace of objects that name none [default: that of the credentials]
    #[arg(short, long, default_value = "", hide_default_value = true)]
    pub namespace: String,
    /// Give up after this long, such as 90s [default: 5m, plus the wait]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    target: Target,
}

impl Cluster {
    pub async fn connect(&self) -> anyhow::Result<Connection> {
        Ok(Connection {
            client: ApplyServiceClient::new(self.target.connect().await?),
            timeout: self.timeout,
        })
    }
}

/// A duration with a unit. The bound keeps it within what gRPC and protobuf can carry.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration =
        humantime::parse_duration(text).map_err(|_| anyhow!("write a number and a unit, such as 90s"))?;
    anyhow::ensure!(!duration.is_zero(), "it must be more than zero");
    anyhow::ensure!(duration <= Duration::from_hours(24 * 365), "it must be at most a year");
    Ok(duration)
}

pub struct Connection {
    client: ApplyServiceClient<Channel>,
    timeout: Option<Duration>,
}

impl Connection {
    pub async fn apply(&mut self, request: ApplyRequest) -> anyhow::Result<Streaming<ApplyResponse>> {
        Ok(self.client.apply(self.timed(request)).await.map_err(explain)?.into_inner())
    }

    pub async fn delete(&mut self, request: DeleteRequest) -> anyhow::Result<Streaming<DeleteResponse>> {
        Ok(self.client.delete(self.timed(request)).await.map_err(explain)?.into_inner())
    }

    pub async fn extract(&mut self, request: ExtractRequest) -> anyhow::Result<ExtractResponse> {
        Ok(self.client.extract(self.timed(request)).await.map_err(explain)?.into_inner())
    }

    fn timed<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        if let Some(timeout) = self.timeout {
            request.set_timeout(timeout);
        }
        request
    }
}

/// applyd's own account of a failure, or else gRPC's.
pub fn explain(status: Status) -> anyhow::Error {
    match status::apply_error(&status) {
        Some(error) => error.into(),
        None => anyhow!("the call to applyd failed ({:?}): {}", status.code(), status.message()),
    }
}
