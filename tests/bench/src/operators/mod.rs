//! One operator written three ways, each in its own namespace. Only one runs at a time.

mod process;
mod rows;
mod trial;

use std::fmt;

use anyhow::{Context, Result};
use clap::ValueEnum;

use self::trial::Trial;
use crate::Bench;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Framework {
    /// JOSDK with applyd's Java client.
    Applyd,
    /// JOSDK's dependent resources.
    Josdk,
    /// controller-runtime with plain server-side apply.
    ControllerRuntime,
}

impl fmt::Display for Framework {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Applyd => "applyd",
            Self::Josdk => "JOSDK",
            Self::ControllerRuntime => "controller-runtime",
        })
    }
}

pub fn measure_creation(bench: &Bench) -> Result<()> {
    let count = bench.options.created.get();
    let mut costs = Vec::new();
    for &framework in &bench.options.operators {
        let trial = Trial::new(bench, framework)?;
        let cost = trial.creation(count);
        costs.push(cost.with_context(|| format!("creating with {framework}"))?);
    }

    rows::print(&format!("Creating {count} Pages"), count, &costs);
    Ok(())
}

pub fn measure_restart(bench: &Bench) -> Result<()> {
    let count = bench.options.resources.get();

    // All are seeded first, so that each is measured on an equally full API server.
    let mut trials = Vec::new();
    for &framework in &bench.options.operators {
        let trial = Trial::new(bench, framework)?;
        let seeded = trial.seed(count);
        seeded.with_context(|| format!("seeding with {framework}"))?;
        trials.push(trial);
    }

    let (mut restarts, mut resyncs) = (Vec::new(), Vec::new());
    for trial in &trials {
        let costs = trial.restart_and_resync(count);
        let (restart, resync) = costs.with_context(|| format!("restarting {}", trial.framework))?;
        restarts.push(restart);
        resyncs.push(resync);
    }

    rows::print(&format!("Restart with {count} Pages"), count, &restarts);
    rows::print(&format!("Resync of {count} Pages"), count, &resyncs);
    rows::print_memory(&resyncs);
    Ok(())
}
