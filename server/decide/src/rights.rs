//! The rights that a call needs, from its first Apply to its clean-up.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyd_api::v1::ApplyError;

use crate::address::{Collection, Resource};
use crate::deletion::bears_data;
use crate::identity::{CONFIG_MAP, Subresource};
use crate::item::Item;
use crate::leftover_search::Search;
use crate::owner_hold::Hold;
use crate::request::{ApplyOptions, PruneOptions};
use crate::{bookkeeping, prune};

/// An apply that creates its object needs both `create` and `patch`.
const APPLY: &[&str] = &["get", "create", "patch"];
const DELETE: &[&str] = &["delete"];
const WATCH: &[&str] = &["list", "watch"];

/// One verb on one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    /// Empty for a cluster-scoped resource.
    pub namespace: String,
    /// Empty for the core group.
    pub group: String,
    /// With its subresource, such as `sites/status`.
    pub resource: String,
    /// Such as `patch`.
    pub verb: &'static str,
}

/// What the caller does beside its Apply, and where.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    /// It keeps a Watch open.
    pub watch: bool,
    /// It applies the owner's status.
    pub status: bool,
    /// It calls Finalize.
    pub finalize: bool,
    /// The admission plugin OwnerReferencesPermissionEnforcement is on.
    pub openshift: bool,
}

/// One Apply, with how the cluster serves the kinds that it only names.
pub struct Needs<'a> {
    /// Its options.
    pub call: &'a ApplyOptions,
    /// Its objects.
    pub items: &'a [Arc<Item>],
    /// Where its owner is.
    pub owner: Option<Collection>,
    /// Where its `reads` are.
    pub reads: Vec<Collection>,
    /// The kinds that its `take_over` names.
    pub leftover_kinds: Vec<Arc<Resource>>,
    /// What else its caller does.
    pub uses: Uses,
}

