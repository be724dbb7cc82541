//! Nothing is orphaned: whatever has the set's label can be found from its
//! parent, or from the parent's copy.

use serde_json::Value;

use super::Invariant::NothingIsOrphaned;
use super::{Verdict, leaks};
use crate::api::{Object, SET_LABEL};
use crate::intent::Member;
use crate::model::{Change, Model};

pub fn check(model: &Model) -> Verdict {
    for (member, object) in labelled(model) {
        let mut parents = parents(model).peekable();
        let has_parent = parents.peek().is_some();

        if parents.any(|it| lists(it, object)) || is_doomed(object, model) {
            continue;
        }
        if leaks::is_forgotten(object, model) {
            continue;
        }
        if has_parent {
            return NothingIsOrphaned.broken("the inventory lacks a member", member.name());
        }
        if !object.is_terminating() {
            return NothingIsOrphaned.broken("a member has no parent", member.name());
        }
    }
    Ok(())
}

pub fn labelled(model: &Model) -> impl Iterator<Item = (Member, &Value)> {
    let live = Member::ALL.into_iter();
    let live = live.filter_map(|member| Some((member, model.live(member)?)));

    live.filter(|(_, object)| object.label(SET_LABEL).is_some())
}

/// A run has one set.
pub fn parents(model: &Model) -> impl Iterator<Item = &Value> {
    let objects = model.objects.values().map(AsRef::as_ref);
    objects.filter(|it| is_parent(it))
}

/// Or the parent's copy.
pub fn is_parent(object: &Value) -> bool {
    object.name().starts_with("applyd-set-")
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
