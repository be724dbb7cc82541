//! Prune: which of a set's members go, and in what order.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_merge::{FieldSet, Path};

use crate::address::{Address, defined_kind};
use crate::applyset::{ApplySet, set_label, set_of};
use crate::deletion::{Deletion, bears_data};
use crate::error::invalid;
use crate::identity::{CRD, Identity, Kind, NAMESPACE, Name, Subresource};
use crate::item::Item;
use crate::live::Live;
use crate::managers::{Managers, applier};
use crate::object::Object;
use crate::record::RECREATING;
use crate::request::{ApplyOptions, PruneOptions};
use crate::stage::Stage;
use crate::take_over::Leftovers;
use crate::tenure::Whereabouts;
use crate::{bookkeeping, hook, keep_mark};

/// Whether a call has no objects, so that prune deletes the whole set.
pub fn is_empty(call: &ApplyOptions, items: &[Arc<Item>]) -> bool {
    !items.iter().any(|item| call.governs(item))
}

/// Where the call's members are. Fails if it has no objects and may not be empty.
pub fn wanted(
    call: &ApplyOptions,
    options: &PruneOptions,
    items: &[Arc<Item>],
) -> Result<Whereabouts, ApplyError> {
    if !options.allow_empty && is_empty(call, items) {
        return Err(invalid(
            "the call has no objects, so prune would delete the whole set; that needs allow_empty",
        ));
    }

    let mut wanted = Whereabouts::default();
    for item in items {
        if call.is_member(item) && item.address.is_ok() {
            wanted.include(&options.set, &item.name);
        }
    }
    for record in bookkeeping::members(call, items) {
        wanted.include(&options.set, &record.to_name());
    }
    Ok(wanted)
}

/// How many waves have to go before a new parent can be created. It may be in a
/// namespace that the call itself creates.
pub fn waves_before_parent(set: &ApplySet, items: &[Arc<Item>], waves: &[Range<usize>]) -> usize {
    let home = Identity::new(NAMESPACE, "", set.namespace());

    match items.iter().find(|item| item.name.identity() == home) {
        Some(home) => waves.partition_point(|wave| wave.start <= home.position),
        None => 0,
    }
}

/// These objects, and the Namespaces and CRDs whose deletion would take them along.
pub fn identities_needed_by(objects: &[&Address]) -> HashSet<Identity> {
    let mut needed = HashSet::new();

    for object in objects {
        let crd = format!("{}.{}", object.resource().plural, object.kind().group);
        needed.insert(object.to_name().identity());
        needed.insert(Identity::new(NAMESPACE, "", &object.collection.namespace));
        needed.insert(Identity::new(CRD, "", &crd));
    }
    needed
}

/// When members go. Those of one step go in parallel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// When a whole set goes or the call waits, these are first: their
    /// finalizers may need its operator and its webhooks.
    CustomResources,
    /// The stages of an apply, in reverse.
    Stage(Reverse<Stage>),
}

/// What becomes of an object that has the set's label, or is a leftover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It is no member, or the call has just applied it.
    Unconcerned,
    /// The call names only a subresource of it, or needs it as a record, or it
    /// is a hook that Helm would leave.
    Stays,
    /// The call lacks it. It may already be terminating.
    Due,
}

/// One call's prune. It learns of each member that stays.
pub struct Prune {
    options: PruneOptions,
    /// The set's own, and those that may have taken its members' fields.
    managers: Vec<String>,
    dry_run: bool,
    removes_whole_set: bool,
    waits: bool,
    leaves_hooks: bool,
    is_owner_going: bool,
    /// These are pruned like members.
    leftovers: Option<Leftovers>,
    /// The ones that it has met. No inventory leads to them, so none lists their kinds.
    met_leftovers: HashSet<Identity>,
    applied: HashSet<Identity>,
    named: HashSet<Identity>,
    /// One object can be served under two groups, so names do not suffice.
    applied_uids: HashSet<String>,
    /// Where the members that stay are.
    remaining: Whereabouts,
    needed_namespaces: BTreeSet<String>,
    needed_kinds: BTreeSet<(String, String)>,
}

