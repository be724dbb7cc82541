//! One object a call, against a direct PATCH.

use anyhow::{Context, Result, ensure};
use applyd_api::v1::Basis;

use crate::{
    Bench,
    measure::{ROUNDS, STARTS, compare, cpu_time, medians, note, settled, shown},
    peers::{Direct, Peer, call, request},
    workload::deployments,
};

const PATCH: &str = "PATCH";

pub fn measure(bench: &Bench) -> Result<()> {
    let (ours, theirs) = (bench.namespace()?, bench.namespace()?);
    let (mut applyd, mut direct) = (
        bench.serve(&[])?,
        Direct::connect(&bench.plane.kubeconfig())?,
    );
    let (object, twin) = (deployments(&ours, 1, 0), deployments(&theirs, 1, 0));
    for _ in 0..ROUNDS {
        applyd.apply(&object)?;
        direct.apply(&twin)?;
    }

    let [unchanged, patch] = medians(ROUNDS, |_| {
        Ok([
            settled(|| applyd.apply(&object))?,
            settled(|| direct.apply(&twin))?,
        ])
    })?;
    compare("One unchanged object", unchanged, (PATCH, patch));

    let [unchanged, get] = medians(ROUNDS, |_| {
        Ok([applyd.apply(&object)?, direct.get(&twin[0])?])
    })?;
    compare("One unchanged object, no Watch", unchanged, ("GET", get));

    let mut observed = request(object.iter().map(ToString::to_string));
    let result = call(&applyd, observed.clone())?
        .1
        .pop()
        .context("no result")?;
    ensure!(
        result.basis() == Basis::Remembered,
        "the object is not remembered"
    );
    observed.manifests[0].observed_resource_version =
        result.object.unwrap_or_default().resource_version;
    let [unread] = medians(ROUNDS, |_| Ok([call(&applyd, observed.clone())?.0]))?;
    compare(
        "The same with `observed_resource_version`",
        unread,
        (PATCH, patch),
    );

    let [hop] = medians(ROUNDS, |_| Ok([applyd.apply(&[])?]))?;
    note("An Apply of no objects, for scale", &shown(hop));

    let mut expiring = bench.serve(&["--proof-ttl", "1ns"])?;
    let [expired, patch] = medians(ROUNDS, |_| {
        Ok([expiring.apply(&object)?, direct.apply(&twin)?])
    })?;
    compare(
        "One unchanged object, its proof expired",
        expired,
        (PATCH, patch),
    );

    let many = deployments(&ours, ROUNDS, 0);
    applyd.apply(&many)?;
    let mut restarted = bench.serve(&[])?;
    let [unknown, patch] = medians(ROUNDS, |round| {
        Ok([restarted.apply(&many[round..=round])?, direct.apply(&twin)?])
    })?;
    compare(
        "One unchanged object after a restart",
        unknown,
        (PATCH, patch),
    );
    let [first] = medians(STARTS, |_| Ok([bench.serve(&[])?.apply(&object)?]))?;
    note("The very first call for an API group", &shown(first));

    let cpu_before = cpu_time(applyd.process.id())?;
    let [changed, patch] = medians(ROUNDS, |round| {
        Ok([
            applyd.apply(&deployments(&ours, 1, round + 1))?,
            direct.apply(&deployments(&theirs, 1, round + 1))?,
        ])
    })?;
    compare("One changed object, with its diff", changed, (PATCH, patch));
    let cpu = cpu_time(applyd.process.id())?.saturating_sub(cpu_before);
    note(
        "applyd's own CPU time for that, on average",
        &shown(cpu / ROUNDS.try_into()?),
    );
    Ok(())
}
