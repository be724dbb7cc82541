use serde_json::json;

use super::shell::{Shell, config_map};
use crate::scene;

#[test]
fn finalize_removes_a_cluster_scoped_member() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": scene.namespace},
    });
    let mut parent = config_map("parent", json!({}));
    parent["metadata"]["finalizers"] = json!(["example.com/tidy"]);
    scene.cluster.create("person", &parent);
    shell
        .pipe(&role, "apply --prune --owner cm/parent")
        .exits(0);
    scene.cluster.delete(&parent);

    shell
        .run("finalize --owner cm/parent --dry-run")
        .exits(0)
        .prints("deleted (dry run)");
    assert!(scene.cluster.has(&role));

    shell
        .run("finalize --owner cm/parent --wait")
        .exits(0)
        .prints("deleted");
    assert!(!scene.cluster.has(&role));
    shell.run("finalize --owner cm/parent").exits(0);
}

#[test]
fn finalize_fails_until_every_member_is_gone() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let [parent, child] = ["parent", "child"].map(|name| {
        let mut object = config_map(name, json!({}));
        object["metadata"]["finalizers"] = json!(["example.com/tidy"]);
        object
    });
    scene.cluster.create("person", &parent);
    shell
        .pipe(&child, "apply --prune --owner cm/parent")
        .exits(0);
    scene.cluster.delete(&parent);

    for wait in ["", "--wait=100ms"] {
        shell
            .run(&format!("finalize --owner cm/parent {wait}"))
            .exits(1)
            .complains("the finalizer must stay");
    }

    let release = json!({"metadata": {"finalizers": null}});
    scene.cluster.patch("person", &child, release);
    shell.run("finalize --owner cm/parent --wait").exits(0);
}

#[test]
fn files_of_an_older_generation_are_refused() {
    let scene = scene();
    let shell = Shell::of(&scene);
    let child = |value| config_map("child", json!({"made-from": value}));
    let apply = "apply --prune --owner cm/parent --owner-generation";
    scene
        .cluster
        .create("person", &config_map("parent", json!({})));

    shell.pipe(child("2"), &format!("{apply} 2")).exits(0);
    shell.pipe(child("1"), &format!("{apply} 1")).exits(1);

    assert_eq!(scene.cluster.get(&child(""))["data"]["made-from"], "2");
}
