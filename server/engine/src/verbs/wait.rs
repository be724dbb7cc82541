//! Waiting, by watch, for objects to become ready or to go.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind, Progress, Readiness, ReadyState};
use applyd_decide::address::{Address, Collection};
use applyd_decide::error::{Detail, failure, listed};
use applyd_decide::object::Object;
use applyd_decide::readiness::{Version, readiness};
use futures::TryStreamExt;
use futures::future::try_join_all;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use super::readiness::assess;
use crate::cluster::{Answer, Poll, Session, WatchEvent};
use crate::events::{Progressing, Stream};

/// Up to this many objects of a collection get a watch each. More share one.
const OWN_WATCHES: usize = 4;
/// A watch that stays silent is started anew: its connection may be dead, and
/// some verdicts change with time alone.
const SILENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(250);

/// An object, and what was last seen of it.
pub struct Awaited {
    pub address: Address,
    pub version: Version,
    pub readiness: Readiness,
}

impl Awaited {
    /// An object that is deleted, and that finalizers still hold.
    pub fn deleted(address: Address, live: &Value) -> Self {
        Self {
            address,
            version: Version::of(live),
            readiness: readiness(ReadyState::Terminating, "it is being deleted"),
        }
    }

    fn describe(&self) -> String {
        format!("{}: {}", self.address.to_name(), self.readiness.reason)
    }

    pub fn is(&self, state: ReadyState) -> bool {
        self.readiness.state() == state
    }
}

/// One line on the objects that have not reached `goal`, failed ones first.
pub fn shortfall(objects: &[Awaited], goal: ReadyState) -> Option<String> {
    let mut short: Vec<&Awaited> = objects.iter().filter(|it| !it.is(goal)).collect();
    if short.is_empty() {
        return None;
    }

    short.sort_by_key(|object| !object.is(ReadyState::Failed));
    Some(listed(short.into_iter().map(Awaited::describe), "; "))
}

/// Updates `objects` until all are at `goal` (READY or GONE), one cannot get
/// there, or `limit` passes.
pub async fn wait<R: Progressing>(
    session: &Session,
    stream: &Stream<R>,
    objects: &mut [Awaited],
    goal: ReadyState,
    limit: Duration,
) -> Result<(), ApplyError> {
    let now = Instant::now();
    let until = now + limit.min(session.deadline().saturating_duration_since(now));

    // The timeout ends the wait, so the poll's own deadline lies behind it.
    let poll = Poll::every(PAUSE, until + PAUSE);
    let watches = by_watch(objects, goal)
        .into_iter()
        .map(|(collection, objects)| {
            let pending = objects.into_iter().map(|it| (it.address.name.clone(), it));
            let watch = Watch {
                session,
                stream,
                collection,
                pending: pending.collect(),
                goal,
                hopeless: None,
            };
            poll.run(watch, Watch::follow_once)
        });
    if let Ok(Err(error)) = timeout_at(until, try_join_all(Vec::from_iter(watches))).await {
        return Err(error);
    }

    match shortfall(objects, goal) {
        Some(reason) => Err(not_ready(format!("the wait ran out. {reason}")).retryable()),
        None => Ok(()),
    }
}

/// The objects that each watch follows.
fn by_watch(objects: &mut [Awaited], goal: ReadyState) -> Vec<(Collection, Vec<&mut Awaited>)> {
    let mut collections: BTreeMap<Collection, Vec<_>> = BTreeMap::new();
    for object in objects.iter_mut().filter(|object| !object.is(goal)) {
        let collection = object.address.collection.clone();
        collections.entry(collection).or_default().push(object);
    }

    let mut watches = Vec::new();
    for (collection, objects) in collections {
        if objects.len() > OWN_WATCHES {
            watches.push((collection, objects));
        } else {
            let alone = |object| (collection.clone(), vec![object]);
            watches.extend(objects.into_iter().map(alone));
        }
    }
    watches
}

fn not_ready(message: String) -> ApplyError {
    failure(ErrorKind::NotReady, message)
}

struct Watch<'a, R> {
    session: &'a Session,
    stream: &'a Stream<R>,
    collection: Collection,
    /// By name.
    pending: BTreeMap<String, &'a mut Awaited>,
    goal: ReadyState,
    /// For an object that can no longer reach the goal.
    hopeless: Option<ApplyError>,
}

impl<R: Progressing> Watch<'_, R> {
    async fn follow_once(mut self) -> Result<ControlFlow<(), Self>, ApplyError> {
        if let Err(refusal) = self.follow().await
            && !refusal.is_passing()
        {
            let kind = &self.collection.resource.kind;
            return Err(refusal.to_error().about(format!("watching {kind}")));
        }

        match self.hopeless {
            Some(error) => Err(error),
            None if self.pending.is_empty() => Ok(ControlFlow::Break(())),
            None => Ok(ControlFlow::Continue(self)),
        }
    }

    fn is_over(&self) -> bool {
        self.pending.is_empty() || self.hopeless.is_some()
    }

    /// Follows one watch to its end.
    async fn follow(&mut self) -> Answer<()> {
        let names: Vec<String> = self.pending.keys().cloned().collect();
        let only = match names.as_slice() {
            [name] => Some(name.as_str()),
            _ => None,
        };
        let events = self.session.watch(&self.collection, only).await;

        // A watch says nothing of an object that went before it began, perhaps
        // with its CRD.
        for name in &names {
            let live = self.session.get(&self.collection.address(name)).await?;
            self.observe(name, live.as_deref()).await;
        }
        if self.is_over() {
            return Ok(());
        }

        let mut events = pin!(events?);
        while !self.is_over() {
            match timeout(SILENCE, events.try_next())
                .await
                .unwrap_or(Ok(None))?
            {
                Some(WatchEvent::Present(it) | WatchEvent::Deleted(it)) if self.is_late(&it) => {}
                Some(WatchEvent::Present(it)) => self.observe(it.name(), Some(&it)).await,
                Some(WatchEvent::Deleted(it)) => self.observe(it.name(), None).await,
                None => break,
            }
        }
        Ok(())
    }

    fn is_late(&self, sighting: &Value) -> bool {
        let awaited = self.pending.get(sighting.name());
        awaited.is_some_and(|awaited| awaited.version.is_later_than(sighting))
    }

    async fn observe(&mut self, name: &str, live: Option<&Value>) {
        let Some(awaited) = self.pending.get_mut(name) else {
            return;
        };

        let (kind, freshness) = (awaited.address.kind(), self.session.this_call());
        let live = live.filter(|live| live.uid() == awaited.version.uid());
        if let Some(live) = live {
            awaited.version = Version::of(live);
        }

        let now = match live {
            Some(live) => assess(self.session, kind, live, freshness).await,
            None => readiness(ReadyState::Gone, "it is gone"),
        };

        if now != awaited.readiness {
            let progress = Progress {
                object: Some(awaited.address.to_name().reference(live)),
                readiness: Some(now.clone()),
            };
            self.stream.progress(progress).await;
            awaited.readiness = now;
        }

        if awaited.is(self.goal) {
            self.pending.remove(name);
        } else if awaited.is(ReadyState::Gone) {
            self.hopeless = Some(not_ready(awaited.describe()).retryable());
        } else if awaited.is(ReadyState::Failed) && self.goal == ReadyState::Ready {
            self.hopeless = Some(not_ready(awaited.describe()));
        }
    }
}
