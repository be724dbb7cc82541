//! Runs `rules.yaml` and `definitions.yaml` on both servers.

use applyd_harness::{Cluster, ControlPlane, Reply, eventually};
use applyd_manifest::{Limits, read_value};
use http::Method;
use serde_json::{Map, Value, json};

use crate::compare::differences;
use crate::requests::with_causes;
use crate::served::Served;

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

#[test]
fn both_servers_accept_and_refuse_the_same_values() {
    let table = read_value(include_str!("rules.yaml"), Limits::default()).unwrap();
    let rows = |section| {
        let rows = table[section].as_array().unwrap().iter().enumerate();
        rows.map(move |(index, row)| (section, format!("{section}{index}"), row))
    };
    let rows: Vec<_> = rows("created").chain(rows("changed")).collect();
    let mut fields = Map::new();
    for (_, field, row) in &rows {
        fields.insert(field.clone(), row[0].clone());
        fields[field]["x-kubernetes-validations"] = json!([{"rule": row[1]}]);
    }
    let crd = definition("rules.example.com", fields.into());
    let probes = "/apis/rules.example.com/v1/probes";

    let (real, fake) = (ControlPlane::shared().admin().unwrap(), Served::start());
    let mut failures = Vec::new();
    for (name, server) in [("real", &real), ("fake", &fake.cluster)] {
        send(server, Method::POST, DEFINITIONS, &crd).ok();
        eventually("probes are served", || server.read(probes).status == 200);
        for (section, field, row) in &rows {
            for (values, is_valid) in [(&row[2], true), (&row[3], false)] {
                for value in values.as_array().unwrap() {
                    let mut probe = json!({"apiVersion": "rules.example.com/v1", "kind": "Probe", "metadata": {"generateName": "p"}});
                    let reply = if *section == "created" {
                        probe[field] = value.clone();
                        send(
                            server,
                            Method::POST,
                            &format!("{probes}?dryRun=All"),
                            &probe,
                        )
                    } else {
                        probe[field] = value[0].clone();
                        probe = send(server, Method::POST, probes, &probe).ok();
                        probe[field] = value[1].clone();
                        let path =
                            format!("{probes}/{}", probe["metadata"]["name"].as_str().unwrap());
                        send(server, Method::PUT, &path, &probe)
                    };
                    if !(if is_valid {
                        reply.status < 300
                    } else {
                        reply.status == 422
                    }) {
                        let Reply { status, body } = reply;
                        failures.push(format!(
                            "{name}: {value} by {}: {status} {}",
                            row[1], body["message"]
                        ));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn both_servers_refuse_the_same_definitions_for_the_same_causes() {
    let table = read_value(include_str!("definitions.yaml"), Limits::default()).unwrap();
    let (real, fake) = (ControlPlane::shared().admin().unwrap(), Served::start());
    let mut failures = Vec::new();
    for (section, code) in [
        ("accepted", 201),
        ("refused", 422),
        ("whole_accepted", 201),
        ("whole_refused", 422),
    ] {
        for row in table[section].as_array().unwrap() {
            let mut crd = definition(
                "definitions.example.com",
                json!({"spec": {"type": "object"}}),
            );
            if section.starts_with("whole") {
                json_patch::merge(&mut crd, row);
            } else {
                crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] =
                    row.clone();
            }
            let [real, fake] = [&real, &fake.cluster].map(|server| {
                send(
                    server,
                    Method::POST,
                    &format!("{DEFINITIONS}?dryRun=All"),
                    &crd,
                )
            });
            let lines = differences(&with_causes(&real)["causes"], &with_causes(&fake)["causes"]);
            if [real.status, fake.status] != [code; 2] || !lines.is_empty() {
                failures.push(format!(
                    "{row}: {} {lines:?} {}",
                    real.status, fake.body["message"]
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn definition(group: &str, fields: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": fields}});
    json!({"metadata": {"name": format!("probes.{group}")}, "spec": {
        "group": group,
        "scope": "Cluster",
        "names": {"kind": "Probe", "plural": "probes"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    }})
}

fn send(server: &Cluster, method: Method, path: &str, body: &Value) -> Reply {
    server
        .request(method, path, "application/json", body.to_string().into())
        .unwrap()
}
