//! Dating status conditions, so that a resync writes nothing.

use applyd_merge::{Path, Step};
use jiff::Timestamp;
use serde_json::Value;

use crate::identity::Subresource;
use crate::intent::Intent;
use crate::live::Live;
use crate::object::{Object, rfc3339};

const TIME: &str = "lastTransitionTime";

/// Gives each undated condition the live one's time while its status is the
/// same, and else the present.
pub fn date(intent: &Intent, live: Option<&Live>, body: &mut Value, now: Timestamp) {
    if intent.address().subresource != Subresource::Status || !has_dates(intent) {
        return;
    }
    let Some(Value::Array(conditions)) = body.pointer_mut("/status/conditions") else {
        return;
    };

    let live = live.map_or(&Value::Null, Live::object);
    let earlier = live["status"]["conditions"].items();

    for condition in conditions.iter_mut().filter(|it| it[TIME].is_null()) {
        let is_same =
            |it: &&Value| it["type"] == condition["type"] && it["status"] == condition["status"];
        let time = match earlier.iter().find(is_same).map(|it| &it[TIME]) {
            Some(Value::String(time)) => time.clone(),
            _ => rfc3339(now),
        };
        condition.set(TIME, time);
    }
}

fn has_dates(intent: &Intent) -> bool {
    let condition = Path::fields(["status", "conditions"]).child(Step::AnyItem);
    intent.schema().at(&condition.field(TIME)).is_some()
}
