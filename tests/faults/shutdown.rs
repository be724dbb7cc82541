//! SIGTERM.

use std::sync::Arc;

use applyd_api::v1::{ErrorKind, ResultAction::*};
use applyd_harness::{Sandbox, block_on, eventually};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::callers::{finish, start};
use crate::proxy::{Fate, Gate};
use crate::{config_map, config_maps, is_healthy, process, proxied, serve};

#[test]
fn it_reports_not_serving_finishes_the_call_in_flight_and_exits_with_0() {
    let sandbox = Sandbox::new().unwrap();
    let socket = format!("unix://{}", sandbox.path("applyd.sock").display());
    let (mut scene, proxy) = proxied(&[
        "--listen",
        &socket,
        "--health-listen=127.0.0.1:0",
        "--drain-timeout=1h",
    ]);
    let gate = Gate::new();
    proxy.next_writes([Fate::Hold(gate.clone())]);
    let stream = start(&scene, config_map("a", "1"));
    // This watch stays open, and must not keep the process alive.
    let mut client = HealthClient::new(scene.applyd.channel.clone());
    let mut watch = block_on(client.watch(HealthCheckRequest::default()))
        .unwrap()
        .into_inner();
    let mut next_status = || block_on(watch.message()).unwrap().unwrap().status();
    assert_eq!(next_status(), ServingStatus::Serving);
    eventually("the write is held", || proxy.held() == 1);

    scene.applyd.process.signal("TERM").unwrap();
    assert_eq!(next_status(), ServingStatus::NotServing);
    assert_eq!(scene.applyd.health_page("/healthz").unwrap().0, 503);
    eventually("the socket is gone", || {
        !sandbox.path("applyd.sock").exists()
    });
    let successor = serve()
        .kubeconfig(&scene.kubeconfig)
        .args(["--listen", &socket])
        .start()
        .unwrap();

    gate.cancel();
    finish(stream).unwrap();
    assert_eq!(process(&mut scene).wait().unwrap().code(), Some(0));
    scene.applyd = Arc::new(successor);
    assert!(
        is_healthy(&socket),
        "the old process leaves its successor's socket alone"
    );
    scene.apply(config_map("a", "1")).gives(Unchanged);
}

#[test]
fn a_call_that_outlasts_the_drain_ends_as_retryable() {
    let (mut scene, proxy) = proxied(&["--drain-timeout=100ms", "--request-timeout=1h"]);
    proxy.all_writes(Fate::hang());
    let stream = start(&scene, config_map("a", "1"));
    eventually("the write is held", || proxy.held() == 1);

    scene.applyd.process.signal("TERM").unwrap();
    finish(stream)
        .unwrap_err()
        .is(ErrorKind::Unavailable)
        .is_retryable()
        .says("shutting down");
    assert_eq!(process(&mut scene).wait().unwrap().code(), Some(0));
}

#[test]
fn a_caller_who_does_not_read_cannot_keep_it_alive() {
    let (mut scene, _proxy) = proxied(&["--drain-timeout=100ms"]);
    let stream = start(&scene, config_maps(40, &"x".repeat(100_000)));
    scene.applyd.process.signal("TERM").unwrap();
    assert_eq!(process(&mut scene).wait().unwrap().code(), Some(0));
    assert!(
        finish(stream).is_err(),
        "a cut stream never passes for a success"
    );
}

#[test]
fn during_the_shutdown_delay_it_is_unhealthy_and_still_applies() {
    let (scene, _proxy) = proxied(&["--shutdown-delay=1h"]);
    scene.applyd.process.signal("TERM").unwrap();
    eventually("it is unhealthy", || !is_healthy(&scene.applyd.endpoint));
    scene.apply(config_map("a", "1")).gives(Created);
}