impl Prune {
    /// For a call that has applied all its `items`, which have these uids.
    pub fn new<'a>(
        call: &ApplyOptions,
        options: &PruneOptions,
        items: &[Arc<Item>],
        uids: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ApplyError> {
        let mut prune = Self::of_whole_set(options, call.dry_run);
        prune.removes_whole_set = is_empty(call, items);
        prune.waits = call.wait.is_some();
        prune.leaves_hooks = call.helm_hooks;
        prune
            .applied_uids
            .extend(uids.into_iter().map(str::to_owned));

        // What the call has applied has left a previous set, and what waits is
        // still listed in it.
        let is_present_set = call.set().is_some_and(|set| set.id() == options.set.id());
        if is_present_set {
            prune.remaining = wanted(call, options, items)?;
            prune.leftovers = Leftovers::of(call);
        }

        // A take-over may have stopped between moving the fields and the label.
        let managers = call.previous_managers().chain([call.manager.as_str()]);
        prune.managers.extend(
            managers
                .filter(|it| *it != options.set.manager())
                .map(str::to_owned),
        );

        for item in items {
            prune.note_needs(&item.name);
            prune.named.insert(item.name.identity());

            // A Job that has run may have been left as it is.
            if is_present_set && call.governs(item) && !item.options.run_once {
                prune.applied.insert(item.name.identity());
            }
        }
        for record in bookkeeping::members(call, items) {
            prune.named.insert(record.to_name().identity());
        }
        Ok(prune)
    }

    /// For a call that wants no member.
    pub fn of_whole_set(options: &PruneOptions, dry_run: bool) -> Self {
        let mut prune = Self {
            options: options.clone(),
            managers: vec![options.set.manager().to_owned()],
            dry_run,
            removes_whole_set: true,
            waits: false,
            leaves_hooks: false,
            is_owner_going: false,
            leftovers: None,
            met_leftovers: HashSet::new(),
            applied: HashSet::new(),
            named: HashSet::new(),
            applied_uids: HashSet::new(),
            remaining: Whereabouts::default(),
            needed_namespaces: BTreeSet::new(),
            needed_kinds: BTreeSet::new(),
        };

        if let Some(owner) = options.set.owner() {
            prune.note_needs(&owner.name);
            prune.applied_uids.insert(owner.uid.clone());
        }
        prune
    }

    /// For a call that prunes nothing yet. Some of its objects may still wait,
    /// and one that is to be retained is a member until it is applied.
    pub fn put_off(&mut self) {
        self.applied.clear();
    }

    /// From now on, a member that has lost its reference counts as orphaned.
    pub fn begin_finalizing(&mut self) {
        self.is_owner_going = true;
    }

    /// Whether the call wants no member.
    pub fn removes_whole_set(&self) -> bool {
        self.removes_whole_set
    }

    /// Whether the call has applied this object, which then need not be read.
    pub fn has_applied(&self, address: &Address) -> bool {
        self.applied.contains(&address.to_name().identity())
    }

    /// Takes note of any other object that was listed.
    pub fn meet(&mut self, address: &Address, live: &Live) {
        if self.leftovers_with(address, live).is_some() {
            self.met_leftovers.insert(address.to_name().identity());
        }
    }

    /// The standing of such an object.
    pub fn standing(&self, address: &Address, live: &Live) -> Standing {
        if !self.is_member(live) && self.leftovers_with(address, live).is_none() {
            Standing::Unconcerned
        } else if self.named.contains(&address.to_name().identity()) {
            Standing::Stays
        } else if self.applied_uids.contains(live.uid()) {
            Standing::Unconcerned
        } else if self.leaves_hooks && hook::is_left_behind(live) {
            Standing::Stays
        } else {
            Standing::Due
        }
    }

    /// When the members of this kind go.
    pub fn step(&self, kind: &Kind) -> Step {
        if (self.removes_whole_set || self.waits) && kind.is_custom() {
            return Step::CustomResources;
        }
        Step::Stage(Reverse(Stage::of(kind)))
    }

    /// Why a member that is due stays, judged by its latest version.
    pub fn objection(&self, address: &Address, live: &Live) -> Option<String> {
        let leftovers = self.leftovers_with(address, live);

        let reason = if !self.is_member(live) && leftovers.is_none() {
            "it has just left the set"
        } else if self.has_foreign_controller(live) {
            "another object controls it"
        } else if leftovers.is_some_and(|it| it.is_shared(live)) {
            "it has another owner too"
        } else if leftovers.is_some_and(|it| it.is_unasked_secret(address)) {
            "its values may be needed; name Secret in the kinds of take_over to delete it"
        } else if self.is_orphaned(address, live) {
            "it is orphaned"
        } else if let Some(mark) = keep_mark::of(live) {
            return Some(self.kept(live, &mark));
        } else if self.is_needed(address, live) {
            "an object that stays needs it"
        } else if bears_data(address.kind(), live) && !self.options.allow_data_loss {
            "that would lose data; set allow_data_loss to delete it, or apply \
             it with retain to keep it"
        } else {
            return None;
        };

        Some(format!("it is not pruned, because {reason}"))
    }

