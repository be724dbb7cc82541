//! The end-to-end tests on a real API server. They share control planes, each in a namespace of its own.
#![cfg(test)]

use applyd_harness::{ControlPlane, Scene};

const APPLYD: &str = env!("CARGO_BIN_EXE_applyd");

fn scene() -> Scene<'static> {
    Scene::real(APPLYD, ControlPlane::shared())
}
