//! A proxy on loopback that fails as networks and overloaded API servers do, below the level of a Status.

use std::future::pending;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use applyd_harness::{Sandbox, block_on};
use http::{HeaderMap, Method, Request, Response, Uri, header};
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use kube::client::Body;
use kube::config::Kubeconfig;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use tower::BoxError;

/// What becomes of a request.
#[derive(Clone, Debug)]
pub enum Fate {
    Pass,
    /// 429 in plain text, with `Retry-After: 1`.
    Throttle,
    /// 503 in plain text, as from a load balancer.
    Unavailable,
    /// This code and body, and the cluster never sees the request.
    Answer(u16, String),
    /// The cluster acts on it, and this code comes back in plain text.
    ReplaceReply(u16),
    /// The connection closes, and the cluster never sees the request.
    DropRequest,
    /// The cluster acts on it, and then the connection closes.
    DropReply,
    /// The reply's body ends halfway.
    CutReply,
    /// It passes once the gate is opened.
    Hold(Gate),
    /// The cluster acts on it, and the reply never comes.
    HoldReply,
    Delay(Duration),
}

/// Opened by cancelling it.
pub type Gate = CancellationToken;

impl Fate {
    pub fn hang() -> Self {
        Self::Hold(Gate::new())
    }
}

/// A request from applyd.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub at: Instant,
}

impl Seen {
    /// Whether it can change the cluster.
    pub fn is_write(&self) -> bool {
        self.method != Method::GET && !self.uri.query().unwrap_or_default().contains("dryRun")
    }
}

type Rule = Box<dyn FnMut(&Seen) -> Fate + Send>;

struct Shared {
    upstream: kube::Client,
    rule: Mutex<Rule>,
    seen: Mutex<Vec<Seen>>,
    open: TaskTracker,
    held: TaskTracker,
}

pub struct Proxy {
    shared: Arc<Shared>,
    sandbox: Sandbox,
    _server: AbortOnDropHandle<()>,
}

impl Proxy {
    /// Forwards with the credentials of this kubeconfig.
    pub fn start(kubeconfig: &Path) -> Self {
        let sandbox = Sandbox::new().unwrap();
        block_on(async {
            let file = Kubeconfig::read_from(kubeconfig).unwrap();
            let mut config = kube::Config::from_custom_kubeconfig(file, &Default::default())
                .await
                .unwrap();
            (config.default_retry, config.proxy_url) = (false, None);
            let shared = Arc::new(Shared {
                upstream: config.try_into().unwrap(),
                rule: Mutex::new(Box::new(|_| Fate::Pass)),
                seen: Mutex::default(),
                open: TaskTracker::new(),
                held: TaskTracker::new(),
            });
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let text = format!(
                "current-context: a\ncontexts: [{{name: a, context: {{cluster: a}}}}]\n\
                 clusters: [{{name: a, cluster: {{server: 'http://{}'}}}}]\n",
                listener.local_addr().unwrap()
            );
            sandbox.write("kubeconfig", text).unwrap();
            let server = AbortOnDropHandle::new(tokio::spawn(accept(listener, shared.clone())));
            Self {
                shared,
                sandbox,
                _server: server,
            }
        })
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.sandbox.path("kubeconfig")
    }

    /// Decides each request's fate from now on.
    pub fn rule(&self, rule: impl FnMut(&Seen) -> Fate + Send + 'static) {
        *self.shared.rule.lock() = Box::new(rule);
    }

    /// The next writes meet these fates, and all else passes.
    pub fn next_writes<const N: usize>(&self, fates: [Fate; N]) {
        let mut fates = fates.into_iter();
        self.rule(move |seen| {
            seen.is_write()
                .then(|| fates.next())
                .flatten()
                .unwrap_or(Fate::Pass)
        });
    }

    /// Every write meets this fate, and all else passes.
    pub fn all_writes(&self, fate: Fate) {
        self.rule(move |seen| {
            if seen.is_write() {
                fate.clone()
            } else {
                Fate::Pass
            }
        });
    }

    /// The requests since this was last asked.
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.shared.seen.lock())
    }

    /// Requests that have no reply yet, and that applyd has not given up.
    pub fn open(&self) -> usize {
        self.shared.open.len()
    }

    /// Those of them that are being held.
    pub fn held(&self) -> usize {
        self.shared.held.len()
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    while let Ok((stream, _)) = listener.accept().await {
        stream.set_nodelay(true).unwrap();
        let shared = shared.clone();
        let service = service_fn(move |request| handle(shared.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// An error closes the connection. hyper drops this future when applyd closes it.
async fn handle(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> Result<Response<axum::body::Body>, BoxError> {
    let _open = shared.open.token();
    let (mut head, body) = request.into_parts();
    let body = Body::from(body.collect().await?.to_bytes());
    let (method, uri, headers) = (head.method.clone(), head.uri.clone(), head.headers.clone());
    let seen = Seen {
        method,
        uri,
        headers,
        at: Instant::now(),
    };
    let fate = shared.rule.lock()(&seen);
    shared.seen.lock().push(seen);

    let text = Response::builder().header(header::CONTENT_TYPE, "text/plain");
    match &fate {
        Fate::Throttle => {
            return Ok(text
                .status(429)
                .header(header::RETRY_AFTER, 1)
                .body("Too many".into())?);
        }
        Fate::Unavailable => return Ok(text.status(503).body("no healthy upstream".into())?),
        Fate::Answer(code, body) => return Ok(text.status(*code).body(body.clone().into())?),
        Fate::DropRequest => return Err("dropped".into()),
        Fate::Hold(gate) => shared.held.track_future(gate.cancelled()).await,
        Fate::Delay(delay) => tokio::time::sleep(*delay).await,
        Fate::ReplaceReply(_) => {}
        Fate::Pass | Fate::DropReply | Fate::CutReply | Fate::HoldReply => {}
    }
    head.headers.remove(header::HOST);
    let response = shared
        .upstream
        .send(Request::from_parts(head, body))
        .await?;
    match fate {
        Fate::DropReply => Err("dropped".into()),
        Fate::ReplaceReply(code) => Ok(text.status(code).body("upstream reset".into())?),
        Fate::HoldReply => shared.held.track_future(pending()).await,
        Fate::CutReply => {
            let (head, body) = response.into_parts();
            let bytes = body.collect_bytes().await?;
            let half = futures::stream::iter([Ok(bytes.slice(..bytes.len() / 2))]);
            // Failing only after a pause lets hyper send the first half.
            let cut = futures::stream::once(async {
                tokio::task::yield_now().await;
                Err("cut")
            });
            Ok(Response::from_parts(
                head,
                axum::body::Body::from_stream(futures::StreamExt::chain(half, cut)),
            ))
        }
        _ => Ok(response.map(axum::body::Body::new)),
    }
}
