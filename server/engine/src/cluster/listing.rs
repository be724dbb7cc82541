//! The objects of a list.

use std::collections::BTreeMap;

use applyd_decide::address::Collection;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::reply::{Answer, parse};

/// Objects by name. They stay text until they are needed, which takes a tenth
/// of the memory.
pub struct Listing {
    collection: Collection,
    items: BTreeMap<String, Box<RawValue>>,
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
    pub(super) fn new(collection: &Collection) -> Self {
        Self {
            collection: collection.clone(),
            items: BTreeMap::new(),
        }
    }

    pub(super) fn insert(&mut self, item: Box<RawValue>) -> Answer<()> {
        let named: Named = parse(item.get().as_bytes())?;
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

    pub fn get(&self, name: &str) -> Answer<Option<Live>> {
        let Some(text) = self.items.get(name) else {
            return Ok(None);
        };
        let mut object: Value = parse(text.get().as_bytes())?;

        // The items of built-in kinds come without these two.
        let kind = &self.collection.resource.kind;
        object.set("apiVersion", kind.api_version());
        object.set("kind", kind.name.as_str());
        Ok(Some(object.into()))
    }
}
