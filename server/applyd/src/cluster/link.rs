//! A pool of connections to a real API server, with the credentials that it was made from.

use std::time::Duration;

use applyd_engine::NoCredentials;
use http::{Request, header::AUTHORIZATION};
use jiff::Timestamp;
use kube::{Config, client::Body};
use parking_lot::Mutex;
use tower::ServiceExt;

use super::authorization::Bearer;
use super::certificates::{Certificates, Files};
use super::plugin::{self, Credential};
use super::transport::{self, Reply, Transport};

/// What links are made from.
pub struct Source {
    config: Config,
    plugin_timeout: Duration,
    /// For when the files are gone, or in the middle of a rotation.
    last_good: Mutex<Option<Certificates>>,
}

impl Source {
    pub fn new(config: Config, plugin_timeout: Duration) -> Self {
        Self {
            config,
            plugin_timeout,
            last_good: Mutex::default(),
        }
    }

    /// As in kubectl, a token or a password keeps the plugin from running.
    pub fn needs_plugin(&self) -> bool {
        let user = &self.config.auth_info;

        user.exec.is_some()
            && user.token.is_none()
            && user.token_file.is_none()
            && user.username.is_none()
            && user.auth_provider.is_none()
    }

    /// It connects at its first request.
    pub async fn link(&self) -> anyhow::Result<Link> {
        let mut config = self.config.clone();
        let credential = match config.auth_info.exec.take().filter(|_| self.needs_plugin()) {
            Some(plugin) => plugin::run(&plugin, self.plugin_timeout).await?,
            None => Credential::default(),
        };
        let bearer = match &credential.token {
            Some(token) => Bearer::from_plugin(token)?,
            None => Bearer::take_from(&mut config.auth_info)?,
        };

        let connect = |certificates: Certificates| {
            let used = Certificates {
                identity: credential
                    .identity
                    .clone()
                    .or(certificates.identity.clone()),
                ..certificates.clone()
            };
            let transport = transport::connect(&config, used)?;

            *self.last_good.lock() = Some(certificates);
            Ok(transport)
        };
        let files = Files::of(&config);
        let transport = Certificates::read(&config)
            .and_then(connect)
            .or_else(|error| {
                let Some(last_good) = self.last_good.lock().clone() else {
                    return Err(error);
                };

                tracing::warn!(
                    error = format!("{error:#}"),
                    "going on with the earlier certificates"
                );
                connect(last_good)
            })?;

        Ok(Link {
            transport,
            bearer,
            expires: credential.expires,
            files,
        })
    }
}

pub struct Link {
    transport: Transport,
    bearer: Bearer,
    expires: Option<Timestamp>,
    files: Files,
}

impl Link {
    /// Whether its credential has expired, or a certificate has been rotated.
    pub fn is_outdated(&self) -> bool {
        self.expires.is_some_and(|it| it <= Timestamp::now()) || self.files.have_changed()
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
