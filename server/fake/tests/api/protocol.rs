//! Headers, watches and the snapshot.

use applyd_fake::{Fake, builtin_openapi};
use applyd_manifest::to_yaml;
use applyd_merge::SchemaSet;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use crate::client::*;

async fn accepting(fake: &Fake, uri: &str, accept: &str) -> (u16, Value) {
    finish(open(fake, "GET", uri, &[("accept", accept)], Vec::new()).await).await
}

#[tokio::test]
async fn metadata_alone_is_served_to_who_asks_for_it() {
    let (fake, path) = (Fake::new(), format!("{MAPS}/a"));
    let created = create(
        &fake,
        MAPS,
        json!({"metadata": {"name": "a"}, "data": {"key": "value"}}),
    )
    .await;
    let partial = json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": created["metadata"]});
    let [one, many] = ["", "List"]
        .map(|it| format!("application/json;as=PartialObjectMetadata{it};g=meta.k8s.io;v=v1"));
    assert_eq!(accepting(&fake, &path, &one).await.1, partial);
    assert_eq!(
        accepting(&fake, MAPS, &many).await.1["items"],
        json!([partial])
    );
    let headers = [
        ("accept", one.as_str()),
        ("content-type", "application/merge-patch+json"),
    ];
    assert_eq!(
        finish(open(&fake, "PATCH", &path, &headers, b"{}".into()).await)
            .await
            .1,
        partial
    );
}

#[tokio::test]
async fn yaml_is_served_to_who_asks_for_it() {
    let fake = Fake::new();
    create(&fake, MAPS, named("a")).await;
    for path in [MAPS, &format!("{MAPS}/a")] {
        let response = open(
            &fake,
            "GET",
            path,
            &[("accept", "application/yaml")],
            Vec::new(),
        )
        .await;
        assert_eq!(response.headers()["content-type"], "application/yaml");
        let body = response.into_body().collect().await.unwrap().to_bytes();
        assert_eq!(body, to_yaml(&get(&fake, path).await.1));
    }
}

#[tokio::test]
async fn openapi_v2_has_built_in_and_custom_kinds_and_no_loose_reference() {
    let fake = Fake::new();
    define_lamps(&fake, anything()).await;
    let definitions = get(&fake, "/openapi/v2").await.1["definitions"].take();

    let spec = &definitions["io.k8s.api.apps.v1.Deployment"]["properties"]["spec"];
    assert_eq!(
        spec["$ref"],
        "#/definitions/io.k8s.api.apps.v1.DeploymentSpec"
    );
    assert_eq!(
        definitions["com.example.v1.Lamp"]["x-kubernetes-group-version-kind"][0]["kind"],
        "Lamp"
    );

    for rest in definitions.to_string().split(r##""$ref":"#/"##).skip(1) {
        let name = rest.split(['/', '"']).nth(1).unwrap();
        assert!(definitions.get(name).is_some(), "{name}");
    }
}

#[tokio::test]
async fn what_is_not_modelled_is_refused_by_name() {
    let fake = Fake::new();
    for path in [
        "/api/v1/namespaces/default/pods/a/log",
        "/api/v1/componentstatuses",
        "/apis/autoscaling/v1/horizontalpodautoscalers",
    ] {
        let (status, refusal) = get(&fake, path).await;
        assert_eq!(status, 400);
        assert!(
            refusal["message"]
                .as_str()
                .unwrap()
                .contains("does not model"),
            "{refusal}"
        );
    }
    assert_eq!(
        accepting(&fake, MAPS, "application/vnd.kubernetes.protobuf")
            .await
            .0,
        406
    );
    assert_eq!(
        send(&fake, "POST", MAPS, "application/cbor", &named("a"))
            .await
            .0,
        415
    );
}

#[tokio::test]
async fn a_watch_over_websocket_is_declined_with_a_finished_reply() {
    let fake = Fake::new();
    let upgrade = open(
        &fake,
        "GET",
        &format!("{MAPS}?watch=true"),
        &[("upgrade", "websocket")],
        Vec::new(),
    )
    .await;
    assert_eq!(finish(upgrade).await, (200, Value::Null));
}

