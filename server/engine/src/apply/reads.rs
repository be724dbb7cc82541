//! Reading many live objects with few requests.

use std::{collections::HashMap, sync::Arc};

use futures::{StreamExt, stream};
use serde_json::Value;

use super::{call::Call, prune::Survey};
use crate::{
    cluster::{Address, Answer, Collection, Listing, Session},
    identity::Subresource,
    object::applier,
    plan::Item,
};

/// For fewer objects, GETs in parallel are as quick as counting and listing.
const FEWEST_FOR_A_LIST: usize = 8;
/// An object costs a tenth as much in a list as in a GET, so this much waste still pays.
const MOST_LISTED_PER_WANTED: usize = 4;
/// A list is held whole, where GETs hold a few objects at a time. One that turns out heavier than
/// this, as among Helm's release Secrets, is given up on.
const BYTES_PER_WANTED: usize = 16 << 10;
const SPARE_BYTES: usize = 4 << 20;

/// The reads of one wave.
pub struct Reads<'a> {
    session: &'a Session,
    /// Whole collections.
    listings: HashMap<Collection, Listing>,
    /// The set's members, as prune has listed them anyway.
    survey: Option<&'a Survey>,
}

impl<'a> Reads<'a> {
    pub async fn prepare(call: &'a Call, items: &[Arc<Item>], survey: Option<&'a Survey>) -> Self {
        let mut wanted: HashMap<&Collection, usize> = HashMap::new();
        for item in items.iter().filter(|_| items.len() >= FEWEST_FOR_A_LIST) {
            let Ok(address) = &item.address else { continue };
            let manager = applier(&call.manager, address.subresource.as_str());
            let unread =
                call.engine
                    .proofs
                    .is_proven_at(address, &manager, &item.observed_resource_version);
            if !unread && surveyed(survey, address).is_none() {
                *wanted.entry(&address.collection).or_default() += 1;
            }
        }
        let lists = wanted
            .into_iter()
            .filter(|&(_, count)| count >= FEWEST_FOR_A_LIST);
        let lists: Vec<_> = lists
            .map(|(collection, count)| list_if_worthwhile(&call.session, collection, count))
            .collect();
        let listings: Vec<_> = stream::iter(lists)
            .buffer_unordered(call.engine.concurrency)
            .collect()
            .await;
        let listings = listings
            .into_iter()
            .flatten()
            .map(|listing| (listing.collection().clone(), listing))
            .collect();
        Self {
            session: &call.session,
            listings,
            survey,
        }
    }

    /// The object itself, also for an address with a subresource.
    pub async fn live(&self, address: &Address) -> Answer<Option<Value>> {
        match self
            .listings
            .get(&address.collection)
            .or_else(|| surveyed(self.survey, address))
        {
            Some(listing) => listing.get(&address.name),
            None => self.session.get(&address.object()).await,
        }
    }
}

/// The survey predates this call's writes, so it cannot serve a subresource, which follows its object.
fn surveyed<'a>(survey: Option<&'a Survey>, address: &Address) -> Option<&'a Listing> {
    let listing = survey
        .filter(|_| address.subresource == Subresource::None)?
        .members_in(&address.collection)?;
    listing.has(&address.name).then_some(listing)
}

/// Whatever stops a list, a missing right above all, leaves the objects to be read one by one.
async fn list_if_worthwhile(
    session: &Session,
    collection: &Collection,
    wanted: usize,
) -> Option<Listing> {
    let size = session.count(collection).await.ok()??;
    if size > wanted * MOST_LISTED_PER_WANTED {
        return None;
    }
    session
        .list(collection, "", SPARE_BYTES + wanted * BYTES_PER_WANTED)
        .await
        .ok()
}