    /// The same for a member that is held back. What is held back with it will
    /// not need it for good.
    pub fn lasting_objection(&self, address: &Address, live: &Live) -> Option<String> {
        if self.is_needed(address, live) {
            return None;
        }
        self.objection(address, live)
    }

    /// How a member is deleted.
    pub fn deletion(&self) -> Deletion {
        Deletion {
            dry_run: self.dry_run,
            ..Deletion::OF_THIS_VERSION
        }
    }

    /// Takes note of a member that stays.
    pub fn keep(&mut self, member: &Name) {
        self.track(member);
        self.note_needs(member);
    }

    /// The same where the parent will not go with the owner. It is not kept
    /// for the sake of a member that the garbage collector takes.
    pub fn leave_to_owner(&mut self, member: &Name) {
        if !self
            .options
            .set
            .owner()
            .is_some_and(|it| it.reaches(member))
        {
            self.track(member);
        }
        self.note_needs(member);
    }

    /// Takes note of a member that is deleted, and not yet gone.
    pub fn track(&mut self, member: &Name) {
        if !self.met_leftovers.contains(&member.identity()) {
            self.remaining.include(&self.options.set, member);
        }
    }

    /// Where the members that stay are.
    pub fn remaining(&self) -> &Whereabouts {
        &self.remaining
    }

    fn kept(&self, live: &Live, mark: &str) -> String {
        let reason = format!("it is not pruned, because it has {mark}");

        match self.options.set.owner() {
            Some(owner) if owner.controls(live) => {
                format!("{reason}. But {}", keep_mark::GOES_WITH_OWNER)
            }
            _ => reason,
        }
    }

    fn note_needs(&mut self, object: &Name) {
        let kind = (object.kind.group.clone(), object.kind.name.clone());

        self.needed_kinds.insert(kind);
        self.needed_namespaces.insert(object.namespace.clone());
    }

    /// Deleting a Namespace or a CRD takes its objects along.
    fn is_needed(&self, address: &Address, live: &Live) -> bool {
        match address.kind().group_kind() {
            NAMESPACE => {
                let is_home = address.name == self.options.set.namespace();
                (is_home && !self.remaining.inventory.is_empty())
                    || self.needed_namespaces.contains(&address.name)
            }
            CRD => {
                let (group, kind) = defined_kind(live);
                self.needed_kinds.contains(&(group.into(), kind.into()))
            }
            _ => false,
        }
    }

    /// The label alone proves nothing: controllers copy labels, to Endpoints
    /// for one.
    fn is_member(&self, live: &Live) -> bool {
        set_of(live) == Some(self.options.set.id()) && self.our_fields(live).contains(&set_label())
    }

    fn leftovers_with(&self, address: &Address, live: &Live) -> Option<&Leftovers> {
        self.leftovers
            .as_ref()
            .filter(|it| it.includes(address, live))
    }

    fn is_orphaned(&self, address: &Address, live: &Live) -> bool {
        let mut owner = self.options.set.owner().into_iter();

        // A recreate leaves the reference off for a while, which orphans nothing.
        self.is_owner_going
            && live.controller().is_none()
            && live.annotation(RECREATING).is_none()
            && owner.any(|owner| owner.reaches(&address.to_name()))
    }

    /// Without an owner, a controller is ours if our manifest named it.
    fn has_foreign_controller(&self, live: &Live) -> bool {
        let Some(controller) = live.controller() else {
            return false;
        };

        match self.options.set.owner() {
            Some(owner) => !owner.is_named_by(controller),
            None => {
                let references = Path::fields(["metadata", "ownerReferences"]);
                !self.our_fields(live).touches(&references)
            }
        }
    }

    fn our_fields(&self, live: &Live) -> FieldSet {
        let mut fields = FieldSet::default();

        for name in &self.managers {
            let manager = applier(name, Subresource::None);
            fields = fields.union(&live.managed_fields().fields_of(&manager));
        }
        fields
    }
}
