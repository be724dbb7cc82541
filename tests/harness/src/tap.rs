//! A proxy between applyd and its cluster, to count requests and to make a race or a fault happen at
//! an exact step.

use std::mem;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use http::{Method, StatusCode, header};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{Notify, oneshot, watch};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::cluster::{self, Cluster, Reply};
use crate::sandbox::Sandbox;
use crate::waiting::{RUNTIME, block_on, eventually};

/// A request for an object or a collection. Those for discovery and schemas pass unseen.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// "get", "list", "watch", "create", "update", "patch" or "delete".
    pub verb: &'static str,
    /// Such as `configmaps`, `configmaps/settings` or `deployments/shop/status`.
    pub target: String,
    /// It is a dry run.
    pub dry_run: bool,
    /// The request's body.
    pub body: String,
    /// The size of the reply's body; 0 for a watch, and until the cluster has answered.
    pub reply_bytes: usize,
}

impl Exchange {
    /// Whether it can change the cluster.
    pub fn is_write(&self) -> bool {
        !self.dry_run && !matches!(self.verb, "get" | "list" | "watch")
    }

    /// Such as `get configmaps/settings` or `patch configmaps/settings (dry run)`.
    pub fn line(&self) -> String {
        format!(
            "{} {}{}",
            self.verb,
            self.target,
            if self.dry_run { " (dry run)" } else { "" }
        )
    }

    fn of(request: &http::request::Parts, body: &[u8]) -> Option<Self> {
        let segments: Vec<_> = request.uri.path().split('/').collect();
        let (["", "api", _, rest @ ..] | ["", "apis", _, _, rest @ ..]) = &segments[..] else {
            return None;
        };
        let target = match rest {
            [] => return None,
            ["namespaces", _, target @ ..] if !target.is_empty() => target,
            target => target,
        };
        let (query, body) = (
            request.uri.query().unwrap_or_default(),
            String::from_utf8_lossy(body).into_owned(),
        );
        let verb = match request.method {
            Method::GET if query.contains("watch=") => "watch",
            Method::GET if target.len() == 1 => "list",
            Method::GET => "get",
            Method::POST => "create",
            Method::PUT => "update",
            Method::DELETE => "delete",
            _ => "patch",
        };
        let options: Value =
            serde_json::from_str(if verb == "delete" { &body } else { "" }).unwrap_or_default();
        let dry_run = query.contains("dryRun=All") || options["dryRun"][0] == "All";
        Some(Self {
            verb,
            target: target.join("/"),
            dry_run,
            body,
            reply_bytes: 0,
        })
    }
}

type Hook = Box<dyn FnMut(&Exchange) -> Option<Reply> + Send>;

struct Shared {
    upstream: kube::Client,
    exchanges: Mutex<Vec<Arc<Mutex<Exchange>>>>,
    hook: Mutex<Hook>,
    traps: Mutex<Vec<Trap>>,
    /// Whether the events of watches are held back.
    is_lagging: watch::Sender<bool>,
    /// Ends the watches that are open.
    cut: Notify,
}

/// The tap's end of a [`Hold`].
struct Trap {
    line: String,
    reached: oneshot::Sender<()>,
    released: oneshot::Receiver<()>,
}

/// Keeps one request from the cluster until it is released or dropped.
pub struct Hold {
    line: String,
    reached: oneshot::Receiver<()>,
    _release: oneshot::Sender<()>,
}

impl Hold {
    /// Waits until the request has come.
    #[track_caller]
    pub fn wait(&mut self) {
        eventually(&format!("applyd sends {}", self.line), || {
            self.reached.try_recv().is_ok()
        });
    }

    /// Lets it go on.
    pub fn release(self) {}
}

/// A proxy on loopback that forwards to a cluster with one user's rights.
pub struct Tap {
    shared: Arc<Shared>,
    server: JoinHandle<std::io::Result<()>>,
    sandbox: Sandbox,
}

impl Tap {
    /// Starts one that forwards through this client.
    pub fn start(cluster: &Cluster) -> Result<Self> {
        let (upstream, hook): (_, Hook) = (cluster.client.clone(), Box::new(|_| None));
        let shared = Arc::new(Shared {
            upstream,
            exchanges: Mutex::default(),
            hook: Mutex::new(hook),
            traps: Mutex::default(),
            is_lagging: watch::Sender::new(false),
            cut: Notify::new(),
        });
        let (listener, sandbox) = (
            block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?,
            Sandbox::new()?,
        );
        let server = json!({"server": format!("http://{}", listener.local_addr()?)});
        sandbox.write(
            "kubeconfig",
            cluster::kubeconfig(&server, &json!({}), "default"),
        )?;
        let router = axum::Router::new()
            .fallback(handle)
            .with_state(shared.clone());
        Ok(Self {
            shared,
            server: RUNTIME.spawn(axum::serve(listener, router).into_future()),
            sandbox,
        })
    }

