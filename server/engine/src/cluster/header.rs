//! What names an object and its version, read without parsing the rest.

use std::borrow::Cow;

use applyd_decide::identity::Kind;
use applyd_decide::object::Object;
use applyd_decide::refusal::Refusal;
use serde::Deserialize;
use serde_json::Value;

use super::reply::{Answer, parse};

/// Part of an object's metadata.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Header<'a> {
    #[serde(borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    #[serde(borrow)]
    pub resource_version: Cow<'a, str>,
    pub deletion_timestamp: Option<String>,
    labels: Option<Labels>,
    #[serde(borrow)]
    managed_fields: Option<Vec<Entry<'a>>>,
}

#[derive(Deserialize)]
struct Labels {
    #[serde(rename = "applyset.kubernetes.io/part-of")]
    part_of: Option<String>,
    #[serde(rename = "applyset.kubernetes.io/id")]
    id: Option<String>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow, default)]
    manager: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Whole<'a> {
    #[serde(borrow)]
    metadata: Header<'a>,
}

impl<'a> Header<'a> {
    pub fn of(object: &'a [u8]) -> Answer<Self> {
        // The parser's own message could quote the object.
        match serde_json::from_slice::<Whole<'_>>(object) {
            Ok(whole) => Ok(whole.metadata),
            Err(_) => Err(Refusal::unanswered("it sent no object where one was due").into()),
        }
    }

    /// None for an aggregated API whose resourceVersions are not numbers.
    pub fn revision(&self) -> Option<u64> {
        self.resource_version.parse().ok()
    }

    /// The id of the set that it is labelled as a member of.
    pub fn part_of(&self) -> Option<&str> {
        self.labels.as_ref()?.part_of.as_deref()
    }

    /// The id of the set that it is the parent of.
    pub fn parent_of(&self) -> Option<&str> {
        self.labels.as_ref()?.id.as_deref()
    }

    pub fn has_manager(&self, name: &str) -> bool {
        let mut entries = self.managed_fields.iter().flatten();
        entries.any(|entry| entry.manager == name)
    }
}

/// Whether `object` has the `known` uid and resourceVersion.
pub fn is_version(object: &[u8], known: Option<(&str, &str)>) -> Answer<bool> {
    let Some(known) = known else {
        return Ok(false);
    };

    let header = Header::of(object)?;
    Ok((&*header.uid, &*header.resource_version) == known)
}

/// An object of this kind. In a list, those of built-in kinds do not say it.
pub fn parse_object(kind: &Kind, text: &[u8]) -> Answer<Value> {
    let mut object: Value = parse(text)?;

    object.set("apiVersion", kind.api_version());
    object.set("kind", kind.name.as_str());
    Ok(object)
}
