//! Webhooks and policies, with one webhook for both servers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use applyd_harness::{Cluster, ControlPlane, Reply, Verdict, Webhook};
use serde_json::{Value, json};

use crate::compare::{differences, essence};
use crate::requests::run_script;
use crate::served::Served;

/// The `response` for a review's `request`, by the path that it was sent to.
fn respond(path: &str, request: &Value) -> Value {
    let labels = &request["object"]["metadata"]["labels"];
    let add = |label, value: String| {
        Verdict::Mutate(
            json!([{"op": "add", "path": format!("/metadata/labels/{label}"), "value": value}]),
        )
    };
    let cause = json!({"field": "data", "reason": "FieldValueRequired"});

    let verdict = match path {
        "/convert" => return convert(request),
        "/broken" => return Value::Null,
        "/count" => add("seen", labels.as_object().unwrap().len().to_string()),
        "/label" => add(
            "version",
            request["kind"]["version"].as_str().unwrap().to_owned(),
        ),
        "/unfit" => Verdict::Mutate(json!([{"op": "remove", "path": "/absent/a"}])),
        "/deny" => Verdict::DenyWith(json!({"message": "no"})),
        "/invalid" => Verdict::DenyWith(
            json!({"code": 422, "reason": "Invalid", "details": {"causes": [cause]}}),
        ),
        _ => Verdict::Allow,
    };
    verdict.into_response()
}

fn convert(request: &Value) -> Value {
    let mut objects = request["objects"].clone();

    for object in objects.as_array_mut().unwrap() {
        let (from, to) = if object["apiVersion"].to_string().contains("v1") {
            ("size", "length")
        } else {
            ("length", "size")
        };
        object["apiVersion"] = request["desiredAPIVersion"].clone();
        object["metadata"]["finalizers"] = json!(["example.com/ignored"]);

        match object.as_object_mut().unwrap().remove(from) {
            Some(number) if number == -1 => {
                return json!({"result": {"status": "Failure", "message": "no"}});
            }
            Some(number) => object[to] = number,
            None => {}
        }
    }
    json!({"result": {"status": "Success"}, "convertedObjects": objects})
}

#[test]
fn webhooks_and_policies_see_and_decide_the_same_on_both_servers() {
    let recorded = Arc::new(Mutex::new(Vec::new()));
    let record = recorded.clone();
    let webhook = Webhook::listen(ControlPlane::shared(), move |path, request| {
        if path == "/record" {
            record.lock().unwrap().push(request.clone());
        }
        respond(path, request)
    });
    let webhook = webhook.unwrap();

    let script = include_str!("admission.yaml").replace("WEBHOOK", &webhook.url);
    run_script(&script.replace("BUNDLE", &webhook.ca_bundle));

    // Each step has gone to the real server, and then to the fake.
    let recorded = recorded.lock().unwrap();
    assert_eq!(recorded.len(), 2 * 8);
    for pair in recorded.chunks(2) {
        let [real, fake] = [&pair[0], &pair[1]].map(|request| {
            let shown = |field| {
                essence(&Reply {
                    status: 200,
                    body: request[field].clone(),
                })
            };
            let mut rest = request.clone();
            (rest["uid"], rest["userInfo"]) = (Value::Null, request["userInfo"]["groups"].clone());
            (rest["object"], rest["oldObject"]) = (shown("object"), shown("oldObject"));
            rest
        });
        assert_eq!(
            differences(&real, &fake),
            [""; 0],
            "{} {}",
            real["operation"],
            real["kind"]
        );
    }
}

#[test]
fn a_webhook_may_write_the_very_object_before_it_answers() {
    let fake = Served::start();
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}});
    fake.cluster.create("test", &map);

    let (cluster, target) = (fake.cluster.clone(), map.clone());
    let webhook = Webhook::listen(ControlPlane::shared(), move |_, request| {
        if request["object"]["data"] == json!({"first": "a"}) {
            cluster.patch("webhook", &target, json!({"data": {"second": "b"}}));
        }
        Verdict::Allow.into_response()
    });
    let webhook = webhook.unwrap();
    fake.cluster.create(
        "test",
        &webhook.configuration("a", "a.example.com", "default"),
    );

    let written = fake
        .cluster
        .patch("test", &map, json!({"data": {"first": "a"}}));
    assert_eq!(written["data"], json!({"first": "a", "second": "b"}));
}

/// A webhook for all creates, which does something to the cluster when it first sees one.
fn interfering(
    fake: &Served,
    resource: &str,
    interfere: impl Fn(&Cluster, &Value) + Send + Sync + 'static,
) -> Webhook {
    let (cluster, is_first) = (fake.cluster.clone(), AtomicBool::new(true));
    let webhook = Webhook::listen(ControlPlane::shared(), move |_, request| {
        if is_first.swap(false, Ordering::Relaxed) {
            interfere(&cluster, &request["object"]);
        }
        Verdict::Allow.into_response()
    });
    let webhook = webhook.unwrap();

    let mut configuration = webhook.configuration("a", "a.example.com", "default");
    configuration["kind"] = "ValidatingWebhookConfiguration".into();
    configuration["webhooks"][0]["rules"] = json!([{"operations": ["CREATE"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": [resource]}]);
    fake.cluster.create("test", &configuration);
    webhook
}

#[test]
fn a_service_whose_address_is_taken_while_a_webhook_waits_gets_another() {
    let service = |name, address: &Value| {
        let spec = json!({"clusterIP": address, "ports": [{"port": 80}]});
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
    };
    let fake = Served::start();
    let _webhook = interfering(&fake, "services", move |cluster, object| {
        cluster.create("test", &service("other", &object["spec"]["clusterIP"]));
    });

    let created = fake.cluster.create("test", &service("web", &Value::Null));
    let other = fake.cluster.get(&service("other", &Value::Null));
    assert_ne!(created["spec"]["clusterIP"], other["spec"]["clusterIP"]);
}

#[test]
fn an_object_whose_definition_goes_while_a_webhook_waits_is_not_stored() {
    let read = |text| applyd_manifest::read_value(text, Default::default()).unwrap();
    let (fake, crd) = (
        Served::start(),
        read(include_str!("../../examples/site/crd.yaml")),
    );
    let definition = fake.cluster.create("test", &crd);
    let _webhook = interfering(&fake, "sites", move |cluster, _| {
        cluster.delete(&definition)
    });

    let site = read(include_str!("../../examples/site/shop.yaml"));
    assert_eq!(fake.cluster.try_apply("test", &site, "").status, 404);
    fake.cluster.create("test", &crd);
    assert!(!fake.cluster.has(&site));
}
