//! The connection to a real API server.

use std::time::Duration;

use anyhow::{anyhow, ensure};
use http::{HeaderValue, Request, Response};
use http_body_util::BodyExt;
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Config,
    client::{AuthError, Body, ClientBuilder, ConfigExt, DynBody},
};
use secrecy::ExposeSecret;
use tower::{BoxError, ServiceBuilder, ServiceExt, layer::layer_fn, util::BoxService};

use super::token_file::TokenFile;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(30);

type Transport = BoxService<Request<Body>, Response<Box<DynBody>>, BoxError>;

/// A client that sends each request once: the engine owns retries.
pub fn client(mut config: Config) -> anyhow::Result<kube::Client> {
    config.default_retry = false;

    let token_file = TokenFile::take_from(&mut config.auth_info)?;
    if let Some(token) = &config.auth_info.token {
        // kube would panic.
        ensure!(
            HeaderValue::from_str(token.expose_secret()).is_ok(),
            "the kubeconfig's token has a line break"
        );
    }

    let builder = if config.proxy_url.is_some() {
        ClientBuilder::try_from(config)
    } else {
        direct(&config)
    };
    let builder = builder.map_err(|error| {
        let why = describe(error.into());
        anyhow!("cannot set up the cluster's client: {why}")
    })?;

    let authorize = layer_fn(|inner: Transport| {
        let inner = inner.map_err(describe);

        match token_file.clone() {
            Some(file) => inner.filter(move |request| file.authorize(request)).boxed(),
            None => inner.boxed(),
        }
    });

    Ok(builder.with_layer(&authorize).build())
}

/// kube's own stack sets neither TCP_NODELAY nor keepalive.
fn direct(config: &Config) -> kube::Result<ClientBuilder<Transport>> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));

    let connector = config.rustls_https_connector_with_connector(tcp)?;
    let pool = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(connector);

    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(pool)
        .map_response(|response| {
            response.map(|body| Box::new(body.map_err(BoxError::from)) as Box<DynBody>)
        });

    Ok(ClientBuilder::new(
        service.boxed(),
        &config.default_namespace,
    ))
}

/// Replaces the errors that quote what a credential plugin printed.
fn describe(error: BoxError) -> BoxError {
    let auth = match error.downcast_ref() {
        Some(kube::Error::Auth(auth)) => Some(auth),
        _ => error.downcast_ref(),
    };

    match auth {
        Some(AuthError::AuthExecRun { out, .. }) => {
            let complaint = String::from_utf8_lossy(&out.stderr);
            format!(
                "the credential plugin failed with {}: {:?}",
                out.status,
                complaint.trim()
            )
            .into()
        }
        Some(AuthError::AuthExecParse(_)) => {
            "the credential plugin printed no valid ExecCredential".into()
        }
        _ => error,
    }
}
