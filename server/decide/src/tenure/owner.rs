//! Whose set it is: when it may pass to an owner, and when it stays although its owner goes.

use applyd_api::v1::ApplyError;

use super::{Tenure, controller_uid};
use crate::adoption;
use crate::live::Live;
use crate::object::Object;
use crate::owner::{Owner, OwnerState};

impl Tenure {
    /// Whether the parent refers to an earlier or a later owner of that name.
    pub fn has_another_owner(&self) -> bool {
        let owner = self.set.owner().map(|owner| owner.uid.as_str());
        controller_uid(self.parent()).is_some_and(|uid| Some(uid) != owner)
    }

    /// Why the members stay although their owner goes, if they do. The parent
    /// must have been read after the owner, and if it has another, also before.
    pub fn reason_to_leave(&self, state: OwnerState) -> Option<&'static str> {
        let owner = self.set.owner()?;
        let is_made_to_finalize = self.found.finalizing && self.found.owner_uid == owner.uid;
        // Under a hold, the reference may have come after the orphaning.
        let is_orphan = |it: &Live| {
            (it.controller().is_none() && !is_made_to_finalize) || adoption::is_held(it, it)
        };

        match state {
            OwnerState::Alive => None,
            OwnerState::Replaced => Some("another object has the owner's name"),
            OwnerState::Orphaning => Some("the owner is deleted without its dependents"),
            _ if self.parent().is_some_and(is_orphan) => Some("the set is orphaned"),
            // It still has the name, so any other owner was an earlier one.
            OwnerState::Terminating => None,
            _ if self.has_another_owner() => Some("the set has another owner"),
            _ => None,
        }
    }

    /// From now on the parent gains no reference, since the owner is going.
    pub fn begin_finalizing(&mut self) {
        self.ours.finalizing = true;
    }

    /// The owner, if it has to be read before anything is written.
    pub fn owner_to_check(&self) -> Option<&Owner> {
        let owner = self.set.owner()?;
        let is_needed = match &self.parent {
            Some(parent) => adoption::is_needed(owner, parent),
            None => self.wanted.outlives_owner,
        };

        (is_needed && !self.ours.finalizing).then_some(owner)
    }

    /// Fails unless the set may pass to an owner in this state.
    pub fn check_owner(&mut self, state: OwnerState) -> Result<(), ApplyError> {
        let Some(owner) = self.set.owner() else {
            return Ok(());
        };

        // A finalizer may apply a set of its own, and clean up after it.
        let is_finalizers_own = self.parent.is_none()
            && matches!(state, OwnerState::Terminating | OwnerState::Orphaning);
        if !is_finalizers_own {
            owner.check_adopts(state)?;
        }

        let lacks_reference = self.parent().is_some_and(|it| !owner.controls(it));
        self.is_adopting = state == OwnerState::Alive && lacks_reference;
        Ok(())
    }

    /// Whether the parent would stay behind when the owner has gone.
    pub fn outlives_owner(&self) -> bool {
        self.ours.finalizing && controller_uid(self.parent()).is_none()
    }
}
