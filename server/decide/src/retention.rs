//! Who retains an object.
//!
//! A retained object has no owner reference, and all the owners of an operator
//! share one field manager. Without this annotation, any of them could take the
//! object for its own, and with it down.

use applyd_merge::{Entry, Path};
use serde_json::Value;

use crate::intent::Intent;
use crate::live::Live;
use crate::managers::union;
use crate::object::Object;
use crate::owner::Owner;

/// Clusters hold this key and the form of its value.
pub const RETAINED_BY: &str = "applyd.io/retained-by";
const SEVERAL: &str = "*";

/// Who retains `live`, unless that is nobody or the call's owner alone.
pub fn by_another<'a>(intent: &Intent, live: &'a Live) -> Option<&'a str> {
    let ours = intent.call().owner.as_ref().map(name_of);

    match retainer(live)? {
        SEVERAL => Some("several owners"),
        name if Some(name) == ours.as_deref() => None,
        name => Some(name),
    }
}

/// The annotation that a retained object should get from us.
pub fn wanted(intent: &Intent, live: Option<&Live>) -> Option<String> {
    let ours = intent.call().owner.as_ref().map(name_of);
    let Some((live, present)) = live.and_then(|it| Some((it, retainer(it)?))) else {
        return ours;
    };

    // Another manager's would conflict, and protects the object as well.
    let path = Path::fields(["metadata", "annotations", RETAINED_BY]);
    let is_ours = |it: &&Entry| {
        it.manager == *intent.manager() || intent.call().migrates_from(&it.manager.name)
    };
    if !union(live.managed_fields().entries.iter().filter(is_ours)).contains(&path) {
        return None;
    }

    match ours {
        Some(ours) if ours != present => Some(SEVERAL.to_owned()),
        _ => Some(present.to_owned()),
    }
}

/// Sets or removes the annotation.
pub fn mark(body: &mut Value, retainer: Option<String>) {
    body.set_annotation(RETAINED_BY, retainer);
}

/// Gives `to` the annotation of `from`, if that has one.
pub fn copy(from: &Value, to: &mut Value) {
    if let Some(retainer) = retainer(from) {
        mark(to, Some(retainer.to_owned()));
    }
}

pub fn retainer(object: &Value) -> Option<&str> {
    object.annotation(RETAINED_BY)
}

/// Without the uid, so that the object passes to a later owner of that name.
fn name_of(owner: &Owner) -> String {
    let (kind, name) = (&owner.name.kind, &owner.name.name);
    format!("{}/{}/{}/{name}", kind.group, kind.name, owner.namespace())
}
