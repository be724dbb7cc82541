//! A plain Kubernetes client, to play other writers and to look at what applyd did.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use http::{Method, header::CONTENT_TYPE};
use kube::config::{KubeConfigOptions, Kubeconfig};
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::manifests::reference;
use crate::waiting::{block_on, eventually, poll};

const JSON: &str = "application/json";

/// An answer of the API server.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The status code.
    pub status: u16,
    /// The body. One that is not JSON is a string.
    pub body: Value,
}

impl Reply {
    /// A failure as the API server words it.
    pub fn failure(status: u16, reason: &str, message: &str) -> Self {
        let body = json!({
            "apiVersion": "v1", "kind": "Status", "status": "Failure",
            "code": status, "reason": reason, "message": message,
        });
        Self { status, body }
    }

    /// The body. Panics unless the request succeeded.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(
            self.status < 300,
            "the API server answered {}: {}",
            self.status,
            self.body
        );
        self.body
    }
}

/// A client that shares no code with applyd. Its methods find an object by the apiVersion, kind and
/// metadata of the value that they are given, and panic on failure unless they return a [`Reply`].
#[derive(Clone)]
pub struct Cluster {
    pub(crate) client: kube::Client,
    namespace: String,
    /// Entries of discovery, by apiVersion and kind.
    resources: Arc<Mutex<HashMap<(String, String), Value>>>,
}

impl Cluster {
    /// Uses the current context of a kubeconfig.
    pub fn connect(kubeconfig: &Path) -> Result<Self> {
        block_on(async {
            let (file, options) = (
                Kubeconfig::read_from(kubeconfig)?,
                KubeConfigOptions::default(),
            );
            let mut config = kube::Config::from_custom_kubeconfig(file, &options).await?;
            config.proxy_url = None;
            config.default_retry = false;
            let namespace = config.default_namespace.clone();
            Ok(Self {
                client: config.try_into()?,
                namespace,
                resources: Arc::default(),
            })
        })
    }

