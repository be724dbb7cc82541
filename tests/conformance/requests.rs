//! Runs `requests.yaml` on both servers.

use std::collections::BTreeSet;

use applyd_harness::{Cluster, ControlPlane, Reply, eventually};
use applyd_manifest::{Limits, read_value};
use http::Method;
use serde_json::{Value, json};

use crate::compare::{differences, essence};
use crate::served::{Served, Server};

#[test]
fn scripted_requests_get_the_same_replies_and_causes_from_both_servers() {
    run_script(include_str!("requests.yaml"));
}

#[test]
fn options_selectors_and_malformed_bodies_get_the_same_replies_from_both_servers() {
    run_script(include_str!("options.yaml"));
}

/// Sends each step to both servers, and fails with every difference.
pub fn run_script(text: &str) {
    let fake = Served::start();
    let servers = [Server::real(ControlPlane::shared()), fake.server()];
    let mut clients = servers.each_ref().map(|it| it.admin.clone());
    let script = read_value(text, Limits::default()).unwrap();
    let mut failures = Vec::new();
    for step in script["steps"].as_array().unwrap() {
        if step[0] == "as" {
            clients =
                servers
                    .each_ref()
                    .map(|server| match step[1].as_str().unwrap().split_once('/') {
                        Some((namespace, name)) => server.as_account(namespace, name),
                        None => server.admin.clone(),
                    });
            continue;
        }

        let [real, fake] = clients.each_ref().map(|client| send(client, step));
        let mut lines = differences(&with_causes(&real), &with_causes(&fake));
        if real.status != step[2] {
            lines.push(format!(
                "the real server answered {}: {}",
                real.status, real.body
            ));
        }
        failures.extend(
            lines
                .into_iter()
                .map(|line| format!("{} {}: {line}", step[0], step[1])),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn discovery_of_the_built_in_groups_is_the_real_servers() {
    let (real, fake) = (ControlPlane::shared().admin().unwrap(), Served::start());
    let groups = fake.cluster.read("/apis").ok()["groups"]
        .as_array()
        .unwrap()
        .clone();
    assert!(groups.len() > 15);
    let mut paths = vec!["/api/v1".to_owned()];
    for group in groups {
        paths.push(format!("/apis/{}", group["name"].as_str().unwrap()));
        paths.push(format!(
            "/apis/{}",
            group["preferredVersion"]["groupVersion"].as_str().unwrap()
        ));
    }
    for path in paths {
        let [real, fake] = [&real, &fake.cluster].map(|server| {
            let mut document = server.read(&path).ok();
            document["apiVersion"] = "v1".into();
            for resource in document["resources"].as_array_mut().into_iter().flatten() {
                resource
                    .as_object_mut()
                    .unwrap()
                    .remove("storageVersionHash");
            }
            document
        });
        assert_eq!(differences(&real, &fake), [""; 0], "{path}");
    }
}

fn send(server: &Cluster, step: &Value) -> Reply {
    let path = step[1].as_str().unwrap();
    let (method, content_type) = match step[0].as_str().unwrap() {
        "await" => {
            eventually(&format!("{path} answers {}", step[2]), || {
                server.read(path).status == step[2]
            });
            (Method::GET, "json")
        }
        "until" => {
            eventually(&format!("{path} answers {}", step[2]), || {
                server.post(path, &step[3]).status == step[2]
            });
            (Method::POST, "json")
        }
        "apply" => (Method::PATCH, "apply-patch+yaml"),
        "merge" => (Method::PATCH, "merge-patch+json"),
        "json" => (Method::PATCH, "json-patch+json"),
        "strategic" => (Method::PATCH, "strategic-merge-patch+json"),
        method => (method.parse().unwrap(), "json"),
    };
    let url = format!(
        "{path}{}fieldManager=ann",
        if path.contains('?') { '&' } else { '?' }
    );
    let body = step.get(3).map(Value::to_string).unwrap_or_default();
    server
        .request(
            method,
            &url,
            &format!("application/{content_type}"),
            body.into(),
        )
        .unwrap()
}

pub fn with_causes(reply: &Reply) -> Value {
    let causes = reply.body["details"]["causes"]
        .as_array()
        .into_iter()
        .flatten();
    let causes: BTreeSet<_> = causes
        .map(|cause| format!("{} {}", cause["field"], cause["reason"]))
        .collect();
    json!({"reply": essence(reply), "causes": causes})
}
