//! docs/reconcile.md: "Prune", on members that are in the way.

use applyd_decide::blocker;
use applyd_decide::error::invalid;
use applyd_decide::identity::Name;
use serde_json::Value;

use crate::fixture::*;

const PORT_TAKEN: &str = "Invalid value: 30080: provided port is already allocated";
const IP_TAKEN: &str = "failed to allocate IP 10.0.0.7: provided IP is already allocated";

fn name(object: &Value) -> Name {
    Name::of(object).expect("it has a name")
}

/// Only members of a kind that can block are asked.
fn blocks(member: &Value, manifest: &Value, message: &str) -> bool {
    let name = name(member);
    blocker::can_block(&name.kind) && blocker::blocks(&name, member, manifest, &invalid(message))
}

#[test]
fn a_service_that_holds_what_another_wants() {
    #[rustfmt::skip]
    let rows = [
        ("a node port",
         "ports: [{nodePort: 30001}, {nodePort: 30080}]", "ports: [{nodePort: 30080}]", PORT_TAKEN, true),
        ("also as that of its health check",
         "healthCheckNodePort: 30080", "ports: [{nodePort: 30080}]", PORT_TAKEN, true),
        ("a cluster IP",
         "clusterIP: 10.0.0.7", "clusterIP: 10.0.0.7", IP_TAKEN, true),
        ("also as one of two",
         "clusterIPs: ['fd00::7', 10.0.0.7]", "clusterIP: 10.0.0.7", IP_TAKEN, true),

        ("not if someone else holds the port",
         "ports: [{nodePort: 30001}]", "ports: [{nodePort: 30080}]", PORT_TAKEN, false),
        ("not for a port that any Service can have",
         "ports: [{port: 80}]", "ports: [{port: 80, nodePort: 30080}]", PORT_TAKEN, false),
        ("not because both are headless",
         "clusterIP: None", "clusterIP: None", IP_TAKEN, false),
        ("not because neither asks for anything",
         "clusterIP: '', ports: [{nodePort: 0}]", "clusterIP: '', ports: [{nodePort: 0}]", PORT_TAKEN, false),
        ("not if the refusal is for something else",
         "ports: [{nodePort: 30080}]", "ports: [{nodePort: 30080}]", "Required value", false),
    ];

    for (rule, held, wanted, message, expected) in rows {
        let member = object("Service/front", &format!("spec: {{{held}}}"));
        let manifest = object("Service/shop", &format!("spec: {{{wanted}}}"));

        assert_eq!(
            blocks(&member, &manifest, message),
            expected,
            "row {rule:?}"
        );
    }
}

#[test]
fn a_member_that_the_refusal_names() {
    let webhooks = "webhooks: [{name: pods.example.com}, {name: settings.example.com}]";
    let validating = object("ValidatingWebhookConfiguration/checker", webhooks);
    let mutating = object("MutatingWebhookConfiguration/filler", webhooks);
    let policy = named("ValidatingAdmissionPolicy/strict");
    let binding = named("ValidatingAdmissionPolicyBinding/everywhere");
    let quota = named("ResourceQuota/small");

    let denial = "ValidatingAdmissionPolicy 'strict' with binding 'everywhere' denied request: no";
    let other_denial =
        "ValidatingAdmissionPolicy 'stricter' with binding 'here' denied request: no";
    let exceeded = "is forbidden: exceeded quota: small, requested: configmaps=1";

    #[rustfmt::skip]
    let rows = [
        ("a webhook that does not answer",
         &validating, r#"failed calling webhook "settings.example.com": no endpoints"#, true),
        ("one that denies",
         &mutating, r#"admission webhook "settings.example.com" denied the request"#, true),
        ("not another webhook",
         &validating, r#"failed calling webhook "more.settings.example.com""#, false),
        ("a policy", &policy, denial, true),
        ("not another policy", &policy, other_denial, false),
        ("its binding", &binding, denial, true),
        ("not another binding", &binding, other_denial, false),
        ("a quota that is full", &quota, exceeded, true),
        ("one that wants limits", &quota, "is forbidden: failed quota: small: must specify cpu", true),
        ("not another quota", &quota, "is forbidden: exceeded quota: smaller, requested:", false),
        ("not one of that name in another namespace", &named("ResourceQuota/extra/small"), exceeded, false),
        ("not an object of another kind", &named("Secret/small"), exceeded, false),
    ];

    for (rule, member, message, expected) in rows {
        assert_eq!(
            blocks(member, &settings(""), message),
            expected,
            "row {rule:?}"
        );
    }
}

#[test]
fn the_error_names_the_member_and_says_how_to_go_on() {
    let front = [name(&named("Service/front"))];
    let error = blocker::explain(invalid(PORT_TAKEN), &front);

    assert_eq!((error.kind(), error.retryable), (Invalid, false));
    for words in [
        PORT_TAKEN,
        "Service shop/front",
        "would have pruned it",
        "blockers_first",
    ] {
        assert!(error.message.contains(words), "{error:?} lacks {words:?}");
    }
    assert_eq!(
        blocker::reason(&front),
        "it waits for Service shop/front to be pruned"
    );
}

#[test]
fn a_service_is_tried_without_what_is_taken_before_a_member_goes_for_it() {
    let trial = |manifest| {
        let call = row("the call").apply(manifest);
        blocker::without_allocations(call.item()).map(|it| it.object["spec"].clone())
    };
    let service = |spec| object("Service/shop", &format!("spec: {{{spec}}}"));

    let wanting = "clusterIP: 10.0.0.7, clusterIPs: [10.0.0.7], healthCheckNodePort: 30001, \
        ports: [{port: 80, nodePort: 30080}]";
    assert_eq!(trial(service(wanting)), Some(yaml("{ports: [{port: 80}]}")));
    assert_eq!(
        trial(service("clusterIP: None")),
        Some(yaml("{clusterIP: None}"))
    );
    assert_eq!(trial(web("replicas: 1")), None);
}
