//! Calls the fake as a tower service.

use applyd_fake::{Body, Fake};
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tower::ServiceExt;

pub const MAPS: &str = "/api/v1/namespaces/default/configmaps";
pub const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub const APPLY: &str = "application/apply-patch+yaml";

pub async fn open(
    fake: &Fake,
    method: &str,
    uri: &str,
    headers: &[(&str, &str)],
    body: Vec<u8>,
) -> Response<Body> {
    let request = Request::builder().method(method).uri(uri);
    let request = headers.iter().fold(request, |request, (name, value)| {
        request.header(*name, *value)
    });
    fake.clone()
        .oneshot(request.body(Full::new(Bytes::from(body))).unwrap())
        .await
        .unwrap()
}

pub async fn finish(response: Response<Body>) -> (u16, Value) {
    let status = response.status().as_u16();
    let body = response.into_body().collect().await.unwrap().to_bytes();
    (status, serde_json::from_slice(&body).unwrap_or_default())
}

pub async fn send(
    fake: &Fake,
    method: &str,
    uri: &str,
    content_type: &str,
    body: &Value,
) -> (u16, Value) {
    finish(
        open(
            fake,
            method,
            uri,
            &[("content-type", content_type)],
            body.to_string().into(),
        )
        .await,
    )
    .await
}

pub async fn get(fake: &Fake, uri: &str) -> (u16, Value) {
    finish(open(fake, "GET", uri, &[], Vec::new()).await).await
}

pub async fn create(fake: &Fake, collection: &str, object: Value) -> Value {
    let (status, created) = send(fake, "POST", collection, "application/json", &object).await;
    assert_eq!(status, 201, "{created}");
    created
}

pub async fn next_event(watch: &mut Response<Body>) -> Value {
    serde_json::from_slice(&watch.frame().await.unwrap().unwrap().into_data().unwrap()).unwrap()
}

pub fn named(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

pub fn workload(name: &str) -> Value {
    let pod = json!({"containers": [{"name": "main", "image": "web:1"}]});
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": pod});
    json!({"metadata": {"name": name}, "spec": {"selector": {"matchLabels": {"app": "web"}}, "template": template}})
}

/// Defines the cluster-scoped kind Lamp, at `/apis/example.com/v1/lamps`.
pub async fn define_lamps(fake: &Fake, schema: Value) {
    let version = json!({
        "name": "v1", "served": true, "storage": true,
        "schema": {"openAPIV3Schema": schema}, "subresources": {"status": {}},
    });
    let names = json!({"kind": "Lamp", "plural": "lamps"});
    let spec =
        json!({"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]});
    create(
        fake,
        DEFINITIONS,
        json!({"metadata": {"name": "lamps.example.com"}, "spec": spec}),
    )
    .await;
}

pub fn anything() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

pub fn lamp(name: &str) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {"name": name}})
}
