//! Plain requests to the fake, and reading the objects that it holds.

use applyd_fake::Fake;
use bytes::Bytes;
use futures::FutureExt;
use http::{Request, Response, header};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::member::Member;

pub const GROUP_VERSION: &str = "example.com/v1";
pub const SET_LABEL: &str = "applyset.kubernetes.io/part-of";
/// That of the database's claims, which can grow.
pub const STORAGE_CLASS: &str = "disk";

/// The fake answers anything but a watch at once.
pub fn send(fake: &Fake, request: Request<Bytes>) -> Response<Bytes> {
    let exchange = async {
        let Ok(response) = fake.clone().oneshot(request.map(Full::new)).await;
        let (head, body) = response.into_parts();
        let Ok(body) = body.collect().await;
        Response::from_parts(head, body.to_bytes())
    };

    exchange.now_or_never().expect("the fake does not wait")
}

/// A PATCH is a merge patch.
pub fn request(method: &str, uri: &str, manager: &str, body: &Value) -> Request<Bytes> {
    let content_type = match method {
        "PATCH" => "application/merge-patch+json",
        _ => "application/json",
    };

    Request::builder()
        .method(method)
        .uri(uri)
        .header(header::CONTENT_TYPE, content_type)
        .header(header::USER_AGENT, manager)
        .body(body.to_string().into())
        .expect("the request is well-formed")
}

/// Defines Shop, the owner, and the custom kinds among `members`.
pub fn define_kinds(fake: &Fake, members: &[Member]) {
    define(fake, "Shop", anything());

    if members.contains(&Member::Widget) {
        define(fake, "Widget", anything());
    }
    if members.contains(&Member::Broker) {
        let rule = json!({"rule": "self == oldSelf", "message": "it is immutable"});
        let fields = json!({
            "value": {"type": "string", "x-kubernetes-validations": [rule]},
            "id": {"type": "integer"},
        });
        define(
            fake,
            "Broker",
            json!({"type": "object", "properties": fields}),
        );
    }
}

pub fn define_storage_class(fake: &Fake) {
    let class = json!({
        "metadata": {"name": STORAGE_CLASS},
        "provisioner": "example.com/disk", "allowVolumeExpansion": true,
    });

    let uri = "/apis/storage.k8s.io/v1/storageclasses";
    let response = send(fake, request("POST", uri, "admin", &class));
    assert_eq!(response.status(), 201, "{:?}", response.body());
}

fn anything() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

fn define(fake: &Fake, kind: &str, spec: Value) {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": anything()}});
    let definition = json!({
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": schema},
                "subresources": {"status": {}},
            }],
        },
    });

    let uri = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let response = send(fake, request("POST", uri, "admin", &definition));
    assert_eq!(response.status(), 201, "{:?}", response.body());
}

/// What is absent reads as empty.
pub trait Object {
    fn text(&self, pointer: &str) -> &str;
    fn items(&self, pointer: &str) -> &[Value];
    fn generation(&self) -> i64;
    fn replicas(&self) -> u64;
    fn label(&self, key: &str) -> Option<&str>;
    fn annotation(&self, key: &str) -> Option<&str>;

    fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    fn is_terminating(&self) -> bool {
        !self.text("/metadata/deletionTimestamp").is_empty()
    }

    /// The uids in its owner references.
    fn owners(&self) -> impl Iterator<Item = &str> {
        let references = self.items("/metadata/ownerReferences");
        references.iter().map(|it| it.text("/uid"))
    }

    fn refers_to(&self, uid: &str) -> bool {
        self.owners().any(|it| it == uid)
    }

    fn has_finalizer(&self, name: &str) -> bool {
        self.items("/metadata/finalizers").contains(&name.into())
    }

    /// Whether applyd has marked it as not yet having its kept values for sure.
    fn is_provisional(&self) -> bool {
        self.annotation("applyd.io/recreating").is_some()
    }

    /// Whether it is applyd's record of a set's hooks.
    fn is_release(&self) -> bool {
        self.name().ends_with("-release")
    }

    fn has_condition(&self, name: &str) -> bool {
        let mut conditions = self.items("/status/conditions").iter();
        conditions.any(|it| it["type"] == name && it["status"] == "True")
    }

    /// Of a Job.
    fn has_started(&self) -> bool {
        !self.text("/status/startTime").is_empty()
    }

    /// In GiB: that of a claim, or of a StatefulSet's claim template.
    fn size(&self) -> u32 {
        match self.items("/spec/volumeClaimTemplates") {
            [template, ..] => template.size(),
            [] => {
                let size = self.text("/spec/resources/requests/storage");
                size.trim_end_matches("Gi").parse().unwrap_or_default()
            }
        }
    }
}

impl Object for Value {
    fn text(&self, pointer: &str) -> &str {
        at(self, pointer).as_str().unwrap_or_default()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        at(self, pointer).as_array().map_or(&[], Vec::as_slice)
    }

    fn generation(&self) -> i64 {
        self["metadata"]["generation"].as_i64().unwrap_or_default()
    }

    fn replicas(&self) -> u64 {
        self["spec"]["replicas"].as_u64().unwrap_or_default()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self["metadata"]["labels"][key].as_str()
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self["metadata"]["annotations"][key].as_str()
    }
}

/// Like `Value::pointer`, which allocates for each step.
pub fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    let steps = pointer.split('/').skip(1);
    steps.fold(value, |value, step| &value[step])
}
