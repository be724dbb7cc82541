//! A set that a call has opened.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_decide::address::{Address, Collection};
use parking_lot::Mutex;

use super::leftovers::Found;
use crate::cluster::{Listing, Session};
use crate::memory::Census;
use crate::verbs::context::Context;
use crate::verbs::fence::Fence;
use crate::verbs::turns::Turn;

/// The set as it was before the call wrote to any member. Its lists also serve
/// as the call's reads.
pub struct Members {
    pub fence: Arc<Fence>,
    /// The owner is going, or cannot be shown to stay.
    pub is_finalizing: bool,
    pub(super) listings: BTreeMap<Collection, Listing>,
    /// The collections whose list is the Watch's copy, or is known to have
    /// nothing beside what the call names.
    pub(super) recalled: HashSet<Collection>,
    /// What the call names, if that may be all that the lists had.
    pub(super) named: Vec<Address>,
    /// Why some recorded members could not be listed. The apply goes ahead, and
    /// the prune does not.
    pub(super) unlisted: Option<ApplyError>,
    /// Set if the call has looked for what a former operator has left.
    pub(super) leftovers: Option<Arc<Found>>,
    pub(super) turn: Arc<Mutex<Option<Turn>>>,
}

impl Members {
    /// A list that the API server has just given.
    pub fn in_collection(&self, collection: &Collection) -> Option<&Listing> {
        self.listings
            .get(collection)
            .filter(|_| !self.recalled.contains(collection))
    }

    /// Whether all are.
    pub fn is_listed(&self) -> bool {
        self.recalled.is_empty()
    }

    /// Leaves what spares the next call its lists. `is_complete` says that this
    /// one has succeeded.
    pub async fn close(self, context: &Context, is_complete: bool) {
        let is_counted = is_complete
            && self.is_listed()
            && self.has_only_named()
            && self.fence.is_closed().await;
        let tenure = self.fence.tenure().await;

        if let Some(visit) = &context.visit {
            visit.note_parent(tenure.set().parent(), tenure.parent(), is_complete);
        }
        if let (Some(parent), true) = (tenure.parent(), is_counted)
            && let Some(census) =
                Census::new(tenure.set().id(), parent, &Vec::from_iter(&self.named))
        {
            context.memory.record_census(census);
        }
    }

    fn has_only_named(&self) -> bool {
        let is_named = |collection: &Collection, name: &str| {
            let mut named = self.named.iter();
            named.any(|it| it.collection == *collection && it.name == name)
        };
        let mut listings = self.listings.iter();

        !self.named.is_empty()
            && self.unlisted.is_none()
            && listings.all(|(collection, it)| it.names().all(|it| is_named(collection, it)))
    }

    /// Lets other calls in while this one waits. If one of them writes, this
    /// one can no longer prune.
    pub async fn step_aside(&self) -> Result<(), ApplyError> {
        self.fence.release(None).await?;
        self.turn.lock().take();
        Ok(())
    }

    /// The same set, with the members that this call has added.
    pub async fn listed_again(&self, session: &Session) -> Result<Self, ApplyError> {
        let selector = self.fence.tenure().await.set().selector();

        let mut listings = BTreeMap::new();
        for collection in self.listings.keys() {
            let listing = session.list(collection, &selector, usize::MAX).await?;
            listings.insert(collection.clone(), listing);
        }

        Ok(Self {
            fence: Arc::clone(&self.fence),
            is_finalizing: self.is_finalizing,
            listings,
            recalled: HashSet::new(),
            named: Vec::new(),
            unlisted: self.unlisted.clone(),
            leftovers: self.leftovers.clone(),
            turn: Arc::clone(&self.turn),
        })
    }

    /// Every list, unless one could not be had.
    pub fn listings(&self) -> Result<impl Iterator<Item = &Listing>, ApplyError> {
        match &self.unlisted {
            Some(error) => Err(error.clone()),
            None => Ok(self.listings_so_far()),
        }
    }

    pub(super) fn listings_so_far(&self) -> impl Iterator<Item = &Listing> {
        let leftovers = self.leftovers.iter().flat_map(|it| &it.listings);
        self.listings.values().chain(leftovers)
    }

    /// Whether the set is yet to be done with its `take_over`.
    pub fn is_taking_over(&self) -> bool {
        self.leftovers.is_some()
    }

    /// Has the parent say that it is done, so that no later call looks again.
    pub async fn note_taken_over(&self) {
        if let Some(found) = &self.leftovers {
            self.fence.tenure().await.note_taken_over(&found.mark);
        }
    }

    /// About the call as a whole.
    pub fn warnings(&self) -> &[String] {
        self.leftovers.as_ref().map_or(&[], |it| &it.warnings)
    }
}
