//! A watch of the API server and a Watch of applyd, whose events are timed as they arrive.

use std::{
    pin::pin,
    sync::{Mutex, mpsc},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use applyd_api::v1::{Trigger, WatchRequest, watch_response::Event};
use applyd_harness::{Applyd, PATIENCE, block_on};
use futures::{Stream, StreamExt, TryStreamExt};
use kube::api::WatchEvent;
use serde_json::Value;
use tokio::task::AbortHandle;

use crate::peers::MANAGER;

/// Reads a stream in the background for as long as this lives, so that it never stalls.
struct Arrivals<T> {
    items: Mutex<mpsc::Receiver<(Instant, Result<T>)>>,
    reader: AbortHandle,
}

impl<T: Send + 'static> Arrivals<T> {
    fn of(stream: impl Stream<Item = Result<T>> + Send + 'static) -> Self {
        let (sender, items) = mpsc::channel();
        let read = async move {
            let mut stream = pin!(stream);
            while let Some(item) = stream.next().await {
                let _ = sender.send((Instant::now(), item));
            }
        };
        Self {
            items: Mutex::new(items),
            reader: block_on(async { tokio::spawn(read).abort_handle() }),
        }
    }

    fn next(&self, patience: Duration) -> Result<(Instant, T)> {
        let items = self.items.lock().map_err(|_| anyhow!("a reader failed"))?;
        let (time, item) = items.recv_timeout(patience)?;
        Ok((time, item?))
    }
}

impl<T> Drop for Arrivals<T> {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

pub struct DirectWatch(Arrivals<WatchEvent<Value>>);

impl DirectWatch {
    pub fn open(client: kube::Client, collection: &str, version: &str) -> Result<Self> {
        let uri = format!("{collection}?watch=true&resourceVersion={version}");
        let request = http::Request::get(uri).body(Vec::new())?;
        let events = block_on(client.request_events(request))?;
        Ok(Self(Arrivals::of(events.map(|event| Ok(event?)))))
    }

    /// The next event of this type, such as "ADDED". Others are passed over.
    pub fn next(&self, wanted: &str) -> Result<(Instant, Value)> {
        loop {
            let (time, event) = (self.0.next(PATIENCE))
                .with_context(|| format!("the watch has no {wanted} event"))?;
            match (wanted, event) {
                ("ADDED", WatchEvent::Added(object))
                | ("MODIFIED", WatchEvent::Modified(object))
                | ("DELETED", WatchEvent::Deleted(object)) => return Ok((time, object)),
                (_, WatchEvent::Error(status)) => bail!("the watch failed: {status:?}"),
                _ => {}
            }
        }
    }
}

pub struct Watch(Arrivals<Option<Event>>);

impl Watch {
    /// Returns once it has synced. An empty `owner_kind` also covers sets without an owner.
    pub fn open(applyd: &Applyd, namespace: &str, owner_kind: &str) -> Result<Self> {
        let request = WatchRequest {
            field_manager: MANAGER.to_owned(),
            namespaces: vec![namespace.to_owned()],
            owner_kind: owner_kind.to_owned(),
            ..WatchRequest::default()
        };
        let responses = block_on(applyd.client().watch(request))?.into_inner();
        let events = Arrivals::of(responses.map_ok(|response| response.event).err_into());

        match events.next(PATIENCE)?.1 {
            Some(Event::Synced(_)) => Ok(Self(events)),
            other => bail!("the Watch began with {other:?}"),
        }
    }

    pub fn next_trigger(&self) -> Result<(Instant, Trigger)> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            // Heartbeats must not renew the patience.
            let left = deadline.saturating_duration_since(Instant::now());
            let (time, event) = self.0.next(left).context("no trigger came")?;
            if let Some(Event::Trigger(trigger)) = event {
                return Ok((time, trigger));
            }
        }
    }
}
