//! The mark on an object that was put back after a failed recreate.
//!
//! Putting it back wakes the operator, which would try the same again. Without
//! this mark, a live Service would be deleted as fast as the operator runs.

use applyd_merge::Path;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::digest::stable_hash;
use crate::identity::SECRET;
use crate::intent::Intent;
use crate::keep_live::without_kept_values;
use crate::object::{Object, rfc3339};

/// Clusters hold this key. Its value is the hash of the refused manifest and,
/// from the second refusal on, the time of the last one.
const PUT_BACK: &str = "applyd.io/put-back";
const REST: SignedDuration = SignedDuration::from_mins(10);

pub fn path() -> Path {
    Path::fields(["metadata", "annotations", PUT_BACK])
}

/// Marks `body`, which is the old object with any mark that it had.
pub fn mark(intent: &Intent, body: &mut Value, now: Timestamp) {
    let hash = manifest_hash(intent);

    // A single refusal may have been a passing one.
    let mark = match body.annotation(PUT_BACK) {
        Some(earlier) if earlier.starts_with(&hash) => format!("{hash} {}", rfc3339(now)),
        _ => hash,
    };
    body.set_annotation(PUT_BACK, Some(mark));
}

/// Whether this manifest has only just been tried on `live`, and not for the
/// first time.
pub fn is_resting(intent: &Intent, live: &Value, now: Timestamp) -> bool {
    let Some((hash, time)) = live.annotation(PUT_BACK).and_then(|it| it.split_once(' ')) else {
        return false;
    };

    hash == manifest_hash(intent) && time.parse().is_ok_and(|it| now.duration_since(it) < REST)
}

/// A hash of a short secret would give it away.
fn manifest_hash(intent: &Intent) -> String {
    let mut manifest = without_kept_values(intent).0.into_owned();

    if intent.kind().group_kind() == SECRET {
        manifest.take_at(&["data"]);
    }
    stable_hash(&manifest)
}
