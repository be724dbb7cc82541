//! A fake with a few objects in it, called as a tower service.

use applyd_fake::Fake;
use applyd_manifest::{Limits, Reader};
use bytes::Bytes;
use futures::executor::block_on;
use http::{Request, StatusCode, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Full};
use serde_json::Value;
use tower::ServiceExt;

pub struct Reply {
    pub code: StatusCode,
    pub body: Value,
}

pub struct Cluster {
    fake: Fake,
    /// As they are stored, once the controllers have reacted.
    objects: Vec<Value>,
}

impl Cluster {
    pub fn start() -> Self {
        let mut cluster = Self {
            fake: Fake::new(),
            objects: Vec::new(),
        };
        let documents = Reader::new(Limits::default()).objects(include_str!("cluster.yaml"));

        for document in documents.expect("cluster.yaml is readable") {
            let created = cluster.create(&document.object);
            cluster.objects.push(created);
        }
        cluster
    }

    pub fn object(&self, kind: &str) -> Option<&Value> {
        self.objects.iter().find(|object| object["kind"] == kind)
    }

    fn create(&self, object: &Value) -> Value {
        let body = object.to_string();
        let reply = self.send("POST", &collection(object), "", body.as_bytes());

        assert_eq!(reply.code, StatusCode::CREATED, "{}", reply.body);
        self.get(object)
    }

    pub fn get(&self, object: &Value) -> Value {
        self.send("GET", &url(object), "", b"").body
    }

    /// Sends a dry run, so that no input depends on those before it.
    pub fn preview(&self, method: &str, object: &Value, media_type: &str, body: &[u8]) -> Reply {
        let url = format!("{}?dryRun=All", url(object));
        self.send(method, &url, media_type, body)
    }

    fn send(&self, method: &str, url: &str, media_type: &str, body: &[u8]) -> Reply {
        let request = Request::builder()
            .method(method)
            .uri(url)
            .header(CONTENT_TYPE, media_type)
            .body(Full::new(Bytes::copy_from_slice(body)))
            .expect("the request is valid");

        let Ok(response) = block_on(self.fake.clone().oneshot(request));
        let code = response.status();
        let Ok(body) = block_on(response.into_body().collect());

        Reply {
            code,
            body: serde_json::from_slice(&body.to_bytes()).expect("the reply is JSON"),
        }
    }
}

fn url(object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    format!("{}/{name}", collection(object))
}

fn collection(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap_or_default();
    let kind = object["kind"].as_str().unwrap_or_default().to_lowercase();

    match (version, kind.as_str()) {
        (_, "customresourcedefinition") => format!("/apis/{version}/{kind}s"),
        ("v1", _) => format!("/api/v1/namespaces/default/{kind}s"),
        _ => format!("/apis/{version}/namespaces/default/{kind}s"),
    }
}
