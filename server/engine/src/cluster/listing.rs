//! The objects of a list.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyd_decide::abridged::abridged;
use applyd_decide::address::Collection;
use applyd_decide::live::Live;
use applyd_manifest::{weight, weight_of_json};
use bytes::Bytes;
use serde_json::Value;
use serde_json::value::RawValue;

use super::header::{Header, parse_object};
use super::reply::Answer;
use crate::account::{Hold, Purpose, Share};

/// An object's name and its place in the map.
const ENTRY_BYTES: usize = 256;

/// Objects by name. They stay text until they are needed, which takes a tenth
/// of the memory.
pub struct Listing {
    collection: Collection,
    items: BTreeMap<String, Bytes>,
    hold: Hold,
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
        let text = Bytes::from(String::from(Box::<str>::from(item)));
        let name = Header::of(&text)?.name.into_owned();

        self.hold.set(self.hold.bytes() + ENTRY_BYTES + text.len());
        self.items.insert(name, text);
        Ok(())
    }

    /// Objects that are kept, and counted, elsewhere.
    pub fn of(share: &Arc<Share>, collection: &Collection, items: BTreeMap<String, Bytes>) -> Self {
        Self {
            items,
            ..Self::new(collection, share.hold(Purpose::Kept))
        }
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

    pub fn text(&self, name: &str) -> Option<&Bytes> {
        self.items.get(name)
    }

    fn weight(&self, name: &str) -> usize {
        self.text(name).map_or(0, |text| weight_of_json(text))
    }

    fn parse(&self, name: &str) -> Answer<Option<Value>> {
        let kind = &self.collection.resource.kind;
        self.text(name).map(|it| parse_object(kind, it)).transpose()
    }
}
