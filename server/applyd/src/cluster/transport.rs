//! The connection to a real API server.

use std::{fs, time::Duration};

use anyhow::{Context, anyhow, ensure};
use http::{HeaderValue, Request, Response, header::AUTHORIZATION};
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
use tower::{BoxError, ServiceBuilder, ServiceExt, util::BoxService};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(30);

type Transport = BoxService<Request<Body>, Response<Box<DynBody>>, BoxError>;

/// A client that sends each request once: the engine owns retries.
pub fn client(mut config: Config) -> anyhow::Result<ClientBuilder<Transport>> {
    config.default_retry = false;
    let auth = &mut config.auth_info;
    let token_file = auth.token_file.take().filter(|_| auth.token.is_none());
    if let Some(token) = &auth.token {
        // kube would panic.
        ensure!(
            HeaderValue::from_str(token.expose_secret()).is_ok(),
            "the kubeconfig's token has a line break"
        );
    }
    if let Some(path) = &token_file {
        read_token(path)?;
    }
    let builder = if config.proxy_url.is_some() {
        ClientBuilder::try_from(config)
    } else {
        direct(&config)
    };
    let builder = builder.map_err(|error| {
        anyhow!(
            "cannot set up the cluster's client: {}",
            describe(error.into())
        )
    })?;
    Ok(
        builder.with_layer(&tower::layer::layer_fn(|inner: Transport| {
            let token_file = token_file.clone();
            let authorize = move |mut request: Request<Body>| -> anyhow::Result<_> {
                if let Some(path) = &token_file {
                    request
                        .headers_mut()
                        .insert(AUTHORIZATION, read_token(path)?);
                }
                Ok(request)
            };
            tower::filter::Filter::new(inner.map_err(describe), authorize).boxed()
        })),
    )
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

/// Read for every request, which costs microseconds: kube would go on sending a replaced token for a minute.
fn read_token(path: &str) -> anyhow::Result<HeaderValue> {
    let token =
        fs::read_to_string(path).with_context(|| format!("cannot read the token file {path:?}"))?;
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim()))
        .map_err(|_| anyhow!("the token file {path:?} holds more than a token"))?;
    header.set_sensitive(true);
    Ok(header)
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
