//! Waiting, by watch, for objects to become ready or to go.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use applyd_api::v1::{ApplyError, ErrorKind, Progress, Readiness, ReadyState};
use applyd_decide::address::Collection;
use applyd_decide::error::{Detail, failure};
use applyd_decide::object::Object;
use applyd_decide::readiness::{self, Version, readiness};
use futures::TryStreamExt;
use futures::stream::FuturesUnordered;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::awaited::{Awaited, shortfall};
use super::context::Context;
use super::held::parse_held;
use super::readiness::assess;
use crate::cluster::{Answer, Poll, Session, WatchEvent};
use crate::events::{Progressing, Stream};

/// Up to this many objects of a collection get a watch each. More share one.
const OWN_WATCHES: usize = 4;
/// A watch that stays silent is started anew: its connection may be dead, and
/// some verdicts change with time alone.
const SILENCE: Duration = Duration::from_secs(10);
const FEW: usize = 100;
const BATCH_PAUSE: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(250);

/// What a wait is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    AllReady,
    /// After which the caller may have more to do.
    OneReady,
    AllGone,
}

impl Goal {
    fn state(self) -> ReadyState {
        match self {
            Self::AllReady | Self::OneReady => ReadyState::Ready,
            Self::AllGone => ReadyState::Gone,
        }
    }
}

/// When a wait of `limit` that begins now is over.
pub fn end_of(session: &Session, limit: Duration) -> Instant {
    let now = Instant::now();
    now + limit.min(session.deadline().saturating_duration_since(now))
}

/// The error of a wait that is over while `reason` still holds.
pub fn ran_out(reason: &str) -> ApplyError {
    not_ready(format!("the wait ran out. {reason}")).retryable()
}

/// Updates `objects` until the goal is met. Fails if an object cannot get
/// there, or `until` passes.
pub async fn wait<R: Progressing>(
    context: &Context,
    stream: &Stream<R>,
    objects: &mut [Awaited],
    goal: Goal,
    until: Instant,
) -> Result<(), ApplyError> {
    follow(context, stream, objects.iter_mut(), goal, until).await?;

    match shortfall(&*objects, goal.state()) {
        Some(reason) => Err(ran_out(&reason)),
        None => Ok(()),
    }
}

/// The same, but it is no failure if `until` passes.
pub async fn follow<R: Progressing>(
    context: &Context,
    stream: &Stream<R>,
    objects: impl IntoIterator<Item = &mut Awaited>,
    goal: Goal,
    until: Instant,
) -> Result<(), ApplyError> {
    // The timeout ends the wait, so the poll's own deadline lies behind it.
    let poll = Poll::every(PAUSE, until + PAUSE);
    let mut watches = FuturesUnordered::new();

    for (collection, objects) in by_watch(objects, goal.state()) {
        let pending = objects.into_iter().map(|it| (it.address.name.clone(), it));
        let watch = Watch {
            context,
            stream,
            collection,
            pending: pending.collect(),
            goal,
            is_met: false,
            hopeless: None,
        };
        watches.push(poll.run(watch, Watch::follow_once));
    }

    let follow_all = async {
        while watches.try_next().await?.is_some() && goal != Goal::OneReady {}
        Ok(())
    };
    timeout_at(until, follow_all).await.unwrap_or(Ok(()))
}