    /// The same client, with another namespace for objects that name none.
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            ..self.clone()
        }
    }

    /// Sends any request.
    pub fn request(
        &self,
        method: Method,
        path: &str,
        content_type: &str,
        body: Vec<u8>,
    ) -> Result<Reply> {
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header(CONTENT_TYPE, content_type);
        let (status, bytes) = self.exchange(request.body(body.into())?)?;

        let body = serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        Ok(Reply { status, body })
    }

    /// Posts JSON, and returns the reply as it has come, in the type that was asked for.
    pub fn post_accepting(&self, path: &str, body: &Value, accepted: &str) -> Vec<u8> {
        let request = http::Request::post(path)
            .header(CONTENT_TYPE, JSON)
            .header(http::header::ACCEPT, accepted);
        let request = request.body(body.to_string().into_bytes().into());

        let reply = self.exchange(request.expect("a valid request"));
        reply.expect("the API server answers").1
    }

    fn exchange(&self, request: http::Request<kube::client::Body>) -> Result<(u16, Vec<u8>)> {
        block_on(async {
            let response = self.client.send(request).await?;
            let status = response.status().as_u16();
            Ok((status, response.into_body().collect_bytes().await?.into()))
        })
    }

    /// GETs a path.
    pub fn read(&self, path: &str) -> Reply {
        self.request(Method::GET, path, JSON, Vec::new())
            .expect("the API server answers")
    }

    /// POSTs JSON to a path.
    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send(Method::POST, path, JSON, body)
    }

    /// The live object, if there is one.
    #[track_caller]
    pub fn find(&self, object: &Value) -> Option<Value> {
        let reply = self.read(&self.path(object));
        if reply.status == 404 {
            None
        } else {
            Some(reply.ok())
        }
    }

    /// Whether the object exists.
    #[track_caller]
    pub fn has(&self, object: &Value) -> bool {
        self.find(object).is_some()
    }

    /// The live object.
    #[track_caller]
    pub fn get(&self, object: &Value) -> Value {
        self.read(&self.path(object)).ok()
    }

    /// The objects that have the kind and namespace of this one.
    #[track_caller]
    pub fn list(&self, like: &Value) -> Vec<Value> {
        self.read(&self.collection(like)).ok()["items"]
            .as_array()
            .cloned()
            .unwrap_or_default()
    }

    /// Creates an object by POST.
    #[track_caller]
    pub fn create(&self, manager: &str, object: &Value) -> Value {
        self.post(
            &format!(
                "{}?fieldManager={}",
                self.collection(object),
                encode(manager)
            ),
            object,
        )
        .ok()
    }

    /// Replaces an object by PUT.
    #[track_caller]
    pub fn replace(&self, manager: &str, object: &Value) -> Value {
        self.send(
            Method::PUT,
            &self.write_path(manager, object, ""),
            JSON,
            object,
        )
        .ok()
    }

    /// Applies an object by plain server-side apply, with force.
    #[track_caller]
    pub fn apply(&self, manager: &str, object: &Value) -> Value {
        self.try_apply(manager, object, "force=true").ok()
    }

    /// Applies an object by plain server-side apply, with a query such as `dryRun=All`.
    pub fn try_apply(&self, manager: &str, object: &Value, query: &str) -> Reply {
        let path = format!("{}&{query}", self.write_path(manager, object, ""));
        self.send(Method::PATCH, &path, "application/apply-patch+yaml", object)
    }

    /// Changes an object by a merge patch, or by a JSON patch if `patch` is a list.
    #[track_caller]
    pub fn patch(&self, manager: &str, object: &Value, patch: Value) -> Value {
        self.try_patch(manager, object, "", &patch).ok()
    }

    /// Merges into an object's status, as its controller would.
    #[track_caller]
    pub fn set_status(&self, object: &Value, status: Value) -> Value {
        self.try_patch("controller", object, "/status", &json!({"status": status}))
            .ok()
    }

    /// Sets the replicas through the scale subresource, as an autoscaler would.
    #[track_caller]
    pub fn scale(&self, manager: &str, object: &Value, replicas: u32) {
        self.try_patch(
            manager,
            object,
            "/scale",
            &json!({"spec": {"replicas": replicas}}),
        )
        .ok();
    }

    /// Deletes an object. Finalizers may still hold it.
    #[track_caller]
    pub fn delete(&self, object: &Value) {
        self.delete_with(object, "Background");
    }

    /// The same with a propagation policy: "Background", "Foreground" or "Orphan".
    #[track_caller]
    pub fn delete_with(&self, object: &Value, policy: &str) {
        self.send(
            Method::DELETE,
            &self.path(object),
            JSON,
            &json!({"propagationPolicy": policy}),
        )
        .ok();
    }

    /// Waits until discovery and OpenAPI both know the versions that a CRD serves.
    #[track_caller]
    pub fn wait_until_served(&self, crd: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (group, names) = (text(&crd["spec"]["group"]), &crd["spec"]["names"]);
        for version in crd["spec"]["versions"].as_array().into_iter().flatten() {
            let api_version = format!("{group}/{}", text(&version["name"]));
            let collection =
                self.collection(&json!({"apiVersion": api_version, "kind": names["kind"]}));
            eventually(&format!("{collection} is served and published"), || {
                let openapi = self.read(&format!("/openapi/v3/apis/{api_version}")).body;
                self.serves(&collection)
                    && self.read("/openapi/v3").body["paths"]
                        .get(format!("apis/{api_version}"))
                        .is_some()
                    && openapi["components"]["schemas"]
                        .to_string()
                        .contains(&format!(r#""kind":{}"#, names["kind"]))
            });
        }
    }

    /// The path of an object's URL.
    pub fn path(&self, object: &Value) -> String {
        format!(
            "{}/{}",
            self.collection(object),
            encode(&reference(object).name)
        )
    }

    pub(crate) fn serves(&self, path: &str) -> bool {
        self.request(Method::GET, path, JSON, Vec::new())
            .is_ok_and(|reply| reply.status == 200)
    }

    /// A merge patch or, for a list, a JSON patch. `suffix` is such as `/status`.
    pub fn try_patch(&self, manager: &str, object: &Value, suffix: &str, patch: &Value) -> Reply {
        let media = if patch.is_array() {
            "application/json-patch+json"
        } else {
            "application/merge-patch+json"
        };
        self.send(
            Method::PATCH,
            &self.write_path(manager, object, suffix),
            media,
            patch,
        )
    }

    fn send(&self, method: Method, path: &str, content_type: &str, body: &Value) -> Reply {
        self.request(method, path, content_type, body.to_string().into_bytes())
            .expect("the API server answers")
    }

    fn write_path(&self, manager: &str, object: &Value, suffix: &str) -> String {
        format!(
            "{}{suffix}?fieldManager={}",
            self.path(object),
            encode(manager)
        )
    }

    fn collection(&self, object: &Value) -> String {
        let object = reference(object);
        let base = format!(
            "/{}/{}",
            if object.api_version == "v1" {
                "api"
            } else {
                "apis"
            },
            object.api_version
        );
        let key = (object.api_version, object.kind.clone());
        let known = self.resources.lock().get(&key).cloned();
        let resource = known.unwrap_or_else(|| self.discover(&base, &object.kind));
        self.resources.lock().insert(key, resource.clone());

        let plural = resource["name"].as_str().unwrap_or_default();
        match (resource["namespaced"] == true, object.namespace.as_str()) {
            (false, _) => format!("{base}/{plural}"),
            (true, "") => format!("{base}/namespaces/{}/{plural}", self.namespace),
            (true, namespace) => format!("{base}/namespaces/{namespace}/{plural}"),
        }
    }

    fn discover(&self, base: &str, kind: &str) -> Value {
        let is_it =
            |entry: &&Value| entry["kind"] == kind && !entry["name"].to_string().contains('/');
        let look = || {
            Ok(self.read(base).body["resources"]
                .as_array()
                .and_then(|all| all.iter().find(is_it).cloned()))
        };
        poll(&format!("{base} lists {kind}"), look).expect("the kind is served")
    }
}

/// The text of a kubeconfig with one context.
pub(crate) fn kubeconfig(cluster: &Value, user: &Value, namespace: &str) -> String {
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": namespace}}],
    });
    format!("{config:#}\n")
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}
