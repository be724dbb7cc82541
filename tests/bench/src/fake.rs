//! The fake against the real API server.

use std::time::{Duration, Instant};

use anyhow::Result;
use applyd_harness::Serve;

use crate::{
    Bench,
    measure::{ROUNDS, STARTS, Target, compare, medians, time_limit},
    peers::{Direct, Peer},
    workload::deployments,
};

const REAL: &str = "real server";

pub fn measure(bench: &Bench) -> Result<()> {
    let serve = || anyhow::Ok(Serve::new(&bench.options.applyd)?.fake());
    let mut fake = serve()?.start()?;

    let ours = changing(&mut Direct::connect(&fake.fake_kubeconfig()?)?, "kube-public")?;
    let theirs = changing(&mut Direct::connect(&bench.plane.kubeconfig())?, &bench.namespace()?)?;
    compare("Fake: one changed object, by PATCH", ours, (REAL, theirs), Target::Faster(10.0));

    let ours = changing(&mut fake, "default")?;
    let theirs = changing(&mut bench.serve(&[])?, &bench.namespace()?)?;
    compare("Fake: the same through applyd", ours, (REAL, theirs), Target::Faster(10.0));

    let [first] = medians(STARTS, |_| {
        let (serve, start) = (serve()?, Instant::now());
        let mut fake = serve.start()?;
        fake.apply(&deployments("default", 1, 0))?;
        Ok([start.elapsed()])
    })?;
    time_limit("Fake: start to first apply answered", first, Duration::from_millis(100));
    Ok(())
}

/// Each server gets its rounds in a row, after as many to warm up. Taken in turn, the fake would be
/// timed while the real server tidies up on the same cores.
fn changing(peer: &mut impl Peer, namespace: &str) -> Result<Duration> {
    let mut rounds = || medians(ROUNDS, |round| Ok([peer.apply(&deployments(namespace, 1, round))?]));
    rounds()?;
    let [time] = rounds()?;
    Ok(time)
}
