//! What particular built-in kinds get from the server.

use applyd_harness::{ControlPlane, PlaneOptions, eventually};
use serde_json::json;

use crate::requests::run_script;
use crate::served::Served;

#[test]
fn built_in_kinds_have_the_same_defaults_and_rules_on_both_servers() {
    run_script(include_str!("kinds.yaml"));
}

#[test]
fn the_lesser_kinds_get_the_same_replies_from_both_servers() {
    run_script(include_str!("lesser.yaml"));
}

#[test]
fn a_new_service_has_one_node_port_for_both_protocols_of_a_port() {
    let fake = Served::start();
    for cluster in [&ControlPlane::shared().admin().unwrap(), &fake.cluster] {
        let ports = json!([
            {"name": "tcp", "port": 53}, {"name": "other", "port": 54}, {"name": "udp", "port": 53, "protocol": "UDP"},
        ]);
        let service =
            json!({"metadata": {"name": "dns"}, "spec": {"type": "NodePort", "ports": ports}});
        let created = cluster
            .post("/api/v1/namespaces/default/services", &service)
            .ok();
        let [tcp, other, udp] = [0, 1, 2].map(|index| {
            created["spec"]["ports"][index]["nodePort"]
                .as_u64()
                .unwrap()
        });
        assert_eq!(tcp, udp);
        assert_ne!(tcp, other);
    }
}

#[test]
fn a_pod_and_an_ingress_without_a_class_get_the_default_one() {
    // On the shared plane, a default class would reach the Pods of other tests.
    let (real, fake) = (
        ControlPlane::start(&PlaneOptions::default()).unwrap(),
        Served::start(),
    );
    for cluster in [&real.admin().unwrap(), &fake.cluster] {
        let class = json!({"metadata": {"name": "usual"}, "value": 9, "globalDefault": true, "preemptionPolicy": "Never"});
        cluster
            .post("/apis/scheduling.k8s.io/v1/priorityclasses", &class)
            .ok();
        let pod = json!({"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        let admitted = || {
            cluster
                .post("/api/v1/namespaces/default/pods?dryRun=All", &pod)
                .body["spec"]
                .take()
        };
        eventually("the class takes effect", || {
            admitted()["priorityClassName"] == "usual"
        });
        let spec = admitted();
        assert_eq!(
            (&spec["priority"], &spec["preemptionPolicy"]),
            (&json!(9), &json!("Never"))
        );

        let second = json!({"metadata": {"name": "second"}, "value": 1, "globalDefault": true});
        assert_eq!(
            cluster
                .post("/apis/scheduling.k8s.io/v1/priorityclasses", &second)
                .status,
            403
        );

        let metadata = json!({"name": "usual", "annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}});
        let class = json!({"metadata": metadata, "spec": {"controller": "example.com/a"}});
        cluster
            .post("/apis/networking.k8s.io/v1/ingressclasses", &class)
            .ok();
        let ingress =
            json!({"metadata": {"name": "a"}, "spec": {"rules": [{"host": "a.example.com"}]}});
        eventually("the Ingress gets the class", || {
            let created = cluster.post(
                "/apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All",
                &ingress,
            );
            created.ok()["spec"]["ingressClassName"] == "usual"
        });
    }
}