    /// A kubeconfig that leads through the tap.
    pub fn kubeconfig(&self) -> PathBuf {
        self.sandbox.path("kubeconfig")
    }

    /// The requests since this was last asked, in the order of arrival.
    pub fn take(&self) -> Vec<Exchange> {
        mem::take(&mut *self.shared.exchanges.lock())
            .iter()
            .map(|exchange| exchange.lock().clone())
            .collect()
    }

    /// The same as [`Exchange::line`]s.
    pub fn take_lines(&self) -> Vec<String> {
        self.take().iter().map(Exchange::line).collect()
    }

    /// The same for the writes alone.
    pub fn take_writes(&self) -> Vec<String> {
        self.take()
            .iter()
            .filter(|exchange| exchange.is_write())
            .map(Exchange::line)
            .collect()
    }

    /// From now on shows each request to `hook` first, which may block, and may answer for the cluster.
    pub fn intercept(&self, hook: impl FnMut(&Exchange) -> Option<Reply> + Send + 'static) {
        *self.shared.hook.lock() = Box::new(hook);
    }

    /// Holds the next request with this [`Exchange::line`], while all others pass.
    pub fn hold(&self, line: &str) -> Hold {
        let (arrival, reached) = oneshot::channel();
        let (release, released) = oneshot::channel();
        self.shared.traps.lock().push(Trap {
            line: line.into(),
            reached: arrival,
            released,
        });
        Hold {
            line: line.into(),
            reached,
            _release: release,
        }
    }

    /// Holds back the events of all watches, or lets them go on.
    pub fn set_lagging(&self, is_lagging: bool) {
        self.shared.is_lagging.send_replace(is_lagging);
    }

    /// Ends every open watch, without the events that are held back.
    pub fn cut_watches(&self) {
        self.shared.cut.notify_waiters();
    }

    /// Runs `action` once, just before the next request with this [`Exchange::line`] reaches the cluster.
    pub fn before(&self, line: &str, action: impl FnOnce() + Send + 'static) {
        let (line, mut action) = (line.to_owned(), Some(action));
        self.intercept(move |exchange| {
            action.take_if(|_| exchange.line() == line)?();
            None
        });
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn handle(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let forwarded = forward(shared, request).await;
    forwarded
        .unwrap_or_else(|error| (StatusCode::BAD_GATEWAY, format!("{error:#}")).into_response())
}

fn take_trap(shared: &Shared, line: &str) -> Option<Trap> {
    let mut traps = shared.traps.lock();
    let index = traps.iter().position(|trap| trap.line == line)?;
    Some(traps.remove(index))
}

fn relay(shared: Arc<Shared>, events: Body) -> Body {
    let is_lagging = shared.is_lagging.subscribe();
    let held_back = events.into_data_stream().then(move |chunk| {
        let mut is_lagging = is_lagging.clone();
        async move {
            let _ = is_lagging.wait_for(|it| !it).await;
            chunk
        }
    });

    Body::from_stream(held_back.take_until(async move { shared.cut.notified().await }))
}

async fn forward(shared: Arc<Shared>, request: Request) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await?;
    let seen = Exchange::of(&head, &body);
    head.headers.remove(header::HOST);
    let request = http::Request::from_parts(head, body.to_vec().into());
    let Some(seen) = seen else {
        return Ok(shared.upstream.send(request).await?.map(Body::new));
    };

    let (is_watch, record) = (seen.verb == "watch", Arc::new(Mutex::new(seen.clone())));
    shared.exchanges.lock().push(record.clone());
    if let Some(trap) = take_trap(&shared, &seen.line()) {
        let _ = trap.reached.send(());
        let _ = trap.released.await;
    }
    let hooked = shared.clone();
    if let Some(Reply { status, body }) = spawn_blocking(move || hooked.hook.lock()(&seen)).await? {
        let headers = [(header::CONTENT_TYPE, "application/json")];
        return Ok((StatusCode::from_u16(status)?, headers, body.to_string()).into_response());
    }
    let response = shared.upstream.send(request).await?;
    if is_watch {
        return Ok(response.map(|events| relay(shared, Body::new(events))));
    }
    let (mut head, body) = response.into_parts();
    head.headers.remove(header::TRANSFER_ENCODING);
    let body = body.collect_bytes().await?;
    record.lock().reply_bytes = body.len();
    Ok(Response::from_parts(head, body.into()))
}
