//! The flags that every command has, and the connection that they describe.

use std::time::Duration;

use anyhow::anyhow;
use applyd_api::v1::apply_service_client::ApplyServiceClient;
use applyd_api::v1::{
    ApplyRequest, DeleteRequest, ExtractRequest, ExtractResponse, FinalizeRequest, GetInfoRequest,
    Summary, WatchRequest, WatchResponse,
};
use prost::Message;
use tokio::time::sleep;
use tonic::transport::Channel;
use tonic::{Request, Streaming};

use super::call::Call;
use super::failure::explain;
use super::features;
use super::kubectl_flags::duration;
use super::stream::follow;
use super::terminal::Terminal;
use crate::connect::Target;
use crate::service::Api;
use crate::signals::Signals;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Cluster {
    /// The namespace of objects that name none [default: that of the credentials]
    #[arg(short, long, default_value = "", hide_default_value = true)]
    pub namespace: String,
    /// Give up after this long, such as 90s [default: 5m, plus the wait]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    /// Refuse to run unless the service lists this feature
    #[arg(long, value_name = "NAME")]
    require_feature: Vec<String>,
    #[command(flatten)]
    target: Target,
}

impl Cluster {
    pub async fn connect(&self) -> anyhow::Result<Connection> {
        let (channel, embedded) = self.target.connect().await?;
        Ok(Connection {
            client: ApplyServiceClient::new(channel),
            embedded,
            timeout: self.timeout,
            required_features: self.require_feature.clone(),
        })
    }
}

pub struct Connection {
    client: ApplyServiceClient<Channel>,
    /// The service, if it runs inside this process.
    embedded: Option<Api>,
    timeout: Option<Duration>,
    /// Beyond those that a request uses.
    required_features: Vec<String>,
}

impl Connection {
    /// Shows the events of an Apply, and tells whether any of them was a difference.
    pub async fn apply(
        mut self,
        mut request: ApplyRequest,
        call: Call,
        terminal: &mut Terminal,
    ) -> anyhow::Result<bool> {
        request.required_features = self.require("ApplyRequest", &request).await?;
        let start = self.client.apply(self.timed(request));
        let outcome = until_signal(follow(call, start, terminal)).await;

        self.close(terminal).await;
        Ok(outcome?.differs)
    }

    pub async fn delete(
        mut self,
        mut request: DeleteRequest,
        call: Call,
        terminal: &mut Terminal,
    ) -> anyhow::Result<()> {
        request.required_features = self.require("DeleteRequest", &request).await?;
        let start = self.client.delete(self.timed(request));
        let outcome = until_signal(follow(call, start, terminal)).await;

        self.close(terminal).await;
        outcome.map(drop)
    }

    /// Shows the events of one Finalize. The connection stays open for the next.
    pub async fn finalize(
        &mut self,
        mut request: FinalizeRequest,
        call: Call,
        terminal: &mut Terminal,
    ) -> anyhow::Result<Summary> {
        request.required_features = self.require("FinalizeRequest", &request).await?;
        let start = self.client.finalize(self.timed(request));
        Ok(follow(call, start, terminal).await?.summary)
    }

    pub async fn watch(
        &mut self,
        mut request: WatchRequest,
    ) -> anyhow::Result<Streaming<WatchResponse>> {
        request
            .required_features
            .clone_from(&self.required_features);
        Ok(self
            .client
            .watch(request)
            .await
            .map_err(explain)?
            .into_inner())
    }

    /// Ends once `--timeout` has passed, and without one never.
    pub fn time_up(&self) -> impl Future<Output = ()> + use<> {
        sleep(self.timeout.unwrap_or(Duration::MAX))
    }

    pub async fn extract(
        &mut self,
        mut request: ExtractRequest,
    ) -> anyhow::Result<ExtractResponse> {
        request.required_features = self.require("ExtractRequest", &request).await?;
        Ok(self
            .client
            .extract(self.timed(request))
            .await
            .map_err(explain)?
            .into_inner())
    }

    /// The features that a request requires, once it is known that none will be ignored.
    async fn require(&mut self, name: &str, request: &impl Message) -> anyhow::Result<Vec<String>> {
        let mut required = features::used_by(name, request)?;
        required.extend(self.required_features.iter().cloned());

        if !features::all_in_first_release(&required) {
            let info = self.client.get_info(self.timed(GetInfoRequest {})).await;
            features::refuse_missing(&required, &info.map_err(explain)?.get_ref().features)?;
        }

        Ok(required.into_iter().collect())
    }

    fn timed<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        if let Some(timeout) = self.timeout {
            request.set_timeout(timeout);
        }
        request
    }

    /// A service inside this process must not die between the delete and the create of a recreate.
    pub async fn close(self, terminal: &mut Terminal) {
        terminal.hide_progress();
        if let Some(service) = self.embedded {
            service.drain(Duration::ZERO).await;
        }
    }
}

pub async fn next_signal() -> anyhow::Result<()> {
    Signals::catch()?.next().await;
    Ok(())
}

pub async fn until_signal<T>(call: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::select! {
        biased;
        signal = next_signal() => signal?,
        outcome = call => return outcome,
    }

    Err(anyhow!(
        "interrupted; run the same command again to finish its work"
    ))
}
