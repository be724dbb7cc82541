//! Reading many live objects with few requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyd_decide::address::{Address, Collection};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::managers::applier;
use applyd_decide::request::ApplyOptions;
use futures::{StreamExt, stream};

use crate::cluster::{Answer, Listing, Session, Sight, is_version};
use crate::memory::Proof;
use crate::verbs::context::Context;
use crate::verbs::held::parse_held;
use crate::verbs::set::Members;
use crate::watch::Visit;

/// For fewer objects, GETs in parallel are as quick as counting and listing.
const FEWEST_FOR_A_LIST: usize = 8;
/// An object costs a tenth as much in a list as in a GET, so this much waste
/// still pays.
const MOST_LISTED_PER_WANTED: usize = 4;
/// A list is held whole, where GETs hold a few objects at a time. One that
/// turns out heavier than this, as among Helm's release Secrets, is given up on.
const BYTES_PER_WANTED: usize = 16 << 10;
const SPARE_BYTES: usize = 4 << 20;

/// One read of one object.
pub struct Reading {
    pub sight: Sight,
    /// It is the Watch's copy.
    pub is_held: bool,
}

/// The reads of one wave.
pub struct Reads<'a> {
    session: &'a Session,
    /// Whole collections.
    listings: Arc<BTreeMap<Collection, Listing>>,
    /// Prune has listed these anyway.
    members: Option<&'a Members>,
    visit: Option<&'a Visit>,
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
            members,
            visit: context.visit.as_deref(),
            ..Self::direct(&context.session)
        };
        if items.len() < FEWEST_FOR_A_LIST {
            return reads;
        }

        let mut wanted: BTreeMap<Collection, usize> = BTreeMap::new();
        for item in items {
            let Ok(address) = &item.address else { continue };
            let manager = applier(&options.manager, address.subresource);
            let observed = &item.observed_resource_version;

            let proof = context.memory.proof(address, &manager);
            let is_proven = proof.is_some_and(|it| it.resource_version == *observed);
            let is_held = reads
                .visit
                .is_some_and(|it| it.held_item(options, item).is_some());

            if !is_proven && !is_held && reads.listing_of(address).is_none() {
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

    /// Each is a GET.
    pub fn direct(session: &'a Session) -> Self {
        Self {
            session,
            listings: Arc::default(),
            members: None,
            visit: None,
            only: None,
        }
    }

    /// For one object that has just been read.
    pub fn of_one(session: &'a Session, live: Option<&'a Live>) -> Self {
        Self {
            only: Some(live),
            ..Self::direct(session)
        }
    }

    /// The Watch's copy, if it has one. It is not parsed if `proof` is of it.
    pub async fn held(
        &self,
        call: &ApplyOptions,
        item: &Item,
        proof: Option<&Proof>,
    ) -> Answer<Option<Reading>> {
        let (Some(seen), Ok(address)) = (
            self.visit.and_then(|it| it.held_item(call, item)),
            &item.address,
        ) else {
            return Ok(None);
        };

        let sight = match (&seen, proof) {
            (Some(seen), Some(proof)) if proof.is_of(&seen.uid, &seen.revision.to_string()) => {
                Sight::Known
            }
            _ => Sight::Other(parse_held(self.session, address, seen.as_ref()).await?),
        };
        Ok(Some(Reading {
            sight,
            is_held: true,
        }))
    }

    /// The object itself, also for an address with a subresource. It is never
    /// the Watch's copy.
    pub async fn live(&self, address: &Address) -> Answer<Option<Live>> {
        Ok(self.unless(address, None).await?.into_live())
    }

    /// The same, but it is not parsed if `proof` is of it.
    pub async fn unless(&self, address: &Address, proof: Option<&Proof>) -> Answer<Sight> {
        if let Some(live) = self.only {
            return Ok(Sight::Other(live.cloned()));
        }

        let known = proof.map(|it| (it.uid.as_str(), it.resource_version.as_str()));
        let Some(listing) = self.listing_of(address) else {
            return self.session.get_unless(&address.object(), known).await;
        };

        Ok(match listing.text(&address.name) {
            Some(text) if is_version(text, known)? => Sight::Known,
            Some(text) => Sight::Other(Some(
                self.session.parse_counted(address.kind(), text).await?,
            )),
            None => Sight::Other(None),
        })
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
