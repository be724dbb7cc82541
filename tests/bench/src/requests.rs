//! Counts one user's requests in the API server's audit log.

use std::{
    collections::BTreeMap,
    fmt,
    fs::{self, File},
    io::{BufRead, BufReader, Seek, SeekFrom},
    path::PathBuf,
};

use anyhow::Result;
use applyd_harness::ControlPlane;
use serde_json::Value;

/// A place in the log, which grows too long to read whole for each row.
pub struct Counter {
    log: PathBuf,
    start: u64,
    user: String,
}

impl Counter {
    pub fn start(plane: &ControlPlane, user: String) -> Result<Self> {
        let log = plane.audit_log();
        let start = fs::metadata(&log)?.len();
        Ok(Self { log, start, user })
    }

    /// The requests since the start.
    pub fn read(&self) -> Result<Requests> {
        let mut log = File::open(&self.log)?;
        log.seek(SeekFrom::Start(self.start))?;

        let mut requests = Requests::default();
        for line in BufReader::new(log).lines() {
            // The first and last lines may be cut, if someone else was being served just then.
            let Ok(event) = serde_json::from_str::<Value>(&line?) else {
                continue;
            };
            if event["user"]["username"] == self.user.as_str() {
                *requests.0.entry(category(&event)).or_default() += 1;
            }
        }
        Ok(requests)
    }
}

fn category(event: &Value) -> &'static str {
    let uri = event["requestURI"].as_str().unwrap_or_default();
    match event["verb"].as_str() {
        _ if event["objectRef"].is_null() => "discovery",
        Some("get") => "get",
        Some("list") => "list",
        Some("watch") => "watch",
        _ if uri.contains("dryRun=") => "dry run",
        _ => "write",
    }
}

/// How many requests there were of each category.
#[derive(Default)]
pub struct Requests(BTreeMap<&'static str, usize>);

impl Requests {
    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// With the average for each of so many resources or calls.
    pub fn each(&self, count: usize) -> String {
        format!("{self}, {:.2} each", self.total() as f64 / count as f64)
    }
}

impl fmt::Display for Requests {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return write!(out, "0");
        }

        let parts: Vec<String> = (self.0.iter())
            .map(|(category, count)| format!("{category} {count}"))
            .collect();
        write!(out, "{} ({})", self.total(), parts.join(", "))
    }
}
