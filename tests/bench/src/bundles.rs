//! Hundreds of objects a call, against kubectl, Flux and parallel direct PATCHes.

use std::time::Duration;

use anyhow::Result;
use applyd_api::v1::{ApplyRequest, DiffDetail};

use crate::{
    Bench,
    measure::{PEAK, RESIDENT, Target, compare, cpu_time, mebibytes, medians, memory_limit},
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
    compare(
        "300 unchanged objects",
        ours,
        ("kubectl", by_kubectl),
        Target::Faster(20.0),
    );
    compare("", ours, ("Flux", by_flux), Target::Faster(10.0));
    compare(
        "Their API-server CPU",
        our_cpu,
        ("PATCHes", patch_cpu),
        Target::Faster(20.0),
    );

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
        Target::Faster(2.0),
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
    compare(
        "300 new objects",
        ours,
        ("kubectl", by_kubectl),
        Target::Faster(1.0),
    );
    compare("", ours, ("Flux", by_flux), Target::Faster(1.0));
    compare("", ours, ("PATCHes", by_patches), Target::Within(1.25));

    let (small, large) = (life_of(bench, OBJECTS)?, life_of(bench, 10 * OBJECTS)?);
    compare(
        "3,000 new objects",
        large.new,
        ("300:", small.new),
        Target::Within(11.0),
    );
    compare(
        "3,000 unchanged objects",
        large.unchanged,
        ("300:", small.unchanged),
        Target::Within(11.0),
    );
    memory_limit(
        "Their peak memory over idle, against 11x that of 300",
        large.growth,
        11.0 * small.growth,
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