/// The objects that each watch follows.
fn by_watch<'a>(
    objects: impl IntoIterator<Item = &'a mut Awaited>,
    goal: ReadyState,
) -> Vec<(Collection, Vec<&'a mut Awaited>)> {
    let mut collections: BTreeMap<Collection, Vec<_>> = BTreeMap::new();
    for object in objects.into_iter().filter(|object| !object.is(goal)) {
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
    context: &'a Context,
    stream: &'a Stream<R>,
    collection: Collection,
    /// By name.
    pending: BTreeMap<String, &'a mut Awaited>,
    goal: Goal,
    is_met: bool,
    /// For an object that can no longer reach the goal.
    hopeless: Option<ApplyError>,
}

impl<R: Progressing> Watch<'_, R> {
    async fn follow_once(mut self) -> Result<ControlFlow<(), Self>, ApplyError> {
        // Prune needs no right to watch, and each round begins with a read.
        let can_poll = self.goal == Goal::AllGone;

        if let Err(refusal) = self.follow().await
            && !refusal.is_passing()
            && !(can_poll && refusal.code == 403)
        {
            let kind = &self.collection.resource.kind;
            return Err(refusal.to_error().about(format!("watching {kind}")));
        }

        match self.hopeless {
            Some(error) => Err(error),
            None if self.is_met => Ok(ControlFlow::Break(())),
            None => Ok(ControlFlow::Continue(self)),
        }
    }

    fn is_over(&self) -> bool {
        self.is_met || self.hopeless.is_some()
    }

    /// Follows one watch to its end.
    async fn follow(&mut self) -> Answer<()> {
        self.follow_held().await?;
        if self.is_over() {
            return Ok(());
        }

        let names: Vec<String> = self.pending.keys().cloned().collect();
        let only = match names.as_slice() {
            [name] => Some(name.as_str()),
            _ => None,
        };
        let session = &self.context.session;
        let events = session.watch(&self.collection, only).await;

        // A watch says nothing of an object that went before it began, perhaps
        // with its CRD.
        for name in &names {
            let live = session.get(&self.collection.address(name)).await?;
            self.observe(name, live.as_deref()).await;

            if self.is_met {
                break;
            }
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
                Some(WatchEvent::Bookmark(_)) => {}
                None => break,
            }
        }
        Ok(())
    }

    /// Follows the copies of an open Watch, for as long as that has them all.
    async fn follow_held(&mut self) -> Answer<()> {
        let (context, is_for_deletion) = (self.context, self.goal == Goal::AllGone);
        let Some(visit) = context.visit.as_deref().filter(|_| !is_for_deletion) else {
            return Ok(());
        };
        let mut judged = HashMap::new();

        while !self.is_over() {
            let changed = visit.changes().notified();

            for name in self.pending.keys().cloned().collect::<Vec<_>>() {
                let address = self.collection.address(&name);
                // One that is absent may only have lost its label.
                let Some(seen) = visit.held_child(&address) else {
                    return Ok(());
                };
                if judged.insert(name.clone(), seen.revision) == Some(seen.revision) {
                    continue;
                }

                let live = parse_held(&context.session, &address, Some(&seen)).await?;
                if let Some(live) = live.filter(|it| !self.is_late(it)) {
                    self.observe(&name, Some(&live)).await;
                }
                if self.is_over() {
                    return Ok(());
                }
            }

            if timeout(SILENCE, changed).await.is_err() {
                judged.clear();
            }
            // Each look goes through all, so the changes of many are taken together.
            if self.pending.len() > FEW {
                sleep(BATCH_PAUSE).await;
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

        let live = live.filter(|live| live.uid() == awaited.version.uid());
        if let Some(live) = live {
            awaited.version = Version::of(live);
        }
        let now = match judge(self.context, awaited, live, self.goal).await {
            Ok(now) => now,
            Err(error) => {
                self.hopeless = Some(error.about(awaited.address.to_name()));
                return;
            }
        };

        if now != awaited.readiness {
            let progress = Progress {
                object: Some(awaited.address.to_name().reference(live)),
                readiness: Some(now.clone()),
            };
            self.stream.progress(progress).await;
            if let Some(visit) = &self.context.visit {
                visit.note_readiness(&awaited.address, &now);
            }
            awaited.readiness = now;
        }

        if awaited.is(self.goal.state()) {
            self.pending.remove(name);
            self.is_met = self.pending.is_empty() || self.goal == Goal::OneReady;
        } else if awaited.is(ReadyState::Gone) {
            self.hopeless = Some(not_ready(awaited.describe()).retryable());
        } else if awaited.is(ReadyState::Failed) {
            self.hopeless = Some(not_ready(awaited.describe()));
        }
    }
}

async fn judge(
    context: &Context,
    awaited: &Awaited,
    live: Option<&Value>,
    goal: Goal,
) -> Result<Readiness, ApplyError> {
    let (session, kind) = (&context.session, awaited.address.kind());
    let gone = || readiness(ReadyState::Gone, "it is gone");

    match live {
        Some(live) if goal == Goal::AllGone => Ok(readiness::terminating(live)),
        Some(live) => assess(context, kind, live, &awaited.criteria, session.this_call()).await,
        None if goal == Goal::AllGone || !kind.finishes() => Ok(gone()),
        None => {
            let last = last_state(session, awaited).await.ok().flatten();
            let outcome = last.and_then(|it| readiness::outcome(kind, &it, session.now()));
            Ok(outcome.unwrap_or_else(gone))
        }
    }
}

/// What an object was like when it went, as the server's history has it.
async fn last_state(session: &Session, awaited: &Awaited) -> Answer<Option<Value>> {
    let (address, Some(since)) = (&awaited.address, awaited.version.revision()) else {
        return Ok(None);
    };
    let events = session.watch_since(&address.collection, Some(&address.name), &since);
    let mut events = pin!(events.await?);

    while let Some(event) = timeout(SILENCE, events.try_next())
        .await
        .unwrap_or(Ok(None))?
    {
        if let WatchEvent::Deleted(last) = event
            && last.uid() == awaited.version.uid()
        {
            return Ok(Some(last));
        }
    }
    Ok(None)
}
