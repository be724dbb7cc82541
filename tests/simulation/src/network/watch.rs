//! Watches as a lagging cache serves them: from any earlier state, and late.

use std::io;

use bytes::Bytes;
use http::{Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use serde_json::json;
use tokio::time::sleep;

use super::{Body, parameter};
use crate::api::Object;
use crate::model::{Change, Model};
use crate::world::{Shared, World};

/// How many changes to its object a watch can be behind when it starts.
const MOST_LAG: usize = 4;

pub fn open(shared: &Shared, request: &Request<Bytes>) -> Response<Body> {
    let selector = parameter(request.uri(), "fieldSelector").unwrap_or_default();
    let name = selector.strip_prefix("metadata.name=");
    let name = name
        .expect("a watch of so few objects names one")
        .to_owned();

    let world = &mut *shared.lock();
    let (first, next) = match parameter(request.uri(), "resourceVersion") {
        Some(version) if !version.is_empty() => (None, count_until(&version, &name, &world.model)),
        _ => {
            let start = lagging_start(&name, world);
            (Some(start), start)
        }
    };

    let watch = Watch {
        world: shared.clone(),
        name,
        first,
        next,
    };
    let lines = futures::stream::unfold(watch, async |mut watch| {
        let line = watch.next_line().await;
        Some((Ok::<_, io::Error>(Frame::data(line)), watch))
    });

    Response::new(StreamBody::new(lines).boxed_unsync())
}

fn lagging_start(name: &str, world: &mut World) -> usize {
    let changes = world.model.changes.iter();
    let count = changes.filter(|it| it.object().name() == name).count();
    let lag = match world.is_calm {
        true => 0,
        false => world.rng.usize(..=MOST_LAG),
    };
    world.detail(format_args!("  a watch of {name} starts {lag} behind"));

    count.saturating_sub(lag + 1)
}

/// How many changes it took to bring the object to this resourceVersion.
fn count_until(version: &str, name: &str, model: &Model) -> usize {
    let mut own = model.changes.iter().filter(|it| it.object().name() == name);
    let index = own.position(|it| it.object().text("/metadata/resourceVersion") == version);

    index.expect("a watch goes on from a version that its object had") + 1
}

struct Watch {
    world: Shared,
    name: String,
    /// Both count the changes to its object. The first stands for all before it.
    first: Option<usize>,
    next: usize,
}

impl Watch {
    async fn next_line(&mut self) -> Bytes {
        let changed = self.world.lock().changed.clone();

        loop {
            let Some(change) = self.next_change() else {
                changed.notified().await;
                continue;
            };
            let is_first = Some(self.next) == self.first;
            self.next += 1;

            let kind = match (&change.old, &change.new) {
                (_, None) if is_first => continue,
                (_, None) => "DELETED",
                (Some(_), _) if !is_first => "MODIFIED",
                _ => "ADDED",
            };
            let lag = self.world.lock().pause();
            sleep(lag / 4).await;

            let event = json!({"type": kind, "object": change.object()});
            return format!("{event}\n").into();
        }
    }

    fn next_change(&self) -> Option<Change> {
        let world = self.world.lock();
        let changes = world.model.changes.iter();

        let mut own = changes.filter(|it| it.object().name() == self.name);
        own.nth(self.next).cloned()
    }
}
