//! Finding the field that makes an object invalid, although the manifest lacks
//! it, because another manager keeps it alive.

use applyd_merge::{Manager, Path, Step};
use serde_json::Value;

use crate::cause::Cause;
use crate::draft::Draft;
use crate::identity::SERVICE;
use crate::managers::Managers;
use crate::object::{Object, ancestors, enclosing_item, is_keyed_item};

type Leftover<'a> = (Path, &'a Manager);

/// The leftover that `cause`, which is about `path`, objects to; and its manager.
pub fn find<'a>(draft: &'a Draft, cause: &Cause, path: &Path) -> Option<Leftover<'a>> {
    let unwanted = unwanted_around(draft, path);

    if let Some(item) = unwanted.iter().rfind(|it| is_keyed_item(it))
        && let Some(leftover) = with_manager(draft, item.clone())
    {
        return Some(leftover);
    }
    beside(draft, cause, path).or_else(|| keeping_alive(draft, unwanted))
}

/// The live parts around `path` that the manifest lacks, the nearest first.
fn unwanted_around(draft: &Draft, path: &Path) -> Vec<Path> {
    let Some(live) = draft.live() else {
        return Vec::new();
    };
    let schema = draft.intent().schema();
    let (in_live, in_body) = (schema.finder(live), schema.finder(draft.body()));

    let unwanted = ancestors(path).take_while(|it| !in_body.has(it));
    unwanted.filter(|it| in_live.has(it)).collect()
}

/// The faulty part itself, or the one beside it that it clashes with.
fn beside<'a>(draft: &'a Draft, cause: &Cause, path: &Path) -> Option<Leftover<'a>> {
    let (intent, live) = (draft.intent(), draft.live()?);
    let schema = intent.schema();
    let (in_live, in_body) = (schema.finder(live), schema.finder(draft.body()));

    let wants_names = wants_port_names(draft, cause);
    let place = if cause.is_duplicate() || wants_names {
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
        _ => (cause.is_clash() || wants_names) && in_live.get(other).is_some_and(Value::is_object),
    };

    neighbours
        .into_iter()
        .filter(|other| is_meant(other) && !in_body.has(other))
        .find_map(|other| with_manager(draft, other))
}

/// A Service's ports need names only if there are several.
fn wants_port_names(draft: &Draft, cause: &Cause) -> bool {
    draft.intent().kind().group_kind() == SERVICE
        && cause.is_required()
        && cause.field.starts_with("spec.ports[")
        && cause.field.ends_with("].name")
        && draft.body()["spec"]["ports"].items().len() == 1
}

/// A field of another manager, without which these parts would be gone.
fn keeping_alive(draft: &Draft, unwanted: Vec<Path>) -> Option<Leftover<'_>> {
    let in_live = draft.intent().schema().finder(draft.live()?);

    let mut places = unwanted.into_iter();
    let (place, manager) = places.find_map(|it| with_manager(draft, it))?;
    let fields = draft.managed_fields().fields_of(manager);
    let fields = fields.within(&[place].into_iter().collect());

    let field = fields.leaves().into_iter().find(|it| in_live.has(it))?;
    Some((field, manager))
}

fn with_manager(draft: &Draft, path: Path) -> Option<Leftover<'_>> {
    let ours = draft.intent().manager();
    let mut entries = draft.managed_fields().entries.iter();

    let entry = entries.find(|it| it.manager != *ours && it.fields.touches(&path))?;
    Some((path, &entry.manager))
}
