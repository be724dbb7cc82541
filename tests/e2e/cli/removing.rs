use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use applyd_harness::{PATIENCE, Tap};
use serde_json::json;

use super::shell::{Shell, config_map};
use crate::scene;

#[test]
fn delete_takes_files_and_names_and_does_not_mind_what_is_absent() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let [a, b] =
        ["a", "b"].map(|name| scene.cluster.create("person", &config_map(name, json!({}))));

    shell
        .run("delete cm/a --dry-run")
        .exits(0)
        .prints("a deleted (dry run)");
    shell
        .run("delete cm/a --uid 0b8e7c1e-0000-4000-8000-000000000000")
        .exits(1)
        .prints("a failed");
    assert!(scene.cluster.has(&a));
    shell
        .pipe(
            config_map("b", json!({})),
            "delete v1/ConfigMap/a configmaps/c --wait=1m",
        )
        .exits(0)
        .prints("2 deleted, 1 absent\n");
    assert!(!scene.cluster.has(&a) && !scene.cluster.has(&b));
}

#[test]
fn prune_shows_in_a_diff_before_it_deletes() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let [kept, dropped] = ["kept", "dropped"].map(|name| config_map(name, json!({"a": "1"})));
    shell
        .pipe(format!("{kept}{dropped}"), "apply --prune --set-name shop")
        .exits(0)
        .prints("2 created\n");

    shell
        .pipe(&kept, "diff --prune --set-name shop")
        .exits(1)
        .prints("dropped pruned (dry run)");
    shell.pipe("", "apply --prune --set-name shop").exits(1);
    assert!(scene.cluster.has(&dropped));
    shell
        .pipe(&kept, "apply --prune --set-name shop")
        .exits(0)
        .prints("1 pruned, 1 unchanged\n");
    assert!(scene.cluster.has(&kept) && !scene.cluster.has(&dropped));
    shell
        .run("apply --prune --set-name shop --prune-allow-empty")
        .exits(0)
        .prints("kept pruned");
    assert!(!scene.cluster.has(&kept));
}

#[test]
fn an_owner_is_looked_up_by_name_whatever_its_scope() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let parent = scene
        .cluster
        .create("person", &config_map("parent", json!({})));
    let [child, other] = ["child", "other"].map(|name| config_map(name, json!({})));

    shell.pipe(&child, "apply --owner cm/parent").exits(0);
    shell
        .pipe(&other, &format!("apply --owner ns/{}", scene.namespace))
        .exits(0);
    shell
        .pipe(&child, "apply --owner cm/absent")
        .exits(1)
        .complains("cannot look up the owner");

    let owner_of = |object| scene.cluster.get(object)["metadata"]["ownerReferences"][0].clone();
    assert_eq!(owner_of(&child)["uid"], parent["metadata"]["uid"]);
    assert_eq!(owner_of(&other)["kind"], "Namespace");
    shell
        .run("delete cm/child cm/other --owner cm/parent")
        .exits(1)
        .prints("1 deleted, 1 failed");
}

#[test]
fn ctrl_c_in_the_middle_of_a_recreate_does_not_lose_the_object() {
    let scene = scene();
    let frozen = |mode| {
        let mut object = config_map("frozen", json!({"mode": mode}));
        object["immutable"] = true.into();
        object
    };
    scene.cluster.apply("applyd", &frozen("old"));
    let tap = Tap::start(&scene.cluster).unwrap();
    let (deleting, resume) = (mpsc::channel(), mpsc::channel::<()>());
    tap.before("delete configmaps/frozen", move || {
        deleting.0.send(()).unwrap();
        // Only time can show that the command does not exit. A slow machine makes this weaker, not flaky.
        resume.1.recv().unwrap();
        thread::sleep(Duration::from_millis(300));
    });
    let shell = Shell::new(&[
        "--kubeconfig",
        tap.kubeconfig().to_str().unwrap(),
        "-n",
        &scene.namespace,
    ]);
    shell.write("new.json", frozen("new").to_string());

    let mut process = shell
        .sandbox
        .spawn("apply", &mut shell.command("apply --recreate -f new.json"))
        .unwrap();
    deleting.1.recv_timeout(PATIENCE).unwrap();
    process.signal("INT").unwrap();
    resume.0.send(()).unwrap();

    assert!(
        process.wait().unwrap().code().is_some(),
        "the signal killed it"
    );
    assert_eq!(scene.cluster.get(&frozen("new"))["data"]["mode"], "new");
}

#[test]
fn a_blank_file_beside_others_never_gets_its_objects_pruned() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let [kept, lost] = ["kept", "lost"].map(|name| config_map(name, json!({"a": "1"})));
    shell
        .pipe(format!("{kept}{lost}"), "apply --prune --set-name shop")
        .exits(0);
    shell
        .pipe(&kept, "apply --prune --set-name shop -f /dev/null")
        .exits(1)
        .complains("/dev/null is empty");
    assert!(scene.cluster.has(&lost));
}

#[test]
fn a_file_of_another_namespace_than_the_flag_is_refused() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let elsewhere = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "prod"}});
    for verb in ["apply", "delete --wait"] {
        shell
            .pipe(&elsewhere, verb)
            .exits(1)
            .complains("stdin:1")
            .complains("\"prod\"");
    }
}
