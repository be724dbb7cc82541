//! Flags that several commands share, spelled as kubectl spells them.

use std::time::Duration;

use clap::ValueEnum;

use super::connection::duration;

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
    /// Wait until every object is ready or, after a delete, gone; for 5m, or as in --wait=90s
    #[arg(long, value_name = "DURATION", num_args = 0..=1, require_equals = true, default_missing_value = "5m")]
    #[arg(value_parser = duration)]
    wait: Option<Duration>,
}

impl Writing {
    pub fn dry_run(&self) -> bool {
        self.dry_run == Some(DryRun::Server)
    }

    pub fn wait(&self) -> anyhow::Result<Option<prost_types::Duration>> {
        Ok(self.wait.map(TryInto::try_into).transpose()?)
    }
}
