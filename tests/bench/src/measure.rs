//! Samples, what Linux says of a process, and the rows of the table.

use std::{fs, thread, time::Duration};

use anyhow::{Context, Result, anyhow};

/// How many samples a median is of: for a call with one object, and for a start.
pub const ROUNDS: usize = 301;
pub const STARTS: usize = 11;
/// How many reconciles an operator runs at one time.
pub const WORKERS: usize = 16;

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

/// Times a call right after one of its own, as the server is still tidying up after a PATCH.
pub fn settled(mut call: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    call()?;
    call()
}

/// Works through the items with an operator's number of workers. The results keep their order.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    thread::scope(|scope| {
        let workers: Vec<_> = items
            .chunks(items.len().div_ceil(WORKERS).max(1))
            .map(|share| scope.spawn(|| share.iter().map(&work).collect::<Result<Vec<R>>>()))
            .collect();

        let mut results = Vec::new();
        for worker in workers {
            results.extend(worker.join().map_err(|_| anyhow!("a worker panicked"))??);
        }
        Ok(results)
    })
}

/// A process's CPU time with that of threads that have ended, as a JVM's do. It counts in steps of 10 ms.
pub fn lifetime_cpu_time(process: u32) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let (_, after_name) = stat.rsplit_once(") ").context("stat has no name")?;
    let user_and_system = after_name.split(' ').skip(11).take(2);
    let ticks = user_and_system
        .map(str::parse::<u64>)
        .sum::<Result<u64, _>>()?;
    Ok(Duration::from_millis(10 * ticks))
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

pub fn row(work: &str, ours: &str, theirs: &str, ratio: &str) {
    println!("| {work} | {ours} | {theirs} | {ratio} |");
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
