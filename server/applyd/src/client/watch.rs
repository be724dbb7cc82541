//! `applyd watch`.

use anyhow::{anyhow, ensure};
use applyd_api::v1::watch_response::Event;
use applyd_api::v1::{Health, Trigger, TriggerCause, WatchRequest, WatchResponse, WatchState};
use tonic::Streaming;

use super::connection::{Cluster, next_signal};
use super::failure::explain;
use super::kubectl_flags::{DEFAULT_MANAGER, Output};
use super::terminal::{BOLD, CYAN, DIM, Line, PLAIN, RED, Terminal, YELLOW};

#[derive(clap::Args)]
#[command(mut_arg("namespace", |it| it.help("Only the sets of this namespace [default: all that may be watched]")))]
#[command(mut_arg("timeout", |it| it.help("Stop after this long, such as 90s [default: never]")))]
pub struct Watch {
    /// The manager whose sets are watched
    #[arg(long, value_name = "NAME", default_value = DEFAULT_MANAGER)]
    field_manager: String,
    /// Only the sets of owners of this kind, such as Site.example.com
    #[arg(long, value_name = "KIND.GROUP")]
    owner_kind: Option<String>,
    /// With -o json, also print each member as it changes, secret values included
    #[arg(long)]
    members: bool,
    /// Each trigger is answered by an apply through the same --endpoint, whose no-ops then cost no request
    #[arg(long)]
    reconciling: bool,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    cluster: Cluster,
}

impl Watch {
    /// A signal or the timeout is how it is meant to end.
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        ensure!(
            !self.members || self.output == Output::Json,
            "--members needs -o json"
        );

        let namespace = Some(self.cluster.namespace.clone()).filter(|it| !it.is_empty());
        let request = WatchRequest {
            field_manager: self.field_manager,
            namespaces: Vec::from_iter(namespace),
            owner_kind: self.owner_kind.unwrap_or_default(),
            members: self.members,
            observe_only: !self.reconciling,
            ..WatchRequest::default()
        };

        let mut connection = self.cluster.connect().await?;
        let time_up = connection.time_up();
        let follow =
            async { follow(connection.watch(request).await?, self.output, terminal).await };

        tokio::select! {
            ended = follow => ended,
            signal = next_signal() => signal,
            () = time_up => Ok(()),
        }
    }
}

async fn follow(
    mut stream: Streaming<WatchResponse>,
    output: Output,
    terminal: &mut Terminal,
) -> anyhow::Result<()> {
    let mut troubles = Vec::new();

    while !terminal.is_broken() {
        let response = stream.message().await.map_err(explain)?;
        let response = response.ok_or_else(|| anyhow!("the stream was cut"))?;

        match (output, &response.event) {
            (Output::Json, _) => terminal.print_json("WatchResponse", &response)?,
            (Output::Text, Some(Event::Synced(_))) => terminal.print([Line::new(DIM, "in sync")]),
            (Output::Text, Some(Event::Trigger(trigger))) => terminal.print([describe(trigger)]),
            (Output::Text, Some(Event::Health(health))) => {
                let before = std::mem::replace(&mut troubles, troubles_in(health));
                for trouble in troubles.iter().filter(|it| !before.contains(it)) {
                    terminal.warning(trouble);
                }
            }
            (Output::Text, Some(Event::Member(_)) | None) => {}
        }
    }
    Ok(())
}

/// Such as `Site shop/web: ConfigMap shop/web drifted at .data.colour by "kubectl-edit" (Update)`.
fn describe(trigger: &Trigger) -> Line {
    let (name, namespace) = (&trigger.set_name, &trigger.namespace);
    let subject = match &trigger.owner {
        Some(owner) if name.is_empty() => owner.to_string(),
        Some(owner) => format!("{owner}, set {name}"),
        None => format!("set {namespace}/{name}"),
    };
    let readiness = trigger.readiness.clone().unwrap_or_default();
    let state = readiness
        .state()
        .as_str_name()
        .trim_start_matches("READY_STATE_");

    let (style, cause) = match trigger.cause() {
        TriggerCause::Drifted => (YELLOW, "drifted".to_owned()),
        TriggerCause::Deleted => (RED, "deleted".to_owned()),
        TriggerCause::Changed => (CYAN, "changed".to_owned()),
        TriggerCause::Readiness => (CYAN, state.to_lowercase().replace('_', " ")),
        TriggerCause::Resync | TriggerCause::Unspecified => (DIM, "resync".to_owned()),
    };

    let mut details = String::new();
    if !trigger.paths.is_empty() {
        details += &format!(" at {}", trigger.paths.join(", "));
    }
    if !trigger.managers.is_empty() {
        let managers = Vec::from_iter(trigger.managers.iter().map(ToString::to_string));
        details += &format!(" by {}", managers.join(", "));
    }
    if !readiness.reason.is_empty() {
        details += &format!(": {}", readiness.reason);
    }

    let member = trigger.member.as_ref().map(|it| format!("{it} "));
    Line::new(BOLD, format_args!("{subject}: "))
        .then(PLAIN, member.unwrap_or_default())
        .then(style, cause)
        .then(PLAIN, details)
}

fn troubles_in(health: &Health) -> Vec<String> {
    let troubled = health
        .kinds
        .iter()
        .filter(|it| it.state() != WatchState::Watching);
    troubled
        .map(|it| format!("{} is not watched: {}", it.kind, it.reason))
        .collect()
}
