//! Whom a trigger is for.

use applyd_api::v1::{ObjectRef, Trigger, TriggerCause};
use serde_json::Value;

use crate::applyset::{ApplySet, ID};
use crate::identity::Name;
use crate::object::Object;
use crate::request::WatchOptions;

/// A set, as its operator knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    /// With its uid.
    pub owner: Option<ObjectRef>,
    /// What tells it from the owner's other sets.
    pub set_name: String,
    /// That of its parent. Empty for a cluster-scoped owner that has no set.
    pub namespace: String,
}

impl Subject {
    /// That of a call's set.
    pub fn of_set(set: &ApplySet) -> Self {
        Self {
            owner: set.owner().map(|it| reference(&it.name, &it.uid)),
            set_name: set.name().to_owned(),
            namespace: set.namespace().to_owned(),
        }
    }

    /// For an owner as such, whatever sets it has.
    pub fn of_owner(name: &Name, uid: &str) -> Self {
        Self {
            owner: Some(reference(name, uid)),
            set_name: String::new(),
            namespace: name.namespace.clone(),
        }
    }

    /// The id and the subject of the set whose parent this is. None for another
    /// manager's, for a copy, and for an orphan, which has nobody to tell.
    pub fn of_parent<'a>(parent: &'a Value, manager: &str) -> Option<(&'a str, Self)> {
        let (data, namespace) = (&parent["data"], parent["metadata"]["namespace"].text());
        if data["fieldManager"] != manager {
            return None;
        }

        let owner = match data["owner"].text() {
            "" => None,
            described => Some(controller(parent, described)?),
        };
        let subject = Self {
            owner,
            set_name: data["setName"].text().to_owned(),
            namespace: namespace.to_owned(),
        };
        Some((parent["metadata"]["labels"][ID].as_str()?, subject))
    }

    /// Whether a stream is told of it.
    pub fn is_covered_by(&self, stream: &WatchOptions) -> bool {
        let is_of_kind = |(group, kind): &(String, String)| {
            self.owner.as_ref().is_some_and(|owner| {
                let (owners, _) = owner.api_version.split_once('/').unwrap_or_default();
                owners == group && owner.kind == *kind
            })
        };
        let is_in_scope = stream.namespaces.is_empty()
            || self.namespace.is_empty()
            || stream.namespaces.contains(&self.namespace);

        is_in_scope && stream.owner_kind.as_ref().is_none_or(is_of_kind)
    }

    /// A trigger that names no member yet.
    pub fn trigger(&self, cause: TriggerCause) -> Trigger {
        Trigger {
            owner: self.owner.clone(),
            set_name: self.set_name.clone(),
            namespace: self.namespace.clone(),
            cause: cause.into(),
            ..Trigger::default()
        }
    }
}

fn reference(name: &Name, uid: &str) -> ObjectRef {
    ObjectRef {
        uid: uid.to_owned(),
        ..name.reference(None)
    }
}

/// A reference does not say whether its owner is namespaced. The parent's
/// description of that owner does, as `KIND NAMESPACE/NAME`.
fn controller(parent: &Value, described: &str) -> Option<ObjectRef> {
    let controller = parent.controller()?;
    let text = |field: &str| controller[field].text().to_owned();

    let mut owner = ObjectRef {
        api_version: text("apiVersion"),
        kind: text("kind"),
        name: text("name"),
        uid: text("uid"),
        ..ObjectRef::default()
    };
    if described.contains('/') {
        owner.namespace = parent["metadata"]["namespace"].text().to_owned();
    }
    Some(owner)
}
