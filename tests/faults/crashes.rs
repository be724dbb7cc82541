//! SIGKILL in the middle of a reconcile.

use std::sync::Arc;
use std::thread;

use applyd_api::v1::ResultAction::Unchanged;
use applyd_harness::{Sandbox, Scene, eventually};
use serde_json::{Value, json};

use crate::proxy::Fate;
use crate::{config_map, proxied, serve};

fn object(kind: &str, name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
}

/// An older release's objects, one of them written by `replace`, and a bystander.
fn arrange(scene: &Scene) -> Value {
    let mut legacy = config_map("legacy", "old");
    legacy["data"]["leftover"] = "old".into();
    scene.cluster.create("old-client", &legacy);
    scene
        .cluster
        .create("someone", &config_map("bystander", "theirs"));
    let old = [
        config_map("kept", "old"),
        config_map("dropped", "old"),
        object("Secret", "dropped"),
    ];
    scene.apply(old).prune("set").succeeds();
    scene.cluster.get(&config_map("kept", ""))["metadata"]["uid"].clone()
}

/// It keeps one object, migrates one, drops two, and brings a kind that the set did not have.
fn release() -> Vec<Value> {
    vec![
        config_map("kept", "new"),
        config_map("legacy", "new"),
        object("ServiceAccount", "added"),
    ]
}

fn names(scene: &Scene) -> Vec<String> {
    let all =
        ["ConfigMap", "Secret", "ServiceAccount"].map(|kind| scene.cluster.list(&object(kind, "")));
    let is_inventory = |object: &&Value| {
        object["metadata"]["labels"]
            .get("applyset.kubernetes.io/id")
            .is_some()
    };
    let members = all.iter().flatten().filter(|object| !is_inventory(object));
    members
        .map(|object| object["metadata"]["name"].as_str().unwrap().to_owned())
        .collect()
}

/// Kills applyd once `writes` writes of the release have passed. Returns false if it has no more than that.
fn crash_after(writes: usize, next_release: &[Value], expected: &[&str]) -> bool {
    let sandbox = Sandbox::new().unwrap();
    let listen = format!("--listen=unix://{}", sandbox.path("applyd.sock").display());
    let (mut scene, proxy) = proxied(&[&listen]);
    let uid = arrange(&scene);
    let reconcile = |scene: &Scene, objects: &[Value]| {
        scene
            .apply(objects.to_vec())
            .prune("set")
            .adopt()
            .migrate_from("old-client")
            .send_unchecked()
    };

    let mut left = writes + 1;
    proxy.rule(move |seen| {
        left = left.saturating_sub(usize::from(seen.is_write()));
        if left == 0 { Fate::hang() } else { Fate::Pass }
    });
    let crashed = thread::scope(|scope| {
        let call = scope.spawn(|| reconcile(&scene, &release()));
        eventually("it is stuck or done", || {
            call.is_finished() || (proxy.held() > 0 && proxy.held() == proxy.open())
        });
        scene.applyd.process.signal("KILL").unwrap();
        call.join().unwrap().failure.is_some()
    });
    crate::process(&mut scene).wait().unwrap();
    proxy.all_writes(Fate::Pass);

    assert!(sandbox.path("applyd.sock").exists());
    scene.applyd = Arc::new(
        serve()
            .kubeconfig(&scene.kubeconfig)
            .args([&listen])
            .start()
            .unwrap(),
    );
    let outcome = reconcile(&scene, next_release);
    assert!(
        outcome.failure.is_none(),
        "after {writes} writes:\n{outcome}"
    );
    assert_eq!(names(&scene), expected, "after {writes} writes:\n{outcome}");
    assert_eq!(
        scene.cluster.get(&config_map("kept", ""))["metadata"]["uid"],
        uid
    );
    for name in ["kept", "legacy"] {
        assert_eq!(
            scene.cluster.get(&config_map(name, ""))["data"],
            json!({"value": "new"}),
            "after {writes} writes"
        );
    }
    assert!(
        reconcile(&scene, next_release)
            .results()
            .all(|result| result.action() == Unchanged)
    );
    crashed
}

fn crash_after_each_write(next_release: &[Value], expected: &[&str]) {
    let crashes = (0..)
        .take_while(|&writes| crash_after(writes, next_release, expected))
        .count();
    assert!(
        crashes >= 7,
        "the inventory, a migration, three applies and two deletions are writes: {crashes}"
    );
}

#[test]
fn after_a_kill_between_any_two_writes_the_same_call_converges() {
    crash_after_each_write(&release(), &["bystander", "kept", "legacy", "added"]);
}

#[test]
fn what_a_killed_call_created_is_pruned_by_a_later_call_that_no_longer_wants_it() {
    crash_after_each_write(&release()[..2], &["bystander", "kept", "legacy"]);
}
