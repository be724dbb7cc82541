//! No request makes the fake panic, and a malformed one gets a 4xx.

use applyd_fake::Fake;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::client::*;

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "", "a", "web", "main", "apiVersion", "kind", "metadata", "name", "namespace", "uid", "resourceVersion", "labels",
    "finalizers", "ownerReferences", "managedFields", "fieldsV1", "f:spec", "k:{", "deletionTimestamp", "generation",
    "spec", "status", "replicas", "template", "containers", "ports", "port", "nodePort", "type", "selector", "versions",
    "schema", "openAPIV3Schema", "$patch", "$retainKeys", "$setElementOrder/containers", "delete", "replace",
];

#[rustfmt::skip]
const SEGMENTS: &[&str] = &[
    "api", "apis", "v1", "apps", "namespaces", "default", "configmaps", "deployments", "web", "status", "scale",
    "finalize", "openapi", "v3", "", ".", "..", "%", "%2F", "%ff", "%00", "example.com", "lamps",
];

#[rustfmt::skip]
const PARAMETERS: &[&str] = &[
    "labelSelector", "fieldSelector", "limit", "continue", "resourceVersion", "resourceVersionMatch", "dryRun",
    "fieldManager", "force", "fieldValidation", "propagationPolicy", "timeoutSeconds",
];

const CONTENT_TYPES: &[&str] = &[
    "application/json",
    APPLY,
    "application/merge-patch+json",
    "application/json-patch+json",
    "application/strategic-merge-patch+json",
];

const OBJECTS: &[&str] = &[
    "/apis/apps/v1/namespaces/default/deployments/web",
    "/apis/apps/v1/namespaces/default/deployments/web/scale",
    "/apis/apps/v1/namespaces/default/deployments/web/status",
    "/api/v1/namespaces/default/services/web",
    "/api/v1/namespaces/default",
    "/apis/example.com/v1/lamps/web",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/lamps.example.com",
];

fn any_value() -> impl Strategy<Value = Value> {
    let numbers = select(&[0, -1, 1 << 31, i64::MAX, i64::MIN][..]).prop_map(Value::from);
    let scalar = prop_oneof![
        select(vec![json!(null), json!(true), json!(1.5)]),
        numbers,
        select(WORDS).prop_map(Value::from)
    ];
    scalar.prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((select(WORDS), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn with_objects(scenario: impl AsyncFnOnce(Fake)) {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let fake = Fake::new();
        create(&fake, "/apis/apps/v1/namespaces/default/deployments", workload("web")).await;
        let service =
            json!({"metadata": {"name": "web"}, "spec": {"type": "NodePort", "ports": [{"port": 80}]}});
        create(&fake, "/api/v1/namespaces/default/services", service).await;
        define_lamps(&fake, anything()).await;
        create(&fake, "/apis/example.com/v1/lamps", lamp("web")).await;
        scenario(fake).await;
    });
}

/// Follows `route` down into a value for as long as it can, and puts `part` there.
fn graft(value: &mut Value, route: &[usize], part: Value) {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    let count = children.len().max(1);
    match route
        .split_first()
        .and_then(|(turn, rest)| Some((children.into_iter().nth(turn % count)?, rest)))
    {
        Some((child, rest)) => graft(child, rest, part),
        None => *value = part,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_url_is_a_server_error(requests in prop::collection::vec((
        select(&["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"][..]),
        select(&["", "/api/v1/namespaces/default", MAPS, "/apis/apps/v1"][..]),
        prop::collection::vec(select(SEGMENTS), 0..4),
        prop::collection::vec((select(PARAMETERS), "[a1!=,()+-]{0,8}|%5C|%C3%A9|9{19,21}|Exact"), 0..3),
    ), 20)) {
        with_objects(async |fake| {
            for (method, prefix, segments, parameters) in requests {
                let query: Vec<_> = parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
                let uri = format!("{prefix}/{}?{}", segments.join("/"), query.join("&"));
                let (status, reply) = finish(open(&fake, method, &uri, &[], b"{}".into()).await).await;
                let is_ahead = reply["details"]["causes"][0]["reason"] == "ResourceVersionTooLarge";
                assert!(status < 500 || is_ahead, "{method} {uri}");
            }
        });
    }

    #[test]
    fn a_body_that_is_no_object_is_a_client_error(bytes in any::<Vec<u8>>(), content_type in select(CONTENT_TYPES)) {
        prop_assume!(!bytes.contains(&b'{') && !bytes.contains(&b'[') && !bytes.contains(&b':'));
        with_objects(async |fake| {
            let method = if content_type == "application/json" { "PUT" } else { "PATCH" };
            let uri = format!("{}?fieldManager=a", OBJECTS[0]);
            assert!(open(&fake, method, &uri, &[("content-type", content_type)], bytes).await.status().is_client_error());
        });
    }

    /// The real server answers many a mistyped apply with a 500 that has no reason, and so does the fake.
    #[test]
    fn a_damaged_object_is_stored_or_refused_with_a_status(writes in prop::collection::vec((
        select(OBJECTS),
        select(CONTENT_TYPES),
        prop::collection::vec(any::<usize>(), 1..7),
        any_value(),
    ), 8)) {
        with_objects(async |fake| {
            for (path, content_type, route, part) in writes {
                let (_, mut body) = get(&fake, path).await;
                if content_type == APPLY {
                    body["metadata"]["managedFields"].take();
                }
                graft(&mut body, &route, part);
                if content_type == "application/json-patch+json" {
                    body = json!([{"op": "replace", "path": "", "value": body}]);
                }
                let method = if content_type == "application/json" { "PUT" } else { "PATCH" };
                let (status, reply) = send(&fake, method, &format!("{path}?fieldManager=a"), content_type, &body).await;
                assert!(status < 500 || (reply["kind"] == "Status" && reply["reason"].is_null()), "{reply}");
            }
        });
    }
}
