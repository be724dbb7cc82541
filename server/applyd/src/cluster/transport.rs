//! The way to a real API server: TCP, a proxy if there is one, and TLS.

use std::error::Error;
use std::time::Duration;

use anyhow::anyhow;
use http::{Request, Response};
use hyper::body::Incoming;
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::Config;
use kube::client::{AuthError, Body, ConfigExt};
use rustls::ClientConfig;
use tower::{BoxError, ServiceBuilder, util::BoxCloneSyncService};

use super::certificates::Certificates;
use super::proxy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(30);

/// What rustls says of a certificate that kubectl may accept, and the cure.
const ADVICE: [(&str, &str); 2] = [
    (
        "CaUsedAsEndEntity",
        "its certificate is marked as an authority (CA:TRUE); give it one that is issued by an authority",
    ),
    (
        "UnknownIssuer",
        "its certificate is from an unknown issuer; certificate-authority must name the issuer, and not the server's own certificate",
    ),
];

pub type Transport = BoxCloneSyncService<Request<Body>, Response<Incoming>, BoxError>;
pub type Reply = Result<Response<Incoming>, BoxError>;

/// kube's own stack sets neither TCP_NODELAY nor keepalive.
pub fn connect(config: &Config, certificates: Certificates) -> anyhow::Result<Transport> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));

    let mut tls = tls_for(config, certificates.authorities)?;
    if let Some(identity) = certificates.identity {
        identity.present_in(&mut tls)?;
    }
    let Some(proxy) = &config.proxy_url else {
        return pool(config, secure(config, tls, tcp)?);
    };

    let proxy = proxy::parts(proxy, &config.cluster_url)?;
    if proxy
        .uri()
        .scheme_str()
        .is_some_and(|it| it.starts_with("socks"))
    {
        let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.to_owned(), password.to_owned());
        }
        return pool(config, secure(config, tls, socks)?);
    }

    let mut tunnel = Tunnel::new(
        proxy.uri().clone(),
        HttpsConnector::from((tcp, tls.clone())),
    );
    if let Some(header) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(header.clone());
    }
    pool(config, secure(config, tls, tunnel)?)
}

/// A connection without TLS must not fail for want of the system's authorities.
fn tls_for(config: &Config, authorities: Option<Vec<Vec<u8>>>) -> anyhow::Result<ClientConfig> {
    let mut trust = config.clone();
    trust.auth_info = Default::default();
    (trust.root_cert, trust.root_cert_file) = (authorities, None);

    let urls = config.proxy_url.iter().chain([&config.cluster_url]);
    let has_tls = urls.into_iter().any(|it| it.scheme_str() == Some("https"));
    if !has_tls || config.accept_invalid_certs {
        trust.root_cert = Some(Vec::new());
    }
    trust.rustls_client_config().map_err(unusable)
}

fn secure<C>(config: &Config, tls: ClientConfig, inner: C) -> anyhow::Result<HttpsConnector<C>> {
    let mut builder = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http();

    if let Some(name) = config.tls_server_name.clone() {
        let name = name.try_into();
        let name =
            name.map_err(|_| anyhow!("the kubeconfig's tls-server-name is not a host name"))?;
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    Ok(builder.enable_http1().wrap_connector(inner))
}

fn pool<C>(config: &Config, connector: C) -> anyhow::Result<Transport>
where
    C: Connect + Clone + Send + Sync + 'static,
{
    let pool = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(connector);

    let service = ServiceBuilder::new()
        .map_err(describe)
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer().map_err(unusable)?)
        .layer(config.extra_headers_layer().map_err(unusable)?)
        .map_err(BoxError::from)
        .service(pool);
    Ok(BoxCloneSyncService::new(service))
}

fn unusable(error: kube::Error) -> anyhow::Error {
    anyhow!(
        "cannot set up the cluster's client: {}",
        describe(error.into())
    )
}

/// Adds advice, and replaces the error that quotes what an auth-provider's command printed.
fn describe(error: BoxError) -> BoxError {
    let auth = match error.downcast_ref() {
        Some(kube::Error::Auth(auth)) => Some(auth),
        _ => error.downcast_ref(),
    };
    if let Some(AuthError::AuthExecRun { out, .. }) = auth {
        return format!("the auth-provider's command failed with {}", out.status).into();
    }

    let causes = std::iter::successors(Some(&*error as &dyn Error), |&it| it.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    match ADVICE.iter().find(|(name, _)| cause.contains(name)) {
        Some((name, advice)) => format!("{advice} ({name})").into(),
        None => error,
    }
}
