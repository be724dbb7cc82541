//! CEL rules that take long.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use applyd_api::v1::{ApplyRequest, ApplyResponse, ErrorKind, ResultAction::Created};
use applyd_harness::{MANAGER, Manifests, Scene, block_on, eventually};
use serde_json::Value;
use tonic::Streaming;

use crate::callers::finish;
use crate::case::Case;
use crate::{config_map, is_healthy, process, scene, serve};

fn case(scene: &Scene) -> Case {
    Case::new(scene, "bound-costly-cel-rule")
}

fn roster(scene: &Scene, name: &str, ids: u32) -> Value {
    let mut roster = case(scene).object(2);
    roster["metadata"]["name"] = name.into();
    roster["spec"]["ids"] = (1..=ids).collect();
    roster
}

/// The CRD and 200 Rosters, whose rules take far longer than any test waits.
fn rosters(scene: &Scene) -> Vec<Value> {
    let rosters = (0..200).map(|index| roster(scene, &format!("team-{index}"), 900));
    [case(scene).object(1)].into_iter().chain(rosters).collect()
}

fn start_dry_run(scene: &Scene, objects: &Vec<Value>) -> Streaming<ApplyResponse> {
    let request = ApplyRequest {
        manifests: objects.manifests(),
        field_manager: MANAGER.into(),
        namespace: scene.namespace.clone(),
        dry_run: true,
        ..Default::default()
    };
    block_on(scene.applyd.client().apply(request))
        .unwrap()
        .into_inner()
}

/// How many of applyd's threads are evaluating rules.
fn evaluating(scene: &Scene) -> usize {
    let threads = std::fs::read_dir(format!("/proc/{}/task", scene.applyd.process.id()));
    let name = |thread: std::fs::DirEntry| std::fs::read_to_string(thread.path().join("comm"));

    let names = threads.unwrap().flatten().flat_map(name);
    names.filter(|name| name.trim() == "cel").count()
}

#[test]
fn a_rule_is_cut_short_where_the_api_server_cuts_it_short() {
    let scene = scene();
    let crd = case(&scene).object(1);
    // The rule costs three for each pair of ids, and the limit is a million.
    let (cheap, costly) = (roster(&scene, "a", 570), roster(&scene, "a", 580));

    scene.apply([&crd, &cheap]).dry_run().gives(Created);
    let by_applyd = scene.apply([&crd, &costly]).dry_run();
    let by_applyd = by_applyd.fails(ErrorKind::Invalid);
    by_applyd.says("costs too much").is_final();
    by_applyd.at(&[".spec.ids"]);

    scene.apply([&crd, &cheap]).gives(Created);
    let by_server = scene.apply(&costly).fails(ErrorKind::Invalid);
    by_server.at(&[".spec.ids"]).says("cost").is_final();
}

#[test]
fn health_other_calls_and_a_shutdown_do_not_wait_for_rules() {
    let mut scene = scene().restarted(&["--drain-timeout=1s"]);
    let objects = rosters(&scene);
    let streams = [(); 4].map(|()| start_dry_run(&scene, &objects));
    let calls = streams.map(|stream| thread::spawn(|| finish(stream)));
    eventually("all four calls run rules", || evaluating(&scene) == 4);

    assert!(is_healthy(&scene.applyd.endpoint));
    scene.apply(config_map("other", "1")).gives(Created);
    assert!(calls.iter().all(|call| !call.is_finished()));

    scene.applyd.process.signal("TERM").unwrap();
    assert_eq!(process(&mut scene).wait().unwrap().code(), Some(0));
    for call in calls {
        let failure = call.join().unwrap().unwrap_err();
        failure.is(ErrorKind::Unavailable).says("shutting down");
    }
}

#[test]
fn a_deadline_or_a_cancellation_ends_the_rules() {
    let scene = scene();
    let objects = rosters(&scene);

    let stream = start_dry_run(&scene, &objects);
    eventually("rules run", || evaluating(&scene) == 1);
    drop(stream);
    eventually("no rule runs", || evaluating(&scene) == 0);

    let call = scene.apply(&objects).dry_run();
    let outcome = call.timeout(Duration::from_secs(4)).send();
    assert_eq!(outcome.summary().failed, 200);
    outcome.of("Roster/team-199").has_error(ErrorKind::Timeout);
    eventually("no rule runs", || evaluating(&scene) == 0);
}

#[test]
fn rules_in_the_embedded_fake_hold_up_neither_health_nor_a_shutdown() {
    let mut scene = scene();
    let applyd = serve().args(["--fake", "--drain-timeout=1s"]).start();
    (scene.applyd, scene.namespace) = (Arc::new(applyd.unwrap()), "default".into());

    // With the CRD installed, it is the fake that runs the rules.
    let objects = rosters(&scene);
    scene.apply(&objects[0]).gives(Created);
    let stream = start_dry_run(&scene, &objects);
    let call = thread::spawn(|| finish(stream));
    eventually("rules run", || evaluating(&scene) == 1);

    assert!(is_healthy(&scene.applyd.endpoint) && !call.is_finished());
    scene.applyd.process.signal("TERM").unwrap();
    assert_eq!(process(&mut scene).wait().unwrap().code(), Some(0));
    let failure = call.join().unwrap().unwrap_err();
    failure.is(ErrorKind::Unavailable).says("shutting down");
}
