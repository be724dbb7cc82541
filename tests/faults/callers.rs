//! Callers that go away, do not read, or ask for a lot.

use std::thread;
use std::time::Duration;

use applyd_api::v1::{ApplyRequest, ApplyResponse, ErrorKind, ResultAction::*};
use applyd_harness::{Failure, Manifests, Scene, block_on, eventually};
use futures::TryStreamExt;
use tonic::Streaming;

use crate::proxy::{Fate, Gate};
use crate::{config_map, config_maps, memory, proxied};

/// An Apply with no deadline, of which nothing has been read.
pub fn start(scene: &Scene, objects: impl Manifests) -> Streaming<ApplyResponse> {
    let request = ApplyRequest {
        manifests: objects.manifests(),
        field_manager: applyd_harness::MANAGER.into(),
        namespace: scene.namespace.clone(),
        return_objects: true,
        ..Default::default()
    };
    // An unread stream uses up its connection's window, so it gets a connection of its own.
    let url = match &scene.applyd.endpoint {
        socket if socket.starts_with("unix:") => socket.clone(),
        address => format!("http://{address}"),
    };
    block_on(async {
        let mut client = applyd_api::v1::apply_service_client::ApplyServiceClient::connect(url)
            .await
            .unwrap();
        client.apply(request).await.unwrap().into_inner()
    })
}

pub fn finish(stream: Streaming<ApplyResponse>) -> Result<Vec<ApplyResponse>, Failure> {
    block_on(stream.try_collect()).map_err(Failure::from)
}

fn has_ended(scene: &Scene, code: &str) -> bool {
    let page = scene.applyd.health_page("/metrics").unwrap().1;
    page.contains(&format!(
        r#"applyd_calls_total{{code="{code}",method="Apply"}}"#
    ))
}

#[test]
fn a_call_that_is_cancelled_stops_its_work() {
    let (scene, proxy) = proxied(&["--health-listen=127.0.0.1:0", "--request-timeout=1h"]);
    proxy.all_writes(Fate::hang());
    let stream = start(&scene, config_maps(100, "1"));
    eventually("a write is held", || proxy.held() > 0);

    drop(stream);
    eventually("the call has ended", || {
        has_ended(&scene, "CANCELLED") && proxy.open() == 0
    });
    assert!(scene.cluster.list(&config_map("", "")).is_empty());
    assert!(proxy.take().iter().filter(|seen| seen.is_write()).count() <= 16);
}

#[test]
fn a_call_that_passes_its_deadline_stops_its_work_and_accounts_for_every_object() {
    let (scene, proxy) = proxied(&["--request-timeout=1h"]);
    scene.apply(config_map("warm-up", "1")).gives(Created);
    proxy.all_writes(Fate::hang());
    let outcome = scene
        .apply(config_maps(40, "1"))
        .timeout(Duration::from_secs(4))
        .fails(ErrorKind::Timeout);
    assert_eq!(outcome.is_retryable().summary().failed, 40);
    eventually("its requests are closed", || proxy.open() == 0);
}

#[test]
fn a_call_without_a_deadline_gets_the_default_one() {
    let (scene, proxy) = proxied(&["--request-timeout=1h", "--default-deadline=3s"]);
    scene.apply(config_map("warm-up", "1")).gives(Created);
    proxy.all_writes(Fate::hang());
    let failure = finish(start(&scene, config_map("a", "1"))).unwrap_err();
    assert_eq!(failure.error.unwrap().kind(), ErrorKind::Timeout);
}

#[test]
fn a_caller_who_never_reads_holds_bounded_memory_and_holds_up_nobody() {
    let (scene, proxy) = proxied(&[]);
    // A small request whose results, which return the live objects, come to 25 MB.
    let (objects, filler) = (config_maps(100, "1"), "x".repeat(250_000));
    for mut object in objects.clone() {
        object["data"] = serde_json::json!({"filler": filler});
        scene.cluster.create("someone", &object);
    }
    let stream = start(&scene, &objects);

    let (mut writes, mut quiet_rounds) = (0, 0);
    while quiet_rounds < 10 {
        scene
            .apply(config_map("other", "1"))
            .dry_run()
            .gives(Created);
        thread::sleep(Duration::from_millis(50));
        let more = proxy.take().iter().filter(|seen| seen.is_write()).count();
        (writes, quiet_rounds) = (
            writes + more,
            if more == 0 && writes > 0 {
                quiet_rounds + 1
            } else {
                0
            },
        );
    }
    let peak = memory::peak(&scene.applyd.process);
    println!("{writes} of 100 objects were applied unread, at a peak of {peak:.0} MiB");
    assert!(writes < 60 && peak < 200.0);
    assert_eq!(
        finish(stream).unwrap().len(),
        2 + 2 * 100,
        "reading lets the call go on"
    );
}

#[test]
fn a_call_that_is_not_read_still_ends_at_its_deadline() {
    let (scene, _proxy) = proxied(&["--health-listen=127.0.0.1:0", "--default-deadline=3s"]);
    scene.apply(config_map("warm-up", "1")).gives(Created);
    let stream = start(&scene, config_maps(40, &"x".repeat(100_000)));
    eventually("the call has ended", || {
        has_ended(&scene, "DEADLINE_EXCEEDED")
    });
    assert!(finish(stream).unwrap_err().error.unwrap().retryable);
}

#[test]
fn a_call_with_3000_objects_does_not_starve_a_call_with_one() {
    let (scene, proxy) = proxied(&[]);
    // The big call's requests are slow and take every slot, so the small call can only get ahead by turns.
    proxy.rule(|seen| match seen.uri.path().contains("/item-") {
        true => Fate::Delay(Duration::from_millis(200)),
        false => Fate::Pass,
    });
    let stream = start(&scene, config_maps(3000, "1"));
    let reader = block_on(async { [tokio::spawn(stream.try_for_each(async |_| Ok(())))] });
    eventually("the big call has all 16 slots", || proxy.open() >= 16);

    proxy.take();
    scene.apply(config_map("small", "1")).gives(Created);
    let meanwhile = proxy.take().len();
    println!("the big call sent {meanwhile} requests during the small one");
    assert!(meanwhile < 600 && !reader[0].is_finished());
    reader[0].abort();
}

#[test]
fn a_call_past_the_bytes_in_flight_is_refused_as_retryable_until_there_is_room() {
    let (scene, proxy) = proxied(&["--max-bytes-in-flight=1MiB"]);
    let (gate, big) = (Gate::new(), "x".repeat(600_000));
    proxy.next_writes([Fate::Hold(gate.clone())]);
    let first = start(&scene, config_map("first", &big));
    eventually("its write is held", || proxy.held() == 1);

    let second = scene.apply(config_map("second", &big));
    second
        .is_refused(ErrorKind::Unavailable)
        .is_retryable()
        .says("--max-bytes-in-flight");
    scene.apply(config_map("small", "1")).gives(Created);
    gate.cancel();
    finish(first).unwrap();
    second.gives(Created);
    // A call that is alone fits, even if it is larger than the cap.
    scene.apply(config_maps(3, &big)).gives(Created);
}