#[tokio::test]
async fn an_unknown_field_is_dropped_with_a_warning() {
    let body = json!({"metadata": {"name": "a"}, "typo": 1})
        .to_string()
        .into();
    let response = open(&Fake::new(), "POST", MAPS, &[], body).await;
    assert_eq!(
        response.headers()["warning"],
        r#"299 - "unknown field \"typo\"""#
    );
}

#[tokio::test]
async fn a_streamed_list_ends_with_a_bookmark_and_goes_on_as_a_watch() {
    let fake = Fake::new();
    create(&fake, MAPS, named("a")).await;
    let uri = format!(
        "{MAPS}?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"
    );
    let mut watch = open(&fake, "GET", &uri, &[], Vec::new()).await;
    assert_eq!(
        next_event(&mut watch).await["object"]["metadata"]["name"],
        "a"
    );
    let bookmark = next_event(&mut watch).await;
    assert_eq!(
        bookmark["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"],
        "true"
    );
    let (event, created) = tokio::join!(next_event(&mut watch), create(&fake, MAPS, named("b")));
    assert_eq!(event, json!({"type": "ADDED", "object": created}));
}

#[tokio::test]
async fn every_stored_kind_has_a_schema() {
    let fake = Fake::new();
    let mut kinds = 0;
    for path in get(&fake, "/openapi/v3").await.1["paths"]
        .as_object()
        .unwrap()
        .keys()
    {
        let (_, list) = get(&fake, &format!("/{path}")).await;
        let api_version = list["groupVersion"].as_str().unwrap();
        let schemas = SchemaSet::from_openapi(&builtin_openapi(api_version).unwrap()).unwrap();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        for resource in list["resources"].as_array().unwrap() {
            if resource["verbs"]
                .as_array()
                .unwrap()
                .contains(&json!("watch"))
                && api_version != "autoscaling/v1"
            {
                let scope = if resource["namespaced"] == true {
                    "/namespaces/default"
                } else {
                    ""
                };
                let collection = format!("/{path}{scope}/{}", resource["name"].as_str().unwrap());
                let (status, reply) =
                    send(&fake, "POST", &collection, "application/json", &named("a")).await;
                assert!(matches!(status, 201 | 422), "{collection}: {reply}");
                assert!(
                    schemas
                        .kind(group, version, resource["kind"].as_str().unwrap())
                        .is_some()
                );
                kinds += 1;
            }
        }
    }
    assert!(kinds > 50);
}

#[tokio::test]
async fn roles_that_aggregate_each_other_come_to_rest() {
    let (fake, roles) = (
        Fake::new(),
        "/apis/rbac.authorization.k8s.io/v1/clusterroles",
    );
    let labels = json!({"part": "yes"});
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
    for name in ["a", "b"] {
        let rule = json!({"clusterRoleSelectors": [{"matchLabels": labels}]});
        create(
            &fake,
            roles,
            json!({"metadata": {"name": name, "labels": labels}, "aggregationRule": rule}),
        )
        .await;
    }
    create(
        &fake,
        roles,
        json!({"metadata": {"name": "plain", "labels": labels}, "rules": rules}),
    )
    .await;
    assert_eq!(get(&fake, &format!("{roles}/a")).await.1["rules"], rules);
    send(&fake, "DELETE", &format!("{roles}/plain"), "", &json!({})).await;
    assert_eq!(
        get(&fake, &format!("{roles}/b")).await.1["rules"],
        Value::Null
    );
}

#[tokio::test]
async fn a_404_says_whether_the_name_has_never_existed() {
    let (fake, uri) = (Fake::new(), format!("{MAPS}/web"));
    let mark = async || {
        let response = open(&fake, "GET", &uri, &[], Vec::new()).await;
        assert_eq!(response.status(), 404);
        response.headers().get("applyd-fake-never-existed").cloned()
    };
    assert_eq!(mark().await.unwrap(), "true");

    create(&fake, MAPS, named("web")).await;
    open(&fake, "DELETE", &uri, &[], Vec::new()).await;
    assert_eq!(mark().await, None);

    fake.reset();
    assert_eq!(mark().await.unwrap(), "true");
}
