//! What a manifest is made into before it is sent.

use crate::fixture::*;

const LIMITS: &str = r#".spec.containers[name="web"].limits"#;

#[test]
fn values_are_spelt_as_the_server_stores_them() {
    row("stringData is sent as data, and wins over it")
        .apply(login("data: {a: b25l, b: b25l}, stringData: {b: two}"))
        .body_has(".data", "{a: b25l, b: dHdv}")
        .body_lacks(".stringData");

    row("wrapped base64 is joined")
        .apply(login(r#"data: {a: "b25l\ndHdv\n"}"#))
        .body_has(".data.a", "b25ldHdv");

    row("a quantity is canonical")
        .apply(web(
            "containers: [{name: web, limits: {cpu: 0.5, memory: 1024Mi}}]",
        ))
        .body_has(LIMITS, "{cpu: 500m, memory: 1Gi}");

    row("a null is left out, unless the schema allows it")
        .apply(database("spec: {size: null, backup: null}"))
        .body_has(".spec", "{backup: null}");

    row("zeros and empty values stay")
        .apply(web(
            "replicas: 0, paused: false, strategy: {}, containers: []",
        ))
        .body_has(
            ".spec",
            "{replicas: 0, paused: false, strategy: {}, containers: []}",
        );

    row("the empty rules of an aggregated role are left to its controller")
        .apply(object("ClusterRole/all", "aggregationRule: {}, rules: []"))
        .body_lacks(".rules");
}

#[test]
fn a_bad_value_is_named_and_nothing_is_sent() {
    let rows = [
        (
            login("stringData: {pin: 1234}"),
            ".stringData.pin must be a string",
        ),
        (login("data: {a: '*'}"), ".data.a is not base64"),
        (
            web("replicas: 1.5"),
            ".spec.replicas must be a whole number",
        ),
        (web("replicas: 2147483648"), ".spec.replicas is too large"),
        (
            web("containers: [{name: web, limits: {cpu: lots}}]"),
            "limits.cpu is not a quantity",
        ),
    ];

    for (object, words) in rows {
        row(words).apply(object).sends(&[]).fails(Invalid, words);
    }
}

#[test]
fn what_the_server_would_ignore_is_left_out() {
    row("metadata that the server sets, with a warning")
        .apply(database("metadata: {generation: 3}"))
        .body_lacks(".metadata.generation")
        .warns("was read from a cluster");

    row("the nulls and empty maps of a serializer, without one")
        .apply(database("metadata: {creationTimestamp: null}, status: {}"))
        .body_lacks(".status")
        .has_no_warnings();

    row("the status, in an apply to the object")
        .apply(database("status: {phase: Up}"))
        .body_lacks(".status")
        .warns(".status is ignored here");

    row("but not that of a kind without the subresource")
        .apply(object("Widget/one", "status: {phase: Up}"))
        .body_has(".status.phase", "Up");

    row("the spec and labels, in an apply to the status")
        .applied_by(US, database("spec: {size: 1}"))
        .apply(database(
            "metadata: {labels: {a: b}}, spec: {size: 2}, status: {phase: Up}",
        ))
        .subresource("status")
        .body_lacks(".spec")
        .body_lacks(".metadata.labels")
        .warns("ignored by the status subresource");

    row("the namespace of a cluster-scoped object")
        .apply(object("ClusterRole/all", "metadata: {namespace: shop}"))
        .body_lacks(".metadata.namespace");
}

#[test]
fn a_key_without_a_value() {
    row("is left out, with a warning")
        .apply(database("spec: {options: {a: one, b: null}}"))
        .body_has(".spec.options", "{a: one}")
        .warns(".spec.options.b has no value");

    row("is named as the manifest has it")
        .apply(login("stringData: {a: null}"))
        .warns(".stringData.a has no value");

    row("is not a whole field")
        .apply(database(
            "spec: {options: null, peers: {matchLabels: null}}",
        ))
        .has_no_warnings();

    row("stays where nothing is known of the map")
        .apply(object("Widget/one", "spec: {selector: {a: null}}"))
        .body_has(".spec.selector", "{a: null}")
        .has_no_warnings();

    for emptied in [
        "peers: {matchLabels: {a: null}}",
        "peers: {matchLabels: {a: null, b: null}, matchExpressions: []}",
        "nodeSelector: {a: null}",
    ] {
        row(format!("is refused in {emptied}"))
            .apply(database(&format!("spec: {{{emptied}}}")))
            .sends(&[])
            .fails(Invalid, "give a value, or write {} to mean all");
    }

    for narrow in [
        "peers: {matchLabels: {a: null, b: one}}",
        "peers: {matchLabels: {a: null}, matchExpressions: [b]}",
    ] {
        row(format!("is only left out of {narrow}"))
            .apply(database(&format!("spec: {{{narrow}}}")))
            .warns(".spec.peers.matchLabels.a has no value");
    }
}

#[test]
fn a_blank_ca_bundle() {
    let api = |bundle| object("APIService/one", &format!("spec: {{caBundle: {bundle}}}"));

    for blank in ["Cg==", "''", "IAkNCg==", r#""Cg==\n""#, "' '"] {
        row(format!("{blank} is left out, with a warning"))
            .apply(api(blank))
            .body_lacks(".spec.caBundle")
            .warns(".spec.caBundle is blank");
    }

    row("any other is sent")
        .apply(api("eAo="))
        .body_has(".spec.caBundle", "eAo=")
        .has_no_warnings();

    row("each webhook has its own")
        .apply(object(
            "ValidatingWebhookConfiguration/one",
            "webhooks: [{clientConfig: {caBundle: eAo=}}, {clientConfig: {caBundle: Cg==}}]",
        ))
        .body_has(
            ".webhooks",
            "[{clientConfig: {caBundle: eAo=}}, {clientConfig: {}}]",
        );

    row("a field of that name in another kind is sent")
        .apply(object("Widget/one", "spec: {caBundle: Cg==}"))
        .body_has(".spec.caBundle", "Cg==");
}
