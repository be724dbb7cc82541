//! The options of one Delete.

use std::time::Duration;

use applyd_api::v1::{ApplyError, DeleteRequest, ErrorKind, ObjectRef};
use applyd_manifest::Limits;
use serde_json::Value;

use super::defaults;
use crate::deletion::Deletion;
use crate::error::{Detail, failure, invalid};
use crate::features;
use crate::identity::Name;
use crate::item::Item;
use crate::object::Object;
use crate::precondition;

/// What holds for every object of a Delete.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeleteOptions {
    /// For objects that name none.
    pub namespace: String,
    /// How long to wait for the objects to go.
    pub wait: Option<Duration>,
    /// Nothing is deleted.
    pub dry_run: bool,
    objects: Vec<ObjectRef>,
    owner_uid: Option<String>,
    orphan_dependents: bool,
}

impl DeleteOptions {
    /// Reads all but the manifests. `default_namespace` is that of applyd's
    /// credentials.
    pub fn parse(request: DeleteRequest, default_namespace: &str) -> Result<Self, ApplyError> {
        // No `..`: a field that is added to the API cannot be overlooked.
        let DeleteRequest {
            manifests: _,
            objects,
            owner,
            namespace,
            dry_run,
            orphan_dependents,
            wait,
            required_features,
        } = request;

        features::require(&required_features)?;
        let wait = defaults::wait(wait, dry_run)?;
        if owner.as_ref().is_some_and(|owner| owner.uid.is_empty()) {
            return Err(invalid("owner needs its uid"));
        }

        let owners = owner.as_ref().map_or("", |owner| &owner.namespace);
        Ok(Self {
            namespace: defaults::namespace(&namespace, owners, default_namespace)?,
            wait,
            dry_run,
            objects,
            owner_uid: owner.map(|owner| owner.uid),
            orphan_dependents,
        })
    }

    /// The `items` of the manifests, followed by the objects given by name.
    pub fn all_items(&self, mut items: Vec<Item>, limits: Limits) -> Result<Vec<Item>, ApplyError> {
        let limit = limits.max_objects;
        if items.len().saturating_add(self.objects.len()) > limit {
            let message = format!("a call may hold at most {limit} objects");
            return Err(failure(ErrorKind::TooLarge, message));
        }

        for (index, reference) in self.objects.iter().enumerate() {
            let origin = format!("objects[{index}]");
            let name = Name::from_reference(reference).map_err(|it| it.about(&origin))?;
            items.push(Item::new(name.with_preconditions(reference), origin)?);
        }

        match items.iter().find(|item| !item.is_object()) {
            Some(item) => Err(invalid("a subresource cannot be deleted").about(&item.origin)),
            None => Ok(items),
        }
    }

    /// How `item` is deleted.
    pub fn deletion(&self, item: &Item) -> Deletion {
        let has_version = !item.object.resource_version().is_empty();

        Deletion {
            rests_on_content: self.owner_uid.is_some() || has_version,
            orphan_dependents: self.orphan_dependents,
            awaits_dependents: false,
            dry_run: self.dry_run,
        }
    }

    /// Fails unless `live` is the object that the caller means by `item`.
    pub fn check(&self, item: &Item, live: &Value) -> Result<(), ApplyError> {
        precondition::check_callers(&item.object, Some(live))?;

        if !self.fits_owner(live) {
            let message = "the owner does not control it, so it is not deleted";
            return Err(failure(ErrorKind::NotOwned, message));
        }
        Ok(())
    }

    /// Whether the call has no owner, or that owner controls `live`.
    pub fn fits_owner(&self, live: &Value) -> bool {
        let controller = live.controller().map(|it| it["uid"].text());
        self.owner_uid.is_none() || controller == self.owner_uid.as_deref()
    }
}
