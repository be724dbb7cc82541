//! The fake on a loopback port, for ordinary clients. The one port speaks both TLS and plain HTTP.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tower::{BoxError, ServiceExt};

use crate::access::{ADMINISTRATOR_TOKEN, Door, OPERATOR_TOKEN};
use crate::fake::Fake;

/// The first byte of a TLS handshake, with which no HTTP request begins.
const TLS_HANDSHAKE: u8 = 0x16;

/// What serves TLS, and the issuer of its certificate as PEM. They last as long as the process.
static IDENTITY: LazyLock<(TlsAcceptor, String)> =
    LazyLock::new(|| new_identity().expect("the system has random numbers"));

impl Fake {
    /// A kubeconfig for a fake that is served at this address. Its current context is the operator's, over TLS.
    ///
    /// The plain cluster and the administrator come first, under their first release's name, for
    /// programs that pick an address or a token out of the file.
    pub fn kubeconfig(&self, address: SocketAddr) -> String {
        let (plain, tls, operator) = ("applyd-fake", "applyd-fake-tls", "applyd-fake-operator");
        let context = |name, cluster, user| json!({"name": name, "context": {"cluster": cluster, "user": user, "namespace": "default"}});

        applyd_manifest::to_yaml(&json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": operator,
            "clusters": [
                {"name": plain, "cluster": {"server": format!("http://{address}")}},
                {"name": tls, "cluster": {
                    "server": format!("https://{address}"),
                    "certificate-authority-data": BASE64_STANDARD.encode(&IDENTITY.1),
                }},
            ],
            "contexts": [
                context(plain, plain, plain),
                context("applyd-fake-admin", tls, plain),
                context(operator, tls, operator),
            ],
            "users": [
                {"name": plain, "user": {"token": ADMINISTRATOR_TOKEN}},
                {"name": operator, "user": {"token": OPERATOR_TOKEN}},
            ],
        }))
    }

    /// Serves until the future is dropped. Anyone can be its administrator, so it answers only on loopback.
    pub async fn serve(&self, listener: TcpListener) {
        let mut connections = JoinSet::new();

        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                // Such as when file descriptors have run out, until a connection closes.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            if peer.ip().to_canonical().is_loopback() {
                connections.spawn(greet(self.clone(), stream));
            }
            while connections.try_join_next().is_some() {}
        }
    }
}

async fn greet(fake: Fake, stream: TcpStream) -> Result<(), BoxError> {
    let mut first = [0];
    stream.set_nodelay(true)?;
    stream.peek(&mut first).await?;

    match first {
        [TLS_HANDSHAKE] => converse(fake, Door::Tls, IDENTITY.0.accept(stream).await?).await,
        _ => converse(fake, Door::Plain, stream).await,
    }
}

async fn converse(
    fake: Fake,
    door: Door,
    stream: impl AsyncRead + AsyncWrite + Unpin,
) -> Result<(), BoxError> {
    let service = fake.map_request(move |mut request: http::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(door);
        request
    });

    let service = TowerToHyperService::new(service);
    Ok(http1::Builder::new()
        .serve_connection(TokioIo::new(stream), service)
        .await?)
}

/// Some clients refuse a certificate that is its own issuer, or that lacks these usages.
#[expect(deprecated, reason = "so is ring, for lack of post-quantum ciphers")]
fn new_identity() -> Result<(TlsAcceptor, String), BoxError> {
    let mut authority = CertificateParams::default();
    authority
        .distinguished_name
        .push(DnType::CommonName, "applyd-fake authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let mut server = CertificateParams::new(["127.0.0.1", "::1", "localhost"].map(str::to_owned))?;
    server
        .distinguished_name
        .push(DnType::CommonName, "applyd-fake");
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    server.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let certificate = server.signed_by(&key, &authority)?;

    let config = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.into())?;
    Ok((Arc::new(config).into(), authority.pem()))
}
