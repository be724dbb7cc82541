//! A process's resident memory in MiB, as Linux reports it.

use applyd_harness::Process;

pub fn now(process: &Process) -> f64 {
    read(process, "VmRSS:")
}

pub fn peak(process: &Process) -> f64 {
    read(process, "VmHWM:")
}

fn read(process: &Process, label: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(label))
        .unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}
