//! The writes to an owner that hold it for its sets, and let it go.

use std::sync::Arc;

use applyd_api::v1::ApplyError;
use serde_json::{Map, Value, json};

use crate::address::Address;
use crate::applyset::{ApplySet, Inventory};
use crate::finalizer::{Finalizer, finalizers};
use crate::item::Item;
use crate::live::Live;
use crate::object::Object;
use crate::owner::{Owner, OwnerState};
use crate::request::{ApplyOptions, FinalizeOptions};
use crate::set_note::{self, SetNote, SetNotes};
use crate::tenure::overtaken;
use crate::write::{self, PatchType};

/// What an Apply wants on its owner: the finalizer, and its set's note.
pub struct Hold<'a> {
    /// The call's.
    pub owner: &'a Owner,
    finalizer: &'a Finalizer,
    set: &'a ApplySet,
    previous: &'a [ApplySet],
    /// Where the members are that the garbage collector would leave.
    out_of_reach: Inventory,
}

impl<'a> Hold<'a> {
    /// None if the call has no such member, and no previous set that may have one.
    pub fn of(call: &'a ApplyOptions, items: &[Arc<Item>]) -> Option<Self> {
        let mut hold = Self {
            owner: call.owner.as_ref()?,
            finalizer: call.finalizer.as_ref()?,
            set: call.set()?,
            previous: call.previous_sets(),
            out_of_reach: Inventory::default(),
        };

        for item in items {
            if call.is_member(item) && item.address.is_ok() && !hold.owner.reaches(&item.name) {
                hold.set.include(&mut hold.out_of_reach, &item.name);
            }
        }
        (hold.is_needed() || !hold.previous.is_empty()).then_some(hold)
    }

    fn is_needed(&self) -> bool {
        !self.out_of_reach.is_empty()
    }

    /// Fails if the call needs the owner and that is going, since its clean-up may be over.
    pub fn check(&self, state: OwnerState) -> Result<(), ApplyError> {
        if self.is_needed() {
            self.owner.check_adopts(state)?;
        }
        Ok(())
    }

    /// The write that puts both on `live`, which has the owner's name. None if
    /// they are there.
    pub fn adding(
        &self,
        address: &Address,
        live: &Live,
    ) -> Result<Option<write::Patch>, ApplyError> {
        let state = self.owner.state_of(live);
        self.check(state)?;

        let notes = set_note::read(self.owner, live);
        let mut note = SetNote::new(self.owner, self.set, &self.finalizer.0, &self.out_of_reach);
        let mut annotations = Map::new();

        // No Finalize may ever come under a former name.
        for key in self.previous.iter().map(set_note::key) {
            if let Some(former) = notes.get(&key) {
                note.take_in(former);
                annotations.insert(key, Value::Null);
            }
        }
        if state != OwnerState::Alive || (!self.is_needed() && annotations.is_empty()) {
            return Ok(None);
        }

        let key = set_note::key(self.set);
        if let Some(present) = notes.get(&key) {
            note.take_in(present);
        }
        if notes.get(&key) != Some(&note) {
            annotations.insert(key, json!(note).to_string().into());
        }

        let mut all = finalizers(live).to_vec();
        if !self.finalizer.is_on(live) {
            all.push(self.finalizer.0.as_str().into());
        }
        Ok(setting(self.set.manager(), address, live, all, annotations))
    }
}

/// The write that ends a Finalize, which has removed the sets in `done`. It takes
/// off their notes, and the finalizer unless another manager's set needs it.
/// None if `live` has neither, or is a later object of the owner's name.
pub fn removing(
    call: &FinalizeOptions,
    done: &SetNotes,
    address: &Address,
    live: &Live,
) -> Result<Option<write::Patch>, ApplyError> {
    if live.uid() != call.owner.uid {
        return Ok(None);
    }

    let mut annotations = Map::new();
    let mut needed = Vec::new();
    for (key, note) in set_note::read(&call.owner, live) {
        if note.field_manager != call.manager {
            needed.push(note.finalizer);
        } else if done.get(&key) == Some(&note) {
            annotations.insert(key, Value::Null);
        } else {
            return Err(overtaken());
        }
    }

    let mut left = finalizers(live).to_vec();
    if let Some(Finalizer(name)) = &call.finalizer
        && !needed.contains(name)
    {
        left.retain(|it| it != name);
    }
    Ok(setting(&call.manager, address, live, left, annotations))
}

/// None if that is no change. It replaces the whole list, so it holds only for the
/// version that was read. An apply could not remove what another manager has written.
fn setting(
    manager: &str,
    address: &Address,
    live: &Live,
    all: Vec<Value>,
    annotations: Map<String, Value>,
) -> Option<write::Patch> {
    if all == finalizers(live) && annotations.is_empty() {
        return None;
    }

    let mut metadata = json!({
        "uid": live.uid(),
        "resourceVersion": live.resource_version(),
        "finalizers": all,
    });
    if !annotations.is_empty() {
        metadata.set("annotations", annotations);
    }

    Some(write::Patch {
        address: address.clone(),
        manager: manager.to_owned(),
        kind: PatchType::Merge,
        body: json!({"metadata": metadata}),
        dry_run: false,
    })
}
