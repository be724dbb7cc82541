//! Start-up time, memory, and the code generator.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use applyd_harness::{Sandbox, Serve};

use crate::{
    Bench,
    measure::{PEAK, RESIDENT, mebibytes, medians, note, note_memory, shown},
    peers::{Peer, call, request},
    workload::config_maps,
};

const ROUNDS: usize = 11;

pub fn measure(bench: &Bench) -> Result<()> {
    let [start] = medians(ROUNDS, |_| {
        let serve = Serve::new(&bench.options.applyd)?.kubeconfig(&bench.plane.kubeconfig());
        let start = Instant::now();
        let _serving = serve.start()?;
        Ok([start.elapsed()])
    })?;
    note("Start to serving", &shown(start));

    let mut applyd = bench.serve(&[])?;
    note_memory(
        "Resident memory, idle",
        mebibytes(applyd.process.id(), RESIDENT)?,
    );
    for _ in 0..100 {
        let objects = config_maps(&bench.namespace()?, 100);
        applyd.apply(&objects)?;
        applyd.apply(&objects)?;
    }
    note_memory(
        "With 10,000 objects remembered",
        mebibytes(applyd.process.id(), RESIDENT)?,
    );

    match &bench.options.kube_prometheus {
        Some(folder) => kube_prometheus(bench, folder),
        None => {
            note(
                "kube-prometheus",
                "not measured: its manifests were not given",
            );
            Ok(())
        }
    }
}

/// Last, because its APIService has nothing behind it and would slow kubectl's discovery.
fn kube_prometheus(bench: &Bench, folder: &Path) -> Result<()> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(|entry| Ok(entry?.into_path()));
    let mut files = entries.collect::<Result<Vec<PathBuf>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "yaml")
    });

    let applyd = bench.serve(&[])?;
    let bundle = request(
        files
            .iter()
            .map(fs::read_to_string)
            .collect::<Result<Vec<_>, _>>()?,
    );
    for _ in 0..3 {
        call(&applyd, bundle.clone())?;
    }
    note_memory(
        "Peak over three applies of kube-prometheus",
        mebibytes(applyd.process.id(), PEAK)?,
    );

    files.retain(|file| file.to_string_lossy().contains("CustomResourceDefinition"));
    let generate = |language: &str| {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.command(&bench.options.applyd);
        command.args(["generate", "--language", language, "--out", "generated"]);
        command.args(
            files
                .iter()
                .flat_map(|file| ["-f".as_ref(), file.as_os_str()]),
        );
        let start = Instant::now();
        let output = command.output()?;
        ensure!(
            output.status.success(),
            "applyd generate: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(start.elapsed())
    };
    let times = medians(3, |_| {
        Ok([generate("python")?, generate("java")?, generate("csharp")?])
    })?;
    let slowest = times.into_iter().max().unwrap_or_default();
    note(
        "`generate` for its CRDs, in the slowest language",
        &shown(slowest),
    );
    Ok(())
}
