//! The scheduler between a sidecar and the fake. It decides when each request
//! lands, and what its sender hears of it.

pub mod documents;
mod fate;
mod feed;
mod watch;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::future;
use http::{Method, Request, Response, Uri};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use tokio::task;
use tokio::time::{Instant, sleep};

use crate::member::Member;
use crate::model::{Author, Step};
use crate::operator;
use crate::trace::short;
use crate::world::Shared;
pub use fate::LONGEST_DELAY;
use fate::{Errand, Fate, Reply};
use feed::Feeds;

type Body = UnsyncBoxBody<Bytes, io::Error>;

tokio::task_local! {
    /// The call that a task works for.
    pub static CALL: usize;
}

/// The connection of one sidecar process.
#[derive(Clone)]
pub struct Link {
    world: Shared,
    sidecar: usize,
    pub feeds: Feeds,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    is_cut: bool,
    /// The call that heard from the cluster last, and when.
    last_answered: usize,
    answered_at: Option<Instant>,
    /// The calls of the tasks that the engine has spawned. None for a Watch's.
    detached: BTreeMap<task::Id, Option<usize>>,
    /// When each call first sent each of its writes.
    writes: BTreeMap<(usize, String, Bytes), Step>,
}

impl Link {
    pub fn new(world: Shared, sidecar: usize) -> Self {
        Self {
            world,
            sidecar,
            feeds: Feeds::default(),
            state: Arc::default(),
        }
    }

    pub fn client(&self) -> kube::Client {
        let link = self.clone();
        let service = tower::service_fn(move |request| link.clone().exchange(request));

        kube::Client::new(service, "default")
    }

    /// From now on nothing passes, also for the tasks that the engine spawned.
    pub fn cut(&self) {
        self.state.lock().is_cut = true;
    }

    async fn exchange(self, request: Request<kube::client::Body>) -> io::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let body = body.collect().await.map_err(io::Error::other)?;
        let request = Request::from_parts(head, body.to_bytes());

        self.stop_if_cut().await;
        let id = self.caller(&request);
        let fate = self.draw_fate(id, &request);

        let response = if parameter(request.uri(), "watch").is_some() {
            sleep(fate.request_delay).await;
            match id {
                Some(_) => watch::open(&self.world, &request),
                None => self.feeds.open(&self.world, self.sidecar, &request),
            }
        } else {
            let landing = self.dispatch(id, request, &fate);
            match (landing, fate.reply.is_early()) {
                (Some(landing), false) => {
                    let response = landing.await.map_err(io::Error::other)?;
                    response.map(whole)
                }
                _ => Response::default(),
            }
        };

        sleep(fate.reply_delay).await;
        if let Some(id) = id {
            self.await_own_instant(id).await;
        }
        self.stop_if_cut().await;

        match fate.reply {
            Reply::True => Ok(response),
            Reply::Silence => future::pending().await,
            Reply::Fault(fault) => Ok(fault.response()?.map(whole)),
        }
    }

    /// No two calls get a reply in the same instant, or [`Self::caller`] could
    /// take one for the other.
    async fn await_own_instant(&self, id: usize) {
        let is_taken =
            |it: &State| it.answered_at == Some(Instant::now()) && it.last_answered != id;
        while is_taken(&self.state.lock()) {
            sleep(Duration::from_millis(1)).await;
        }

        let state = &mut *self.state.lock();
        state.last_answered = id;
        state.answered_at = Some(Instant::now());
    }

    async fn stop_if_cut(&self) {
        if self.state.lock().is_cut {
            future::pending().await
        }
    }

    /// The engine spawns a task in reaction to a reply, and the task starts with
    /// a request. So it works for the call that had the last reply, if it starts
    /// as a migration or a recreate does. Any other works for a Watch.
    fn caller(&self, request: &Request<Bytes>) -> Option<usize> {
        let state = &mut *self.state.lock();
        let is_for_call =
            request.method() != Method::GET || request.uri().path().contains("/applyd-recreate-");

        CALL.try_get().ok().or_else(|| {
            let call = state.detached.entry(task::id());
            *call.or_insert(is_for_call.then_some(state.last_answered))
        })
    }

    fn draw_fate(&self, id: Option<usize>, request: &Request<Bytes>) -> Fate {
        let world = &mut *self.world.lock();

        let fate = Fate::draw(world, errand(request));
        if let Some(call) = id.map(|id| &mut world.model.calls[id]) {
            call.is_disturbed |= !fate.is_plain();
            call.requests += 1;
        }
        if !fate.is_plain() {
            world.note(format_args!(
                "  {} sends {}: {fate}",
                author(id, 0),
                brief(request)
            ));
        }
        if fate.kills_sender {
            operator::kill(&self.world, world, self.sidecar);
        }
        fate
    }

    /// The request travels in a task of its own, which outlives its sender.
    fn dispatch(
        &self,
        id: Option<usize>,
        request: Request<Bytes>,
        fate: &Fate,
    ) -> Option<task::JoinHandle<Response<Bytes>>> {
        let mut sent = self.world.lock().model.tick();
        if let (Some(id), true) = (id, is_write(&request)) {
            let write = (id, request.uri().to_string(), request.body().clone());
            sent = *self.state.lock().writes.entry(write).or_insert(sent);
        }
        if !fate.lands {
            return None;
        }

        let (shared, delay) = (self.world.clone(), fate.request_delay);
        Some(tokio::spawn(async move {
            sleep(delay).await;
            if let Some(document) = documents::find(request.uri().path()) {
                return Response::new(document);
            }

            let world = &mut *shared.lock();
            let what = brief(&request);
            let response = world.send(author(id, sent), request);

            let code = response.status().as_u16();
            world.detail(format_args!("  {} {what}: {code}", author(id, sent)));
            response
        }))
    }
}

fn author(call: Option<usize>, sent: Step) -> Author {
    call.map_or(Author::Other("a Watch"), |id| Author::Call { id, sent })
}

fn whole(body: Bytes) -> Body {
    Full::new(body).map_err(io::Error::other).boxed_unsync()
}

fn parameter(uri: &Uri, name: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(uri.query()?.as_bytes());
    Some(pairs.find(|(key, _)| key == name)?.1.into_owned())
}

fn is_write(request: &Request<Bytes>) -> bool {
    request.method() != Method::GET && parameter(request.uri(), "dryRun").is_none()
}

fn errand(request: &Request<Bytes>) -> Errand {
    let name = request.uri().path().rsplit('/').next();

    match name.and_then(Member::named) {
        _ if !is_write(request) => Errand::Read,
        Some(_) if request.method() == Method::DELETE => Errand::DeleteMember,
        Some(_) => Errand::WriteMember,
        None => Errand::WriteOther,
    }
}

fn brief(request: &Request<Bytes>) -> String {
    let (method, uri) = (request.method(), request.uri());
    let name = short(uri.path().rsplit('/').next().unwrap_or_default());

    let modes = ["dryRun", "watch"];
    match modes.into_iter().find(|it| parameter(uri, it).is_some()) {
        Some(mode) => format!("{method} {name} ({mode})"),
        None => format!("{method} {name}"),
    }
}
