//! Watches. Each follows the store's history at its own pace, so a slow client holds nothing up.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use http::header::UPGRADE;
use http::{Response, StatusCode};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use serde_json::{Value, json};
use tokio::sync::watch::Receiver;
use tokio::time::{Instant, timeout_at};

use super::options::{Filter, ListOptions};
use super::reply::{self, Body, Form, JSON};
use super::request::Request;
use super::table::Table;
use super::target::Target;
use crate::catalog::Resource;
use crate::fake::Fake;
use crate::history::Event;
use crate::json::Dotted;
use crate::key::Key;
use crate::lock::Lock;
use crate::status::{Result, Status};
use crate::stored::Json;

const LONGEST_WATCH: Duration = Duration::from_secs(3600);
const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);

pub fn answer(fake: &Fake, request: &Request, target: &Target) -> Result<Response<Body>> {
    if !request.header(UPGRADE).is_empty() {
        // A finished 200 declines the upgrade, and makes fabric8 try plain HTTP at once.
        return Ok(reply::bytes(StatusCode::OK, JSON, ""));
    }
    let ListOptions {
        filter,
        revision,
        initial_events,
        timeout_seconds,
        ..
    } = ListOptions::of_watch(request, target)?;
    let lifetime = timeout_seconds.map_or(LONGEST_WATCH, Duration::from_secs);
    let wants_present = initial_events.unwrap_or(revision == 0);

    let cluster = fake.cluster.lock();
    let Target {
        resource,
        key,
        form,
        ..
    } = target;
    let mut watch = Watch {
        cluster: Arc::downgrade(&fake.cluster),
        changes: cluster.store.subscribe(),
        filter,
        resource: cluster
            .catalog
            .find(&resource.api_version, &resource.plural)
            .ok_or_else(Status::no_such_path)?,
        scope: key.clone(),
        form: *form,
        table: target.table,
        seen: if wants_present || revision == 0 {
            cluster.store.revision()
        } else {
            revision
        },
        pending: VecDeque::new(),
        bookmarks: request.flag("allowWatchBookmarks"),
        deadline: Instant::now() + lifetime.min(LONGEST_WATCH),
        is_over: false,
    };
    let present = cluster.store.list(&key.collection, &key.namespace);
    let present = present
        .take_while(|_| wants_present)
        .map(|(_, it)| it.clone());
    let present: Vec<_> = present.filter(|it| watch.filter.matches(it)).collect();
    // A view may call a conversion webhook.
    drop(cluster);

    for object in present {
        watch.send("ADDED", resource.view(&object)?.into_value());
    }
    if initial_events == Some(true) && watch.bookmarks {
        watch.bookmark(json!({"annotations": {"k8s.io/initial-events-end": "true"}}));
    }
    let frames = futures::stream::unfold(watch, async |mut watch| {
        let line = watch.next().await?;
        Some((Ok::<_, Infallible>(Frame::data(line)), watch))
    });
    Ok(reply::with_body(
        StatusCode::OK,
        JSON,
        StreamBody::new(futures::StreamExt::fuse(frames)).boxed_unsync(),
    ))
}

struct Watch {
    cluster: Weak<Lock>,
    changes: Receiver<u64>,
    resource: Arc<Resource>,
    scope: Key,
    filter: Filter,
    form: Form,
    table: Option<Table>,
    /// The revision up to which changes have been sent or queued.
    seen: u64,
    pending: VecDeque<Bytes>,
    bookmarks: bool,
    deadline: Instant,
    is_over: bool,
}

impl Watch {
    async fn next(&mut self) -> Option<Bytes> {
        let idle_until = self.deadline.min(Instant::now() + BOOKMARK_INTERVAL);
        while self.pending.is_empty() && !self.is_over {
            if let Err(status) = self.catch_up() {
                self.queue("ERROR", status.to_value());
                self.is_over = true;
            }
            if !self.pending.is_empty() || self.is_over {
                break;
            }
            let wake = if self.bookmarks {
                idle_until
            } else {
                self.deadline
            };
            match timeout_at(wake, self.changes.changed()).await {
                Ok(changed) => changed.ok()?,
                Err(_) if self.bookmarks => self.bookmark(json!({})),
                Err(_) => {}
            }
        }
        self.pending.pop_front()
    }

    fn catch_up(&mut self) -> Result<()> {
        let Some(cluster) = self.cluster.upgrade() else {
            return Ok(());
        };
        let events: Vec<_> = {
            let cluster = cluster.lock();
            // As on the real server, a watch does not outlive a change to its CRD.
            let served = cluster
                .catalog
                .find(&self.resource.api_version, &self.resource.plural);
            self.is_over = Instant::now() >= self.deadline
                || served.is_none_or(|it| !Arc::ptr_eq(&it, &self.resource));
            let events = cluster.store.history.since(self.seen)?;
            self.seen = self.seen.max(cluster.store.revision());
            events
                .filter(|it| it.key.is_in(&self.scope.collection, &self.scope.namespace))
                .cloned()
                .collect()
        };
        events.iter().try_for_each(|event| self.report(event))
    }

    /// To a watch, an object that starts or stops matching its selectors comes or goes.
    fn report(&mut self, event: &Event<Json>) -> Result<()> {
        let matching = |version: &Option<Json>| -> Result<_> {
            Ok(version
                .as_ref()
                .map(Json::parse)
                .transpose()?
                .filter(|it| self.filter.matches(it)))
        };
        let (old, new) = (matching(&event.old)?, matching(&event.new)?);
        let (kind, stored) = match (old, new) {
            (None, None) => return Ok(()),
            (None, Some(new)) => ("ADDED", new),
            (Some(_), Some(new)) => ("MODIFIED", new),
            (Some(old), None) => ("DELETED", old),
        };
        let mut object = self.resource.view_owned(stored)?;
        object.set("metadata.resourceVersion", event.revision.to_string());
        self.send(kind, object);
        Ok(())
    }

    fn bookmark(&mut self, mut metadata: Value) {
        metadata.set("resourceVersion", self.seen.to_string());
        let Resource {
            api_version, kind, ..
        } = &*self.resource;
        self.send(
            "BOOKMARK",
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}),
        );
    }

    fn send(&mut self, kind: &str, object: Value) {
        let object = match self.table.filter(|_| kind != "BOOKMARK") {
            Some(table) => table.of_one(&self.resource, object),
            None => self.form.of(object),
        };
        self.queue(kind, object);
    }

    fn queue(&mut self, kind: &str, object: Value) {
        let mut event = json!({"type": kind});
        event.set("object", object);
        self.pending.push_back(Json::of(&event).0);
    }
}
