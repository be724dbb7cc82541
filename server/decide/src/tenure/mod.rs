//! One call's hold on a set: when it may write, and what it leaves in the parent.
//!
//! - The inventory is widened before a new kind is applied, and narrowed only
//!   once no member of it is left or can still arrive.
//! - The lease is taken before the first write to any member, and only if no
//!   other call has had it since the members were listed.

mod copy;
mod deletes;
mod owner;

use applyd_api::v1::{ApplyError, ErrorKind};
use jiff::Timestamp;
use serde_json::Value;

use crate::adoption;
use crate::applyset::{ApplySet, Inventory};
use crate::cutoff::Cutoff;
use crate::error::{Detail, failure};
use crate::identity::Name;
use crate::lease::{DURATION, Lease, SETTLING_TIME};
use crate::live::Live;
use crate::object::Object;
use crate::owner::Owner;
use crate::write;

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
        self.stored.expires.is_none() && self.ours.deleting.is_empty()
    }

    /// Whether the parent or its copy would say less if only `remaining` were left.
    pub fn would_narrow(&self, remaining: &Whereabouts) -> bool {
        self.inventory != remaining.inventory || (self.has_copy() && !remaining.outlives_owner)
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

    /// Whether the lease has to be stored for the end of a search, or of a
    /// delete that would otherwise keep the set from ever coming to rest.
    pub fn has_news(&self) -> bool {
        let has_withdrawn = self.parent.is_some() && self.ours.deleting != self.stored.deleting;

        has_withdrawn || self.ours.taken_over != self.stored.taken_over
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
