//! The flags of `applyd serve`. Each has a variable, and the flag wins.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::ensure;
use applyd_fake::Fake;
use applyd_manifest::Limits;
use clap::builder::{BoolishValueParser, RangedU64ValueParser};

use crate::{
    cluster::{Cluster, Credentials},
    endpoint::Endpoint,
    service::Settings,
    telemetry::LogOptions,
};

/// gRPC libraries take no message of 2 GiB or more.
const MAX_BYTES: usize = i32::MAX as usize;
const MAX_DURATION: Duration = Duration::from_secs(30 * 24 * 3600);

/// The flags of `applyd serve`.
#[derive(Debug, clap::Args)]
pub struct Options {
    /// Where to serve the API: unix:///path or a loopback host:port. Repeat it, or separate with commas
    /// [default: APPLYD_ENDPOINT, or else 127.0.0.1:50051]
    #[arg(
        long,
        env = "APPLYD_LISTEN",
        value_name = "ADDR",
        value_delimiter = ','
    )]
    listen: Vec<Endpoint>,
    /// Serve only the process that starts this one, and end with it. It is told where, and the token
    /// that calls need, on standard output. --listen is ignored
    #[arg(long, env = "APPLYD_PRIVATE", value_parser = BoolishValueParser::new())]
    pub private: bool,
    /// Also serve health and metrics, and nothing else, at this ip:port, which need not be loopback
    #[arg(long, env = "APPLYD_HEALTH_LISTEN", value_name = "ADDR")]
    pub health_listen: Option<SocketAddr>,
    #[command(flatten)]
    pub cluster: ClusterOptions,
    #[command(flatten)]
    pub limits: LimitOptions,
    #[command(flatten)]
    pub shutdown: ShutdownOptions,
    #[command(flatten)]
    pub log: LogOptions,
}

impl Options {
    pub fn endpoints(&self) -> anyhow::Result<Vec<Endpoint>> {
        if self.private {
            return Ok(Vec::new());
        }
        if self.listen.is_empty() {
            return Ok(vec![Endpoint::from_env()?.unwrap_or_default()]);
        }
        Ok(self.listen.clone())
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterOptions {
    /// The kubeconfig to use [default: KUBECONFIG, ~/.kube/config, or else the pod's service account]
    #[arg(long, env = "APPLYD_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use, in place of its current one
    #[arg(long, env = "APPLYD_CONTEXT", value_name = "NAME")]
    context: Option<String>,
    /// Use an embedded fake in place of a cluster, and serve FakeService to steer it
    #[arg(long, env = "APPLYD_FAKE", value_parser = BoolishValueParser::new())]
    fake: bool,
    /// With --fake: also serve its Kubernetes API on loopback, and write a kubeconfig for that here
    #[arg(long, env = "APPLYD_FAKE_KUBECONFIG", value_name = "FILE")]
    pub fake_kubeconfig: Option<PathBuf>,
    /// With --fake: workloads become ready, Jobs complete and claims bind by themselves
    #[arg(long, env = "APPLYD_FAKE_AUTO_READY", value_parser = BoolishValueParser::new())]
    fake_auto_ready: bool,
}

impl ClusterOptions {
    /// clap cannot check these combinations: it takes APPLYD_FAKE=false for a flag that is given.
    pub async fn open(&self, request_timeout: Duration) -> anyhow::Result<Cluster> {
        if self.fake {
            let names_a_cluster = self.kubeconfig.is_some() || self.context.is_some();
            ensure!(
                !names_a_cluster,
                "--fake cannot be used with --kubeconfig or --context"
            );
            let fake = if self.fake_auto_ready {
                Fake::new().auto_ready()
            } else {
                Fake::new()
            };
            return Ok(Cluster::fake(fake));
        }
        ensure!(!self.fake_auto_ready, "--fake-auto-ready needs --fake");
        ensure!(
            self.fake_kubeconfig.is_none(),
            "--fake-kubeconfig needs --fake"
        );
        let credentials = Credentials {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
        };
        Cluster::real(&credentials, request_timeout).await
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitOptions {
    /// Bytes of manifests in one call, before and after YAML aliases are expanded
    #[arg(long, env = "APPLYD_MAX_CALL_BYTES", value_name = "SIZE", default_value = "64MiB", value_parser = size)]
    max_call_bytes: usize,
    /// Objects in one call
    #[arg(
        long,
        env = "APPLYD_MAX_OBJECTS",
        value_name = "N",
        default_value = "10000"
    )]
    #[arg(value_parser = count(1_000_000))]
    max_objects: usize,
    /// Levels of nesting in an object, at most 128
    #[arg(long, env = "APPLYD_MAX_DEPTH", value_name = "N", default_value = "128", value_parser = count(Limits::DEEPEST))]
    max_depth: usize,
    /// Bytes of requests in all calls together. A call that does not fit is refused as retryable
    #[arg(
        long,
        env = "APPLYD_MAX_BYTES_IN_FLIGHT",
        value_name = "SIZE",
        default_value = "80MiB"
    )]
    #[arg(value_parser = size)]
    max_bytes_in_flight: usize,
    /// Memory for parsed objects and the work on them, in all calls together. A call that does not
    /// fit waits [default: four times --max-call-bytes, and at least 256MiB]
    #[arg(long, env = "APPLYD_MAX_MEMORY", value_name = "SIZE", value_parser = size)]
    max_memory: Option<usize>,
    /// Requests to the API server at one time, shared fairly between calls
    #[arg(long, env = "APPLYD_CONCURRENCY", value_name = "N", default_value = "16", value_parser = count(1024))]
    concurrency: usize,
    /// How long one attempt of one request to the API server may take
    #[arg(
        long,
        env = "APPLYD_REQUEST_TIMEOUT",
        value_name = "DURATION",
        default_value = "30s"
    )]
    #[arg(value_parser = timeout)]
    request_timeout: Duration,
    /// How long a call without a deadline may take, on top of its wait
    #[arg(
        long,
        env = "APPLYD_DEFAULT_DEADLINE",
        value_name = "DURATION",
        default_value = "5m"
    )]
    #[arg(value_parser = timeout)]
    default_deadline: Duration,
    /// How long a no-op apply is remembered. With 0s, every apply is sent
    #[arg(long, env = "APPLYD_PROOF_TTL", value_name = "DURATION", default_value = "30m", value_parser = duration)]
    proof_ttl: Duration,
    /// How many no-op applies are remembered
    #[arg(
        long,
        env = "APPLYD_PROOF_CAPACITY",
        value_name = "N",
        default_value = "50000"
    )]
    #[arg(value_parser = count(10_000_000))]
    proof_capacity: usize,
    /// Memory for the objects that a Watch holds. Those past it are read, and still trigger
    #[arg(long, env = "APPLYD_WATCH_MEMORY", value_name = "SIZE", default_value = "128MiB", value_parser = size)]
    watch_memory: usize,
}

