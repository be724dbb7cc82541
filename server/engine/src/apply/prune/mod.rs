//! Prune: deleting what earlier calls applied and this one does not.
//!
//! The inventory is widened before a new kind is applied, and narrowed only after its last member
//! is deleted. A crash at any step therefore leaves it too wide at worst, which the next call mends.

mod set;
mod sweep;

use std::{collections::HashMap, ops::Range, sync::Arc};

use applyd_api::v1::{ApplyError, Prune};
use futures::{StreamExt, stream};
use serde_json::Value;

pub use self::set::{ApplySet, PART_OF, set_label, set_of};
use self::set::{Inventory, PARENT_MANAGER};
use super::call::Call;
use crate::{
    cluster::{Answer, Collection, Listing, Resource, Write},
    failure::{Detail, contended, invalid},
    identity::{NAMESPACE, Subresource},
    object::Object,
    plan::Item,
    removal::ROUNDS,
};

/// The set as it was before the call wrote anything. Its lists also serve as the call's reads.
pub struct Survey {
    set: Arc<ApplySet>,
    options: Prune,
    /// Null if there is none.
    parent: Value,
    /// Where this call's members are.
    wanted: Inventory,
    members: HashMap<Collection, Listing>,
    /// Why some recorded members could not be listed. The apply goes ahead, and the prune does not.
    blind_spot: Option<ApplyError>,
}

impl Survey {
    pub async fn take(call: &Call, items: &[Item]) -> Result<Option<Self>, ApplyError> {
        let Some((set, options)) = call.set.clone().zip(call.prune.clone()) else {
            return Ok(None);
        };
        let is_object =
            |item: &Item| item.options.subresource == Subresource::None && !call.is_owner(item);
        if !items.iter().any(is_object) && !options.allow_empty {
            return Err(invalid(
                "the call has no objects, so prune would delete the whole set; that needs allow_empty",
            ));
        }
        let parent = call
            .session
            .get(&set.parent)
            .await
            .map_err(|refusal| refusal.to_error().about("prune"))?;
        let parent = parent.unwrap_or_default();
        let recorded = set.read(&parent)?;

        let mut wanted = Inventory::default();
        let mut resources = HashMap::new();
        for item in items.iter().filter(|item| call.is_member(item)) {
            let Ok(address) = &item.address else { continue };
            set.include(&mut wanted, &item.name);
            resources.insert(address.kind().group_kind(), &address.collection.resource);
        }
        let mut survey = Self {
            set,
            options,
            parent,
            wanted,
            members: HashMap::new(),
            blind_spot: None,
        };
        let collections = survey.collections(call, &recorded, &resources).await;
        survey.list_members(call, &recorded, collections).await?;
        Ok(Some(survey))
    }

    pub fn members_in(&self, collection: &Collection) -> Option<&Listing> {
        self.members.get(collection)
    }

    /// A parent in a namespace that the call itself creates has to wait for that.
    pub fn waves_before_parent(&self, items: &[Arc<Item>], waves: &[Range<usize>]) -> usize {
        let is_home = |item: &&Arc<Item>| {
            item.name.kind.group_kind() == NAMESPACE && item.name.name == self.set.namespace()
        };
        let home = items.iter().find(is_home).filter(|_| self.parent.is_null());
        home.map_or(0, |home| {
            waves.partition_point(|wave| wave.start <= home.position)
        })
    }

    pub async fn record_new_kinds(&mut self, call: &Call) -> Result<(), ApplyError> {
        for _ in 0..ROUNDS {
            let widened = self.set.read(&self.parent)?.union(&self.wanted);
            if call.dry_run || widened.kinds.is_empty() {
                return Ok(());
            }
            let reread = match self.record(call, &widened).await {
                Err(refusal) if refusal.is_stale() => call.session.get(&self.set.parent).await,
                recorded => {
                    return recorded
                        .map_err(|refusal| refusal.to_error().about(self.set.parent.to_name()));
                }
            };
            self.parent = reread?.unwrap_or_default();
        }
        Err(contended().about(self.set.parent.to_name()))
    }

    /// Writes the inventory if it differs, on condition that the parent is as it was last seen.
    async fn record(&mut self, call: &Call, inventory: &Inventory) -> Answer<()> {
        if self.set.is_recorded(&self.parent, inventory) {
            return Ok(());
        }
        let mut manifest = self.set.manifest(inventory);
        let version = if self.parent.is_null() {
            "1"
        } else {
            self.parent.resource_version()
        };
        manifest.set_metadata("resourceVersion", version);
        let write = Write {
            manager: PARENT_MANAGER,
            dry_run: false,
        };
        self.parent = call
            .session
            .apply(&self.set.parent, &manifest, write, true)
            .await?
            .object;
        tracing::info!(object = %self.set.parent.to_name(), manager = PARENT_MANAGER, "wrote a set's inventory");
        Ok(())
    }

    /// Every place where a member may be. A kind that the cluster no longer serves has none.
    async fn collections(
        &mut self,
        call: &Call,
        recorded: &Inventory,
        known: &HashMap<(&str, &str), &Arc<Resource>>,
    ) -> Vec<Collection> {
        let Inventory {
            kinds,
            mut namespaces,
        } = recorded.union(&self.wanted);
        namespaces.insert(self.set.namespace().to_owned());
        let mut collections = Vec::new();
        for (group, kind) in &kinds {
            let resource = match known.get(&(group.as_str(), kind.as_str())) {
                Some(&resource) => Some(Arc::clone(resource)),
                None => call
                    .session
                    .preferred_resource((group, kind))
                    .await
                    .unwrap_or_else(|refusal| {
                        self.blind_spot = Some(
                            refusal
                                .to_error()
                                .about(format!("prune cannot look for {kind} objects")),
                        );
                        None
                    }),
            };
            collections.extend(resource.iter().flat_map(|it| {
                namespaces
                    .iter()
                    .map(|ns| Collection::new(Arc::clone(it), ns))
            }));
        }
        collections.dedup();
        collections
    }

    async fn list_members(
        &mut self,
        call: &Call,
        recorded: &Inventory,
        collections: Vec<Collection>,
    ) -> Result<(), ApplyError> {
        let selector = &format!("{PART_OF}={}", self.set.id);
        let lists = stream::iter(collections).map(|collection| async move {
            let listing = call.session.list(&collection, selector, usize::MAX).await;
            (collection, listing)
        });
        let lists: Vec<_> = lists.buffered(call.engine.concurrency).collect().await;
        for (collection, listing) in lists {
            let refusal = match listing {
                Ok(listing) => {
                    self.members.insert(collection, listing);
                    continue;
                }
                Err(refusal) => refusal,
            };
            let kind = &collection.resource.kind;
            let error = refusal
                .to_error()
                .about(format!("prune cannot list {} objects", kind.name));
            let is_recorded = recorded
                .kinds
                .contains(&(kind.group.clone(), kind.name.clone()))
                && (["", self.set.namespace()].contains(&collection.namespace.as_str())
                    || recorded.namespaces.contains(&collection.namespace));
            // Recorded, a place that we may not list would block every later prune.
            if !is_recorded {
                return Err(error);
            }
            self.blind_spot.get_or_insert(error);
        }
        Ok(())
    }
}
