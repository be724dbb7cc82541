//! An Event is one object under two APIs, which name some of its fields differently.

use serde_json::Value;

use crate::catalog::snapshot::type_of;
use crate::go::{Decoder, Overflow};
use crate::json::Dotted;
use crate::status::{Result, Status};

pub const NEWER_API: &str = "events.k8s.io/v1";

/// In `v1`, and in the newer API.
const RENAMED: [[&str; 2]; 7] = [
    ["count", "deprecatedCount"],
    ["firstTimestamp", "deprecatedFirstTimestamp"],
    ["involvedObject", "regarding"],
    ["lastTimestamp", "deprecatedLastTimestamp"],
    ["message", "note"],
    ["reportingComponent", "reportingController"],
    ["source", "deprecatedSource"],
];

pub fn convert(event: &mut Value, api_version: &str) -> Result<()> {
    if event.text("apiVersion") == api_version {
        return Ok(());
    }

    event.set("apiVersion", api_version);
    for [older, newer] in RENAMED {
        let (from, to) = if api_version == NEWER_API {
            (older, newer)
        } else {
            (newer, older)
        };
        if let Some(value) = event.unset(from) {
            event.set(to, value);
        }
    }

    // The two differ in which empty fields they write.
    let ty = type_of(api_version, "Event").ok_or_else(Status::no_such_path)?;
    Decoder::new(Overflow::Refuse)
        .decode(ty, "", event)
        .map_err(Status::internal)
}

/// The path in `v1`, in which Events are stored, of a field of the newer API.
pub fn stored_path(path: &str) -> String {
    let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
    let renamed = RENAMED.iter().find(|[_, newer]| *newer == first);
    format!("{}{rest}", renamed.map_or(first, |[older, _]| older))
}
