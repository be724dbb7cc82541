//! A webhook on loopback.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use axum::body::Bytes;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use crate::plane::ControlPlane;
use crate::scene::Scene;
use crate::waiting::{RUNTIME, block_on, eventually};

/// A webhook's answer.
pub enum Verdict {
    /// Admit the object as it is.
    Allow,
    /// Admit it after this JSON patch.
    Mutate(Value),
    /// Refuse it with this status code and message.
    Deny(u16, &'static str),
    /// Refuse it with this Status.
    DenyWith(Value),
}

impl Verdict {
    /// The `response` of an AdmissionReview, without its uid.
    pub fn into_response(self) -> Value {
        match self {
            Self::Allow => json!({"allowed": true}),
            Self::Mutate(patch) => {
                json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())})
            }
            Self::Deny(code, message) => {
                json!({"allowed": false, "status": {"code": code, "message": message}})
            }
            Self::DenyWith(status) => json!({"allowed": false, "status": status}),
        }
    }
}

/// A webhook. Dropping it leaves its configuration with nothing behind it.
pub struct Webhook {
    /// Without a path.
    pub url: String,
    /// For its `clientConfig`.
    pub ca_bundle: String,
    server: JoinHandle<std::io::Result<()>>,
}

impl Webhook {
    /// Has the API server show `judge` the `request` of an AdmissionReview for each create and update
    /// of a ConfigMap or Secret in the scene's namespace, and waits until it does.
    pub fn start(scene: &Scene, judge: fn(&Value) -> Verdict) -> Result<Self> {
        let plane = scene
            .plane
            .context("a webhook serves with a control plane's certificate")?;
        let called = Arc::new(AtomicBool::new(false));
        let mark = called.clone();
        let webhook = Self::listen(plane, move |_, request| {
            mark.store(true, Ordering::Relaxed);
            judge(request).into_response()
        })?;

        let configuration = webhook.configuration(&scene.namespace, &scene.group, &scene.namespace);
        scene.cluster.create("harness", &configuration);
        let probe = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe"}, "data": {}});
        eventually("the API server calls the webhook", || {
            scene.cluster.try_apply("harness", &probe, "dryRun=All");
            called.load(Ordering::Relaxed)
        });
        Ok(webhook)
    }

    /// Answers reviews of any kind. `respond` gets the path and the `request`, and may block. If it gives
    /// null, the review comes back without a `response`.
    pub fn listen(
        plane: &ControlPlane,
        respond: impl Fn(&str, &Value) -> Value + Send + Sync + 'static,
    ) -> Result<Self> {
        let tcp = block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let (url, respond) = (format!("https://{}", tcp.local_addr()?), Arc::new(respond));

        let router = axum::Router::new().fallback(async move |uri: http::Uri, review: Bytes| {
            let review = serde_json::from_slice(&review).unwrap_or_default();
            let answered =
                spawn_blocking(move || answer(review, |request| respond(uri.path(), request)));
            // Without keep-alive, no connection goes on answering once the webhook is dropped.
            let headers = [
                (CONTENT_TYPE, "application/json"),
                (http::header::CONNECTION, "close"),
            ];
            (headers, answered.await.unwrap_or_default().to_string())
        });
        let listener = TlsListener {
            tcp,
            tls: acceptor(plane)?,
        };

        Ok(Self {
            url,
            ca_bundle: BASE64_STANDARD.encode(fs::read(plane.certificate())?),
            server: RUNTIME.spawn(axum::serve(listener, router).into_future()),
        })
    }

    /// Makes it a mutating webhook for the ConfigMaps and Secrets of a namespace.
    pub fn configuration(&self, name: &str, webhook_name: &str, namespace: &str) -> Value {
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": name},
            "webhooks": [{
                "name": webhook_name,
                "clientConfig": {"url": format!("{}/", self.url), "caBundle": self.ca_bundle},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
                "rules": [{
                    "operations": ["CREATE", "UPDATE"],
                    "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps", "secrets"],
                }],
                "sideEffects": "None", "admissionReviewVersions": ["v1"], "timeoutSeconds": 30,
            }],
        })
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.server.abort();
        let _ = block_on(&mut self.server);
    }
}

fn answer(review: Value, respond: impl FnOnce(&Value) -> Value) -> Value {
    let mut response = respond(&review["request"]);
    if !response.is_null() {
        response["uid"] = review["request"]["uid"].clone();
    }
    json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response})
}

/// The API server's own certificate is valid for 127.0.0.1, so the webhook serves with it too.
fn acceptor(plane: &ControlPlane) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(plane.certificate())?.collect::<Result<_, _>>()?;
    let key = PrivateKeyDer::from_pem_file(plane.key())?;
    #[expect(
        deprecated,
        reason = "so is the only provider that kube brings, for lack of post-quantum ciphers"
    )]
    let config = ServerConfig::builder();
    Ok(Arc::new(config.with_no_client_auth().with_single_cert(chain, key)?).into())
}

struct TlsListener {
    tcp: TcpListener,
    tls: TlsAcceptor,
}

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = axum::serve::Listener::accept(&mut self.tcp).await;
            if let Ok(stream) = self.tls.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}
