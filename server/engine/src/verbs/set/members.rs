//! Opening a set: its turn, its parent, its owner and its members.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use applyd_api::v1::ApplyError;
use applyd_decide::address::{Address, Collection};
use applyd_decide::applyset::{ApplySet, Inventory};
use applyd_decide::error::Detail;
use applyd_decide::lease::Lease;
use applyd_decide::live::Live;
use applyd_decide::owner::OwnerState;
use applyd_decide::prune::identities_needed_by;
use applyd_decide::tenure::{Tenure, Whereabouts, overtaken};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::fence_off::FenceOff;
use crate::cluster::{Listing, Poll, Session};
use crate::verbs::context::Context;
use crate::verbs::fence::Fence;
use crate::verbs::owner;
use crate::verbs::race::retry_lost_races;
use crate::verbs::turns::Turn;

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// What a call brings to a set.
pub struct Opening<'a> {
    pub context: &'a Context,
    pub set: &'a ApplySet,
    pub wanted: Whereabouts,
    /// The objects that it names.
    pub named: Vec<&'a Address>,
    /// It applies none, so it may be the clean-up after its owner.
    pub is_empty: bool,
    pub dry_run: bool,
    /// If it is a previous set, the fence of the present one.
    pub successor: Option<Arc<Fence>>,
}

/// The set as it was before the call wrote to any member. Its lists also serve
/// as the call's reads.
pub struct Members {
    pub fence: Arc<Fence>,
    /// The owner is going, or cannot be shown to stay.
    pub is_finalizing: bool,
    listings: BTreeMap<Collection, Listing>,
    /// Why some recorded members could not be listed. The apply goes ahead, and
    /// the prune does not.
    unlisted: Option<ApplyError>,
    turn: Arc<Mutex<Option<Turn>>>,
}

impl Members {
    pub fn in_collection(&self, collection: &Collection) -> Option<&Listing> {
        self.listings.get(collection)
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
            unlisted: self.unlisted.clone(),
            turn: Arc::clone(&self.turn),
        })
    }

    /// Every list, unless one could not be had.
    pub fn listings(&self) -> Result<impl Iterator<Item = &Listing>, ApplyError> {
        match &self.unlisted {
            Some(error) => Err(error.clone()),
            None => Ok(self.listings.values()),
        }
    }
}

