//! Starting afresh when the connections or the credentials have gone bad.
//!
//! kube keeps its pool and a plugin's token for the life of a client, so the
//! client is what gets replaced. Requests under way finish on the old one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{self, BoxFuture, Shared};
use http::{Request, Response, StatusCode};
use kube::client::Body;
use kube::{Client, Config};
use parking_lot::Mutex;
use tower::BoxError;

use super::transport;

/// A request that is given up sooner was cancelled, and says nothing of its
/// connection.
const SILENCE: Duration = Duration::from_millis(250);

/// Built on first use, once for all who wait for it.
type Pending = Arc<Shared<BoxFuture<'static, Result<Client, String>>>>;

pub struct Renewing {
    config: Config,
    current: Mutex<Pending>,
}

impl Renewing {
    /// Fails if the credentials cannot be used.
    pub fn new(config: Config) -> anyhow::Result<Self> {
        let client = transport::client(config.clone())?;
        let ready = future::ok(client).boxed().shared();

        Ok(Self {
            config,
            current: Mutex::new(Arc::new(ready)),
        })
    }

    /// A request that gets a 401 was not carried out, so it goes out once more
    /// with what the credential plugin says now.
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        if self.config.auth_info.exec.is_none() {
            return self.send_once(request).await;
        }

        let (head, body) = request.into_parts();
        let body = body.collect_bytes().await?;
        let copy = || Request::from_parts(head.clone(), Body::from(body.clone()));

        let response = self.send_once(copy()).await?;
        if self.needs_plugin(&response) {
            return self.send_once(copy()).await;
        }
        Ok(response)
    }

    async fn send_once(&self, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let used = Arc::clone(&self.current.lock());
        let built = Shared::clone(&used).await;
        let client = built.inspect_err(|_| self.replace(&used))?;

        let mut wait = Wait {
            renewing: self,
            used: &used,
            since: Some(Instant::now()),
        };
        let reply = client.send(request).await;
        wait.since = None;

        let response = reply?;
        if self.needs_plugin(&response) {
            self.replace(&used);
        }
        Ok(response)
    }

    fn needs_plugin(&self, response: &Response<Body>) -> bool {
        response.status() == StatusCode::UNAUTHORIZED && self.config.auth_info.exec.is_some()
    }

    /// Many requests find the same client bad, and only the first replaces it.
    fn replace(&self, bad: &Pending) {
        let mut current = self.current.lock();

        if Arc::ptr_eq(&current, bad) {
            *current = Arc::new(build(self.config.clone()).boxed().shared());
        }
    }
}

/// A plugin may take seconds, and kube waits for it without yielding.
async fn build(config: Config) -> Result<Client, String> {
    match tokio::task::spawn_blocking(|| transport::client(config)).await {
        Ok(built) => built.map_err(|error| error.to_string()),
        Err(_) => Err("cannot set up the cluster's client".to_owned()),
    }
}

/// Notices a request that is given up without an answer. What silenced its
/// connection, such as a failover or a lost NAT entry, has likely silenced the
/// whole pool, and each retry would wait on another of them.
struct Wait<'a> {
    renewing: &'a Renewing,
    used: &'a Pending,
    since: Option<Instant>,
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        if self.since.is_some_and(|since| since.elapsed() >= SILENCE) {
            self.renewing.replace(self.used);
        }
    }
}
