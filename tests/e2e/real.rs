//! The end-to-end tests on a real API server. They share control planes, each in a namespace of its own.
#![cfg(test)]

mod case;
mod cli;
mod lifecycle;
mod objects;
mod prelude;
mod real_only;
mod released;
mod scenarios;
mod serve_grpcurl;
mod serve_telemetry;
mod steps;
mod watching;

use applyd_harness::{ControlPlane, Scene};

const APPLYD: &str = env!("CARGO_BIN_EXE_applyd");

fn scene() -> Scene<'static> {
    Scene::real(APPLYD, ControlPlane::shared())
}

fn scene_with_controllers() -> Scene<'static> {
    Scene::real(APPLYD, ControlPlane::shared_with_controllers())
}

fn on_an_empty_cluster(test: impl FnOnce(&Scene)) {
    test(&Scene::real(
        APPLYD,
        &ControlPlane::start(&Default::default()).unwrap(),
    ));
}
