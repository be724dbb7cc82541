//! A deterministic simulation: several engines and the fake on one thread and
//! a paused clock, with a seeded scheduler between them.
//!
//! `run` plays one seed. `actors` and `operator` act on the `world`, the
//! engines through `network`. `model` records what was asked for and what
//! happened, and `invariants` judges that record after every step.

mod actors;
mod api;
mod clock;
mod controllers;
mod former_operator;
mod intent;
mod invariants;
mod listener;
mod member;
mod model;
mod network;
mod operator;
mod options;
mod run;
mod scenario;
mod trace;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use parking_lot::Mutex;

use crate::invariants::Violation;
use crate::run::run;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A call's future is large, above all in a debug build.
const STACK_BYTES: usize = 16 << 20;

#[test]
fn the_invariants_hold() {
    if let Some(seed) = variable("SEED") {
        let outcome = run(seed);
        println!("{}", outcome.trace.whole());
        assert_eq!(outcome.violation, None);
        return;
    }

    let first = variable("FIRST_SEED").unwrap_or(0);
    let count = variable("SEEDS").unwrap_or(200);
    let failures = failures(first..first + count);

    let Some((&seed, _)) = failures.first_key_value() else {
        println!("{count} seeds passed");
        return;
    };
    println!("Seed {seed}:\n{}", run(seed).trace.short());
    panic!(
        "{} of {count} seeds failed. SEED=n replays one.\n{}",
        failures.len(),
        by_rule(&failures)
    );
}

#[test]
fn a_seed_replays_exactly() {
    let trace = |seed| run(seed).trace.whole();
    let mut previous = String::new();

    for seed in 0..8 {
        // Another thread has other hash keys, and nothing left from a run.
        let elsewhere = thread::Builder::new().stack_size(STACK_BYTES);
        let elsewhere = elsewhere.spawn(move || trace(seed)).unwrap();
        let here = trace(seed);

        assert!(here == elsewhere.join().unwrap(), "seed {seed} differs");
        assert!(here != previous, "seed {seed} repeats the one before");
        previous = here;
    }
}

fn variable(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().expect("a seed or a count is a number"))
}

/// Runs the seeds on all cores.
fn failures(seeds: Range<u64>) -> BTreeMap<u64, Violation> {
    let next = AtomicU64::new(seeds.start);
    let failures = Mutex::new(BTreeMap::new());

    let work = || {
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= seeds.end {
                return;
            }
            if let Some(violation) = run(seed).violation {
                failures.lock().insert(seed, violation);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            let worker = thread::Builder::new().stack_size(STACK_BYTES);
            worker.spawn_scoped(scope, work).expect("a thread starts");
        }
    });

    failures.into_inner()
}

/// One line for each rule that was broken, with its first seeds.
fn by_rule(failures: &BTreeMap<u64, Violation>) -> String {
    let mut rules: BTreeMap<_, Vec<u64>> = BTreeMap::new();
    for (seed, violation) in failures {
        let rule = (violation.invariant, violation.rule);
        rules.entry(rule).or_default().push(*seed);
    }

    let line = |((invariant, rule), seeds): (_, Vec<u64>)| {
        let first = &seeds[..seeds.len().min(8)];
        format!("{:>6} {invariant:?}: {rule}: {first:?}\n", seeds.len())
    };
    rules.into_iter().map(line).collect()
}
