//! Logs, traces and metrics.

pub mod collector;
mod conventions;
mod exports;
mod logs;
mod secrets;

use std::sync::Arc;

use applyd_harness::{Scene, Serve};

use crate::APPLYD;

/// The scene with a new applyd that has these variables.
pub fn with_env(mut scene: Scene<'static>, variables: &[(&str, &str)]) -> Scene<'static> {
    let serve = Serve::new(APPLYD).unwrap().kubeconfig(&scene.kubeconfig);
    let serve = variables
        .iter()
        .fold(serve, |serve, (name, value)| serve.env(name, value));
    scene.applyd = Arc::new(serve.start().unwrap());
    scene
}

/// Stops the scene's applyd, which then exports all that is pending, and gives its log.
pub fn stop(scene: &mut Scene) -> String {
    let process = &mut Arc::get_mut(&mut scene.applyd).unwrap().process;
    process.signal("TERM").unwrap();
    assert!(process.wait().unwrap().success());
    process.stderr()
}
