//! Telling a no-op from the live object alone, where nothing is remembered.
//!
//! It is one if the fields that our manager owns, and their values, are exactly
//! the manifest's. What the server would respell, default within an atomic
//! value or have a webhook change is not, and is left to a dry run.

use std::sync::Arc;

use applyd_merge::{ApplyFailure, is_empty_container};
use jiff::Timestamp;
use serde_json::Value;

use crate::conflict::Conflict;
use crate::diff::content;
use crate::draft::{Draft, Purpose};
use crate::intent::Intent;
use crate::live::Live;
use crate::managers::Managers;
use crate::ownership;
use crate::record::Record;

/// The conflicts that an apply would yield, if it would change nothing.
pub fn no_op(intent: &Arc<Intent>, live: &Live, now: Timestamp) -> Option<Vec<Conflict>> {
    let has_to_release = ownership::release(intent, live)
        .is_some_and(|release| release.patch.is_some() || release.warning.is_some());
    if has_to_release || Record::may_exist(intent, Some(live)) {
        return None;
    }

    let Some(mut draft) = Draft::new(intent, Some(live), now).ok()? else {
        return Some(Vec::new());
    };
    let is_plain = draft.purpose() == Purpose::Manifest
        && draft.migration().is_none()
        && draft.owner_to_check().is_none();
    if !is_plain || (intent.rules().is_empty() && !may_hold(live, draft.body())) {
        return None;
    }

    let mut merged = draft.merge(false);
    if let Err(ApplyFailure::Conflicts(conflicts)) = merged {
        let contested = conflicts.into_iter().map(|it| (it.manager, it.path));
        draft = draft.resolving(contested.collect()).ok()?;
        merged = draft.merge(false);
    }
    let merged = Live::from(merged.ok()?);

    let [before, after] = [live, &merged].map(|object| {
        let entry = object.managed_fields().entry(intent.manager());
        let fields = entry.map(|it| (&it.api_version, &it.fields));
        (content(object, intent.address()), fields)
    });
    (before == after).then(|| draft.conflicts().to_vec())
}

/// False if `live` plainly lacks a value of `body`, which saves the merge.
fn may_hold(live: &Value, body: &Value) -> bool {
    match (live, body) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, it)| may_hold(&live[key], it)),
        (Value::Array(held), Value::Array(items)) => {
            let mut pairs = held.iter().zip(items);
            held.len() > items.len()
                || (held.len() == items.len() && pairs.all(|(held, it)| may_hold(held, it)))
        }
        _ => live == body || is_empty_container(body),
    }
}
