//! What the fake accepts and does not act on, it says in a warning.

use applyd_fake::Fake;
use serde_json::{Value, json};

use crate::client::*;

const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";

async fn warnings_on_creating(fake: &Fake, collection: &str, object: Value) -> Vec<String> {
    let response = open(fake, "POST", collection, &[], object.to_string().into()).await;
    assert_eq!(response.status(), 201, "{object}");

    let headers = response.headers().get_all("warning").iter();
    headers.map(|it| it.to_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_one_names(warnings: &[String], what: &str) {
    let [warning] = warnings else {
        panic!("{warnings:?}")
    };
    assert!(
        warning.contains("applyd's fake") && warning.contains(what),
        "{warning}"
    );
}

fn writes_of_maps() -> Value {
    json!([{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}])
}

#[tokio::test]
async fn what_is_only_stored_is_warned_of_by_name() {
    let fake = Fake::new();
    let restricted = json!({"metadata": {"name": "a", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});

    for (collection, object, what) in [
        (
            "/api/v1/namespaces/default/resourcequotas",
            named("a"),
            "ResourceQuota",
        ),
        (
            "/api/v1/namespaces/default/limitranges",
            named("a"),
            "LimitRange",
        ),
        ("/api/v1/namespaces", restricted, "Pod Security"),
    ] {
        assert_one_names(&warnings_on_creating(&fake, collection, object).await, what);
    }
    assert_eq!(
        warnings_on_creating(&fake, "/api/v1/namespaces", named("b")).await,
        [""; 0]
    );
}

#[tokio::test]
async fn a_webhook_behind_a_service_is_not_called_and_blocks_nothing() {
    let fake = Fake::new();
    let webhook = json!({
        "name": "maps.example.com", "clientConfig": {"service": {"namespace": "a", "name": "a"}},
        "rules": writes_of_maps(), "sideEffects": "None", "admissionReviewVersions": ["v1"],
    });
    let configurations = format!("{ADMISSION}/validatingwebhookconfigurations");
    create(
        &fake,
        &configurations,
        json!({"metadata": {"name": "a"}, "webhooks": [webhook]}),
    )
    .await;

    assert_one_names(
        &warnings_on_creating(&fake, MAPS, named("a")).await,
        "maps.example.com",
    );
}

#[tokio::test]
async fn a_policy_warns_where_its_binding_says_so_and_where_it_cannot_be_evaluated() {
    let fake = Fake::new();
    let validations = json!([
        {"expression": "object.metadata.name != 'odd'", "message": "an odd name"},
        {"expression": "object.metadata.name != 'checked' || authorizer.path('/').check('get').allowed()"},
    ]);
    let policy = json!({"matchConstraints": {"resourceRules": writes_of_maps()}, "validations": validations});
    let binding = json!({"policyName": "a", "validationActions": ["Warn"]});
    for (plural, spec) in [
        ("validatingadmissionpolicies", policy),
        ("validatingadmissionpolicybindings", binding),
    ] {
        create(
            &fake,
            &format!("{ADMISSION}/{plural}"),
            json!({"metadata": {"name": "a"}, "spec": spec}),
        )
        .await;
    }

    assert_eq!(
        warnings_on_creating(&fake, MAPS, named("plain")).await,
        [""; 0]
    );
    assert!(warnings_on_creating(&fake, MAPS, named("odd")).await[0].contains("an odd name"));
    assert_one_names(
        &warnings_on_creating(&fake, MAPS, named("checked")).await,
        "authorizer",
    );
}

#[tokio::test]
async fn a_rule_of_a_definition_that_cannot_be_evaluated_is_warned_of() {
    let fake = Fake::new();
    let rule = "timestamp('2026-01-01T00:00:00Z').getHours('Europe/Paris') == 1";
    define_lamps(
        &fake,
        json!({"type": "object", "x-kubernetes-validations": [{"rule": rule}]}),
    )
    .await;

    let warnings = warnings_on_creating(&fake, "/apis/example.com/v1/lamps", lamp("a")).await;
    assert_one_names(&warnings, "getHours");
}
