//! Giving an existing object a reference to its owner, without a race.
//!
//! The owner can go, orphaning its dependents, between our read of it and our
//! write. No precondition on the object sees that, and the garbage collector
//! would delete it. So the reference is first written beside a *hold*: a second
//! reference, from the object to itself, which keeps the collector off. Once a
//! later read has found the owner still alive, any orphaning will see the
//! reference, and the hold goes.

use serde_json::{Value, json};

use crate::object::Object;
use crate::owner::Owner;

/// The reference from `live` to itself.
pub fn hold(live: &Value) -> Value {
    json!({
        "apiVersion": live["apiVersion"],
        "kind": live["kind"],
        "name": live.name(),
        "uid": live.uid(),
    })
}

/// Whether `object`, which is `live` or a body for it, has the hold.
pub fn is_held(object: &Value, live: &Value) -> bool {
    let references = object["metadata"]["ownerReferences"].items();
    references.iter().any(|it| it["uid"] == live.uid())
}

/// Takes the hold out of a body for `live`.
pub fn drop_hold(body: &mut Value, live: &Value) {
    if let Some(Value::Array(references)) = body.pointer_mut("/metadata/ownerReferences") {
        references.retain(|reference| reference["uid"] != live.uid());
    }
}

/// Whether a write that names `owner` alone would newly leave `live` to it.
pub fn is_needed(owner: &Owner, live: &Value) -> bool {
    !owner.controls(live) || is_held(live, live)
}
