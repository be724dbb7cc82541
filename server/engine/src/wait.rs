//! Waiting, by watch, for objects to become ready or to go.

use std::{
    collections::{BTreeMap, HashMap},
    pin::pin,
    time::Duration,
};

use applyd_api::v1::{ApplyError, ErrorKind, Progress, Readiness, ReadyState};
use futures::{TryStreamExt, future::try_join_all};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{
    cluster::{Address, Answer, Collection, Session, Sighting},
    failure::{Detail, failure, listed},
    object::Object,
    readiness::{assess, readiness},
    report::{Event, Reporter},
};

/// Up to this many objects of a collection get a watch each; more share one.
const OWN_WATCHES: usize = 4;
/// A watch that stays silent is started anew: its connection may be dead, and some verdicts
/// change with time alone.
const SILENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(250);

/// An object, and what was last seen of it.
pub struct Awaited {
    pub address: Address,
    pub uid: String,
    pub readiness: Readiness,
}

impl Awaited {
    fn describe(&self) -> String {
        format!("{}: {}", self.address.to_name(), self.readiness.reason)
    }
}

/// One line on the objects that have not reached `goal`, failed ones first. None if all have.
pub fn shortfall(objects: &[Awaited], goal: ReadyState) -> Option<String> {
    let mut short: Vec<&Awaited> = objects
        .iter()
        .filter(|object| object.readiness.state() != goal)
        .collect();
    short.sort_by_key(|object| object.readiness.state() != ReadyState::Failed);
    (!short.is_empty()).then(|| listed(short.into_iter().map(Awaited::describe), "; "))
}

/// Updates `objects` until all are at `goal` (READY or GONE), one cannot get there, or `limit` passes.
pub async fn wait<R: Event>(
    session: &Session,
    reporter: &Reporter<R>,
    objects: &mut [Awaited],
    goal: ReadyState,
    limit: Duration,
) -> Result<(), ApplyError> {
    let now = Instant::now();
    let until = now + limit.min(session.deadline().saturating_duration_since(now));
    let mut collections: BTreeMap<Collection, Vec<&mut Awaited>> = BTreeMap::new();
    for object in objects
        .iter_mut()
        .filter(|object| object.readiness.state() != goal)
    {
        collections
            .entry(object.address.collection.clone())
            .or_default()
            .push(object);
    }
    let mut watches = Vec::new();
    for (collection, objects) in collections {
        let watch = |objects: Vec<_>| {
            Watch::new(session, reporter, collection.clone(), objects, goal).run()
        };
        if objects.len() > OWN_WATCHES {
            watches.push(watch(objects));
        } else {
            watches.extend(objects.into_iter().map(|object| watch(vec![object])));
        }
    }
    if let Ok(ended) = timeout_at(until, try_join_all(watches)).await {
        return ended.map(drop);
    }
    let Some(shortfall) = shortfall(objects, goal) else {
        return Ok(());
    };
    Err(failure(
        ErrorKind::NotReady,
        format!("the wait ran out. {shortfall}"),
    )
    .retryable())
}

struct Watch<'a, R> {
    session: &'a Session,
    reporter: &'a Reporter<R>,
    collection: Collection,
    /// By name.
    pending: HashMap<String, &'a mut Awaited>,
    goal: ReadyState,
    /// An object that can no longer reach the goal.
    hopeless: Option<ApplyError>,
}

impl<'a, R: Event> Watch<'a, R> {
    fn new(
        session: &'a Session,
        reporter: &'a Reporter<R>,
        collection: Collection,
        objects: Vec<&'a mut Awaited>,
        goal: ReadyState,
    ) -> Self {
        let pending = objects
            .into_iter()
            .map(|object| (object.address.name.clone(), object))
            .collect();
        Self {
            session,
            reporter,
            collection,
            pending,
            goal,
            hopeless: None,
        }
    }

    async fn run(mut self) -> Result<(), ApplyError> {
        while !self.is_over() {
            match self.follow().await {
                Err(refusal) if !refusal.is_passing() => {
                    return Err(refusal
                        .to_error()
                        .about(format!("watching {}", self.collection.resource.kind)));
                }
                _ if self.is_over() => {}
                _ => sleep(PAUSE).await,
            }
        }
        self.hopeless.map_or(Ok(()), Err)
    }

    fn is_over(&self) -> bool {
        self.pending.is_empty() || self.hopeless.is_some()
    }

    /// Follows one watch to its end.
    async fn follow(&mut self) -> Answer<()> {
        let names: Vec<String> = self.pending.keys().cloned().collect();
        let only = names
            .first()
            .filter(|_| names.len() == 1)
            .map(String::as_str);
        let sightings = self.session.watch(&self.collection, only).await;
        // A watch says nothing of an object that went before it began, perhaps with its CRD.
        for name in &names {
            let live = self.session.get(&self.collection.address(name)).await?;
            self.observe(name, live.as_ref()).await;
        }
        if self.is_over() {
            return Ok(());
        }
        let mut sightings = pin!(sightings?);
        while !self.is_over() {
            match timeout(SILENCE, sightings.try_next())
                .await
                .unwrap_or(Ok(None))?
            {
                Some(Sighting::Present(object)) => self.observe(object.name(), Some(&object)).await,
                Some(Sighting::Deleted(object)) => self.observe(object.name(), None).await,
                None => break,
            }
        }
        Ok(())
    }

    async fn observe(&mut self, name: &str, live: Option<&Value>) {
        let Some(awaited) = self.pending.get_mut(name) else {
            return;
        };
        let live = live.filter(|live| live.uid() == awaited.uid);
        let now = match live {
            Some(live) => {
                assess(
                    self.session,
                    awaited.address.kind(),
                    live,
                    self.session.this_call(),
                )
                .await
            }
            None => readiness(ReadyState::Gone, "it is gone"),
        };
        if now != awaited.readiness {
            let object = Some(awaited.address.to_name().reference(live));
            self.reporter
                .send(R::progress(Progress {
                    object,
                    readiness: Some(now.clone()),
                }))
                .await;
            awaited.readiness = now;
        }
        match awaited.readiness.state() {
            state if state == self.goal => drop(self.pending.remove(name)),
            ReadyState::Gone => {
                self.hopeless = Some(failure(ErrorKind::NotReady, awaited.describe()).retryable())
            }
            ReadyState::Failed if self.goal == ReadyState::Ready => {
                self.hopeless = Some(failure(ErrorKind::NotReady, awaited.describe()));
            }
            _ => {}
        }
    }
}