impl Opening<'_> {
    /// None if the set is to be left as it is, because its owner has let it go.
    pub async fn open(self) -> Result<Option<Members>, ApplyError> {
        let session = &self.context.session;
        let mut turn = None;
        if !self.dry_run {
            turn = Some(
                self.context
                    .turns
                    .take(self.set.id(), session.deadline())
                    .await?,
            );
        }

        let mut tenure = self.read_parent().await?;
        let mut is_finalizing = false;
        if let Some(owner) = self.set.owner()
            && self.is_empty
            && tenure.exists()
        {
            let mut state = owner::read(session, owner).await?;
            is_finalizing = state != OwnerState::Alive;

            // An orphaning shows first on the owner, and then on the parent.
            if is_finalizing {
                tenure = self.read_parent().await?;
                tenure.begin_finalizing();
            }
            if is_finalizing && tenure.has_another_owner() {
                state = owner::read(session, owner).await?;
            }
            if let Some(reason) = tenure.reason_to_leave(state) {
                tracing::info!(owner = %owner.name, reason, "left a set as it is");
                return Ok(None);
            }
        }
        if let Some(owner) = tenure.owner_to_check() {
            let state = owner::read(session, owner).await?;
            tenure.check_owner(state)?;
        }

        let recorded = self.set.read(tenure.parent())?;
        let inventory = tenure.inventory().clone();
        let mut members = Members {
            fence: Arc::new(Fence::new(session, tenure, self.successor.clone())),
            is_finalizing,
            listings: BTreeMap::new(),
            unlisted: None,
            turn: Arc::new(Mutex::new(turn)),
        };
        self.list(&mut members, &inventory, &recorded).await?;

        if !self.dry_run && self.fence_off_late_deletes(&members).await? {
            self.list(&mut members, &inventory, &recorded).await?;
        }
        Ok(Some(members))
    }

    /// Waits while a call from another sidecar has the lease.
    async fn read_parent(&self) -> Result<Tenure, ApplyError> {
        let session = &self.context.session;
        let look = |(seen, since): (Lease, Instant)| async move {
            let parent = session.get(self.set.parent()).await;
            let parent = parent.map_err(|refusal| refusal.to_error().about("prune"))?;

            let lease = Lease::of(parent.as_ref());
            let since = if lease == seen { since } else { Instant::now() };
            if !self.dry_run && lease.is_held(session.now(), since.elapsed()) {
                return Ok(ControlFlow::Continue((lease, since)));
            }
            Ok::<_, ApplyError>(ControlFlow::Break(parent))
        };
        let poll = Poll::every(FIRST_PAUSE, session.deadline()).backing_off_to(LONGEST_PAUSE);
        let free = poll.run((Lease::default(), Instant::now()), look).await?;
        let parent = free.break_value().ok_or_else(overtaken)?;

        let holder = format!("{:016x}", fastrand::u64(..));
        let mut tenure = Tenure::new(self.set, parent, self.wanted.clone(), holder)?;
        if tenure.needs_copy(self.is_empty) {
            match session.get(self.set.copy()).await {
                Ok(Some(copy)) => tenure.recover(&copy)?,
                Err(refusal) if refusal.code != 403 => return Err(refusal.into()),
                _ => {}
            }
        }
        Ok(tenure)
    }

    /// Makes sure that no delete of an earlier call can hit a member that this
    /// one needs. Says whether that took a write.
    async fn fence_off_late_deletes(&self, members: &Members) -> Result<bool, ApplyError> {
        let threatened = self.threatened(members).await?;

        for (address, live) in &threatened {
            let mut write = FenceOff {
                session: &self.context.session,
                fence: &members.fence,
                address,
                live: Some(live.clone()),
            };
            retry_lost_races(&mut write).await?;
            members.fence.tenure().await.withdraw(live);
        }
        Ok(!threatened.is_empty())
    }

    async fn threatened(&self, members: &Members) -> Result<Vec<(Address, Live)>, ApplyError> {
        let mut tenure = members.fence.tenure().await;
        if !tenure.has_announcements() {
            return Ok(Vec::new());
        }

        let mut announced = Vec::new();
        for listing in members.listings.values() {
            for name in listing.names() {
                if let Some(live) = listing.get(name)?
                    && (tenure.is_announced(&live) || tenure.was_refused(&live))
                {
                    announced.push((listing.collection().address(name), live));
                }
            }
        }
        if members.unlisted.is_none() {
            tenure.withdraw_all_but(announced.iter().map(|(_, live)| live));
        }

        let needed = identities_needed_by(&self.named);
        announced.retain(|(address, live)| {
            tenure.is_announced(live) && needed.contains(&address.to_name().identity())
        });
        Ok(announced)
    }

    async fn list(
        &self,
        members: &mut Members,
        inventory: &Inventory,
        recorded: &Inventory,
    ) -> Result<(), ApplyError> {
        members.listings.clear();
        members.unlisted = None;

        let (session, selector) = (&self.context.session, &self.set.selector());
        let list = |collection: Collection| async move {
            let listing = session.list(&collection, selector, usize::MAX).await;
            (collection, listing)
        };
        let lists = stream::iter(self.collections(members, inventory).await).map(list);
        let lists: Vec<_> = lists.buffered(self.context.concurrency).collect().await;

        for (collection, listing) in lists {
            let refusal = match listing {
                Ok(listing) => {
                    members.listings.insert(collection, listing);
                    continue;
                }
                Err(refusal) => refusal,
            };
            let kind = &collection.resource.kind.name;
            let error = refusal
                .to_error()
                .about(format!("prune cannot list {kind} objects"));

            // Recorded, a place that we may not list would block every later prune.
            if !self.set.covers(recorded, &collection) {
                return Err(error);
            }
            members.unlisted.get_or_insert(error);
        }
        Ok(())
    }

    /// Every place where a member may be. A kind that the cluster no longer
    /// serves has none.
    async fn collections(&self, members: &mut Members, inventory: &Inventory) -> Vec<Collection> {
        let mut known = HashMap::new();
        for address in &self.named {
            known.insert(address.kind().group_kind(), &address.collection.resource);
        }

        let mut namespaces = inventory.namespaces.clone();
        namespaces.insert(self.set.namespace().to_owned());

        let mut collections = Vec::new();
        for (group, kind) in &inventory.kinds {
            let resource = match known.get(&(group.as_str(), kind.as_str())) {
                Some(&resource) => Ok(Some(Arc::clone(resource))),
                None => self.context.session.preferred_resource((group, kind)).await,
            };

            match resource {
                Ok(Some(resource)) => {
                    let collection = |it: &String| Collection::new(Arc::clone(&resource), it);
                    collections.extend(namespaces.iter().map(collection));
                }
                Ok(None) => {}
                Err(refusal) => {
                    let subject = format!("prune cannot look for {kind} objects");
                    members.unlisted = Some(refusal.to_error().about(subject));
                }
            }
        }

        // A cluster-scoped kind is the same collection for every namespace.
        collections.dedup();
        collections
    }
}
