//! Runs applyd and its peers in turn against one real control plane, and prints a table of medians.

mod bundles;
mod fake;
mod footprint;
mod measure;
mod operators;
mod page_manifests;
mod pages;
mod peers;
mod reconcile;
mod requests;
mod rollout;
mod sets;
mod single;
mod streams;
mod watched;
mod workload;

use std::{num::NonZeroUsize, path::PathBuf, time::Instant};

use anyhow::Result;
use applyd_harness::{Applyd, ControlPlane, PlaneOptions, Serve};
use clap::{Parser, ValueEnum};
use serde_json::json;

use crate::operators::Framework;

#[derive(Parser)]
struct Options {
    /// A release build of applyd.
    #[arg(long)]
    applyd: PathBuf,
    /// The program in tests/bench/flux, built.
    #[arg(long)]
    flux: PathBuf,
    /// The program in tests/bench/controller-runtime, built.
    #[arg(long)]
    controller_runtime: PathBuf,
    /// The jar of tests/bench/josdk.
    #[arg(long)]
    josdk: PathBuf,
    /// The manifests of kube-prometheus, for the rows that need them.
    #[arg(long)]
    kube_prometheus: Option<PathBuf>,
    /// How many custom resources the group `create` makes.
    #[arg(long, default_value = "200")]
    created: NonZeroUsize,
    /// How many custom resources the groups `sets` and `restart` have.
    #[arg(long, default_value = "2000")]
    resources: NonZeroUsize,
    /// The operators that the groups `create` and `restart` run.
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "applyd,josdk,controller-runtime"
    )]
    operators: Vec<Framework>,
    /// The groups of rows to measure.
    #[arg(default_values = ["single", "watched", "fake", "bundles", "create", "sets", "restart", "footprint"])]
    groups: Vec<Group>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Group {
    Single,
    Watched,
    Fake,
    Bundles,
    Create,
    Sets,
    Restart,
    Footprint,
}

struct Bench {
    options: Options,
    plane: ControlPlane,
}

impl Bench {
    fn serve(&self, flags: &[&str]) -> Result<Applyd> {
        Serve::new(&self.options.applyd)?
            .kubeconfig(&self.plane.kubeconfig())
            .args(flags)
            .start()
    }

    fn namespace(&self) -> Result<String> {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "bench-"}});
        let created = self
            .plane
            .admin()?
            .post("/api/v1/namespaces", &namespace)
            .ok();
        Ok(created["metadata"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned())
    }

    /// With an old etcd there are none, and every list reads its whole namespace from storage.
    fn note_cached_lists(&self) -> Result<()> {
        let metrics = self.plane.admin()?.read("/metrics").ok();
        let mut lists = 0.0;
        for line in metrics.as_str().unwrap_or_default().lines() {
            if line.starts_with("apiserver_watch_cache_consistent_read_total{")
                && line.contains(r#"success="true""#)
                && let Some((_, count)) = line.rsplit_once(' ')
            {
                lists += count.parse::<f64>()?;
            }
        }

        measure::note(
            "Consistent lists that the API server served from its cache",
            &lists.to_string(),
        );
        Ok(())
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let plane = ControlPlane::start(&PlaneOptions {
        // In megabytes. A rotated log would lose the requests that are being counted.
        api_server_flags: vec!["--audit-log-maxsize=100000".to_owned()],
        ..PlaneOptions::default()
    })?;
    let bench = Bench { options, plane };

    measure::print_header();
    for group in &bench.options.groups {
        let start = Instant::now();
        match group {
            Group::Single => single::measure(&bench),
            Group::Watched => watched::measure(&bench),
            Group::Fake => fake::measure(&bench),
            Group::Bundles => bundles::measure(&bench),
            Group::Create => operators::measure_creation(&bench),
            Group::Sets => sets::measure(&bench),
            Group::Restart => operators::measure_restart(&bench),
            Group::Footprint => footprint::measure(&bench),
        }?;
        eprintln!("{group:?} took {:.0?}", start.elapsed());
    }
    bench.note_cached_lists()
}
