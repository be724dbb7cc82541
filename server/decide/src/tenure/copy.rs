//! What leads to a set's members once its parent is lost: the copy of the inventory, and the owner's note.

use applyd_api::v1::ApplyError;

use super::{Tenure, overtaken};
use crate::applyset::Inventory;
use crate::live::Live;
use crate::write;

impl Tenure {
    /// Whether to look for a copy of the inventory, which a collected parent
    /// may have left. A settled set does not pay for that.
    pub fn needs_copy(&self, is_empty: bool) -> bool {
        let is_namespaced = self
            .set
            .owner()
            .is_some_and(|it| !it.namespace().is_empty());
        let begins_parent = self.parent.is_none() && self.exists();
        let begins_copy = self.wanted.outlives_owner && self.found.copied.is_none();

        is_namespaced && (is_empty || begins_parent || begins_copy)
    }

    /// Takes in the copy of the inventory, which stands in for a lost parent.
    pub fn recover(&mut self, copy: &Live) -> Result<(), ApplyError> {
        let copied = self.set.read_copy(copy)?;

        self.widen(&copied);
        self.ours.copied = Some(copied.to_string());
        Ok(())
    }

    /// Takes in the owner's note, which stands in once the copy is lost too.
    pub fn fall_back_on(&mut self, noted: &Inventory) {
        self.is_noted = true;
        if !self.exists() {
            self.widen(noted);
        }
    }

    /// Whether the members go even if no parent may be made, as in a namespace that
    /// is being deleted. The owner then keeps out Apply, and its note leads to them.
    pub fn can_do_without_parent(&self) -> bool {
        self.is_noted && self.ours.finalizing && self.parent.is_none()
    }

    /// Whether the copy has to be written. A foreground delete of the owner
    /// takes the parent before any finalizer can ask it for the members.
    pub fn is_copy_outdated(&self) -> bool {
        let has_copy = self.wanted.outlives_owner || self.ours.copied.is_some();
        has_copy && self.ours.copied != Some(self.inventory.to_string())
    }

    /// Whether there may be a copy to delete.
    pub fn has_copy(&self) -> bool {
        self.ours.copied.is_some()
    }

    /// Makes the next lease say that the copy, which is `present`, cannot be
    /// relied on. Fails if another call has made it since we looked: its parent
    /// may be collected by now, and our lists lack its members.
    pub fn begin_copying(&mut self, present: Option<&Live>) -> Result<(), ApplyError> {
        if present.is_some() && !self.has_copy() {
            return Err(overtaken());
        }

        self.ours.copied = Some(String::new());
        Ok(())
    }

    /// The write that makes the copy, which is `present`, say the inventory.
    pub fn copy(&self, present: Option<&Live>) -> write::Apply<'_> {
        self.set
            .write_copy(present, &self.inventory, &self.ours.holder)
    }

    /// Takes note of the reply to [`Self::copy`].
    pub fn end_copying(&mut self) {
        self.ours.copied = Some(self.inventory.to_string());
    }

    /// Takes note that the copy is deleted.
    pub fn end_copy(&mut self) {
        self.ours.copied = None;
    }
}
