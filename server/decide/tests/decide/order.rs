//! docs/reconcile.md: "Order".

use serde_json::Value;

use crate::fixture::*;

fn after(name: &str, others: &str) -> Value {
    let annotations = format!("{{config.kubernetes.io/depends-on: '{others}'}}");
    object(name, &format!("metadata: {{annotations: {annotations}}}"))
}

#[test]
fn objects_are_given_in_any_order() {
    let waves = [
        "Namespace/a",
        "ServiceAccount/b StorageClass/c ClusterRole/d ConfigMap/e PersistentVolume/f",
        "RoleBinding/g PersistentVolumeClaim/h Service/i",
        "Deployment/j Database/k",
        "ValidatingWebhookConfiguration/l APIService/m",
    ];
    let backwards = waves.iter().rev().flat_map(|wave| wave.split(' '));

    let call = row("kinds go in stages, and keep their order within one");
    backwards.map(named).fold(call, Row::apply).works_in(&waves);

    row("an object needs its Namespace and its CRD")
        .apply(named("Widget/one"))
        .apply(named("Namespace/shop"))
        .apply(widget_crd())
        .about("Widget/one")
        .needs(&[
            "Namespace/shop",
            "CustomResourceDefinition/widgets.example.com",
        ]);

    row("a subresource follows its object")
        .apply(database("status: {phase: Up}"))
        .subresource("status")
        .apply(database("spec: {size: 1}"))
        .works_in(&["Database/db", "Database/db"])
        .body_has(".status.phase", "Up");

    row("an object that is given twice is applied once")
        .apply(settings("colour: blue"))
        .apply(settings("colour: blue"))
        .sends(&["apply"]);

    row("two versions of one object are refused")
        .apply(settings("colour: blue"))
        .apply(settings("colour: green"))
        .is_refused("given twice with different content");
}

#[test]
fn depends_on_adds_an_edge() {
    let both = "apps/namespaces/shop/StatefulSet/db,/namespaces/shop/Secret/login";

    row("the object goes after those that it names, and needs them")
        .apply(after("Deployment/web", both))
        .apply(named("StatefulSet/db"))
        .apply(named("Secret/login"))
        .about("Deployment/web")
        .works_in(&["Secret/login", "StatefulSet/db", "Deployment/web"])
        .needs(&["StatefulSet/db", "Secret/login"]);

    row("an edge beats the order of kinds, and can name a cluster-scoped object")
        .apply(after("ConfigMap/settings", "example.com/Fleet/all"))
        .apply(named("Fleet/all"))
        .works_in(&["Fleet/all", "ConfigMap/settings"]);

    row("a cycle is refused")
        .apply(after("ConfigMap/a", "/namespaces/shop/ConfigMap/b"))
        .apply(after("ConfigMap/b", "/namespaces/shop/ConfigMap/a"))
        .is_refused("forms a cycle");

    row("a name outside the call is refused, even if the object exists")
        .applied_by(US, named("Secret/login"))
        .apply(after("ConfigMap/a", "/namespaces/shop/Secret/login"))
        .is_refused("not in this call");

    row("a name in another form is refused")
        .apply(after("ConfigMap/a", "Secret/login"))
        .is_refused("takes GROUP/KIND/NAME");
}
