//! An admission webhook on loopback, for the ConfigMaps and Secrets of one namespace.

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
use tokio::task::JoinHandle;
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

/// A mutating webhook. Dropping it leaves its configuration with nothing behind it.
pub struct Webhook {
    server: JoinHandle<std::io::Result<()>>,
}

impl Webhook {
    /// Has the API server show `judge` the `request` of an AdmissionReview for each create and update
    /// of a ConfigMap or Secret in the scene's namespace, and waits until it does.
    pub fn start(scene: &Scene, judge: fn(&Value) -> Verdict) -> Result<Self> {
        let plane = scene.plane.context("the fake calls no webhooks")?;
        let tcp = block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let configuration =
            configuration(scene, tcp.local_addr()?, &fs::read(plane.certificate())?);
        let called = Arc::new(AtomicBool::new(false));
        let mark = called.clone();
        let router = axum::Router::new().fallback(async move |review: Bytes| {
            mark.store(true, Ordering::Relaxed);
            let review: Value = serde_json::from_slice(&review).unwrap_or_default();
            // Without keep-alive, no connection goes on answering once the webhook is dropped.
            let headers = [
                (CONTENT_TYPE, "application/json"),
                (http::header::CONNECTION, "close"),
            ];
            (
                headers,
                answer(&review["request"], judge(&review["request"])).to_string(),
            )
        });
        let listener = TlsListener {
            tcp,
            tls: acceptor(plane)?,
        };
        let server = RUNTIME.spawn(axum::serve(listener, router).into_future());

        scene.cluster.create("harness", &configuration);
        let probe = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe"}, "data": {}});
        eventually("the API server calls the webhook", || {
            scene.cluster.try_apply("harness", &probe, "dryRun=All");
            called.load(Ordering::Relaxed)
        });
        Ok(Self { server })
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.server.abort();
        let _ = block_on(&mut self.server);
    }
}

fn configuration(scene: &Scene, address: SocketAddr, ca_bundle: &[u8]) -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": scene.namespace},
        "webhooks": [{
            "name": scene.group,
            "clientConfig": {"url": format!("https://{address}/"), "caBundle": BASE64_STANDARD.encode(ca_bundle)},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": scene.namespace}},
            "rules": [{
                "operations": ["CREATE", "UPDATE"],
                "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps", "secrets"],
            }],
            "sideEffects": "None", "admissionReviewVersions": ["v1"], "timeoutSeconds": 30,
        }],
    })
}

fn answer(request: &Value, verdict: Verdict) -> Value {
    let mut response = match verdict {
        Verdict::Allow => json!({"allowed": true}),
        Verdict::Mutate(patch) => {
            json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())})
        }
        Verdict::Deny(code, message) => {
            json!({"allowed": false, "status": {"code": code, "message": message}})
        }
        Verdict::DenyWith(status) => json!({"allowed": false, "status": status}),
    };
    response["uid"] = request["uid"].clone();
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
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
