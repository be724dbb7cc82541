//! The options of one Finalize.

use applyd_api::v1::{ApplyError, FinalizeRequest};
use serde_json::Value;

use super::apply::PruneOptions;
use super::defaults;
use crate::applyset::{ApplySet, Inventory};
use crate::error::{Detail, invalid};
use crate::features;
use crate::finalizer::Finalizer;
use crate::identity::check_field_manager;
use crate::owner::Owner;
use crate::set_note::{self, SetNotes};

/// Whose sets a Finalize removes.
#[derive(Debug)]
#[non_exhaustive]
pub struct FinalizeOptions {
    /// The object that is being deleted.
    pub owner: Owner,
    /// The field manager's name.
    pub manager: String,
    /// Nothing is deleted.
    pub dry_run: bool,
    /// It comes off the owner once nothing is left.
    pub finalizer: Option<Finalizer>,
    namespace: String,
    allow_data_loss: bool,
}

impl FinalizeOptions {
    /// `default_namespace` is that of applyd's credentials.
    pub fn parse(request: FinalizeRequest, default_namespace: &str) -> Result<Self, ApplyError> {
        // No `..`: a field that is added to the API cannot be overlooked.
        let FinalizeRequest {
            owner,
            field_manager: manager,
            namespace,
            dry_run,
            allow_data_loss,
            required_features,
            finalizer,
        } = request;

        features::require(&required_features)?;
        check_field_manager(&manager)?;
        let owner = owner.ok_or_else(|| invalid("owner is required"))?;
        let owner = Owner::parse(owner, 0).map_err(|error| error.about("owner"))?;

        Ok(Self {
            namespace: defaults::namespace(&namespace, owner.namespace(), default_namespace)?,
            finalizer: Finalizer::parse(finalizer)?,
            owner,
            manager,
            dry_run,
            allow_data_loss,
        })
    }

    /// The set without a name. The parents of all the others are beside its own.
    pub fn unnamed_set(&self) -> ApplySet {
        ApplySet::new(Some(&self.owner), &self.manager, "", &self.namespace)
    }

    /// Our manager's notes on `live`, which has the owner's name.
    pub fn notes_on(&self, live: &Value) -> SetNotes {
        let mut notes = set_note::read(&self.owner, live);

        notes.retain(|_, note| note.field_manager == self.manager);
        notes
    }

    /// How to remove each set that they stand for, and where to look if it has no parent.
    pub fn noted_sets(&self, notes: &SetNotes) -> Vec<(PruneOptions, Inventory)> {
        let mut sets = Vec::new();

        for note in notes.values() {
            for (manager, name) in note.sets() {
                let set = ApplySet::new(Some(&self.owner), &manager, &name, &self.namespace);
                let prune = PruneOptions::of_whole_set(set, self.allow_data_loss);
                sets.push((prune, note.inventory()));
            }
        }
        sets
    }

    /// How to remove the set that `config_map` is the parent or the copy of.
    /// None if that set has another owner or manager.
    pub fn set_of(&self, config_map: &Value) -> Option<PruneOptions> {
        let set = self.unnamed_set().sibling(config_map)?;
        Some(PruneOptions::of_whole_set(set, self.allow_data_loss))
    }
}
