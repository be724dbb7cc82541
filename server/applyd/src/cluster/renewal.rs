//! Starting afresh when the connections or the credentials have gone bad.
//!
//! The whole link is replaced. Requests under way finish on the old one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use applyd_engine::NoCredentials;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use http::{Request, StatusCode};
use kube::client::Body;
use parking_lot::Mutex;

use super::link::{Link, Source};
use super::transport::Reply;

/// A request that is given up sooner was cancelled, and says nothing of its
/// connection.
const SILENCE: Duration = Duration::from_millis(250);

/// Built on first use, once for all who wait for it.
type Pending = Arc<Shared<BoxFuture<'static, Result<Arc<Link>, NoCredentials>>>>;

pub struct Renewing {
    source: Arc<Source>,
    current: Mutex<Pending>,
}

impl Renewing {
    /// Fails if the credentials cannot be used. A plugin is left to the first
    /// request: like the API server, what it asks may be down for now.
    pub async fn new(source: Source) -> anyhow::Result<Self> {
        let source = Arc::new(source);
        let first = build(&source);
        if !source.needs_plugin() {
            Shared::clone(&first).await?;
        }

        Ok(Self {
            source,
            current: Mutex::new(first),
        })
    }

    /// A request that gets a 401 was not carried out, so it goes out once more
    /// with what the credential plugin says now.
    pub async fn send(&self, request: Request<Body>) -> Reply {
        if !self.source.needs_plugin() {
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
        status == StatusCode::UNAUTHORIZED && self.source.needs_plugin()
    }

    /// Many requests find the same link bad, and only the first replaces it.
    fn replace(&self, bad: &Pending) {
        let mut current = self.current.lock();

        if Arc::ptr_eq(&current, bad) {
            *current = build(&self.source);
        }
    }
}

/// Once begun, it goes on in a task of its own: a plugin may outlast the request that needs it.
fn build(source: &Arc<Source>) -> Pending {
    let source = Arc::clone(source);

    let building = async move {
        match tokio::spawn(async move { source.link().await }).await {
            Ok(Ok(link)) => Ok(Arc::new(link)),
            Ok(Err(error)) => Err(NoCredentials(format!("{error:#}"))),
            Err(_) => Err(NoCredentials(
                "cannot set up the cluster's client".to_owned(),
            )),
        }
    };
    Arc::new(building.boxed().shared())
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
