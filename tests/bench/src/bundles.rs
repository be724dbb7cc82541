//! Hundreds of objects a call, against kubectl, Flux and parallel direct PATCHes.

use std::time::Duration;

use anyhow::Result;
use applyd_api::v1::{ApplyRequest, DiffDetail};

use crate::{
    Bench,
    measure::{PEAK, RESIDENT, compare, compare_memory, cpu_time, mebibytes, medians},
    peers::{Direct, Flux, Kubectl, Peer, call, request},
    workload::deployments,
};

const ROUNDS: usize = 5;
const OBJECTS: usize = 300;

pub fn measure(bench: &Bench) -> Result<()> {
    let kubeconfig = bench.plane.kubeconfig();
    let (mut applyd, mut direct) = (bench.serve(&[])?, Direct::connect(&kubeconfig)?);
    let (mut kubectl, mut flux) = (
        Kubectl::new(&kubeconfig)?,
        Flux::start(&bench.options.flux, &kubeconfig)?,
    );

    let namespace = bench.namespace()?;
    let objects = deployments(&namespace, OBJECTS, 0);
    applyd.apply(&objects)?;
    applyd.apply(&objects)?;
    let with_cpu = |peer: &mut dyn Peer| {
        let before = cpu_time(bench.plane.api_server_id())?;
        let time = peer.apply(&objects)?;
        anyhow::Ok((
            time,
            cpu_time(bench.plane.api_server_id())?.saturating_sub(before),
        ))
    };
    let [ours, our_cpu, patch_cpu, by_kubectl, by_flux] = medians(ROUNDS, |_| {
        let ((ours, our_cpu), (_, patch_cpu)) = (with_cpu(&mut applyd)?, with_cpu(&mut direct)?);
        Ok([
            ours,
            our_cpu,
            patch_cpu,
            kubectl.apply(&objects)?,
            flux.apply(&objects)?,
        ])
    })?;
    compare("300 unchanged objects", ours, ("kubectl", by_kubectl));
    compare("", ours, ("Flux", by_flux));
    compare("Their API-server CPU", our_cpu, ("PATCHes", patch_cpu));

    let changed = deployments(&namespace, OBJECTS, 1);
    let diff = ApplyRequest {
        dry_run: true,
        diff: DiffDetail::Unified.into(),
        ..request(changed.iter().map(ToString::to_string))
    };
    let [ours, by_kubectl] = medians(ROUNDS, |_| {
        Ok([call(&applyd, diff.clone())?.0, kubectl.diff(&changed)?])
    })?;
    compare(
        "Diff of 300 changed objects",
        ours,
        ("kubectl diff", by_kubectl),
    );

    let create = |peer: &mut dyn Peer| peer.apply(&deployments(&bench.namespace()?, OBJECTS, 0));
    let [ours, by_kubectl, by_flux, by_patches] = medians(ROUNDS, |_| {
        Ok([
            create(&mut applyd)?,
            create(&mut kubectl)?,
            create(&mut flux)?,
            create(&mut direct)?,
        ])
    })?;
    compare("300 new objects", ours, ("kubectl", by_kubectl));
    compare("", ours, ("Flux", by_flux));
    compare("", ours, ("PATCHes", by_patches));

    let (small, large) = (life_of(bench, OBJECTS)?, life_of(bench, 10 * OBJECTS)?);
    compare("3,000 new objects", large.new, ("300:", small.new));
    compare(
        "3,000 unchanged objects",
        large.unchanged,
        ("300:", small.unchanged),
    );
    compare_memory(
        "Their peak memory over idle",
        large.growth,
        ("300:", small.growth),
    );
    Ok(())
}

struct Life {
    new: Duration,
    unchanged: Duration,
    /// In MiB.
    growth: f64,
}

/// Creates objects and applies them again, through an applyd of their own.
fn life_of(bench: &Bench, count: usize) -> Result<Life> {
    let mut applyd = bench.serve(&[])?;
    let objects = deployments(&bench.namespace()?, count, 0);
    let idle = mebibytes(applyd.process.id(), RESIDENT)?;
    let new = applyd.apply(&objects)?;
    applyd.apply(&objects)?;
    let [unchanged] = medians(ROUNDS, |_| Ok([applyd.apply(&objects)?]))?;
    Ok(Life {
        new,
        unchanged,
        growth: mebibytes(applyd.process.id(), PEAK)? - idle,
    })
}
