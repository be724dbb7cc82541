//! The options of one Apply.

use std::time::Duration;

use applyd_api::v1::{
    ApplyError, ApplyRequest, DiffDetail, OwnerEvent, PreviousSet, Prune, ReadinessRule,
};

use super::defaults;
use super::take_over::TakeOverOptions;
use crate::address::Resource;
use crate::applyset::{ApplySet, PARENT_MANAGER};
use crate::error::{Detail, invalid};
use crate::finalizer::Finalizer;
use crate::identity::check_field_manager;
use crate::item::Item;
use crate::managers::{check_patterns, matches_any};
use crate::owner::Owner;
use crate::reads::Read;
use crate::{event, features};

/// Each costs every call a read.
const MOST_PREVIOUS_SETS: usize = 8;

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
    /// For the objects that have no expressions of their own.
    pub readiness_rules: Vec<ReadinessRule>,
    /// Hook annotations are honoured.
    pub helm_hooks: bool,
    /// Kubernetes Events go to the owner.
    pub record_events: bool,
    /// What the manifests were made from.
    pub reads: Vec<Read>,
    /// A foreground deletion of the owner waits for the members.
    pub block_owner_deletion: bool,
    /// Set only if it names a manager.
    pub take_over: Option<TakeOverOptions>,
    /// For the owner, if a member cannot refer to it.
    pub finalizer: Option<Finalizer>,
    /// The caller's own.
    pub events: Vec<OwnerEvent>,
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
    /// The same set under its former names.
    pub previous: Vec<ApplySet>,
    /// Nothing goes while an object is not ready.
    pub when_ready: bool,
    /// A member goes early if an object is refused for its sake.
    pub blockers_first: bool,
}

impl PruneOptions {
    /// For the removal of all of `set`.
    pub(crate) fn of_whole_set(set: ApplySet, allow_data_loss: bool) -> Self {
        Self {
            set,
            allow_empty: true,
            allow_data_loss,
            previous: Vec::new(),
            when_ready: false,
            blockers_first: false,
        }
    }

