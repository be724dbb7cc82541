//! One call's hold on a set: when it may write, and what it leaves in the parent.
//!
//! - The inventory is widened before a new kind is applied, and narrowed only
//!   once no member of it is left or can still arrive.
//! - The lease is taken before the first write to any member, and only if no
//!   other call has had it since the members were listed.
//! - A delete is announced in the lease first. A later call that wants the
//!   object moves its resourceVersion, which the delete has as a precondition.

use std::collections::BTreeSet;

use applyd_api::v1::{ApplyError, ErrorKind};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::address::Address;
use crate::adoption;
use crate::applyset::{ApplySet, Inventory, PARENT_MANAGER};
use crate::cutoff::Cutoff;
use crate::error::{Detail, failure};
use crate::identity::Name;
use crate::lease::{DURATION, Lease, SETTLING_TIME, short_uid};
use crate::live::Live;
use crate::object::Object;
use crate::owner::{Owner, OwnerState};
use crate::write::{self, PatchType};

pub(crate) const FENCE_LABEL: &str = "applyd.io/fence";

/// Where some members of a set are.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    /// Their kinds and namespaces.
    pub inventory: Inventory,
    /// Whether any of them cannot refer to the owner.
    pub outlives_owner: bool,
}

impl Whereabouts {
    /// Widens it to hold a member of `set`.
    pub fn include(&mut self, set: &ApplySet, member: &Name) {
        set.include(&mut self.inventory, member);
        self.outlives_owner |= set.owner().is_some_and(|it| !it.reaches(member));
    }
}

/// A set's parent as one call has last seen or written it.
#[derive(Debug)]
pub struct Tenure {
    set: ApplySet,
    parent: Option<Live>,
    /// The lease as it was when the members were listed.
    found: Lease,
    /// What we write, but for its times.
    ours: Lease,
    is_held: bool,
    /// The holder of our first lease, from which the later ones are made.
    call_id: String,
    releases: u32,
    /// The last lease that we have stored, or else the one that we found.
    stored: Lease,
    /// Where members are or may come to be.
    inventory: Inventory,
    wanted: Whereabouts,
    /// The parent gains its owner's reference under a hold.
    is_adopting: bool,
    /// The owner has a note of the set.
    is_noted: bool,
}

impl Tenure {
    /// `holder` tells this call from all others. Fails if the parent is not
    /// applyd's, or a call for a later generation of the owner has written.
    pub fn new(
        set: &ApplySet,
        parent: Option<Live>,
        wanted: Whereabouts,
        holder: String,
    ) -> Result<Self, ApplyError> {
        let inventory = set.read(parent.as_ref())?.union(&wanted.inventory);
        let found = Lease::of(parent.as_ref());

        let ours = Lease {
            holder: holder.clone(),
            owner_uid: set.owner().map(|it| it.uid.clone()).unwrap_or_default(),
            owner_generation: generation(set.owner(), &found)?,
            finalizing: false,
            ..found.clone()
        };
        Ok(Self {
            set: set.clone(),
            parent,
            stored: found.clone(),
            found,
            ours,
            is_held: false,
            call_id: holder,
            releases: 0,
            inventory,
            wanted,
            is_adopting: false,
            is_noted: false,
        })
    }

    /// The set.
    pub fn set(&self) -> &ApplySet {
        &self.set
    }

    /// The parent, if it exists.
    pub fn parent(&self) -> Option<&Live> {
        self.parent.as_ref()
    }

    /// Where members are or may come to be.
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// Whether this call has taken the lease, and not released it.
    pub fn is_held(&self) -> bool {
        self.is_held
    }

    /// Whether there is any set to speak of. A call that only retains has none.
    pub fn exists(&self) -> bool {
        self.parent.is_some() || !self.inventory.is_empty()
    }

    /// Whether no call is at work on the set, and none has left a delete on its way.
    pub fn is_at_rest(&self) -> bool {
        self.stored.expires.is_none() && !self.has_announcements()
    }

    /// Whether the parent or its copy would say less if only `remaining` were left.
    pub fn would_narrow(&self, remaining: &Whereabouts) -> bool {
        self.inventory != remaining.inventory || (self.has_copy() && !remaining.outlives_owner)
    }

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