impl Needs<'_> {
    /// Fails for an object whose kind is not known.
    pub fn rights(&self) -> Result<BTreeSet<Right>, ApplyError> {
        let mut rights = Rights::default();

        for item in self.items {
            self.of_object(item, &mut rights)?;
        }
        if let Some(options) = &self.call.prune {
            self.of_set(options, &mut rights)?;
            self.of_take_over(options, &mut rights);
        }
        if let Some(owner) = &self.owner {
            self.of_owner(owner, &mut rights);
        }
        for read in self.reads.iter().filter(|_| self.uses.watch) {
            rights.add(read, &["get", "list", "watch"]);
        }
        Ok(rights.0)
    }

    fn of_object(&self, item: &Item, rights: &mut Rights) -> Result<(), ApplyError> {
        let (call, options) = (self.call, &item.options);
        let address = item.address.as_ref();
        let place = &address.map_err(|it| item.blame(it.clone()))?.collection;

        match options.subresource {
            Subresource::None => rights.add(place, APPLY),
            Subresource::Status => self.of_status(place, rights),
            Subresource::Scale => {
                rights.add(place, &["get"]);
                rights.add_on_part(place, "scale", &["get", "patch"]);
            }
        }
        if call.wait.is_some() && !call.is_owner(item) {
            rights.add(place, &["watch"]);
        }
        if self.uses.watch && call.governs(item) {
            rights.add(place, WATCH);
        }

        let is_recreated = options.recreate.is_some() || options.grow_claims;
        if is_recreated || options.run_once || self.changes_references(item) {
            rights.add(place, DELETE);
        }
        if is_recreated {
            let records = self.records_of_recreate(place);
            rights.add(&records, APPLY);
            rights.add(&records, DELETE);
        }
        if options.grow_claims {
            rights.add(&Collection::claims(&place.namespace), &["get", "patch"]);
        }
        if options.run_once {
            rights.add(&bookkeeping::runs_of(item).collection, APPLY);
        }
        Ok(())
    }

    /// A migration rewrites managedFields, which only a write to the object can.
    fn of_status(&self, place: &Collection, rights: &mut Rights) {
        rights.add(place, &["get"]);
        rights.add_on_part(place, "status", &["patch"]);

        if !self.call.migrate_from.is_empty() || self.call.take_over.is_some() {
            rights.add(place, &["patch"]);
        }
    }

    /// OpenShift lets only those change an object's references who may delete it.
    fn changes_references(&self, item: &Item) -> bool {
        let call = self.call;
        let can_refer = call.owner.as_ref().is_some_and(|it| it.reaches(&item.name));
        let may_change = if item.options.retain {
            call.take_over.is_some()
        } else {
            call.adopt
                || item.options.adopt
                || call.take_over.is_some()
                || call.block_owner_deletion
        };

        self.uses.openshift && call.governs(item) && can_refer && may_change
    }

    fn records_of_recreate(&self, place: &Collection) -> Collection {
        match place.namespace.as_str() {
            "" => Collection::secrets(&self.call.namespace),
            _ if place.resource.kind.group_kind() == CONFIG_MAP => place.clone(),
            namespace => Collection::secrets(namespace),
        }
    }

    fn of_set(&self, options: &PruneOptions, rights: &mut Rights) -> Result<(), ApplyError> {
        let parents = &options.set.parent().collection;
        rights.add(parents, APPLY);
        rights.add(parents, DELETE);
        if self.uses.finalize {
            rights.add(parents, &["list"]);
        }
        if self.uses.watch {
            rights.add(parents, WATCH);
        }

        let mut namespaces = prune::wanted(self.call, options, self.items)?
            .inventory
            .namespaces;
        namespaces.insert(options.set.namespace().to_owned());

        for (place, is_data) in self.members() {
            if !is_data || options.allow_data_loss {
                rights.add(&place, DELETE);
            }

            // The inventory does not say which kind is in which namespace.
            for namespace in &namespaces {
                let listed = Collection::new(Arc::clone(&place.resource), namespace);
                rights.add(&listed, if self.uses.watch { WATCH } else { &["list"] });
            }
        }
        Ok(())
    }

    /// Where each member is, and whether it bears data.
    fn members(&self) -> Vec<(Collection, bool)> {
        let mut members = Vec::new();

        for item in self.items.iter().filter(|it| self.call.is_member(it)) {
            if let Ok(address) = &item.address {
                let is_data = bears_data(address.kind(), &item.object);
                members.push((address.collection.clone(), is_data));
            }
        }
        for record in bookkeeping::members(self.call, self.items) {
            members.push((record.collection, false));
        }
        members
    }

    fn of_take_over(&self, options: &PruneOptions, rights: &mut Rights) {
        let Some(search) = Search::of(self.call, self.items) else {
            return;
        };

        for place in search.collections(self.leftover_kinds.clone()) {
            rights.add(&place, &["get", "list"]);

            let is_data = bears_data(&place.resource.kind, &serde_json::Value::Null);
            if !is_data || options.allow_data_loss {
                rights.add(&place, DELETE);
            }
        }
    }

    fn of_owner(&self, owner: &Collection, rights: &mut Rights) {
        let (call, uses) = (self.call, self.uses);
        rights.add(owner, &["get"]);

        if uses.watch {
            rights.add(owner, WATCH);
        }
        if uses.status {
            self.of_status(owner, rights);
        }
        // Finalize also takes off one that no member has needed.
        if call.finalizer.is_some() {
            rights.add(owner, &["patch"]);
        }
        // A Role in a namespace can grant the right to read that one.
        if Hold::of(call, self.items).is_some() && !owner.namespace.is_empty() {
            let mut own = Collection::namespaces();
            own.namespace.clone_from(&owner.namespace);
            rights.add(&own, &["get"]);
        }
        if uses.openshift && call.block_owner_deletion {
            rights.add_on_part(owner, "finalizers", &["update"]);
        }
        if call.record_events {
            rights.add(&Collection::events(&owner.namespace), APPLY);
        }
    }
}

#[derive(Default)]
struct Rights(BTreeSet<Right>);

impl Rights {
    fn add(&mut self, place: &Collection, verbs: &[&'static str]) {
        self.add_on(place, &place.resource.plural, verbs);
    }

    fn add_on_part(&mut self, place: &Collection, part: &str, verbs: &[&'static str]) {
        self.add_on(place, &format!("{}/{part}", place.resource.plural), verbs);
    }

    fn add_on(&mut self, place: &Collection, resource: &str, verbs: &[&'static str]) {
        self.0.extend(verbs.iter().map(|verb| Right {
            namespace: place.namespace.clone(),
            group: place.resource.kind.group.clone(),
            resource: resource.to_owned(),
            verb,
        }));
    }
}
