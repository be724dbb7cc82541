//! A process's resident memory in MiB, as Linux reports it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use applyd_harness::Process;

pub fn now(process: &Process) -> f64 {
    read(process, "VmRSS:")
}

pub fn peak(process: &Process) -> f64 {
    read(process, "VmHWM:")
}

/// Runs `calls` while a watchdog kills the process once it passes `limit`, as its container would.
/// That needs no privilege, and unlike an rlimit it is about resident memory.
pub fn limited(process: &Process, limit: f64, calls: impl FnOnce()) {
    let (running, ended) = mpsc::channel::<()>();

    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(5)) == Err(RecvTimeoutError::Timeout) {
                let peak = peak(process);
                if peak >= limit {
                    process.signal("KILL").unwrap();
                    panic!("applyd was killed at {peak:.0} MiB, for a limit of {limit:.0}");
                }
            }
        });

        let _running = running;
        calls();
    });
    assert!(peak(process) < limit);
}

fn read(process: &Process, label: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(label))
        .unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}
