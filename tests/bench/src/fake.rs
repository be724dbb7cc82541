//! The fake against the real API server.

use std::time::{Duration, Instant};

use anyhow::Result;
use applyd_harness::Serve;

use crate::{
    Bench,
    measure::{RESIDENT, ROUNDS, STARTS, compare, mebibytes, medians, note, note_memory, shown},
    peers::{Direct, Peer},
    workload::deployments,
};

const BATCHES: usize = 7;
const REAL: &str = "real server";

pub fn measure(bench: &Bench) -> Result<()> {
    let serve = || anyhow::Ok(Serve::new(&bench.options.applyd)?.fake());
    let (mut fake, namespace) = (serve()?.start()?, bench.namespace()?);
    let idle = mebibytes(fake.process.id(), RESIDENT)?;
    note_memory("Fake: resident memory, idle", idle);

    let mut ours = Direct::connect(&fake.fake_kubeconfig()?)?;
    let mut theirs = Direct::connect(&bench.plane.kubeconfig())?;
    let [ours, theirs] = medians(BATCHES, |_| {
        Ok([
            batch(&mut ours, "kube-public")?,
            batch(&mut theirs, &namespace)?,
        ])
    })?;
    compare("Fake: one changed object, by PATCH", ours, (REAL, theirs));

    let mut real = bench.serve(&[])?;
    let [ours, theirs] = medians(BATCHES, |_| {
        Ok([batch(&mut fake, "default")?, batch(&mut real, &namespace)?])
    })?;
    compare("Fake: the same through applyd", ours, (REAL, theirs));

    let [first] = medians(STARTS, |_| {
        let (serve, start) = (serve()?, Instant::now());
        let mut fake = serve.start()?;
        fake.apply(&deployments("default", 1, 0))?;
        Ok([start.elapsed()])
    })?;
    note("Fake: start to first apply answered", &shown(first));
    Ok(())
}

/// The servers take turns by batches. By single applies, the fake would be timed while the real
/// server tidies up on the same cores.
fn batch(peer: &mut impl Peer, namespace: &str) -> Result<Duration> {
    let [time] = medians(ROUNDS, |round| {
        Ok([peer.apply(&deployments(namespace, 1, round))?])
    })?;
    Ok(time)
}
