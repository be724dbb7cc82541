//! The watches of whole collections that an open Watch rests on. They lag,
//! break, end and expire.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{Body, parameter};
use crate::api::{Object, SET_LABEL};
use crate::member::Member;
use crate::model::{Change, Model, Step};
use crate::scenario::pick;
use crate::world::Shared;

const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);

/// The feeds of one sidecar, by a number, with how far each has got.
#[derive(Clone, Default)]
pub struct Feeds(Arc<Mutex<BTreeMap<Step, Position>>>);

#[derive(Clone)]
struct Position {
    filter: Filter,
    /// All up to this revision is delivered.
    revision: u64,
    /// The server has ended it. Until the next begins, it only lags.
    has_ended: bool,
}

#[derive(Clone, PartialEq)]
struct Filter {
    plural: String,
    namespace: Option<String>,
    label: Option<String>,
}

impl Filter {
    fn of(request: &Request<Bytes>) -> Self {
        let mut segments = request.uri().path().rsplit('/');
        let plural = segments.next().unwrap_or_default().to_owned();
        let (name, before) = (segments.next(), segments.next());

        Self {
            plural,
            namespace: name
                .filter(|_| before == Some("namespaces"))
                .map(str::to_owned),
            label: parameter(request.uri(), "labelSelector"),
        }
    }

    /// Whether it shows `member` while that is in a set.
    fn covers(&self, member: Member) -> bool {
        let collection = member.collection();
        let ending = match &self.namespace {
            Some(namespace) => format!("/{namespace}/{}", self.plural),
            None => format!("/{}", self.plural),
        };

        collection.ends_with(&ending) && self.label.as_deref() == Some(SET_LABEL)
    }

    fn shows<'a>(&self, object: &'a Option<Arc<Value>>) -> Option<&'a Value> {
        let object = object.as_deref()?;
        let kind = object.text("/kind").to_lowercase();

        let is_shown = matches!(self.plural.strip_prefix(&kind), Some("s" | "es"))
            && self
                .namespace
                .as_ref()
                .is_none_or(|it| it == object.text("/metadata/namespace"))
            && self
                .label
                .as_ref()
                .is_none_or(|it| object.label(it).is_some());
        is_shown.then_some(object)
    }
}

impl Position {
    fn note_start(&self, model: &mut Model, sidecar: usize) {
        for member in Member::ALL.into_iter().filter(|it| self.filter.covers(*it)) {
            let first = model.watched_from.entry((sidecar, member));
            first.or_insert(self.revision);
        }
    }

    fn next<'a>(&self, model: &'a Model) -> Option<&'a Change> {
        let later = model
            .changes
            .partition_point(|it| it.revision <= self.revision);
        let is_shown = |it: &&Change| {
            self.filter
                .shows(&it.old)
                .or(self.filter.shows(&it.new))
                .is_some()
        };

        model.changes[later..].iter().find(is_shown)
    }
}

impl Feeds {
    /// The first change that has yet to reach the sidecar.
    pub fn first_missed(&self, model: &Model) -> Option<Step> {
        let feeds = self.0.lock();
        feeds
            .values()
            .filter_map(|it| Some(it.next(model)?.step))
            .min()
    }

    pub fn open(
        &self,
        shared: &Shared,
        sidecar: usize,
        request: &Request<Bytes>,
    ) -> Response<Body> {
        let version = parameter(request.uri(), "resourceVersion").unwrap_or_default();
        let position = Position {
            filter: Filter::of(request),
            revision: version
                .parse()
                .expect("a feed goes on from a list or an event"),
            has_ended: false,
        };

        position.note_start(&mut shared.lock().model, sidecar);

        let number = shared.lock().model.tick();
        let is_resumed = |it: &Position| it.has_ended && it.filter == position.filter;
        self.0.lock().retain(|_, it| !is_resumed(it));
        self.0.lock().insert(number, position);
        let feed = Feed {
            world: shared.clone(),
            feeds: self.clone(),
            number,
        };

        let lines = futures::stream::unfold(feed, async |feed| {
            let line = feed.next_line().await?;
            Some((line.map(|it| Frame::data(format!("{it}\n").into())), feed))
        });
        Response::new(StreamBody::new(futures::StreamExt::fuse(lines)).boxed_unsync())
    }
}

struct Feed {
    world: Shared,
    feeds: Feeds,
    number: Step,
}

#[derive(Clone, Copy, Debug)]
enum Mishap {
    Lags(Duration),
    Ends,
    Breaks,
    Expires,
    /// Nothing comes any more, and nothing says so.
    Dies,
}

impl Feed {
    async fn next_line(&self) -> Option<io::Result<Value>> {
        let position = self.feeds.0.lock()[&self.number].clone();
        let changed = self.world.lock().changed.clone();

        let next = async {
            loop {
                let notified = changed.notified();
                let next = position.next(&self.world.lock().model).cloned();
                match next {
                    Some(change) => return change,
                    None => notified.await,
                }
            }
        };
        let Ok(change) = timeout(BOOKMARK_INTERVAL, next).await else {
            let metadata = json!({"resourceVersion": position.revision.to_string()});
            return Some(Ok(
                json!({"type": "BOOKMARK", "object": {"metadata": metadata}}),
            ));
        };

        match self.draw_mishap(&position.filter) {
            Mishap::Lags(lag) => sleep(lag).await,
            Mishap::Ends => {
                self.feeds.0.lock().get_mut(&self.number)?.has_ended = true;
                return None;
            }
            Mishap::Breaks => return Some(Err(io::ErrorKind::ConnectionReset.into())),
            Mishap::Expires => {
                return Some(Ok(
                    json!({"type": "ERROR", "object": {"kind": "Status", "code": 410}}),
                ));
            }
            Mishap::Dies => std::future::pending().await,
        }

        if let Some(position) = self.feeds.0.lock().get_mut(&self.number) {
            position.revision = change.revision;
        }
        Some(Ok(event(&position.filter, &change)))
    }

    fn draw_mishap(&self, filter: &Filter) -> Mishap {
        let world = &mut *self.world.lock();
        let (rng, millis) = (&mut world.rng, Duration::from_millis);
        if world.is_calm || rng.u32(..100) >= world.scenario.watch.map_or(0, |it| it.mishaps) {
            return Mishap::Lags(millis(rng.u64(1..=20)));
        }

        let mishap = match rng.u8(..16) {
            0..10 => Mishap::Lags(millis(pick(rng, &[100, 1_000, 10_000]) * rng.u64(1..=3))),
            10..12 => Mishap::Ends,
            12..15 => pick(rng, &[Mishap::Breaks, Mishap::Expires]),
            _ => Mishap::Dies,
        };
        world.note(format_args!("  a watch of {}: {mishap:?}", filter.plural));
        mishap
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        let mut feeds = self.feeds.0.lock();
        feeds.retain(|number, it| *number != self.number || it.has_ended);
    }
}

/// An object that ceases to match goes as it was before.
fn event(filter: &Filter, change: &Change) -> Value {
    let (kind, object) = match (filter.shows(&change.old), filter.shows(&change.new)) {
        (None, new) => ("ADDED", new),
        (Some(_), Some(new)) => ("MODIFIED", Some(new)),
        (old, None) => ("DELETED", old),
    };

    let mut object = object.cloned().unwrap_or_default();
    object["metadata"]["resourceVersion"] = change.revision.to_string().into();
    json!({"type": kind, "object": object})
}