    /// Whether the parent has to be written even if no member does.
    pub fn is_outdated(&self) -> bool {
        let Some(parent) = &self.parent else {
            return !self.wanted.inventory.is_empty();
        };

        // Taking over a lease that was never released stops its holder.
        self.stored.expires.is_some()
            || self.set.read(Some(parent)).ok().as_ref() != Some(&self.inventory)
            || self.owner_to_check().is_some()
            || self.is_copy_outdated()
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

    /// Whether the parent would stay behind when the owner has gone.
    pub fn outlives_owner(&self) -> bool {
        self.ours.finalizing && controller_uid(self.parent()).is_none()
    }

    /// Whether the search for leftovers that has this mark is done.
    pub fn is_taken_over(&self, mark: &str) -> bool {
        self.ours.taken_over.as_deref() == Some(mark)
    }

    /// Makes the next lease say that it is.
    pub fn note_taken_over(&mut self, mark: &str) {
        self.ours.taken_over = Some(mark.to_owned());
    }

    /// Makes the next lease say what may be a leftover, unless one has.
    pub fn note_cutoff(&mut self, cutoff: Cutoff) {
        self.ours.leftovers.get_or_insert(cutoff);
    }

    /// Whether the lease has to be stored for the end of a search.
    pub fn has_news(&self) -> bool {
        self.ours.taken_over != self.stored.taken_over
    }

    /// Whether a delete of this member may be on its way.
    pub fn is_announced(&self, member: &Value) -> bool {
        self.ours.deleting.contains(&short_uid(member))
    }

    /// Whether the lease names any member, as announced or as refused.
    pub fn has_announcements(&self) -> bool {
        !self.ours.deleting.is_empty() || !self.ours.refused.is_empty()
    }

    /// Makes the next lease announce a delete.
    pub fn announce(&mut self, member: &Value) {
        self.ours.deleting.insert(short_uid(member));
    }

    /// For a member that is gone, or that no earlier delete can hit any more.
    pub fn withdraw(&mut self, member: &Value) {
        self.ours.deleting.remove(&short_uid(member));
        self.ours.refused.remove(&short_uid(member));
    }

    /// Takes note that our delete of a member was refused. An earlier call's
    /// may still be on its way.
    pub fn note_refusal(&mut self, member: &Value) {
        let uid = short_uid(member);

        if !self.found.deleting.contains(&uid) {
            self.ours.deleting.remove(&uid);
        }
        self.ours.refused.insert(uid);
    }

    /// Whether the last delete of this member was refused.
    pub fn was_refused(&self, member: &Value) -> bool {
        self.ours.refused.contains(&short_uid(member))
    }

    /// Withdraws the announcements of all but these members.
    pub fn withdraw_all_but<'a>(&mut self, members: impl IntoIterator<Item = &'a Live>) {
        let present: BTreeSet<String> = members.into_iter().map(|it| short_uid(it)).collect();
        self.ours.deleting.retain(|uid| present.contains(uid));
        self.ours.refused.retain(|uid| present.contains(uid));
    }

    /// Two patches that move a member's resourceVersion and leave it as it was.
    pub fn fence_off(&self, address: &Address, member: &Live) -> [write::Patch; 2] {
        // Landing late, the first would leave its label for good.
        let add = json!({
            "uid": member.uid(),
            "resourceVersion": member.resource_version(),
            "labels": {FENCE_LABEL: self.ours.holder},
        });
        let remove = json!({"uid": member.uid(), "labels": {FENCE_LABEL: null}});

        [add, remove].map(|metadata| write::Patch {
            address: address.clone(),
            manager: PARENT_MANAGER.to_owned(),
            kind: PatchType::Merge,
            body: json!({"metadata": metadata}),
            dry_run: false,
        })
    }

    /// The lease that takes or renews the hold.
    pub fn held(&self, now: Timestamp) -> Lease {
        let mut settles = self.found.settles;
        if !self.wanted.inventory.is_empty() {
            settles = settles.max(now.checked_add(SETTLING_TIME).ok());
        }

        Lease {
            expires: now.checked_add(DURATION).ok(),
            settles,
            finalizing: self.outlives_owner(),
            ..self.ours.clone()
        }
    }

    /// The lease that ends it. `may_land_late` says that an apply of this call
    /// went unanswered.
    pub fn released(&self, now: Timestamp, may_land_late: bool) -> Lease {
        Lease {
            expires: None,
            settles: self.settles(now, may_land_late),
            finalizing: self.outlives_owner(),
            ..self.ours.clone()
        }
    }

