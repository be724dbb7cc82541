//! What applyd survives, on a real control plane: a failing API server, careless callers, signals, and
//! input past its limits.
#![cfg(test)]

mod api_server;
mod callers;
#[path = "../e2e/case.rs"]
mod case;
mod chaos;
mod costly_rules;
mod crashes;
mod crowds;
mod gateways;
mod limits;
mod memory;
mod names;
mod proxy;
mod shutdown;
mod soak;
mod stalls;

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use applyd_harness::{ControlPlane, Process, Scene, Serve};
use serde_json::{Value, json};

use crate::proxy::Proxy;

/// `APPLYD_BIN` puts another build under test, such as the static one.
fn binary() -> PathBuf {
    env::var_os("APPLYD_BIN").map_or(env!("CARGO_BIN_EXE_applyd").into(), PathBuf::from)
}

fn serve() -> Serve {
    Serve::new(binary()).unwrap()
}

fn scene() -> Scene<'static> {
    Scene::real(binary(), ControlPlane::shared())
}

/// A scene whose applyd has these flags, and reaches the cluster through a proxy.
fn proxied(flags: &[&str]) -> (Scene<'static>, Proxy) {
    let mut scene = scene();
    let proxy = Proxy::start(&scene.kubeconfig);
    scene.kubeconfig = proxy.kubeconfig();
    (scene.restarted(flags), proxy)
}

fn process<'a>(scene: &'a mut Scene) -> &'a mut Process {
    &mut Arc::get_mut(&mut scene.applyd).unwrap().process
}

fn is_healthy(endpoint: &str) -> bool {
    let sandbox = applyd_harness::Sandbox::new().unwrap();
    sandbox
        .command(binary())
        .args(["health", "--endpoint", endpoint])
        .output()
        .unwrap()
        .status
        .success()
}

fn config_map(name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"value": value}})
}

/// `item-0`, `item-1` and so on.
fn config_maps(count: usize, value: &str) -> Vec<Value> {
    (0..count)
        .map(|index| config_map(&format!("item-{index}"), value))
        .collect()
}
