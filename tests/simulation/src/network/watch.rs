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
use crate::model::Change;
use crate::world::Shared;

/// How many changes to its object a watch can be behind when it starts.
const MOST_LAG: usize = 4;

pub fn open(shared: &Shared, request: &Request<Bytes>) -> Response<Body> {
    let selector = parameter(request.uri(), "fieldSelector").unwrap_or_default();
    let name = selector.strip_prefix("metadata.name=");
    let name = name
        .expect("a watch of so few objects names one")
        .to_owned();

    let world = &mut *shared.lock();
    let changes = world.model.changes.iter();
    let count = changes.filter(|it| it.object().name() == name).count();
    let lag = match world.is_calm {
        true => 0,
        false => world.rng.usize(..=MOST_LAG),
    };
    world.detail(format_args!("  a watch of {name} starts {lag} behind"));

    let start = count.saturating_sub(lag + 1);
    let watch = Watch {
        world: shared.clone(),
        name,
        start,
        next: start,
    };
    let lines = futures::stream::unfold(watch, async |mut watch| {
        let line = watch.next_line().await;
        Some((Ok::<_, io::Error>(Frame::data(line)), watch))
    });

    Response::new(StreamBody::new(lines).boxed_unsync())
}

struct Watch {
    world: Shared,
    name: String,
    /// Both count the changes to its object.
    start: usize,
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
            let is_first = self.next == self.start;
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
