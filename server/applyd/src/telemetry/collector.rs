//! The connection to a collector, with TLS if its URL asks for that.

use std::{fs, sync::Arc, time::Duration};

use anyhow::Context;
use bytes::Bytes;
use http::{Request, Response};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use opentelemetry_http::{HttpClient, HttpError, hyper::HyperClient};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::runtime::Handle;
use tonic::transport::{Channel, Endpoint};

use crate::tls::{Identity, authorities_in};

type Connector = HttpsConnector<HttpConnector>;

/// What OpenTelemetry's variables say of one signal's collector.
pub struct Collector {
    pub url: Option<String>,
    pub timeout: Duration,
    /// The files of its authority, and of our certificate and key.
    pub authority: Option<String>,
    pub identity: Option<(String, String)>,
}

impl Collector {
    /// None without TLS, where the exporter's own channel will do.
    pub fn channel(&self) -> anyhow::Result<Option<Channel>> {
        let Some(url) = self.url.clone().filter(|_| self.has_tls()) else {
            return Ok(None);
        };

        let endpoint = Endpoint::from_shared(url)?.timeout(self.timeout);
        Ok(Some(
            endpoint.connect_with_connector_lazy(self.connector("h2")?),
        ))
    }

    pub fn client(&self) -> anyhow::Result<RuntimeClient> {
        let client = HyperClient::new(self.connector("http/1.1")?, self.timeout, None);

        Ok(RuntimeClient {
            client: Arc::new(client),
            runtime: Handle::current(),
        })
    }

    fn has_tls(&self) -> bool {
        let url = self.url.as_deref().unwrap_or_default();
        url.to_lowercase().starts_with("https://")
    }

    fn connector(&self, protocol: &str) -> anyhow::Result<Connector> {
        #[expect(
            deprecated,
            reason = "so is ring, which kube uses too, for lack of post-quantum ciphers"
        )]
        let builder = ClientConfig::builder();
        let builder = match &self.authority {
            _ if !self.has_tls() => builder.with_root_certificates(RootCertStore::empty()),
            Some(path) => builder.with_root_certificates(roots(path)?),
            None => builder
                .with_platform_verifier()
                .context("the system has no authorities; set OTEL_EXPORTER_OTLP_CERTIFICATE")?,
        };

        let mut tls = builder.with_no_client_auth();
        tls.alpn_protocols = vec![protocol.into()];
        if let Some((certificate, key)) = self.identity.as_ref().filter(|_| self.has_tls()) {
            let (certificate, key) = (read(certificate)?, read(key)?);
            Identity { certificate, key }.present_in(&mut tls)?;
        }

        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        Ok(HttpsConnector::from((tcp, tls)))
    }
}

fn read(path: &str) -> anyhow::Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {path:?}"))
}

fn roots(path: &str) -> anyhow::Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities_in(path.as_ref())?);
    Ok(roots)
}

/// The SDK exports from threads of its own, where hyper would find no runtime.
#[derive(Debug)]
pub struct RuntimeClient {
    client: Arc<HyperClient<Connector>>,
    runtime: Handle,
}

#[tonic::async_trait]
impl HttpClient for RuntimeClient {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let client = Arc::clone(&self.client);
        self.runtime
            .spawn(async move { client.send_bytes(request).await })
            .await?
    }
}
