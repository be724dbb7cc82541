//! Starting afresh when the connections or the credentials have gone bad.
//!
//! The whole link is replaced. Requests under way finish on the old one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use applyd_engine::NoCredentials;
use futures::FutureExt;
use futures::future::{self, BoxFuture, Shared};
use http::{Request, StatusCode};
use kube::Config;
use kube::client::Body;
use parking_lot::Mutex;

use super::link::{Link, needs_plugin};
use super::transport::Reply;

/// A request that is given up sooner was cancelled, and says nothing of its
/// connection.
const SILENCE: Duration = Duration::from_millis(250);

/// Built on first use, once for all who wait for it.
type Pending = Arc<Shared<BoxFuture<'static, Result<Arc<Link>, NoCredentials>>>>;

pub struct Renewing {
    config: Config,
    current: Mutex<Pending>,
}

impl Renewing {
    /// Fails if the credentials cannot be used. A plugin is left to the first
    /// request: like the API server, what it asks may be down for now.
    pub fn new(config: Config) -> anyhow::Result<Self> {
        let first = if needs_plugin(&config.auth_info) {
            build(config.clone()).boxed().shared()
        } else {
            let link = Arc::new(Link::new(config.clone())?);
            let ready = future::ok(link).boxed().shared();
            // Only one that has been awaited is checked for a rotation.
            ready.clone().now_or_never();
            ready
        };

        Ok(Self {
            config,
            current: Mutex::new(Arc::new(first)),
        })
    }

    /// A request that gets a 401 was not carried out, so it goes out once more
    /// with what the credential plugin says now.
    pub async fn send(&self, request: Request<Body>) -> Reply {
        if !needs_plugin(&self.config.auth_info) {
            return self.send_once(request).await;
        }

        let (head, body) = request.into_parts();
        let body = body.collect_bytes().await?;
        let copy = || Request::from_parts(head.clone(), Body::from(body.clone()));

        let response = self.send_once(copy()).await?;
        if self.calls_for_plugin(response.status()) {
            return self.send_once(copy()).await;
        }
        Ok(response)
    }

    async fn send_once(&self, request: Request<Body>) -> Reply {
        let used = self.current();
        let built = Shared::clone(&used).await;
        let link = built.inspect_err(|_| self.replace(&used))?;

        let mut wait = Wait {
            renewing: self,
            used: &used,
            since: Some(Instant::now()),
        };
        let reply = link.send(request).await;
        wait.since = None;

        let response = reply?;
        if self.calls_for_plugin(response.status()) {
            self.replace(&used);
        }
        Ok(response)
    }

    fn current(&self) -> Pending {
        let current = Arc::clone(&self.current.lock());
        if !matches!(current.peek(), Some(Ok(link)) if link.is_outdated()) {
            return current;
        }

        self.replace(&current);
        Arc::clone(&self.current.lock())
    }

    fn calls_for_plugin(&self, status: StatusCode) -> bool {
        status == StatusCode::UNAUTHORIZED && needs_plugin(&self.config.auth_info)
    }

    /// Many requests find the same link bad, and only the first replaces it.
    fn replace(&self, bad: &Pending) {
        let mut current = self.current.lock();

        if Arc::ptr_eq(&current, bad) {
            *current = Arc::new(build(self.config.clone()).boxed().shared());
        }
    }
}

/// A plugin may take seconds.
async fn build(config: Config) -> Result<Arc<Link>, NoCredentials> {
    match tokio::task::spawn_blocking(|| Link::new(config)).await {
        Ok(Ok(link)) => Ok(Arc::new(link)),
        Ok(Err(error)) => Err(NoCredentials(format!("{error:#}"))),
        Err(_) => Err(NoCredentials(
            "cannot set up the cluster's client".to_owned(),
        )),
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
