//! `applyd apply` and `applyd diff`.

use anyhow::ensure;
use applyd_api::v1::{ApplyRequest, DiffDetail};
use clap::ValueEnum;

use super::apply_flags::ApplyFlags;
use super::call::{Call, Verb};
use super::kubectl_flags::{Output, Writing};
use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Apply {
    #[command(flatten)]
    writing: Writing,
    /// Dry-run everything first, and write nothing unless all of it passes
    #[arg(long)]
    preflight: bool,
    /// How to show what changes
    #[arg(long, value_name = "DETAIL", default_value = "fields")]
    diff: Detail,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    /// With -o json, put each live object in its result, secret values included
    #[arg(long)]
    return_objects: bool,
    #[command(flatten)]
    flags: ApplyFlags,
}

#[derive(clap::Args)]
pub struct Diff {
    /// How to show what would change
    #[arg(long, value_name = "DETAIL", default_value = "unified")]
    diff: Detail,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    flags: ApplyFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Detail {
    None,
    Fields,
    Unified,
}

impl From<Detail> for DiffDetail {
    fn from(detail: Detail) -> Self {
        match detail {
            Detail::None => Self::None,
            Detail::Fields => Self::Fields,
            Detail::Unified => Self::Unified,
        }
    }
}

impl Apply {
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<()> {
        ensure!(
            !self.return_objects || self.output == Output::Json,
            "--return-objects needs -o json"
        );
        let (connection, request) = self.flags.prepare(terminal).await?;
        let request = ApplyRequest {
            dry_run: self.writing.dry_run(),
            wait: self.writing.wait()?,
            preflight: self.preflight,
            return_objects: self.return_objects,
            diff: DiffDetail::from(self.diff).into(),
            ..request
        };
        let call = describe(Verb::Apply, self.output, &request);
        connection.apply(request, call, terminal).await.map(drop)
    }
}

impl Diff {
    /// Whether an apply would change a value, or create or delete an object.
    pub async fn run(self, terminal: &mut Terminal) -> anyhow::Result<bool> {
        let (connection, request) = self.flags.prepare(terminal).await?;
        let request = ApplyRequest {
            dry_run: true,
            diff: DiffDetail::from(self.diff).into(),
            ..request
        };
        let call = describe(Verb::Diff, self.output, &request);
        connection.apply(request, call, terminal).await
    }
}

fn describe(verb: Verb, output: Output, request: &ApplyRequest) -> Call {
    Call {
        verb,
        output,
        dry_run: request.dry_run,
        waits: request.wait.is_some() && !request.dry_run,
        has_diffs: request.diff() != DiffDetail::None,
        may_be_empty: request
            .prune
            .as_ref()
            .is_some_and(|prune| prune.allow_empty),
    }
}
