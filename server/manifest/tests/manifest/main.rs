//! The crate through its public surface.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod limits;
mod refusals;
mod round_trips;
mod scalars;
mod streams;

use applyd_manifest::{Document, Error, Limits, Reader, read_value};
use serde_json::Value;

fn objects(text: &str) -> Result<Vec<Document>, Error> {
    Reader::new(Limits::default()).objects(text)
}

#[track_caller]
fn value(text: &str) -> Value {
    read_value(text, Limits::default()).unwrap_or_else(|error| panic!("{error:?} in {text:?}"))
}
