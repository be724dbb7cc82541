//! Other projects' install bundles, each on an empty cluster. `APPLYD_TEST_BUNDLES` names a folder
//! that has a folder of YAML files for each.

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use applyd_api::v1::Manifest;
use walkdir::WalkDir;

use crate::prelude::*;

#[test]
fn each_bundle_passes_a_dry_run_applies_in_one_call_and_is_then_unchanged() {
    let Some(folder) = env::var_os("APPLYD_TEST_BUNDLES") else {
        // Unlike eprintln!, this is not captured, so it shows although the test passes.
        writeln!(
            io::stderr(),
            "NOT RUN: the install bundles, because APPLYD_TEST_BUNDLES is not set"
        )
        .unwrap();
        return;
    };
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let bundles: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!bundles.is_empty(), "APPLYD_TEST_BUNDLES holds no folder");

    for bundle in bundles {
        println!("{}", bundle.display());
        crate::on_an_empty_cluster(|scene| {
            let call = scene.apply(manifests(&bundle)).timeout(PATIENCE * 3);
            let foreseen = call.clone().dry_run().gives(Created).summary().created;
            assert_eq!(call.gives(Created).summary().created, foreseen);
            assert_eq!(call.gives(Unchanged).summary().unchanged, foreseen);
        });
    }
}

fn manifests(bundle: &Path) -> Vec<Manifest> {
    let files = WalkDir::new(bundle)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let yaml = files.filter(|file| {
        file.extension()
            .is_some_and(|extension| extension == "yaml")
    });
    yaml.map(|file| manifest(fs::read_to_string(&file).unwrap()).source(&file.to_string_lossy()))
        .collect()
}
