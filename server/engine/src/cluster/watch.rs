//! Following objects as they change.

use futures::{Stream, TryStreamExt, future};
use http_body_util::BodyExt;
use serde_json::Value;
use tokio_util::{
    codec::{FramedRead, LinesCodec},
    io::StreamReader,
};

use super::{
    Answer, Collection, Refusal, Session,
    transport::{Request, broken, parse},
};
use crate::object::Object;

pub enum Sighting {
    Present(Value),
    Deleted(Value),
}

impl Session {
    /// The present state of a collection, or of its object `name`, and then each change.
    /// Starting from the present needs no `list` right, and no resourceVersion that could expire.
    pub async fn watch(
        &self,
        collection: &Collection,
        name: Option<&str>,
    ) -> Answer<impl Stream<Item = Answer<Sighting>> + use<>> {
        let escape = |name: &str| {
            name.replace('\\', "\\\\")
                .replace(',', "\\,")
                .replace('=', "\\=")
        };
        let fields = name
            .map(|name| format!("metadata.name={}", escape(name)))
            .unwrap_or_default();
        let query = [("watch", "true"), ("fieldSelector", fields.as_str())];
        let body = self
            .stream(&Request::read("watch", &collection.path(), &query))
            .await?;
        let bytes = StreamReader::new(body.into_data_stream().map_err(std::io::Error::other));
        let lines = FramedRead::new(bytes, LinesCodec::new()).map_err(|error| broken(&error));
        Ok(lines.try_filter_map(|line| future::ready(sighting(&line))))
    }
}

fn sighting(line: &str) -> Answer<Option<Sighting>> {
    let mut event: Value = parse(line.as_bytes())?;
    let object = event.take_at(&["object"]).unwrap_or_default();
    match event["type"].text() {
        "ADDED" | "MODIFIED" => Ok(Some(Sighting::Present(object))),
        "DELETED" => Ok(Some(Sighting::Deleted(object))),
        "ERROR" => Err(Refusal::unanswered("it ended the watch")),
        _ => Ok(None),
    }
}
