//! Following objects as they change.

use applyd_decide::address::Collection;
use applyd_decide::object::Object;
use applyd_decide::refusal::Refusal;
use futures::{Stream, TryStreamExt, future};
use http_body_util::BodyExt;
use serde_json::Value;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::reply::{Answer, broken, parse};
use super::request::Request;
use super::session::Session;

pub enum WatchEvent {
    /// Added or modified.
    Present(Value),
    Deleted(Value),
}

impl Session {
    /// The present state of a collection, or of its object `name`, and then
    /// each change. Starting from the present needs no `list` right, and no
    /// resourceVersion that could expire.
    pub async fn watch(
        &self,
        collection: &Collection,
        name: Option<&str>,
    ) -> Answer<impl Stream<Item = Answer<WatchEvent>> + use<>> {
        self.watch_since(collection, name, "").await
    }

    /// The changes after `resource_version`, for as long as the server keeps them.
    pub async fn watch_since(
        &self,
        collection: &Collection,
        name: Option<&str>,
        resource_version: &str,
    ) -> Answer<impl Stream<Item = Answer<WatchEvent>> + use<>> {
        let selector = name.map(field_selector).unwrap_or_default();
        let query = [
            ("watch", "true"),
            ("fieldSelector", &selector),
            ("resourceVersion", resource_version),
        ];
        let request = Request::collection("watch", collection, &query);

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

fn event(line: &str) -> Answer<Option<WatchEvent>> {
    let mut event: Value = parse(line.as_bytes())?;
    let object = event.take_at(&["object"]).unwrap_or_default();

    match event["type"].text() {
        "ADDED" | "MODIFIED" => Ok(Some(WatchEvent::Present(object))),
        "DELETED" => Ok(Some(WatchEvent::Deleted(object))),
        "ERROR" => Err(Refusal::unanswered("it ended the watch").into()),
        _ => Ok(None),
    }
}
