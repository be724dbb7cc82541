//! A running operator. It prints `started`, `succeeded` or `failed` and a name for each reconcile, resyncs
//! for each line of input, and ends when its input closes.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path,
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use applyd_harness::{Applyd, PATIENCE, Sandbox};

use super::Framework;
use crate::{
    Options,
    measure::{RESIDENT, WORKERS, lifetime_cpu_time, mebibytes},
    pages::Pages,
};

/// An operator has settled once it has been idle for this long, which is not part of its time.
const QUIET: Duration = Duration::from_secs(1);

pub struct Operator {
    process: Child,
    sidecar: Option<Applyd>,
    reports: Receiver<(Instant, String)>,
    sandbox: Sandbox,
}

pub struct Settled {
    /// When the last reconcile ended.
    pub at: Instant,
    pub reconciles: usize,
    pub failures: usize,
}

impl Operator {
    pub fn start(framework: Framework, options: &Options, pages: &Pages) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let mut command = command(framework, options, &sandbox, &pages.namespace)?;
        command.env("KUBECONFIG", &pages.kubeconfig);

        let mut sidecar = None;
        if framework == Framework::Applyd {
            command.env("APPLYD_ENDPOINT", &sidecar.insert(pages.serve()?).endpoint);
        }

        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(sandbox.path("log"))?)
            .spawn()
            .with_context(|| format!("cannot start the {framework} operator"))?;
        let output = BufReader::new(process.stdout.take().context("no pipe")?);
        let (sender, reports) = mpsc::channel();
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                let _ = sender.send((Instant::now(), line));
            }
        });

        Ok(Self {
            process,
            sidecar,
            reports,
            sandbox,
        })
    }

    pub fn resync(&mut self) -> Result<()> {
        let input = self.process.stdin.as_mut().context("no pipe")?;
        Ok(writeln!(input, "resync")?)
    }

    /// Waits until at least `count` Pages have been reconciled, the latest reconcile of each has succeeded,
    /// the operator is idle, and `is_done` agrees.
    pub fn settle(&self, count: usize, is_done: impl Fn() -> bool) -> Result<Settled> {
        let mut succeeded: HashMap<String, bool> = HashMap::new();
        let mut settled = Settled {
            at: Instant::now(),
            reconciles: 0,
            failures: 0,
        };

        loop {
            let (time, report) = match self.reports.recv_timeout(QUIET) {
                Ok(report) => report,
                Err(RecvTimeoutError::Disconnected) => bail!("it ended:\n{}", self.log_tail()),
                Err(RecvTimeoutError::Timeout) => {
                    let done = succeeded.values().filter(|&&done| done).count();
                    if done >= count && done == succeeded.len() && is_done() {
                        return Ok(settled);
                    }
                    if settled.at.elapsed() > PATIENCE {
                        bail!("it stalled at {done} of {count}:\n{}", self.log_tail());
                    }
                    continue;
                }
            };

            let (what, name) = report.split_once(' ').unwrap_or_default();
            match what {
                "started" => settled.reconciles += 1,
                "succeeded" => settled.at = time,
                "failed" => settled.failures += 1,
                _ => bail!("it printed {report}"),
            }
            succeeded.insert(name.to_owned(), what == "succeeded");

            // An operator that is triggered by its own writes, or keeps failing, never goes quiet.
            if settled.reconciles > 50 * count {
                bail!("it does not settle:\n{}", self.log_tail());
            }
        }
    }

    /// The operator's, and its sidecar's.
    pub fn cpu_times(&self) -> Result<[Duration; 2]> {
        let sidecar = self.sidecar_id().map(lifetime_cpu_time).transpose()?;
        Ok([
            lifetime_cpu_time(self.process.id())?,
            sidecar.unwrap_or_default(),
        ])
    }

    /// With its sidecar's.
    pub fn resident_mebibytes(&self) -> Result<f64> {
        let processes = self.sidecar_id().into_iter().chain([self.process.id()]);
        processes.map(|id| mebibytes(id, RESIDENT)).sum()
    }

    fn sidecar_id(&self) -> Option<u32> {
        self.sidecar.as_ref().map(|applyd| applyd.process.id())
    }

    fn log_tail(&self) -> String {
        let log = fs::read_to_string(self.sandbox.path("log")).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(60)..].join("\n")
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn command(
    framework: Framework,
    options: &Options,
    sandbox: &Sandbox,
    namespace: &str,
) -> Result<Command> {
    let workers = WORKERS.to_string();
    let reconciler = match framework {
        Framework::Applyd => "applyd",
        Framework::Josdk => "dependents",
        Framework::ControllerRuntime => {
            let mut command = sandbox.command(path::absolute(&options.controller_runtime)?);
            command.args(["-namespace", namespace, "-workers", &workers]);
            return Ok(command);
        }
    };

    let mut command = sandbox.command("java");
    command
        .args(["-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"])
        .arg("-jar")
        .arg(path::absolute(&options.josdk)?)
        .args([reconciler, namespace, &workers]);
    Ok(command)
}
