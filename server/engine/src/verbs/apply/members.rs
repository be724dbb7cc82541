//! A set in the cluster: its members, and the inventory in its parent.
//!
//! The inventory is widened before a new kind is applied, and narrowed only
//! after its last member is deleted. A crash at any step therefore leaves it
//! too wide at worst, which the next call mends.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_decide::address::Collection;
use applyd_decide::applyset::{ApplySet, Inventory, PARENT_MANAGER};
use applyd_decide::deletion::Deletion;
use applyd_decide::error::Detail;
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::prune;
use applyd_decide::request::{ApplyOptions, PruneOptions};
use applyd_decide::round::Round;
use futures::{StreamExt, stream};

use crate::cluster::{Answer, Listing};
use crate::verbs::context::Context;
use crate::verbs::race::{GuardedWrite, retry_lost_races};
use crate::verbs::remove::{Removal, remove};

/// The set as it was before the call wrote anything. Its lists also serve as
/// the call's reads.
pub struct Members<'a> {
    context: &'a Context,
    pub options: &'a PruneOptions,
    parent: Option<Live>,
    /// Where this call's members are.
    wanted: Inventory,
    listings: BTreeMap<Collection, Listing>,
    /// Why some recorded members could not be listed. The apply goes ahead, and
    /// the prune does not.
    unlisted: Option<ApplyError>,
}

impl<'a> Members<'a> {
    pub async fn list(
        context: &'a Context,
        call: &ApplyOptions,
        options: &'a PruneOptions,
        items: &[Arc<Item>],
    ) -> Result<Self, ApplyError> {
        let wanted = prune::wanted(call, options, items)?;
        let parent = context.session.get(options.set.parent()).await;
        let parent = parent.map_err(|refusal| refusal.to_error().about("prune"))?;
        let recorded = options.set.read(parent.as_ref())?;

        let mut members = Self {
            context,
            options,
            parent,
            wanted,
            listings: BTreeMap::new(),
            unlisted: None,
        };
        let collections = members.collections(call, items, &recorded).await;
        members.list_each(collections, &recorded).await?;
        Ok(members)
    }

    pub fn in_collection(&self, collection: &Collection) -> Option<&Listing> {
        self.listings.get(collection)
    }

    /// Every list, unless one could not be had.
    pub fn listings(&self) -> Result<impl Iterator<Item = &Listing>, ApplyError> {
        match &self.unlisted {
            Some(error) => Err(error.clone()),
            None => Ok(self.listings.values()),
        }
    }

    pub fn waves_before_parent(&self, items: &[Arc<Item>], waves: &[Range<usize>]) -> usize {
        match self.parent {
            Some(_) => 0,
            None => prune::waves_before_parent(self.set(), items, waves),
        }
    }

    pub async fn record_new_kinds(&mut self) -> Result<(), ApplyError> {
        let widened = retry_lost_races(&mut Widen(self)).await;
        widened.map_err(|error| error.about(self.set().parent().to_name()))
    }

    /// Makes the parent say `inventory`, or deletes it for an empty one. If
    /// another call has written it meanwhile, it has to stay as it is.
    pub async fn narrow(
        &mut self,
        inventory: &Inventory,
        deletion: Deletion,
    ) -> Result<(), ApplyError> {
        let narrowed = match &self.parent {
            None => Ok(()),
            Some(parent) if inventory.is_empty() => self.remove_parent(parent, deletion).await,
            Some(_) => match self.record(inventory).await {
                Err(refusal) if !refusal.is_stale() => Err(refusal.into()),
                _ => Ok(()),
            },
        };

        narrowed.map_err(|error| error.about(self.set().parent().to_name()))
    }

