//! Nothing is orphaned: whatever has the set's label can be found from its
//! parent, or from the parent's copy. That also holds while a set is taken over
//! under another name.

use serde_json::Value;

use super::Invariant::NothingIsOrphaned;
use super::{Verdict, leaks};
use crate::api::{Object, SET_LABEL};
use crate::member::Member;
use crate::model::{Change, Model};
use crate::options::SetName;

pub fn check(model: &Model) -> Verdict {
    for object in in_any_set(model) {
        let parents = parents(model).filter(|it| is_member(object, it, model));
        let mut parents = parents.peekable();
        let has_parent = parents.peek().is_some();

        if parents.any(|it| lists(it, object)) || is_doomed(object, model) {
            continue;
        }
        if leaks::is_forgotten(object, model) {
            continue;
        }
        if has_parent {
            return NothingIsOrphaned.broken("the inventory lacks a member", object.name());
        }
        if !object.is_terminating() {
            return NothingIsOrphaned.broken("a member has no parent", object.name());
        }
    }
    Ok(())
}

pub fn labelled(model: &Model) -> impl Iterator<Item = (Member, &Value)> {
    let live = Member::ALL.into_iter();
    let live = live.filter_map(|member| Some((member, model.live(member)?)));

    live.filter(|(_, object)| object.label(SET_LABEL).is_some())
}

/// The members, and applyd's records of what has run.
pub fn in_any_set(model: &Model) -> impl Iterator<Item = &Value> {
    let objects = model.objects.values().map(AsRef::as_ref);
    objects.filter(|it: &&Value| it.label(SET_LABEL).is_some())
}

/// Whether `object` has the label of the set of this parent or copy.
pub fn is_member(object: &Value, parent: &Value, model: &Model) -> bool {
    let name = parent.name().trim_end_matches("-copy");
    let mut history = parent_history(model).map(Change::object);

    let id = history
        .find(|it| it.name() == name)
        .and_then(|it| it.label("applyset.kubernetes.io/id"));
    id.is_some() && id == object.label(SET_LABEL)
}

/// Whether this parent or copy is that of `set`.
pub fn is_of(parent: &Value, set: SetName) -> bool {
    parent.text("/data/fieldManager") == set.manager && parent.text("/data/setName") == set.name
}

/// Those of the set under each name that it has had.
pub fn parents(model: &Model) -> impl Iterator<Item = &Value> {
    let objects = model.objects.values().map(AsRef::as_ref);
    objects.filter(|it| is_parent(it))
}

/// Or the parent's copy.
pub fn is_parent(object: &Value) -> bool {
    object.name().starts_with("applyd-set-") && !object.is_release()
}

/// The changes to the parent itself.
pub fn parent_history(model: &Model) -> impl Iterator<Item = &Change> {
    let changes = model.changes.iter();
    changes.filter(|it| is_parent(it.object()) && !it.object().name().ends_with("-copy"))
}

pub fn kinds(parent: &Value) -> impl Iterator<Item = &str> {
    entries(parent, "applyset.kubernetes.io/contains-group-kinds")
}

pub fn group_kind(object: &Value) -> String {
    let kind = object.text("/kind");

    match object.text("/apiVersion").split_once('/') {
        Some((group, _)) => format!("{kind}.{group}"),
        None => kind.to_owned(),
    }
}

fn entries<'a>(parent: &'a Value, key: &str) -> impl Iterator<Item = &'a str> {
    parent
        .annotation(key)
        .unwrap_or_default()
        .split_terminator(',')
}

fn lists(parent: &Value, object: &Value) -> bool {
    let (kind, namespace) = (group_kind(object), object.text("/metadata/namespace"));
    let mut others = entries(parent, "applyset.kubernetes.io/additional-namespaces");

    kinds(parent).any(|it| it == kind)
        && (matches!(namespace, "" | "default") || others.any(|it| it == namespace))
}

/// Whether the collector takes it, with no help from the set.
pub fn is_doomed(object: &Value, model: &Model) -> bool {
    let is_leaving = |uid| {
        let is_gone = !model.objects.values().any(|it| it.uid() == uid);
        is_gone || model.owner_with(uid).is_some_and(|it| it.cascades())
    };

    object.owners().next().is_some() && object.owners().all(is_leaving)
}
