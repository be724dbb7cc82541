//! Finding the field that makes an object invalid, although the manifest lacks
//! it, because another manager keeps it alive.

use applyd_merge::{Manager, Path, Step};
use serde_json::Value;

use crate::cause::Cause;
use crate::draft::Draft;
use crate::object::enclosing_item;

/// The leftover that `cause`, which is about `path`, objects to; and its manager.
pub fn find<'a>(draft: &'a Draft, cause: &Cause, path: &Path) -> Option<(Path, &'a Manager)> {
    let (intent, live) = (draft.intent(), draft.live()?);
    let schema = intent.schema();
    let (in_live, in_body) = (schema.finder(live), schema.finder(draft.body()));

    let place = if cause.is_duplicate() {
        enclosing_item(path)?
    } else {
        path.clone()
    };
    let parent = place.parent()?;
    let neighbours = match in_live.get(&parent)? {
        Value::Object(fields) => fields.keys().map(|key| parent.field(key)).collect(),
        _ => schema.expand(live, &parent.child(Step::AnyItem)),
    };

    let is_meant = |other: &Path| match other.steps() {
        _ if *other == place => true,
        [.., Step::Field(name)] if cause.detail().contains(&format!("`{name}`")) => true,
        _ => cause.is_clash() && in_live.get(other).is_some_and(Value::is_object),
    };
    let with_manager = |path: Path| {
        let mut entries = draft.managed_fields().entries.iter();
        let entry =
            entries.find(|it| it.manager != *intent.manager() && it.fields.touches(&path))?;
        Some((path, &entry.manager))
    };

    neighbours
        .into_iter()
        .filter(|other| is_meant(other) && !in_body.has(other))
        .find_map(with_manager)
}
