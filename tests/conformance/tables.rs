//! What `kubectl get` prints.

use std::collections::BTreeSet;

use applyd_harness::{Cluster, ControlPlane, eventually, program};
use applyd_manifest::{Limits, read_value};
use serde_json::{Value, json};

use crate::served::Served;

fn fill(cluster: &Cluster, objects: &[Value]) {
    cluster.create(
        "test",
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tables"}}),
    );
    let cluster = cluster.in_namespace("tables");

    for object in objects {
        cluster.create("test", object);
        if object["kind"] == "CustomResourceDefinition" {
            cluster.wait_until_served(object);
        }
        if object["status"].is_object() {
            cluster.set_status(object, object["status"].clone());
        }
    }
}

/// The words of each line, without the last if that is the age.
fn without_ages(table: &str) -> Vec<Vec<&str>> {
    let has_ages = table.lines().next().unwrap().ends_with("AGE");
    let words = |line| {
        let mut words = Vec::from_iter(str::split_whitespace(line));
        words.truncate(words.len() - usize::from(has_ages));
        words
    };
    table.lines().map(words).collect()
}

#[test]
fn kubectl_prints_the_same_columns_for_both_servers_also_in_a_watch() {
    let (plane, fake) = (ControlPlane::shared(), Served::start());
    let objects = read_value(include_str!("tables.yaml"), Limits::default()).unwrap();
    let objects = objects.as_array().unwrap();
    fill(&plane.admin().unwrap(), objects);
    fill(&fake.cluster, objects);

    let kubectl = |kubeconfig, arguments: &str| {
        let mut command = fake.sandbox.command(program("kubectl").unwrap());
        command
            .env("KUBECONFIG", kubeconfig)
            .args(["get", "-n", "tables"])
            .args(arguments.split(' '));
        command
    };
    let kinds = BTreeSet::from_iter(objects[1..].iter().map(|it| it["kind"].as_str().unwrap()));
    let others = [
        "namespace tables",
        "fan a -o wide --show-labels",
        "service --sort-by=.spec.type",
    ];

    for arguments in kinds.into_iter().chain(others) {
        let [theirs, ours] = [plane.kubeconfig(), fake.kubeconfig.clone()].map(|kubeconfig| {
            let output = kubectl(kubeconfig, arguments).output().unwrap();
            assert!(output.status.success(), "{arguments}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        });
        assert_eq!(without_ages(&ours), without_ages(&theirs), "{arguments}");
    }

    let mut watch = kubectl(fake.kubeconfig.clone(), "deployment --watch");
    let watch = fake.sandbox.spawn("watch", &mut watch).unwrap();
    eventually("the watch has listed", || watch.stdout().contains("2/3"));
    let deployment = objects
        .iter()
        .find(|it| it["kind"] == "Deployment")
        .unwrap();
    fake.cluster
        .in_namespace("tables")
        .scale("test", deployment, 5);
    eventually("the watch has a new row", || watch.stdout().contains("2/5"));
}