    fn set(&self) -> &'a ApplySet {
        &self.options.set
    }

    async fn record(&mut self, inventory: &Inventory) -> Answer<()> {
        let Some(write) = self.set().record(self.parent.as_ref(), inventory) else {
            return Ok(());
        };
        self.parent = Some(self.context.session.apply(&write).await?.object.into());

        let object = self.set().parent().to_name();
        tracing::info!(%object, manager = PARENT_MANAGER, "wrote a set's inventory");
        Ok(())
    }

    async fn remove_parent(&self, parent: &Live, deletion: Deletion) -> Result<(), ApplyError> {
        let (session, address) = (&self.context.session, self.set().parent());
        let has_changed =
            |now: &Live| (now.resource_version() != parent.resource_version()).then_some(());

        if let Removal::Deleted(_) = remove(session, address, parent, deletion, has_changed).await?
        {
            tracing::info!(object = %address.to_name(), "deleted an empty set's inventory");
        }
        Ok(())
    }

    /// Every place where a member may be. A kind that the cluster no longer
    /// serves has none.
    async fn collections(
        &mut self,
        call: &ApplyOptions,
        items: &[Arc<Item>],
        recorded: &Inventory,
    ) -> Vec<Collection> {
        let mut known = HashMap::new();
        for item in items.iter().filter(|item| call.is_member(item)) {
            if let Ok(address) = &item.address {
                known.insert(address.kind().group_kind(), &address.collection.resource);
            }
        }

        let mut inventory = recorded.union(&self.wanted);
        inventory
            .namespaces
            .insert(self.set().namespace().to_owned());

        let mut collections = Vec::new();
        for (group, kind) in &inventory.kinds {
            let resource = match known.get(&(group.as_str(), kind.as_str())) {
                Some(&resource) => Ok(Some(Arc::clone(resource))),
                None => self.context.session.preferred_resource((group, kind)).await,
            };

            match resource {
                Ok(Some(resource)) => {
                    let namespaces = inventory.namespaces.iter();
                    collections.extend(namespaces.map(|it| Collection::new(resource.clone(), it)));
                }
                Ok(None) => {}
                Err(refusal) => {
                    let subject = format!("prune cannot look for {kind} objects");
                    self.unlisted = Some(refusal.to_error().about(subject));
                }
            }
        }

        // A cluster-scoped kind is the same collection for every namespace.
        collections.dedup();
        collections
    }

    async fn list_each(
        &mut self,
        collections: Vec<Collection>,
        recorded: &Inventory,
    ) -> Result<(), ApplyError> {
        let (session, selector) = (&self.context.session, &self.set().selector());
        let list = |collection: Collection| async move {
            let listing = session.list(&collection, selector, usize::MAX).await;
            (collection, listing)
        };
        let lists = stream::iter(collections).map(list);
        let lists: Vec<_> = lists.buffered(self.context.concurrency).collect().await;

        for (collection, listing) in lists {
            let refusal = match listing {
                Ok(listing) => {
                    self.listings.insert(collection, listing);
                    continue;
                }
                Err(refusal) => refusal,
            };
            let kind = &collection.resource.kind.name;
            let error = refusal
                .to_error()
                .about(format!("prune cannot list {kind} objects"));

            // Recorded, a place that we may not list would block every later prune.
            if !self.set().covers(recorded, &collection) {
                return Err(error);
            }
            self.unlisted.get_or_insert(error);
        }
        Ok(())
    }
}

/// Adds the call's kinds and namespaces to the inventory.
struct Widen<'a, 'b>(&'a mut Members<'b>);

impl GuardedWrite for Widen<'_, '_> {
    type Output = ();

    async fn attempt(&mut self, _: Round) -> Result<Option<()>, ApplyError> {
        let members = &mut *self.0;
        let recorded = members.set().read(members.parent.as_ref())?;
        let widened = recorded.union(&members.wanted);
        if widened.is_empty() {
            return Ok(Some(()));
        }

        match members.record(&widened).await {
            Ok(()) => Ok(Some(())),
            Err(refusal) if refusal.is_stale() => Ok(None),
            Err(refusal) => Err(refusal.into()),
        }
    }

    async fn read_again(&mut self) -> Result<(), ApplyError> {
        let members = &mut *self.0;
        members.parent = members.context.session.get(members.set().parent()).await?;
        Ok(())
    }
}