    /// Whether nothing can still land that the members' lists have missed, so
    /// that the inventory may be narrowed.
    pub fn is_settled(&self, now: Timestamp, may_land_late: bool) -> bool {
        self.settles(now, may_land_late).is_none()
    }

    /// Makes the next write say `remaining`. Says whether that is a change.
    pub fn narrow(&mut self, remaining: &Inventory) -> bool {
        let is_change = self.inventory != *remaining;

        self.inventory = remaining.clone();
        is_change
    }

    fn widen(&mut self, inventory: &Inventory) {
        self.inventory = self.inventory.union(inventory);
    }

    /// Whether a member that nothing else would delete may still arrive.
    pub fn may_gain_members(&self, now: Timestamp) -> bool {
        self.has_copy() && !self.is_settled(now, false)
    }

    fn settles(&self, now: Timestamp, may_land_late: bool) -> Option<Timestamp> {
        let last = if may_land_late {
            &self.stored
        } else {
            &self.found
        };
        last.settles.filter(|settles| now < *settles)
    }

    /// The write that stores `lease`, if the parent is as it was last seen.
    pub fn write(&self, lease: &Lease) -> write::Apply<'_> {
        let mut body = self.set.manifest(&self.inventory);
        lease.write_to(&mut body);

        let references = self.owner_references();
        if !references.is_empty() {
            body.set_metadata("ownerReferences", references);
        }
        self.set.write_parent(self.parent(), body)
    }

    fn owner_references(&self) -> Vec<Value> {
        let Some(owner) = self.set.owner() else {
            return Vec::new();
        };

        match self.parent() {
            parent if self.ours.finalizing => {
                Vec::from_iter(parent.and_then(|it| it.controller()).cloned())
            }
            Some(parent) if self.is_adopting => vec![owner.reference(), adoption::hold(parent)],
            _ => vec![owner.reference()],
        }
    }

    /// Takes note of the parent that now has our lease.
    pub fn wrote(&mut self, parent: Live) {
        self.stored = Lease::of(Some(&parent));
        self.is_held = self.stored.expires.is_some();
        self.parent = Some(parent);

        // A call that waits may take the lease again. Were it then released as
        // it is now, a call that has listed the members meanwhile would not see that.
        if !self.is_held {
            self.releases += 1;
            self.ours.holder = format!("{}-{}", self.call_id, self.releases);
        }
    }

    /// Takes note that the parent is deleted.
    pub fn removed(&mut self) {
        self.parent = None;
        self.is_held = false;
    }

    /// Takes note of the parent that a read finds after a write was stale.
    /// Fails if another call has had the set, or it has changed hands.
    pub fn reread(&mut self, parent: Option<Live>) -> Result<(), ApplyError> {
        let lease = Lease::of(parent.as_ref());
        // Even one that we were to create was there a moment ago.
        let has_vanished = parent.is_none();

        // Our own write may have landed, with its reply lost.
        let is_ours = lease.holder == self.ours.holder;
        let expected = match self.set.owner() {
            Some(owner) if is_ours && !self.ours.finalizing => Some(owner.uid.as_str()),
            _ => controller_uid(self.parent()),
        };

        let has_changed_hands = controller_uid(parent.as_ref()) != expected;
        if has_vanished || has_changed_hands || !(is_ours || lease == self.stored) {
            return Err(overtaken());
        }

        // A release without leases may have widened it.
        let recorded = self.set.read(parent.as_ref())?;
        if recorded != self.set.read(self.parent())? {
            self.widen(&recorded);
        }
        self.parent = parent;
        Ok(())
    }
}

fn controller_uid(parent: Option<&Live>) -> Option<&str> {
    parent?.controller()?["uid"].as_str()
}

/// For a call that finds another at work on its set.
pub fn overtaken() -> ApplyError {
    let message = "another call is at work on the same set; try again";
    failure(ErrorKind::Stale, message).retryable()
}

/// The generation to record. A call that gives none keeps the one before.
fn generation(owner: Option<&Owner>, found: &Lease) -> Result<i64, ApplyError> {
    let Some(owner) = owner else {
        return Ok(0);
    };
    if found.owner_uid != owner.uid {
        return Ok(owner.generation);
    }

    let (ours, latest) = (owner.generation, found.owner_generation);
    if ours != 0 && ours < latest {
        let message = format!(
            "the call is for generation {ours} of the owner {}, and the set \
             already has generation {latest}; read it again",
            owner.name
        );
        return Err(failure(ErrorKind::Stale, message).retryable());
    }
    Ok(ours.max(latest))
}
