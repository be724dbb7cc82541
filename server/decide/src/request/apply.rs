//! The options of one Apply.

use std::time::Duration;

use applyd_api::v1::{ApplyError, ApplyRequest, DiffDetail, Prune};

use super::defaults;
use crate::address::Resource;
use crate::applyset::ApplySet;
use crate::error::{Detail, invalid};
use crate::features;
use crate::identity::check_field_manager;
use crate::item::Item;
use crate::owner::Owner;

/// What holds for every object of an Apply. `ApplyRequest` says what each means.
#[derive(Debug)]
#[non_exhaustive]
pub struct ApplyOptions {
    /// The field manager's name.
    pub manager: String,
    /// For objects that name none.
    pub namespace: String,
    /// Becomes each member's controller.
    pub owner: Option<Owner>,
    /// Set only if it is enabled.
    pub prune: Option<PruneOptions>,
    /// The names and prefixes of former managers.
    pub migrate_from: Vec<String>,
    /// How long to wait for readiness.
    pub wait: Option<Duration>,
    /// How much the diffs hold.
    pub diff: DiffDetail,
    /// Conflicting fields are taken.
    pub force: bool,
    /// Nothing is written.
    pub dry_run: bool,
    /// Objects that belong to nobody are accepted.
    pub adopt: bool,
    /// A dry run of everything goes first.
    pub preflight: bool,
    /// Results hold the live objects.
    pub return_objects: bool,
    /// Nothing is answered from memory.
    pub always_send: bool,
    /// What others have added is reported.
    pub report_drift: bool,
}

/// The set that a call prunes, and how far that may go.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PruneOptions {
    /// The set of the call's owner, manager and set name.
    pub set: ApplySet,
    /// A call with no objects deletes them all.
    pub allow_empty: bool,
    /// Objects that bear data are deleted too.
    pub allow_data_loss: bool,
}

impl ApplyOptions {
    /// Reads all but the manifests. `default_namespace` is that of applyd's
    /// credentials.
    pub fn parse(request: ApplyRequest, default_namespace: &str) -> Result<Self, ApplyError> {
        // No `..`: a field that is added to the API cannot be overlooked.
        let ApplyRequest {
            manifests: _,
            field_manager: manager,
            force,
            dry_run,
            namespace,
            owner,
            adopt,
            migrate_from,
            prune,
            wait,
            preflight,
            return_objects,
            always_send,
            report_drift,
            diff,
            required_features,
            owner_generation,
        } = request;

        features::require(&required_features)?;
        check_field_manager(&manager)?;
        let owner = owner
            .map(|it| Owner::parse(it, owner_generation))
            .transpose();
        let owner = owner.map_err(|error| error.about("owner"))?;
        let prune = prune.filter(|prune| prune.enabled);

        if owner.is_none() {
            check_without_owner(prune.as_ref(), adopt)?;
        }
        if migrate_from
            .iter()
            .any(|it| it.trim_end_matches('*').is_empty())
        {
            return Err(invalid(
                "migrate_from takes managers' names or prefixes, such as \"kubectl*\"",
            ));
        }

        let owners = owner.as_ref().map_or("", Owner::namespace);
        let namespace = defaults::namespace(&namespace, owners, default_namespace)?;
        let wait = defaults::wait(wait, dry_run)?;
        let diff = DiffDetail::try_from(diff)
            .map_err(|_| invalid("diff has a value that this server lacks"))?;

        let prune = prune.map(|prune| PruneOptions {
            set: ApplySet::new(owner.as_ref(), &manager, &prune.set_name, &namespace),
            allow_empty: prune.allow_empty,
            allow_data_loss: prune.allow_data_loss,
        });
        Ok(Self {
            manager,
            namespace,
            owner,
            prune,
            migrate_from,
            wait,
            diff,
            force,
            dry_run,
            adopt,
            preflight,
            return_objects,
            always_send,
            report_drift,
        })
    }

    /// Settles the owner's scope by its resource, and with it the set's identity.
    pub fn scope_owner(&mut self, resource: &Resource) -> Result<(), ApplyError> {
        let Some(owner) = &mut self.owner else {
            return Ok(());
        };
        owner.scope(resource)?;

        if let Some(PruneOptions { set, .. }) = &mut self.prune {
            *set = ApplySet::new(Some(owner), &self.manager, set.name(), &self.namespace);
        }
        Ok(())
    }

    /// The set, if the call prunes.
    pub fn set(&self) -> Option<&ApplySet> {
        self.prune.as_ref().map(|prune| &prune.set)
    }

    /// Whether `item` is the owner itself, or one of its subresources.
    pub fn is_owner(&self, item: &Item) -> bool {
        let is_item = |owner: &Owner| owner.name.identity() == item.name.identity();
        self.owner.as_ref().is_some_and(is_item)
    }

    /// Whether ownership is checked and marked on `item`. A subresource and the
    /// owner itself are exempt.
    pub fn governs(&self, item: &Item) -> bool {
        let has_ownership = self.owner.is_some() || self.prune.is_some();
        has_ownership && item.is_object() && !self.is_owner(item)
    }

    /// Whether `item` goes when its owner or its set does.
    pub fn is_member(&self, item: &Item) -> bool {
        self.governs(item) && !item.options.retain
    }

    pub(crate) fn migrates_from(&self, manager: &str) -> bool {
        let names_it = |name: &String| match name.strip_suffix('*') {
            Some(prefix) => manager.starts_with(prefix),
            None => manager == name,
        };

        self.migrate_from.iter().any(names_it)
    }
}

fn check_without_owner(prune: Option<&Prune>, adopt: bool) -> Result<(), ApplyError> {
    match prune {
        Some(prune) if prune.set_name.is_empty() => Err(invalid(
            "prune needs an owner or a set_name, to tell its objects from all others",
        )),
        None if adopt => Err(invalid(
            "adopt needs an owner or prune; without them, any object can be applied to",
        )),
        _ => Ok(()),
    }
}
