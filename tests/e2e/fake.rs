//! The end-to-end tests on the embedded fake. Each test has a process, and so a cluster, of its own.
#![cfg(test)]

mod case;
mod cli;
mod cli_input;
mod cli_protocol;
mod lifecycle;
mod objects;
mod prelude;
mod released;
mod scenarios;
mod serve;
mod serve_telemetry;
mod steps;
mod watching;

use applyd_harness::Scene;

const APPLYD: &str = env!("CARGO_BIN_EXE_applyd");

fn scene() -> Scene<'static> {
    Scene::fake(APPLYD)
}

/// The fake collects garbage and empties namespaces by itself.
fn scene_with_controllers() -> Scene<'static> {
    scene()
}

fn on_an_empty_cluster(test: impl FnOnce(&Scene)) {
    test(&scene());
}
