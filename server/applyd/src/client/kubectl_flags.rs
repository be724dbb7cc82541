//! Flags that several commands share, spelled as kubectl spells them.

use std::time::Duration;

use anyhow::anyhow;
use clap::ValueEnum;

/// The field manager of a command that names none.
pub const DEFAULT_MANAGER: &str = "applyd";

/// The values of `-o`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Output {
    /// For people
    Text,
    /// The API's messages as canonical proto JSON, one on each line
    Json,
}

/// The values of `--cascade`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Cascade {
    /// Let the garbage collector delete them
    Background,
    /// Leave them running
    Orphan,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DryRun {
    None,
    Server,
}

/// Whether a command writes, and how long it then waits.
#[derive(clap::Args)]
pub struct Writing {
    /// Have the API server judge the change, and write nothing
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "server")]
    dry_run: Option<DryRun>,
    #[command(flatten)]
    waiting: Waiting,
}

#[derive(clap::Args)]
pub struct Waiting {
    /// Wait until every object is ready or, after a delete, gone; for 5m, or as in --wait=90s
    #[arg(long, value_name = "DURATION", num_args = 0..=1, require_equals = true, default_missing_value = "5m")]
    #[arg(value_parser = duration)]
    wait: Option<Duration>,
}

impl Writing {
    pub fn dry_run(&self) -> bool {
        self.dry_run == Some(DryRun::Server)
    }

    /// The wait, for a command that does its own waiting.
    pub fn patience(&self) -> Duration {
        self.waiting.wait.unwrap_or_default()
    }

    pub fn wait(&self) -> anyhow::Result<Option<prost_types::Duration>> {
        self.waiting.wait()
    }
}

impl Waiting {
    pub fn wait(&self) -> anyhow::Result<Option<prost_types::Duration>> {
        Ok(self.wait.map(TryInto::try_into).transpose()?)
    }
}

/// A duration with a unit. The bound keeps it within what gRPC and protobuf can carry.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = humantime::parse_duration(text)
        .map_err(|_| anyhow!("write a number and a unit, such as 90s"))?;

    anyhow::ensure!(!duration.is_zero(), "it must be more than zero");
    anyhow::ensure!(
        duration <= Duration::from_hours(24 * 365),
        "it must be at most a year"
    );

    Ok(duration)
}
