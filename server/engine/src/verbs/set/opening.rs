//! Opening a set: its turn, its parent, its owner and its members.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use applyd_api::v1::ApplyError;
use applyd_decide::address::{Address, Collection};
use applyd_decide::applyset::{ApplySet, Inventory};
use applyd_decide::error::Detail;
use applyd_decide::lease::Lease;
use applyd_decide::leftover_search::Search;
use applyd_decide::live::Live;
use applyd_decide::owner::OwnerState;
use applyd_decide::prune::identities_needed_by;
use applyd_decide::tenure::{Tenure, Whereabouts, overtaken};
use applyd_decide::watch::Selection;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::fence_off::FenceOff;
use super::leftovers;
use super::members::Members;
use crate::cluster::{Listing, Poll};
use crate::memory::Census;
use crate::verbs::context::Context;
use crate::verbs::fence::Fence;
use crate::verbs::held::parse_held;
use crate::verbs::owner;
use crate::verbs::race::retry_lost_races;
use crate::watch::Visit;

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
    /// A Watch or an earlier call may stand in for the API server.
    pub may_skip_lists: bool,
    /// If it is a previous set, the fence of the present one.
    pub successor: Option<Arc<Fence>>,
    /// For a call with `take_over`.
    pub search: Option<Search>,
    /// For Finalize, where the owner's note says that members are.
    pub noted: Option<Inventory>,
}

impl Opening<'_> {
    /// None if the set is to be left as it is, because its owner has let it go.
    pub async fn open(mut self) -> Result<Option<Members>, ApplyError> {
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

        let mut tenure = match self.held_parent().await {
            Some(tenure) => tenure,
            None => self.read_parent().await?,
        };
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

        // No watch by label shows what is yet to be taken over.
        self.search.take_if(|it| tenure.is_taken_over(&it.mark));
        if let (Some(visit), Some(_)) = (self.visit(), &self.search) {
            visit.stop_answering();
        }

        let recorded = self.set.read(tenure.parent())?;
        let inventory = tenure.inventory().clone();
        let is_counted = self.is_counted(&tenure);
        let is_small = self.may_skip_lists && self.named.len() <= Census::MOST_NAMED;
        let mut members = Members {
            fence: Arc::new(Fence::new(session, tenure, self.successor.clone())),
            is_finalizing,
            listings: BTreeMap::new(),
            recalled: HashSet::new(),
            named: self
                .named
                .iter()
                .filter(|_| is_small)
                .map(|&it| it.clone())
                .collect(),
            unlisted: None,
            leftovers: None,
            turn: Arc::new(Mutex::new(turn)),
        };
        self.list(&mut members, &inventory, &recorded, is_counted)
            .await?;

        if !self.dry_run && self.fence_off_late_deletes(&members).await? {
            self.list(&mut members, &inventory, &recorded, false)
                .await?;
        }
        Ok(Some(members))
    }

    /// The call's visit, if that is for this set.
    fn visit(&self) -> Option<&Visit> {
        self.context
            .visit
            .as_deref()
            .filter(|_| self.may_skip_lists)
    }

    /// The parent as the Watch holds it, if the set is at rest. Otherwise nothing
    /// of the set is taken from the Watch.
    async fn held_parent(&self) -> Option<Tenure> {
        let visit = self.visit()?;
        let tenure = async {
            let seen = visit
                .held_parent(self.set.parent())
                .filter(|_| !self.is_empty)?;
            let parent = parse_held(&self.context.session, self.set.parent(), seen.as_ref());
            let tenure = self.tenure(parent.await.ok()?).ok()?;

            let has_no_copy =
                || matches!(visit.held(self.set.copy(), Selection::Parents), Some(None));
            let is_plain = tenure.is_at_rest() && tenure.owner_to_check().is_none();
            (is_plain && (!tenure.needs_copy(false) || has_no_copy())).then_some(tenure)
        };

        let tenure = tenure.await;
        if tenure.is_none() {
            visit.stop_answering();
        }
        tenure
    }

    /// Whether the set is known to have no members but those that the call names.
    fn is_counted(&self, tenure: &Tenure) -> bool {
        let census = tenure
            .parent()
            .and_then(|it| Census::new(self.set.id(), it, &self.named));
        self.may_skip_lists && census.is_some_and(|it| self.context.memory.has_census(it))
    }

    fn tenure(&self, parent: Option<Live>) -> Result<Tenure, ApplyError> {
        let holder = format!("{:016x}", fastrand::u64(..));
        Tenure::new(self.set, parent, self.wanted.clone(), holder)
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

        let mut tenure = self.tenure(parent)?;
        if tenure.needs_copy(self.is_empty) {
            match session.get(self.set.copy()).await {
                Ok(Some(copy)) => tenure.recover(&copy)?,
                Err(refusal) if refusal.code != 403 => return Err(refusal.into()),
                _ => {}
            }
        }
        if let Some(noted) = &self.noted {
            tenure.fall_back_on(noted);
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
        for listing in members.listings_so_far().collect::<Vec<_>>() {
            for name in listing.names() {
                if let Some(live) = listing.get(name)?
                    && (tenure.is_announced(&live) || tenure.was_refused(&live))
                {
                    announced.push((listing.collection().address(name), live));
                }
            }
        }
        if members.unlisted.is_none() && members.recalled.is_empty() {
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
        is_counted: bool,
    ) -> Result<(), ApplyError> {
        members.listings.clear();
        members.unlisted = None;

        let (session, selector) = (&self.context.session, &self.set.selector());
        let list = |collection: Collection| async move {
            let listing = session.list(&collection, selector, usize::MAX).await;
            (collection, listing)
        };
        let mut to_list = Vec::new();
        for collection in self.collections(members, inventory).await {
            let held = self.visit().and_then(|it| it.held_members(&collection));
            let Some(items) = held.or_else(|| is_counted.then(BTreeMap::new)) else {
                to_list.push(collection);
                continue;
            };

            let listing = Listing::of(session.share(), &collection, items);
            members.recalled.insert(collection.clone());
            members.listings.insert(collection, listing);
        }

        let lists = stream::iter(to_list).map(list);
        let lists: Vec<_> = lists.buffered(self.context.concurrency).collect().await;

        for (collection, listing) in lists {
            let refusal = match listing {
                Ok(listing) => {
                    if let Some(visit) = self.visit() {
                        visit.note_listing(&listing);
                    }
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

        if let Some(search) = &self.search {
            let mut tenure = members.fence.tenure().await;
            let found = leftovers::find(session, search, tenure.parent()).await?;

            tenure.note_cutoff(found.cutoff.clone());
            members.leftovers = Some(Arc::new(found));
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
            let named = known
                .get(&(group.as_str(), kind.as_str()))
                .map(|&it| Arc::clone(it));
            let resource = match named.or_else(|| self.visit()?.resource((group, kind))) {
                Some(resource) => Ok(Some(resource)),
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
