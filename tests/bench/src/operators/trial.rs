//! The work that one operator is given in its namespace, and what that costs.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use super::{
    Framework,
    process::{Operator, Settled},
};
use crate::{
    Bench,
    measure::lifetime_cpu_time,
    pages::Pages,
    requests::{Counter, Requests},
    rollout,
};

/// What one operator spent on one piece of work.
pub struct Cost {
    pub framework: Framework,
    pub time: Duration,
    pub operator_cpu: Duration,
    pub sidecar_cpu: Duration,
    pub api_server_cpu: Duration,
    pub mebibytes: f64,
    pub requests: Requests,
    pub reconciles: usize,
    pub failures: usize,
}

impl Cost {
    pub fn cpu(&self) -> Duration {
        self.operator_cpu + self.sidecar_cpu
    }
}

pub struct Trial<'a> {
    bench: &'a Bench,
    pub framework: Framework,
    pages: Pages<'a>,
}

/// The readings at the start of a piece of work.
struct Start {
    requests: Counter,
    api_server_cpu: Duration,
    cpu: [Duration; 2],
    at: Instant,
}

impl<'a> Trial<'a> {
    pub fn new(bench: &'a Bench, framework: Framework) -> Result<Self> {
        let pages = Pages::new(bench)?;
        Ok(Self {
            bench,
            framework,
            pages,
        })
    }

    /// The second batch is timed, so that the operator has started and its code is warm.
    pub fn creation(&self, count: usize) -> Result<Cost> {
        let operator = self.start_operator()?;
        self.create(&operator, 0..count)?;

        let start = self.start(operator.cpu_times()?)?;
        let settled = self.create(&operator, count..2 * count)?;
        let cost = self.cost(&operator, start, settled)?;

        self.pages.verify(2 * count)?;
        Ok(cost)
    }

    /// The operator makes its own children, so that they have the field managers that it expects.
    pub fn seed(&self, count: usize) -> Result<()> {
        let start = Instant::now();
        self.create(&self.start_operator()?, 0..count)?;
        eprintln!("{} is seeded, in {:.0?}", self.framework, start.elapsed());
        Ok(())
    }

    pub fn restart_and_resync(&self, count: usize) -> Result<(Cost, Cost)> {
        let versions = self.pages.verify(count)?;

        let start = self.start([Duration::ZERO; 2])?;
        let mut operator = self.start_operator()?;
        let settled = operator.settle(count, || true)?;
        let restart = self.cost(&operator, start, settled)?;

        // Go has no compiler to warm, and its resyncs take long.
        let (warm_ups, samples) = match self.framework {
            Framework::ControllerRuntime => (1, 1),
            Framework::Applyd | Framework::Josdk => (2, 3),
        };
        let mut resyncs = Vec::new();
        for _ in 0..warm_ups + samples {
            let start = self.start(operator.cpu_times()?)?;
            operator.resync()?;
            let settled = operator.settle(count, || true)?;
            resyncs.push(self.cost(&operator, start, settled)?);
        }
        resyncs.drain(..warm_ups);
        resyncs.sort_by_key(Cost::cpu);

        ensure!(
            self.pages.verify(count)? == versions,
            "the restart or a resync changed an object"
        );
        Ok((restart, resyncs.swap_remove(samples / 2)))
    }

    fn start_operator(&self) -> Result<Operator> {
        Operator::start(self.framework, &self.bench.options, &self.pages)
    }

    fn create(&self, operator: &Operator, indexes: Range<usize>) -> Result<Settled> {
        let (count, total) = (indexes.len(), indexes.end);
        rollout::during(&self.pages, count, || {
            self.pages.create(indexes)?;
            operator.settle(count, || self.pages.count_ready() == total)
        })
    }

    fn start(&self, cpu: [Duration; 2]) -> Result<Start> {
        Ok(Start {
            requests: self.pages.count_requests()?,
            api_server_cpu: self.api_server_cpu()?,
            cpu,
            at: Instant::now(),
        })
    }

    fn cost(&self, operator: &Operator, start: Start, settled: Settled) -> Result<Cost> {
        let [operator_cpu, sidecar_cpu] = operator.cpu_times()?;
        Ok(Cost {
            framework: self.framework,
            time: settled.at - start.at,
            operator_cpu: operator_cpu - start.cpu[0],
            sidecar_cpu: sidecar_cpu - start.cpu[1],
            api_server_cpu: self.api_server_cpu()? - start.api_server_cpu,
            mebibytes: operator.resident_mebibytes()?,
            requests: start.requests.read()?,
            reconciles: settled.reconciles,
            failures: settled.failures,
        })
    }

    fn api_server_cpu(&self) -> Result<Duration> {
        lifetime_cpu_time(self.bench.plane.api_server_id())
    }
}
