//! The end-to-end tests on the embedded fake. Each test has a process, and so a cluster, of its own.
#![cfg(test)]

use applyd_harness::Scene;

const APPLYD: &str = env!("CARGO_BIN_EXE_applyd");

fn scene() -> Scene<'static> {
    Scene::fake(APPLYD)
}
