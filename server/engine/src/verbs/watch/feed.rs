//! One list and watch of the API server, for as long as it is wanted.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use applyd_decide::digest::Digest;
use applyd_decide::refusal::Refusal;
use futures::TryStreamExt;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout};

use super::judge::judge_all;
use crate::cluster::{Answer, Freshness, Header, PAGE_SIZE, Session, Voucher, WatchEvent};
use crate::verbs::context::Context;
use crate::watch::{Feed, FeedState, Hub, State};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const FORBIDDEN_PAUSE: Duration = Duration::from_secs(60);
/// Under a Role, all namespaces are forbidden for good, so that is tried ever
/// less often. A server that is starting may refuse anything for a moment.
const FIRST_WIDE_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_WIDE_PAUSE: Duration = Duration::from_secs(30 * 60);
/// For one page, or to open a watch.
const REQUEST_TIME: Duration = Duration::from_secs(60);
/// The server is asked to end a watch after this, or up to twice as long.
const LIFETIME: Duration = Duration::from_secs(30 * 60);
/// The server sends a bookmark every minute, so this much silence is a dead connection.
const SILENCE: Duration = Duration::from_secs(150);
/// A watch that ends sooner than this has not shown that it works.
const PROBATION: Duration = Duration::from_secs(1);
/// A heavier page is asked for again with fewer objects.
const MOST_PAGE_BYTES: usize = 16 << 20;

/// Why a watch is over, short of a failure.
enum End {
    /// As we had asked.
    OnTime,
    /// The API server is going away, or the kind's CRD has changed.
    Early,
    Unserved,
}

struct Run {
    context: Context,
    hub: Arc<Hub>,
    feed: Feed,
    /// Where the next watch begins. None if it takes a list first.
    resume_at: Option<String>,
    /// Since when the kind's schema may have changed unnoticed.
    unsure_since: Option<Instant>,
    definition: Option<Option<Digest>>,
    voucher: Option<Voucher>,
    wide_pause: Duration,
}

pub async fn run(context: Context, hub: Arc<Hub>, feed: Feed) {
    let stop = feed.stop.clone();
    let is_custom = feed.collection.resource.kind.is_custom();

    let run = Run {
        unsure_since: is_custom.then_some(feed.since),
        context,
        hub,
        feed,
        resume_at: None,
        definition: None,
        voucher: None,
        wide_pause: FIRST_WIDE_PAUSE,
    };
    stop.run_until_cancelled(run.for_ever()).await;
}

