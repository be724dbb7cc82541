//! Dating status conditions, so that a resync writes nothing.

use applyd_merge::{Path, Step};
use serde_json::Value;

use super::Work;
use crate::{
    identity::Subresource,
    object::{Object, now},
};

const TIME: &str = "lastTransitionTime";

/// Gives each undated condition the live one's time while its status is the same, and else the present.
pub fn date(work: &Work, live: Option<&Value>, body: &mut Value) {
    if work.address.subresource != Subresource::Status {
        return;
    }
    let field = Path::fields(["status", "conditions"])
        .child(Step::AnyItem)
        .field(TIME);
    let conditions = body
        .pointer_mut("/status/conditions")
        .and_then(Value::as_array_mut);
    let Some(conditions) = conditions.filter(|_| work.schema.at(&field).is_some()) else {
        return;
    };
    let earlier = live.map_or(&[][..], |live| live["status"]["conditions"].items());
    for condition in conditions
        .iter_mut()
        .filter(|condition| condition[TIME].is_null())
    {
        let same = earlier
            .iter()
            .find(|it| it["type"] == condition["type"] && it["status"] == condition["status"]);
        let time = same
            .and_then(|same| same[TIME].as_str())
            .map_or_else(now, str::to_owned);
        if let Some(fields) = condition.as_object_mut() {
            fields.insert(TIME.to_owned(), time.into());
        }
    }
}
