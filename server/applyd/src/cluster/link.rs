//! A pool of connections to a real API server, with the credentials that it was made from.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, anyhow, bail};
use applyd_engine::NoCredentials;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Request, header::AUTHORIZATION};
use jiff::Timestamp;
use kube::{Config, client::Body, config::AuthInfo};
use secrecy::ExposeSecret;
use tower::ServiceExt;

use super::authorization::Bearer;
use super::plugin::{self, Credential};
use super::transport::{self, Reply, Transport};
use crate::tls::Identity;

pub struct Link {
    transport: Transport,
    bearer: Bearer,
    expires: Option<Timestamp>,
    /// Those of its certificates, each with when it was written.
    files: Vec<(PathBuf, Option<SystemTime>)>,
}

/// As in kubectl, a token or a password keeps the plugin from running.
pub fn needs_plugin(user: &AuthInfo) -> bool {
    user.exec.is_some()
        && user.token.is_none()
        && user.token_file.is_none()
        && user.username.is_none()
        && user.auth_provider.is_none()
}

impl Link {
    /// It connects at the first request. It blocks while a plugin runs.
    pub fn new(mut config: Config) -> anyhow::Result<Self> {
        let user = &mut config.auth_info;
        let of_user = [&user.client_certificate, &user.client_key].into_iter();
        let files = of_user.flatten().map(PathBuf::from);
        let files = files.chain(config.root_cert_file.clone());
        let files = files.map(|path| (path.clone(), written(&path))).collect();

        let needs_plugin = needs_plugin(user);
        let credential = match user.exec.take().filter(|_| needs_plugin) {
            Some(plugin) => plugin::run(&plugin)?,
            None => Credential::default(),
        };
        let bearer = match &credential.token {
            Some(token) => Bearer::from_plugin(token)?,
            None => Bearer::take_from(user)?,
        };
        let identity = credential.identity.or(take_identity(user)?);

        Ok(Self {
            transport: transport::connect(&config, identity.as_ref())?,
            bearer,
            expires: credential.expires,
            files,
        })
    }

    /// Whether its credential has expired, or a certificate has been rotated.
    pub fn is_outdated(&self) -> bool {
        // A file that has gone is still good for as long as the server takes it.
        let is_rotated =
            |(path, then): &(PathBuf, _)| written(path).is_some_and(|it| Some(it) != *then);

        self.expires.is_some_and(|it| it <= Timestamp::now()) || self.files.iter().any(is_rotated)
    }

    /// Sends it once: the engine owns retries.
    pub async fn send(&self, mut request: Request<Body>) -> Reply {
        let header = self.bearer.header();
        if let Some(header) = header.map_err(|error| NoCredentials(format!("{error:#}")))? {
            request.headers_mut().insert(AUTHORIZATION, header);
        }

        self.transport.clone().oneshot(request).await
    }
}

fn written(path: &PathBuf) -> Option<SystemTime> {
    fs::metadata(path).and_then(|it| it.modified()).ok()
}

fn take_identity(user: &mut AuthInfo) -> anyhow::Result<Option<Identity>> {
    let key_data = user.client_key_data.take();
    let key_data = key_data.map(|it| it.expose_secret().to_owned());
    let key = read("client-key", key_data, user.client_key.take())?;

    let (data, file) = (
        user.client_certificate_data.take(),
        user.client_certificate.take(),
    );
    match (read("client-certificate", data, file)?, key) {
        (Some(certificate), Some(key)) => Ok(Some(Identity { certificate, key })),
        (None, None) => Ok(None),
        _ => bail!("the kubeconfig needs both client-certificate and client-key, or neither"),
    }
}

fn read(
    field: &str,
    data: Option<String>,
    file: Option<String>,
) -> anyhow::Result<Option<Vec<u8>>> {
    if let Some(data) = data {
        let decoded = BASE64_STANDARD.decode(data);
        return Ok(Some(decoded.map_err(|_| {
            anyhow!("the kubeconfig's {field}-data is not base64")
        })?));
    }

    let read = |path| fs::read(&path).with_context(|| format!("cannot read the {field} {path:?}"));
    file.map(read).transpose()
}
