//! The objects of a list.

use std::collections::BTreeMap;

use applyd_decide::abridged::abridged;
use applyd_decide::address::Collection;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_manifest::{weight, weight_of_json};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::reply::{Answer, parse};
use crate::account::{Hold, Purpose};

/// An object's name and its place in the map.
const ENTRY_BYTES: usize = 256;

/// Objects by name. They stay text until they are needed, which takes a tenth
/// of the memory.
pub struct Listing {
    collection: Collection,
    items: BTreeMap<String, Box<RawValue>>,
    hold: Hold,
}

#[derive(Deserialize)]
struct Named {
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
}

impl Listing {
    pub(super) fn new(collection: &Collection, hold: Hold) -> Self {
        Self {
            collection: collection.clone(),
            items: BTreeMap::new(),
            hold,
        }
    }

    pub(super) fn insert(&mut self, item: Box<RawValue>) -> Answer<()> {
        let named: Named = parse(item.get().as_bytes())?;
        let bytes = ENTRY_BYTES + item.get().len();

        self.hold.set(self.hold.bytes() + bytes);
        self.items.insert(named.metadata.name, item);
        Ok(())
    }

    pub fn collection(&self) -> &Collection {
        &self.collection
    }

    pub fn has(&self, name: &str) -> bool {
        self.items.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.items.keys().map(String::as_str)
    }

    /// It counts as part of the list for as long as it lives.
    pub fn get(&self, name: &str) -> Answer<Option<Live>> {
        let hold = self.hold.share().hold(Purpose::Kept);
        hold.try_set(self.weight(name))?;

        Ok(self.parse(name)?.map(|it| Live::holding(it, hold)))
    }

    /// The same with no more of the object than prune looks at.
    pub fn get_abridged(&self, name: &str) -> Answer<Option<Live>> {
        let hold = self.hold.share().hold(Purpose::Kept);
        hold.try_set(self.weight(name))?;
        let Some(whole) = self.parse(name)? else {
            return Ok(None);
        };

        let object = abridged(&self.collection.resource.kind, &whole);
        hold.set(weight(&object));
        Ok(Some(Live::holding(object, hold)))
    }

    pub(super) fn weight(&self, name: &str) -> usize {
        let text = self.items.get(name);
        text.map_or(0, |text| weight_of_json(text.get().as_bytes()))
    }

    pub(super) fn parse(&self, name: &str) -> Answer<Option<Value>> {
        let Some(text) = self.items.get(name) else {
            return Ok(None);
        };
        let mut object: Value = parse(text.get().as_bytes())?;

        // The items of built-in kinds come without these two.
        let kind = &self.collection.resource.kind;
        object.set("apiVersion", kind.api_version());
        object.set("kind", kind.name.as_str());
        Ok(Some(object))
    }
}
