//! The options of one Apply, validated.

use std::{sync::Arc, time::Duration};

use applyd_api::v1::{ApplyError, ApplyRequest, DiffDetail, Prune};

use super::{owner::Owner, prune::ApplySet};
use crate::{
    Engine,
    cluster::{Session, Write},
    failure::{Detail, invalid},
    identity::{Subresource, check_field_manager},
    plan::{self, Item},
};

pub struct Call {
    pub engine: Engine,
    pub session: Session,
    pub manager: String,
    pub namespace: String,
    pub owner: Option<Owner>,
    /// Set only if it is enabled.
    pub prune: Option<Prune>,
    /// Set with prune, once the owner is resolved.
    pub set: Option<Arc<ApplySet>>,
    pub migrate_from: Vec<String>,
    pub wait: Option<Duration>,
    pub diff: DiffDetail,
    pub force: bool,
    pub dry_run: bool,
    pub adopt: bool,
    pub preflight: bool,
    pub return_objects: bool,
    pub always_send: bool,
    pub report_drift: bool,
}

impl Call {
    pub fn parse(
        engine: &Engine,
        session: Session,
        request: ApplyRequest,
    ) -> Result<Self, ApplyError> {
        // No `..`: a field that is added to the API cannot be ignored by accident.
        let ApplyRequest {
            manifests: _,
            field_manager,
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
        } = request;
        check_field_manager(&field_manager)?;
        let owner = owner
            .map(Owner::parse)
            .transpose()
            .map_err(|error| error.about("owner"))?;
        let prune = prune.filter(|prune| prune.enabled);
        if prune
            .as_ref()
            .is_some_and(|prune| prune.set_name.is_empty())
            && owner.is_none()
        {
            return Err(invalid(
                "prune needs an owner or a set_name, to tell its objects from all others",
            ));
        }
        if adopt && owner.is_none() && prune.is_none() {
            return Err(invalid(
                "adopt needs an owner or prune; without them, any object can be applied to",
            ));
        }
        if migrate_from
            .iter()
            .any(|name| name.trim_end_matches('*').is_empty())
        {
            return Err(invalid(
                "migrate_from takes managers' names or prefixes, such as \"kubectl*\"",
            ));
        }
        Ok(Self {
            namespace: plan::default_namespace(
                &session,
                &namespace,
                owner.as_ref().map(Owner::namespace),
            )?,
            wait: plan::wait_limit(wait)?,
            diff: DiffDetail::try_from(diff)
                .map_err(|_| invalid("diff has a value that this server lacks"))?,
            engine: engine.clone(),
            session,
            manager: field_manager,
            owner,
            prune,
            set: None,
            migrate_from,
            force,
            dry_run,
            adopt,
            preflight,
            return_objects,
            always_send,
            report_drift,
        })
    }

    /// Settles the owner's scope, and with it the identity of the set.
    pub async fn resolve_owner(&mut self) -> Result<(), ApplyError> {
        if let Some(owner) = &mut self.owner {
            owner.resolve_scope(&self.session).await?;
        }
        let set = |prune: &Prune| {
            ApplySet::new(
                self.owner.as_ref(),
                &self.manager,
                &prune.set_name,
                &self.namespace,
            )
        };
        self.set = self.prune.as_ref().map(set).map(Arc::new);
        Ok(())
    }

    /// Refuses an object that nothing would ever clean up: the garbage collector deletes one that
    /// refers to an owner in another namespace, so it can have no reference.
    pub fn check_reach(&self, items: &[Item]) -> Result<(), ApplyError> {
        let Some(owner) = self.owner.as_ref().filter(|_| self.set.is_none()) else {
            return Ok(());
        };
        let mut located = items.iter().filter(|item| item.address.is_ok());
        let Some(item) = located.find(|item| self.is_member(item) && !owner.reaches(&item.name))
        else {
            return Ok(());
        };
        let problem = format!(
            "{} cannot refer to its owner {}, which is in another namespace; turn on prune to track it, or retain it",
            item.name, owner.name
        );
        Err(invalid(problem).about(&item.origin))
    }

    pub fn is_owner(&self, item: &Item) -> bool {
        self.owner
            .as_ref()
            .is_some_and(|owner| owner.name.identity() == item.name.identity())
    }

    /// Whether ownership is checked and marked on it. A subresource and the owner itself are exempt.
    pub fn governs(&self, item: &Item) -> bool {
        (self.owner.is_some() || self.set.is_some())
            && item.options.subresource == Subresource::None
            && !self.is_owner(item)
    }

    /// Whether it goes when its owner or its set does.
    pub fn is_member(&self, item: &Item) -> bool {
        self.governs(item) && !item.options.retain
    }

    pub fn migrates_from(&self, manager: &str) -> bool {
        self.migrate_from
            .iter()
            .any(|name| match name.strip_suffix('*') {
                Some(prefix) => manager.starts_with(prefix),
                None => manager == name,
            })
    }

    pub fn writer(&self) -> Write<'_> {
        Write {
            manager: &self.manager,
            dry_run: self.dry_run,
        }
    }
}