impl Run {
    async fn for_ever(mut self) {
        let mut pause = Duration::ZERO;

        loop {
            let began = Instant::now();
            let ended = self.follow().await;
            if began.elapsed() >= PROBATION && self.voucher.is_some() {
                (pause, self.wide_pause) = (Duration::ZERO, FIRST_WIDE_PAUSE);
            }

            match ended {
                Ok(End::Unserved) => break self.with(|state, feed| state.abandon(feed)),
                Ok(End::OnTime) => self.set_state(FeedState::Resuming),
                Ok(End::Early) => {
                    self.lose_track();
                    self.set_state(FeedState::Resuming);
                }
                Err(refusal) => self.fail(&refusal).await,
            }

            sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
            pause = (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        }
        self.hub.feeds_changed.notify_waiters();
    }

    async fn fail(&mut self, refusal: &Refusal) {
        let reason = refusal.to_error().message;
        self.resume_at = None;

        if !matches!(refusal.code, 403 | 405) {
            self.lose_track();
            return self.set_state(FeedState::Reconnecting(reason));
        }

        self.voucher = None;
        self.set_state(FeedState::Forbidden(reason));
        if self.feed.has_fallback() {
            sleep(self.wide_pause).await;
            self.wide_pause = LONGEST_WIDE_PAUSE.min(self.wide_pause * 8);
        } else {
            sleep(FORBIDDEN_PAUSE).await;
        }
    }

    fn lose_track(&mut self) {
        self.voucher = None;
        self.unsure_since.get_or_insert_with(Instant::now);
    }

    /// A feed that has been stopped may have a successor, which it must not disturb.
    fn with<T: Default>(&self, step: impl FnOnce(&mut State, &Feed) -> T) -> T {
        self.hub
            .with_own_cases(|state| match self.feed.stop.is_cancelled() {
                true => T::default(),
                false => step(state, &self.feed),
            })
    }

    fn try_with(&self, step: impl FnOnce(&mut State, &Feed) -> Answer<()>) -> Answer<()> {
        self.with(|state, feed| step(state, feed).err())
            .map_or(Ok(()), Err)
    }

    fn set_state(&self, state: FeedState) {
        self.with(|it, feed| it.set_state(feed, state, false));
        self.hub.feeds_changed.notify_waiters();
    }

    fn session(&self) -> Session {
        self.context.session.anew(REQUEST_TIME)
    }

    async fn follow(&mut self) -> Answer<End> {
        match self.check_definition().await {
            Err(refusal) if refusal.is_unserved() => return Ok(End::Unserved),
            checked => checked?,
        }

        let is_listed = self.resume_at.is_none();
        if is_listed && !self.list().await? {
            return Ok(End::Unserved);
        }

        let lifetime = LIFETIME.mul_f64(1.0 + fastrand::f64());
        let (session, began) = (self.session(), Instant::now());
        let (collection, labels) = (&self.feed.collection, self.feed.selection.labels());
        let since = self.resume_at.clone().unwrap_or_default();
        let events = session.watch_labelled(collection, labels, &since, lifetime);
        let mut events = pin!(events.await?);

        self.voucher = Some(session.vouch_for(&collection.resource.kind));
        self.with(|state, feed| state.set_state(feed, FeedState::Live, is_listed));
        self.hub.feeds_changed.notify_waiters();

        loop {
            match timeout(SILENCE, events.try_next()).await {
                Ok(Ok(Some(event))) => self.take(event).await?,
                Ok(Ok(None)) if began.elapsed() + PROBATION >= lifetime => return Ok(End::OnTime),
                Ok(Ok(None)) => return Ok(End::Early),
                // Its history may have expired, or the server have lost some.
                Ok(Err(_)) | Err(_) if !is_listed || began.elapsed() >= PROBATION => {
                    self.resume_at = None;
                    return Ok(End::Early);
                }
                Ok(Err(refusal)) => return Err(refusal),
                Err(_) => return Err(Refusal::out_of_time().into()),
            }
        }
    }

    async fn take(&mut self, event: WatchEvent<Box<RawValue>>) -> Answer<()> {
        let (WatchEvent::Present(text) | WatchEvent::Deleted(text) | WatchEvent::Bookmark(text)) =
            &event;
        let text = text.get().as_bytes();
        let header = Header::of(text)?;

        self.try_with(|state, feed| match &event {
            WatchEvent::Present(_) => state.take_event(feed, &header, text),
            WatchEvent::Deleted(_) => state.take_deletion(feed, &header),
            WatchEvent::Bookmark(_) => Ok(()),
        })?;
        self.resume_at = Some(header.resource_version.into_owned());

        // Before the next, which keeps each change apart and our memory bounded.
        judge_all(&self.context, &self.hub).await;
        Ok(())
    }

    /// Says whether the kind is served.
    async fn list(&mut self) -> Answer<bool> {
        let mut list = self.with(|state, _| state.begin_list());
        let (collection, labels) = (&self.feed.collection, self.feed.selection.labels());
        let (mut token, mut size) = (String::new(), PAGE_SIZE);

        loop {
            let session = self.session();
            let page = match session
                .page(collection, labels, (&token, size), MOST_PAGE_BYTES)
                .await
            {
                Ok(Some(page)) => page,
                Err(refusal) if refusal.code == 413 && size > 1 => {
                    size = size.div_ceil(8);
                    continue;
                }
                // The kind has moved to another version.
                Err(refusal) if refusal.code == 410 && token.is_empty() => return Ok(false),
                Ok(None) => return Ok(false),
                Err(refusal) => return Err(refusal),
            };

            for item in page.items.unwrap_or_default() {
                self.try_with(|state, feed| {
                    state.take_listed(feed, &mut list, item.get().as_bytes())
                })?;
            }

            token = page.metadata.r#continue;
            if token.is_empty() {
                let version = page.metadata.resource_version;
                let revision = version.parse().unwrap_or_default();
                self.with(|state, feed| state.end_list(feed, &list, revision));
                self.resume_at = Some(version);
            }

            judge_all(&self.context, &self.hub).await;
            if token.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Ends the proofs for a custom resource whose schema has changed.
    async fn check_definition(&mut self) -> Answer<()> {
        let Some(since) = self.unsure_since else {
            return Ok(());
        };
        let kind = &self.feed.collection.resource.kind;
        let now = self
            .session()
            .definition(kind, Freshness::Since(since))
            .await?;
        self.unsure_since = None;

        let before = self.definition.replace(now);
        if kind.is_custom() && before.is_some_and(|before| before != now) {
            self.resume_at = None;
            for address in self.with(|state, feed| state.redefine(feed)) {
                self.context.memory.invalidate(&address);
            }
        }
        Ok(())
    }
}
