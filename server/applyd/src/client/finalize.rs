//! `applyd finalize`.

use std::time::Duration;

use anyhow::bail;
use applyd_api::v1::FinalizeRequest;
use tokio::time::{Instant, sleep_until};

use super::call::{Call, Verb};
use super::connection::{Cluster, Connection, until_signal};
use super::kubectl_flags::{DEFAULT_MANAGER, Output, Writing};
use super::owner::Owner;
use super::terminal::Terminal;

/// Between the calls of a wait. The summary's `retry_after` is paced for an operator's queue.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(mut_arg("owner", |owner| owner
    .required(true)
    .help("The owner whose sets go, in the namespace of -n")))]
pub struct Finalize {
    #[command(flatten)]
    owner: Owner,
    /// The manager whose sets go
    #[arg(long, value_name = "NAME", default_value = DEFAULT_MANAGER)]
    field_manager: String,
    /// Also delete claims, volumes, Namespaces, CRDs, and StatefulSets that delete their claims
    #[arg(long)]
    allow_data_loss: bool,
    /// Take this finalizer off the owner once nothing is left
    #[arg(long, value_name = "NAME")]
    finalizer: Option<String>,
    #[command(flatten)]
    writing: Writing,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    cluster: Cluster,
}

impl Finalize {
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        let mut connection = self.cluster.connect().await?;
        let outcome = until_signal(self.repeat(&mut connection, terminal)).await;

        connection.close(terminal).await;
        outcome
    }

    /// A script removes the finalizer after a success, so only a ready summary is one.
    async fn repeat(
        &self,
        connection: &mut Connection,
        terminal: &mut Terminal,
    ) -> anyhow::Result<()> {
        let namespace = &self.cluster.namespace;
        let request = FinalizeRequest {
            owner: self.owner.resolve(connection, namespace).await?,
            field_manager: self.field_manager.clone(),
            namespace: namespace.clone(),
            dry_run: self.writing.dry_run(),
            allow_data_loss: self.allow_data_loss,
            required_features: Vec::new(),
            finalizer: self.finalizer.clone().unwrap_or_default(),
        };
        let call = Call {
            verb: Verb::Delete,
            output: self.output,
            dry_run: request.dry_run,
            waits: false,
            has_diffs: false,
            may_be_empty: true,
        };
        let deadline = Instant::now() + self.writing.patience();

        loop {
            let summary = connection.finalize(request.clone(), call, terminal).await?;
            if summary.ready || request.dry_run {
                return Ok(());
            }
            if Instant::now() >= deadline {
                bail!(
                    "the finalizer must stay: {}; run the command again, or give it time with --wait",
                    summary.not_ready_reason
                );
            }

            sleep_until(deadline.min(Instant::now() + PAUSE)).await;
        }
    }
}
