//! Bodies in protobuf. The real server and kubectl write them, so no encoder of ours is trusted.

use applyd_harness::{Cluster, ControlPlane, program};
use applyd_manifest::{Limits, read_value};
use http::Method;
use serde_json::{Value, json};

use crate::compare::{differences, essence};
use crate::served::Served;

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

fn in_new_namespace(cluster: &Cluster, name: &str) -> Cluster {
    cluster.create(
        "test",
        &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
    );
    cluster.in_namespace(name)
}

/// Each object's collection, and the object as the real server writes it.
fn bodies(real: &Cluster) -> Vec<(String, Vec<u8>)> {
    let objects = read_value(include_str!("protobuf.yaml"), Limits::default()).unwrap();

    let encode = |object: &Value| {
        let path = real.path(object);
        let path = format!(
            "{}?dryRun=All&fieldManager=test",
            path.rsplit_once('/').unwrap().0
        );
        let body = real.post_accepting(&path, object, PROTOBUF);
        assert!(
            body.starts_with(b"k8s\0"),
            "{}",
            String::from_utf8_lossy(&body)
        );
        (path, body)
    };
    objects.as_array().unwrap().iter().map(encode).collect()
}

#[test]
fn the_same_bytes_become_the_same_object_on_both_servers() {
    let (real, fake) = (ControlPlane::shared().admin().unwrap(), Served::start());
    let [real, fake] = [&real, &fake.cluster].map(|it| in_new_namespace(it, "protobuf"));

    for (path, body) in bodies(&real) {
        let [theirs, ours] = [&real, &fake].map(|it| {
            it.request(Method::POST, &path, PROTOBUF, body.clone())
                .unwrap()
        });

        assert_eq!(theirs.status, 201, "{path}: {}", theirs.body);
        assert_eq!(
            differences(&essence(&theirs), &essence(&ours)),
            [""; 0],
            "{path}"
        );
    }
}

#[test]
fn damaged_bytes_never_make_the_fake_fail() {
    let (real, fake) = (ControlPlane::shared().admin().unwrap(), Served::start());
    let [real, fake] = [&real, &fake.cluster].map(|it| in_new_namespace(it, "damaged"));
    let mut random = fastrand::Rng::with_seed(17);

    for (path, body) in bodies(&real) {
        let cut = fake.request(
            Method::POST,
            &path,
            PROTOBUF,
            body[..body.len() / 2].to_vec(),
        );
        assert_eq!(cut.unwrap().status, 400, "{path}");

        for _ in 0..50 {
            let (mut damaged, index) = (body.clone(), random.usize(..body.len()));
            damaged[index] = random.u8(..);

            let reply = fake
                .request(Method::POST, &path, PROTOBUF, damaged)
                .unwrap();
            assert!(reply.status < 500, "{path} at {index}: {}", reply.body);
        }
    }
}

#[test]
fn kubectl_creates_the_same_on_both_servers() {
    let (plane, fake) = (ControlPlane::shared(), Served::start());

    for command in [
        "namespace created",
        "configmap a --from-literal=colour=blue",
        "secret generic a --from-literal=password=secret",
        "serviceaccount a",
        "deployment a --image=web:1 --replicas=2 --port=80",
        "job a --image=web:1",
        "cronjob a --image=web:1 --schedule=@daily",
        "service clusterip a --tcp=80:http",
        "ingress a --rule=shop.example.com/*=a:80",
        "role a --verb=get --resource=pods",
        "rolebinding a --role=a --serviceaccount=created:a",
        "poddisruptionbudget a --selector=app=a --min-available=50%",
    ] {
        let [theirs, ours] = [&plane.kubeconfig(), &fake.kubeconfig].map(|kubeconfig| {
            let mut kubectl = fake.sandbox.command(program("kubectl").unwrap());
            kubectl
                .env("KUBECONFIG", kubeconfig)
                .arg("create")
                .args(command.split(' '));
            let output = kubectl
                .args(["-n", "created", "-o", "json", "--show-managed-fields"])
                .output()
                .unwrap();
            assert!(output.status.success(), "{command}: {output:?}");

            let body = serde_json::from_slice(&output.stdout).unwrap();
            essence(&applyd_harness::Reply { status: 201, body })
        });
        assert_eq!(differences(&theirs, &ours), [""; 0], "{command}");
    }
}