impl LimitOptions {
    pub fn settings(&self) -> Settings {
        let defaults = applyd_engine::Settings::default();
        // Whoever has raised --max-call-bytes expects larger calls to pass.
        let memory = defaults
            .max_memory
            .max(self.max_call_bytes.saturating_mul(4));

        Settings {
            engine: applyd_engine::Settings {
                limits: Limits {
                    max_bytes: self.max_call_bytes,
                    max_objects: self.max_objects,
                    max_depth: self.max_depth,
                },
                max_memory: self.max_memory.unwrap_or(memory),
                concurrency: self.concurrency,
                request_timeout: self.request_timeout,
                proof_ttl: self.proof_ttl,
                proof_capacity: self.proof_capacity,
                watch_memory: self.watch_memory,
                ..defaults
            },
            max_bytes_in_flight: self.max_bytes_in_flight,
            default_deadline: self.default_deadline,
        }
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Shutdown")]
pub struct ShutdownOptions {
    /// Go on serving this long after SIGTERM, for a pod whose containers all get it at once
    #[arg(
        long,
        env = "APPLYD_SHUTDOWN_DELAY",
        value_name = "DURATION",
        default_value = "0s"
    )]
    #[arg(value_parser = duration)]
    pub shutdown_delay: Duration,
    /// How long calls in flight then get to finish
    #[arg(
        long,
        env = "APPLYD_DRAIN_TIMEOUT",
        value_name = "DURATION",
        default_value = "15s"
    )]
    #[arg(value_parser = duration)]
    pub drain_timeout: Duration,
    /// Also shut down when standard input closes, so that applyd never outlives a test that started it
    #[arg(long, env = "APPLYD_EXIT_WITH_STDIN", value_parser = BoolishValueParser::new())]
    pub exit_with_stdin: bool,
}

fn count(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

/// Bytes, or a number with a binary unit in Kubernetes' spelling (`64Mi`) or the usual one (`64MiB`).
fn size(text: &str) -> Result<usize, &'static str> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match text.strip_prefix(number) {
        Some("" | "B") => 1,
        Some("Ki" | "KiB") => 1 << 10,
        Some("Mi" | "MiB") => 1 << 20,
        Some("Gi" | "GiB") => 1 << 30,
        _ => return Err("the unit must be KiB, MiB or GiB"),
    };
    let number: usize = number
        .trim()
        .parse()
        .map_err(|_| "expected a whole number, as in 64MiB")?;
    let bytes = number
        .checked_mul(unit)
        .filter(|bytes| (1..=MAX_BYTES).contains(bytes));
    bytes.ok_or("must be more than 0 and less than 2GiB")
}

fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = humantime::parse_duration(text)?;
    ensure!(duration <= MAX_DURATION, "must be at most 30 days");
    Ok(duration)
}

fn timeout(text: &str) -> anyhow::Result<Duration> {
    let timeout = duration(text)?;
    ensure!(!timeout.is_zero(), "must be more than 0s");
    Ok(timeout)
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    fn command() -> Command {
        Options::augment_args(Command::new("serve"))
    }

    #[test]
    fn every_flag_has_its_variable_and_its_row_in_the_manual() {
        let manual = include_str!("../../../../docs/configuration.md");
        for flag in command().get_arguments() {
            let name = flag.get_long().unwrap();
            let variable = format!("APPLYD_{}", name.to_uppercase().replace('-', "_"));
            assert_eq!(flag.get_env().unwrap().to_str().unwrap(), variable);
            let row = manual
                .lines()
                .find(|line| line.starts_with(&format!("| `--{name}`")))
                .expect(name);
            for default in flag.get_default_values() {
                assert!(row.contains(&format!("`{}`", default.display())), "{row}");
            }
        }
    }

    #[test]
    fn the_flags_default_to_what_the_commands_use_in_process() {
        let matches = command()
            .mut_args(|flag| flag.env(None))
            .get_matches_from(["serve"]);
        let settings = Options::from_arg_matches(&matches)
            .unwrap()
            .limits
            .settings();
        assert_eq!(
            format!("{settings:?}"),
            format!("{:?}", Settings::default())
        );
    }

    #[test]
    fn sizes_take_binary_units_only() {
        assert_eq!(
            ["1", "2KiB", "64Mi", "64 MiB", "1GiB"].map(size),
            [1, 2048, 64 << 20, 64 << 20, 1 << 30].map(Ok)
        );
        for text in [
            "",
            "0",
            "-1",
            "64MB",
            "64M",
            "1.5MiB",
            "2GiB",
            "MiB",
            "99999999999999999GiB",
        ] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