    /// How each of the previous sets is pruned.
    pub fn of_previous_sets(&self) -> impl Iterator<Item = Self> {
        let sets = self.previous.iter().cloned();
        sets.map(|set| Self::of_whole_set(set, self.allow_data_loss))
    }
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
            mut migrate_from,
            prune,
            wait,
            preflight,
            return_objects,
            always_send,
            report_drift,
            diff,
            required_features,
            owner_generation,
            readiness_rules,
            helm_hooks,
            record_events,
            reads,
            block_owner_deletion,
            take_over,
            finalizer,
            events,
        } = request;

        features::require(&required_features)?;
        check_field_manager(&manager)?;
        let owner = owner
            .map(|it| Owner::parse(it, owner_generation))
            .transpose();
        let owner = owner.map_err(|error| error.about("owner"))?;
        let prune = prune.filter(|prune| prune.enabled);

        if owner.is_none() {
            check_without_owner(prune.as_ref(), adopt, record_events)?;
        }
        if helm_hooks && prune.is_none() {
            return Err(invalid(
                "helm_hooks needs prune, whose set stands for the release",
            ));
        }
        if !reads.is_empty() && prune.is_none() {
            return Err(invalid("reads needs prune, since a Watch covers only sets"));
        }
        check_patterns("migrate_from", &migrate_from)?;
        event::check_callers(&events)?;
        let take_over = TakeOverOptions::parse(take_over)?;
        let finalizer = Finalizer::parse(finalizer)?;

        let owners = owner.as_ref().map_or("", Owner::namespace);
        let namespace = defaults::namespace(&namespace, owners, default_namespace)?;
        let reads = Read::parse_all(&reads, &namespace)?;
        let wait = defaults::wait(wait, dry_run)?;
        let diff = DiffDetail::try_from(diff)
            .map_err(|_| invalid("diff has a value that this server lacks"))?;

        let prune = prune.map(|it| parse_prune(it, owner.as_ref(), &manager, &namespace));
        let prune = prune.transpose()?;

        let previous = prune.iter().flat_map(|prune| &prune.previous);
        let former = previous.map(ApplySet::manager).filter(|it| *it != manager);
        migrate_from.extend(former.map(str::to_owned));

        // An interrupted call may have left the label that fences off a late
        // delete. Only the previous set knows of that.
        if prune.as_ref().is_some_and(|it| !it.previous.is_empty()) {
            migrate_from.push(PARENT_MANAGER.to_owned());
        }

        let options = Self {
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
            readiness_rules,
            helm_hooks,
            record_events,
            reads,
            block_owner_deletion,
            take_over,
            finalizer,
            events,
        };
        options.check_needs()?;
        Ok(options)
    }

    /// Fails for an option that would do nothing without another.
    fn check_needs(&self) -> Result<(), ApplyError> {
        let has_owned_set = self.owner.is_some() && self.prune.is_some();

        let problem = if self.block_owner_deletion && self.owner.is_none() {
            "block_owner_deletion needs an owner"
        } else if self.take_over.is_some() && !has_owned_set {
            "take_over needs an owner and prune"
        } else if self.finalizer.is_some() && !has_owned_set {
            "finalizer needs an owner and prune"
        } else if !self.events.is_empty() && !self.record_events {
            "events needs record_events"
        } else {
            return Ok(());
        };
        Err(invalid(problem))
    }

    /// Settles the owner's scope by its resource, and with it the set's identity.
    pub fn scope_owner(&mut self, resource: &Resource) -> Result<(), ApplyError> {
        let Some(owner) = &mut self.owner else {
            return Ok(());
        };
        owner.scope(resource)?;

        if let Some(PruneOptions { set, previous, .. }) = &mut self.prune {
            for set in previous.iter_mut().chain([set]) {
                *set = ApplySet::new(Some(owner), set.manager(), set.name(), &self.namespace);
            }
        }
        Ok(())
    }

    /// The set, if the call prunes.
    pub fn set(&self) -> Option<&ApplySet> {
        self.prune.as_ref().map(|prune| &prune.set)
    }

    /// The same set under its former names.
    pub fn previous_sets(&self) -> &[ApplySet] {
        self.prune.as_ref().map_or(&[], |prune| &prune.previous)
    }

    /// The managers of those sets, where they are others.
    pub(crate) fn previous_managers(&self) -> impl Iterator<Item = &str> {
        let managers = self.previous_sets().iter().map(ApplySet::manager);
        managers.filter(|manager| *manager != self.manager)
    }

    /// Whether `item` is the owner itself, or one of its subresources.
    pub fn is_owner(&self, item: &Item) -> bool {
        let is_item = |owner: &Owner| owner.name.is_same_object(&item.name);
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
        matches_any(&self.migrate_from, manager)
    }
}

fn parse_prune(
    prune: Prune,
    owner: Option<&Owner>,
    manager: &str,
    namespace: &str,
) -> Result<PruneOptions, ApplyError> {
    let Prune {
        enabled: _,
        set_name,
        allow_empty,
        allow_data_loss,
        previous,
        when_ready,
        blockers_first,
    } = prune;
    if previous.len() > MOST_PREVIOUS_SETS {
        let problem = format!("prune takes at most {MOST_PREVIOUS_SETS} previous sets");
        return Err(invalid(problem));
    }

    let set = ApplySet::new(owner, manager, &set_name, namespace);
    let previous_set = |it: &PreviousSet| {
        let manager = match it.field_manager.as_str() {
            "" => manager,
            former => former,
        };
        check_field_manager(manager)?;
        if it.field_manager.ends_with('*') {
            return Err(invalid("a previous set needs its manager's whole name"));
        }

        // Pruning that would delete what the call has just applied.
        let previous = ApplySet::new(owner, manager, &it.set_name, namespace);
        if previous.id() == set.id() {
            return Err(invalid("a previous set needs another manager or set_name"));
        }
        Ok(previous)
    };

    Ok(PruneOptions {
        previous: previous
            .iter()
            .map(previous_set)
            .collect::<Result<_, _>>()?,
        set,
        allow_empty,
        allow_data_loss,
        when_ready,
        blockers_first,
    })
}

fn check_without_owner(
    prune: Option<&Prune>,
    adopt: bool,
    record_events: bool,
) -> Result<(), ApplyError> {
    match prune {
        Some(prune) if prune.set_name.is_empty() => Err(invalid(
            "prune needs an owner or a set_name, to tell its objects from all others",
        )),
        None if adopt => Err(invalid(
            "adopt needs an owner or prune; without them, any object can be applied to",
        )),
        _ if record_events => Err(invalid("record_events needs an owner to record them on")),
        _ => Ok(()),
    }
}
