//! Reading many live objects with few requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyd_decide::address::{Address, Collection};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::managers::applier;
use applyd_decide::request::ApplyOptions;
use futures::{StreamExt, stream};

use crate::cluster::{Answer, Listing, Session};
use crate::verbs::context::Context;
use crate::verbs::set::Members;

/// For fewer objects, GETs in parallel are as quick as counting and listing.
const FEWEST_FOR_A_LIST: usize = 8;
/// An object costs a tenth as much in a list as in a GET, so this much waste
/// still pays.
const MOST_LISTED_PER_WANTED: usize = 4;
/// A list is held whole, where GETs hold a few objects at a time. One that
/// turns out heavier than this, as among Helm's release Secrets, is given up on.
const BYTES_PER_WANTED: usize = 16 << 10;
const SPARE_BYTES: usize = 4 << 20;

/// The reads of one wave.
pub struct Reads<'a> {
    session: &'a Session,
    /// Whole collections.
    listings: Arc<BTreeMap<Collection, Listing>>,
    /// Prune has listed these anyway.
    members: Option<&'a Members>,
    /// The answer to any read.
    only: Option<Option<&'a Live>>,
}

impl<'a> Reads<'a> {
    pub async fn prepare(
        context: &'a Context,
        options: &ApplyOptions,
        items: &[Arc<Item>],
        members: Option<&'a Members>,
    ) -> Self {
        let mut reads = Self {
            session: &context.session,
            listings: Arc::default(),
            members,
            only: None,
        };
        if items.len() < FEWEST_FOR_A_LIST {
            return reads;
        }

        let mut wanted: BTreeMap<Collection, usize> = BTreeMap::new();
        for item in items {
            let Ok(address) = &item.address else { continue };
            let manager = applier(&options.manager, address.subresource);
            let observed = &item.observed_resource_version;

            let is_proven = context.memory.is_proven_at(address, &manager, observed);
            if !is_proven && reads.listing_of(address).is_none() {
                *wanted.entry(address.collection.clone()).or_default() += 1;
            }
        }
        wanted.retain(|_, count| *count >= FEWEST_FOR_A_LIST);

        let listings: Vec<_> = stream::iter(wanted)
            .map(|(collection, count)| list_if_worthwhile(&context.session, collection, count))
            .buffer_unordered(context.concurrency)
            .collect()
            .await;
        let listings = listings.into_iter().flatten();
        let listings = listings.map(|listing| (listing.collection().clone(), listing));
        reads.listings = Arc::new(listings.collect());
        reads
    }

    /// The same reads, counted as part of the work that `session` is for.
    pub fn through<'b>(&'b self, session: &'b Session) -> Reads<'b> {
        Reads {
            session,
            listings: Arc::clone(&self.listings),
            ..*self
        }
    }

    /// For one object that has just been read.
    pub fn of_one(session: &'a Session, live: Option<&'a Live>) -> Self {
        Self {
            session,
            listings: Arc::default(),
            members: None,
            only: Some(live),
        }
    }

    /// The object itself, also for an address with a subresource.
    pub async fn live(&self, address: &Address) -> Answer<Option<Live>> {
        if let Some(live) = self.only {
            return Ok(live.cloned());
        }

        match self.listing_of(address) {
            Some(listing) => self.session.get_listed(listing, &address.name).await,
            None => self.session.get(&address.object()).await,
        }
    }

    fn listing_of(&self, address: &Address) -> Option<&Listing> {
        if let Some(listing) = self.listings.get(&address.collection) {
            return Some(listing);
        }

        // The members were listed before this call's writes, so they cannot
        // serve a subresource, which follows its object.
        let listing = self.members?.in_collection(&address.collection)?;
        (address.is_object() && listing.has(&address.name)).then_some(listing)
    }
}

/// Whatever stops a list, a missing right above all, leaves the objects to be
/// read one by one.
async fn list_if_worthwhile(
    session: &Session,
    collection: Collection,
    wanted: usize,
) -> Option<Listing> {
    let size = session.count(&collection).await.ok()??;
    if size > wanted * MOST_LISTED_PER_WANTED {
        return None;
    }

    // It must leave room for the work that it is to speed up.
    let most_bytes = SPARE_BYTES + wanted * BYTES_PER_WANTED;
    let most_bytes = most_bytes.min(session.share().account().free() / 2);
    session.list(&collection, "", most_bytes).await.ok()
}
