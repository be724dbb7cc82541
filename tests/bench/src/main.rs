//! Runs applyd and its peers in turn against one real control plane, and prints a table of medians.

mod bundles;
mod fake;
mod footprint;
mod measure;
mod peers;
mod single;
mod workload;

use std::path::PathBuf;

use anyhow::Result;
use applyd_harness::{Applyd, ControlPlane, PlaneOptions, Serve};
use clap::{Parser, ValueEnum};
use serde_json::json;

#[derive(Parser)]
struct Options {
    /// A release build of applyd.
    #[arg(long)]
    applyd: PathBuf,
    /// The program in tests/bench/flux, built.
    #[arg(long)]
    flux: PathBuf,
    /// The manifests of kube-prometheus, for the rows that need them.
    #[arg(long)]
    kube_prometheus: Option<PathBuf>,
    /// The groups of rows to measure.
    #[arg(default_values = ["single", "fake",  "bundles", "footprint"])]
    groups: Vec<Group>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    Single,
    Fake,
    Bundles,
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
}

fn main() -> Result<()> {
    let bench = Bench {
        options: Options::parse(),
        plane: ControlPlane::start(&PlaneOptions::default())?,
    };
    measure::print_header();
    bench
        .options
        .groups
        .iter()
        .try_for_each(|group| match group {
            Group::Single => single::measure(&bench),
            Group::Fake => fake::measure(&bench),
            Group::Bundles => bundles::measure(&bench),
            Group::Footprint => footprint::measure(&bench),
        })
}
