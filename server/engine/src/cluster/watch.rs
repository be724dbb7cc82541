//! Following objects as they change.

use std::time::Duration;

use applyd_decide::address::Collection;
use applyd_decide::refusal::Refusal;
use futures::{Stream, TryStreamExt, future};
use http_body_util::BodyExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::reply::{Answer, broken, parse};
use super::request::Request;
use super::session::Session;

pub enum WatchEvent<T> {
    /// Added or modified.
    Present(T),
    /// Or it no longer matches the selector.
    Deleted(T),
    /// Nothing has happened up to its resourceVersion.
    Bookmark(T),
}

#[derive(Deserialize)]
struct Line<T> {
    r#type: String,
    object: T,
}

impl Session {
    /// The present state of a collection, or of its object `name`, and then
    /// each change. Starting from the present needs no `list` right, and no
    /// resourceVersion that could expire.
    pub async fn watch(
        &self,
        collection: &Collection,
        name: Option<&str>,
    ) -> Answer<impl Stream<Item = Answer<WatchEvent<Value>>> + use<>> {
        self.watch_since(collection, name, "").await
    }

    /// The changes after `resource_version`, for as long as the server keeps them.
    pub async fn watch_since(
        &self,
        collection: &Collection,
        name: Option<&str>,
        resource_version: &str,
    ) -> Answer<impl Stream<Item = Answer<WatchEvent<Value>>> + use<>> {
        let selector = name.map(field_selector).unwrap_or_default();
        let query = [
            ("watch", "true"),
            ("fieldSelector", &selector),
            ("resourceVersion", resource_version),
        ];

        self.events(Request::collection("watch", collection, &query))
            .await
    }

    /// The same as text, for the objects that match a label selector. The server
    /// ends it after `lifetime`.
    pub async fn watch_labelled(
        &self,
        collection: &Collection,
        labels: &str,
        resource_version: &str,
        lifetime: Duration,
    ) -> Answer<impl Stream<Item = Answer<WatchEvent<Box<RawValue>>>> + use<>> {
        let query = [
            ("watch", "true"),
            ("labelSelector", labels),
            ("resourceVersion", resource_version),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &lifetime.as_secs().to_string()),
        ];

        self.events(Request::collection("watch", collection, &query))
            .await
    }

    async fn events<T: DeserializeOwned>(
        &self,
        request: Request,
    ) -> Answer<impl Stream<Item = Answer<WatchEvent<T>>> + use<T>> {
        let chunks = self.stream(&request).await?.into_data_stream();
        let bytes = StreamReader::new(chunks.map_err(std::io::Error::other));
        let lines = FramedRead::new(bytes, LinesCodec::new()).map_err(|it| broken(&it));

        Ok(lines.try_filter_map(|line| future::ready(event(&line))))
    }
}

fn field_selector(name: &str) -> String {
    let name = name
        .replace('\\', r"\\")
        .replace(',', r"\,")
        .replace('=', r"\=");
    format!("metadata.name={name}")
}

fn event<T: DeserializeOwned>(line: &str) -> Answer<Option<WatchEvent<T>>> {
    let Line { r#type, object } = parse(line.as_bytes())?;

    match r#type.as_str() {
        "ADDED" | "MODIFIED" => Ok(Some(WatchEvent::Present(object))),
        "DELETED" => Ok(Some(WatchEvent::Deleted(object))),
        "BOOKMARK" => Ok(Some(WatchEvent::Bookmark(object))),
        "ERROR" => Err(Refusal::unanswered("it ended the watch").into()),
        _ => Ok(None),
    }
}
