//! Many sets in one namespace: a no-op among them without a Watch, and what watching them all costs.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use applyd_api::v1::TriggerCause;
use serde_json::Value;

use crate::{
    Bench,
    measure::{RESIDENT, compare, compare_memory, in_parallel, mebibytes, medians, row, settled},
    page_manifests::{CHILDREN, OWNER_KIND},
    pages::Pages,
    reconcile::{no_op, seed},
    requests::Requests,
    streams::Watch,
};

const ROUNDS: usize = 101;
const WARM_UPS: usize = 5;
const RESYNCS: usize = 3;

struct Sets<'a> {
    pages: Pages<'a>,
    owners: Vec<Value>,
}

pub fn measure(bench: &Bench) -> Result<()> {
    let sets = |count| -> Result<Sets> {
        let pages = Pages::new(bench)?;
        let owners = seed(&pages, count)?;
        Ok(Sets { pages, owners })
    };

    let count = bench.options.resources.get();
    let (many, tenth) = (sets(count)?, sets(count.div_ceil(10))?);
    among(&many, &sets(1)?)?;
    print_watching(&watch_all(&many)?, &watch_all(&tenth)?);
    Ok(())
}

fn among(many: &Sets, alone: &Sets) -> Result<()> {
    let (crowded, lone) = (many.pages.serve()?, alone.pages.serve()?);
    let round = |_| {
        Ok([
            settled(|| Ok(no_op(&crowded, &many.owners[0])?.time))?,
            settled(|| Ok(no_op(&lone, &alone.owners[0])?.time))?,
        ])
    };
    medians(WARM_UPS, round)?;

    let requests = [many.pages.count_requests()?, alone.pages.count_requests()?];
    let [among, by_itself] = medians(ROUNDS, round)?;
    let count = many.owners.len();
    compare(
        &format!("A no-op with prune and no Watch, among {count} sets"),
        among,
        ("alone", by_itself),
    );

    let calls = 2 * ROUNDS;
    row(
        &format!("Requests for {calls} of those, with a status apply each"),
        &requests[0].read()?.each(calls),
        &format!("alone {}", requests[1].read()?.each(calls)),
        "",
    );
    Ok(())
}

struct Watching {
    members: usize,
    sync: Duration,
    first_pass: Duration,
    resync: Duration,
    mebibytes: f64,
    requests: Requests,
}

/// With an applyd that has never seen these sets.
fn watch_all(Sets { pages, owners }: &Sets) -> Result<Watching> {
    let (applyd, requests) = (pages.serve()?, pages.count_requests()?);
    let start = Instant::now();
    let watch = Watch::open(&applyd, &pages.namespace, OWNER_KIND)?;
    let sync = start.elapsed();

    let mut triggered = HashSet::new();
    while triggered.len() < owners.len() {
        let (_, trigger) = watch.next_trigger()?;
        ensure!(trigger.cause() == TriggerCause::Resync, "{trigger:?} came");
        triggered.extend(trigger.owner.map(|owner| owner.name));
    }

    let pass = || -> Result<Duration> {
        let start = Instant::now();
        in_parallel(owners, |owner| {
            let watched = no_op(&applyd, owner)?.children.watched;
            ensure!(watched, "{} is not watched", owner["metadata"]["name"]);
            Ok(())
        })?;
        Ok(start.elapsed())
    };
    let first_pass = pass()?;
    let [resync] = medians(RESYNCS, |_| Ok([pass()?]))?;

    Ok(Watching {
        members: owners.len() * CHILDREN,
        sync,
        first_pass,
        resync,
        mebibytes: mebibytes(applyd.process.id(), RESIDENT)?,
        requests: requests.read()?,
    })
}

fn print_watching(many: &Watching, tenth: &Watching) {
    let (members, fewer) = (many.members, format!("{}:", tenth.members));
    compare_memory(
        &format!("Resident memory with {members} members watched"),
        many.mebibytes,
        (&fewer, tenth.mebibytes),
    );
    compare("Their Watch, to Synced", many.sync, (&fewer, tenth.sync));
    compare(
        "The first no-op of every set",
        many.first_pass,
        (&fewer, tenth.first_pass),
    );
    compare("A later resync", many.resync, (&fewer, tenth.resync));
    row(
        "Requests for all that",
        &many.requests.to_string(),
        &format!("{fewer} {}", tenth.requests),
        "",
    );
}
