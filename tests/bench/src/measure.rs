//! Samples, what Linux says of a process, and the rows of the table.

use std::{fs, time::Duration};

use anyhow::{Context, Result};

/// How many samples a median is of: for a call with one object, and for a start.
pub const ROUNDS: usize = 301;
pub const STARTS: usize = 11;

/// Takes `rounds` samples of each of `N` contenders in turn, so that noise hits all alike.
pub fn medians<const N: usize>(
    rounds: usize,
    mut sample: impl FnMut(usize) -> Result<[Duration; N]>,
) -> Result<[Duration; N]> {
    let mut samples = (0..rounds).map(&mut sample).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|contender| {
        samples.sort_by_key(|round| round[contender]);
        samples[rounds / 2][contender]
    }))
}

/// The CPU time of all of a process's threads.
pub fn cpu_time(process: u32) -> Result<Duration> {
    let mut nanoseconds = 0;
    for thread in fs::read_dir(format!("/proc/{process}/task"))? {
        let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += figures
            .split(' ')
            .next()
            .context("empty schedstat")?
            .parse::<u64>()?;
    }
    Ok(Duration::from_nanos(nanoseconds))
}

pub const RESIDENT: &str = "VmRSS:";
pub const PEAK: &str = "VmHWM:";

pub fn mebibytes(process: u32, figure: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(figure))
        .context("no such figure")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

pub fn print_header() {
    println!("| Work | applyd | Against | Ratio |\n|---|---|---|---|");
}

pub fn compare(work: &str, ours: Duration, (peer, theirs): (&str, Duration)) {
    let ratio = if ours <= theirs {
        format!("{:.1}x as fast", theirs.div_duration_f64(ours))
    } else {
        format!("{:.2}x the time", ours.div_duration_f64(theirs))
    };

    let (ours, theirs) = (shown(ours), shown(theirs));
    println!("| {work} | {ours} | {peer} {theirs} | {ratio} |");
}

pub fn compare_memory(work: &str, ours: f64, (peer, theirs): (&str, f64)) {
    let ratio = format!("{:.2}x the memory", ours / theirs);
    println!("| {work} | {ours:.0} MiB | {peer} {theirs:.0} MiB | {ratio} |");
}

pub fn note(work: &str, text: &str) {
    println!("| {work} | {text} | | |");
}

pub fn note_memory(work: &str, mebibytes: f64) {
    note(work, &format!("{mebibytes:.0} MiB"));
}

pub fn shown(time: Duration) -> String {
    match time.as_secs_f64() * 1000.0 {
        millis @ ..10.0 => format!("{millis:.2} ms"),
        millis @ ..1000.0 => format!("{millis:.0} ms"),
        millis => format!("{:.2} s", millis / 1000.0),
    }
}
