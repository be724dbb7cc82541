//! Admits, validates and stores a proposed object.

use std::collections::HashSet;

use serde_json::Value;

use super::delete;
use super::propose::Proposal;
use super::request::Write;
use crate::catalog::Typing;
use crate::causes::Causes;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::{self, Part};
use crate::kinds::service::Allocate;
use crate::kinds::{admission, defaults, validate};
use crate::status::{Result, Status};
use crate::store::new_uid;
use crate::stored::Stored;
use crate::{clock, kinds};

impl Write<'_> {
    pub(super) fn commit_new(
        &self,
        cluster: &mut Cluster,
        typing: &Typing,
        proposal: Proposal,
    ) -> Result<Stored> {
        let Proposal {
            mut object,
            labels_defaulted,
            by_create,
            ..
        } = proposal;
        let resource = self.resource;
        admission::admit_new(&cluster.store, resource, &mut object)?;
        let version = match resource_version(&object) {
            Err(_) if by_create => 0,
            version => version?,
        };
        if by_create {
            object.unset("metadata.deletionTimestamp");
            object.unset("metadata.deletionGracePeriodSeconds");
        }
        object.set("metadata.uid", new_uid());
        object.set("metadata.creationTimestamp", clock::now());
        if !object.has("metadata.name") && object.has("metadata.generateName") {
            object.set(
                "metadata.name",
                self.generate_name(cluster, object.text("metadata.generateName")),
            );
        }
        lifecycle::prepare_new(resource, &mut object, &typing.blank);
        // A Job's default labels are its template's, and that has just gained some.
        if labels_defaulted {
            object.unset("metadata.labels");
        }
        self.complete(cluster, typing, &mut object, None)?;
        validate(resource, typing, &object, None, &self.options.stop)?;

        let key = resource.key(&self.key.namespace, object.text("metadata.name"));
        if by_create && version != 0 && !self.options.dry_run {
            return Err(Status::unclassified(
                "resourceVersion should not be set on objects to be created",
            ));
        }
        if let Some(existing) = cluster.store.get(&key) {
            let mut status = resource.already_exists(&key.name);
            if existing.has("metadata.deletionTimestamp") {
                status.message.insert_str(0, "object is being deleted: ");
            }
            return Err(status);
        }
        self.store(cluster, key, object)
    }

    pub(super) fn commit_change(
        &self,
        cluster: &mut Cluster,
        typing: &Typing,
        mut object: Value,
        live: &Value,
    ) -> Result<Stored> {
        let resource = self.resource;
        self.check_resource_version(&object, live)?;
        admission::complete_change(resource, &mut object, live);
        object.copy_from(live, "metadata.resourceVersion");
        object.copy_from(live, "metadata.creationTimestamp");
        if live.has("metadata.deletionTimestamp") {
            object.copy_from(live, "metadata.deletionTimestamp");
        }
        for field in ["metadata.uid", "metadata.deletionGracePeriodSeconds"] {
            if !object.has(field) {
                object.copy_from(live, field);
            }
        }
        lifecycle::prepare_changed(resource, self.part, &mut object, live);
        self.complete(cluster, typing, &mut object, Some(live))?;
        validate(resource, typing, &object, Some(live), &self.options.stop)?;
        admission::admit_change(&cluster.store, resource, &object, live)?;
        if live.has("metadata.deletionTimestamp") && delete::is_released(self.key, &object) {
            if !self.options.dry_run {
                cluster.store.remove(self.key);
            }
            return Ok(object.into());
        }
        if differs_in_times_alone(&object, live) {
            object = live.clone();
        }
        self.store(cluster, self.key.clone(), object)
    }

    /// The last changes before validation.
    fn complete(
        &self,
        cluster: &Cluster,
        typing: &Typing,
        object: &mut Value,
        live: Option<&Value>,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        let references = object
            .items("metadata.ownerReferences")
            .iter()
            .filter(|it| seen.insert(*it));
        object.set_items("metadata.ownerReferences", references.cloned().collect());
        if self.key.collection == kinds::SERVICES && self.part == Part::Whole {
            let allocate = if self.options.dry_run {
                Allocate::Placeholders
            } else {
                Allocate::Free
            };
            cluster.allocations.assign(object, live, allocate)?;
        }
        if self.resource.definition().is_none() {
            defaults::as_stored(typing.go, object);
        }
        Ok(())
    }

    /// Stores the object unless nothing would change, and gives it back as a read would.
    fn store(&self, cluster: &mut Cluster, key: Key, mut object: Value) -> Result<Stored> {
        if let Some(definition) = self.resource.definition() {
            definition.convert_for_storage(&mut object)?;
        }
        if self.options.dry_run
            || cluster
                .store
                .get(&key)
                .is_some_and(|stored| *stored == object)
        {
            return self.resource.view_owned(object).map(Stored::from);
        }
        self.resource.view(&cluster.store.put(key, object)?)
    }

    fn check_resource_version(&self, object: &Value, live: &Value) -> Result<()> {
        let (resource, name) = (self.resource, &self.key.name);
        match resource_version(object)? {
            0 if lifecycle::needs_resource_version(resource) => {
                let mut causes = Causes::default();
                let detail = "must be specified for an update";
                causes
                    .at("", object)
                    .invalid_value("metadata.resourceVersion", &0.into(), detail);
                causes.refuse(&resource.group, &resource.plural, name)
            }
            version if version != 0 && version != resource_version(live)? => {
                let why = "the object has been modified; please apply your changes to the latest version and try again";
                Err(Status::conflict(
                    &resource.group,
                    &resource.plural,
                    name,
                    why,
                ))
            }
            _ => Ok(()),
        }
    }

    fn generate_name(&self, cluster: &Cluster, prefix: &str) -> String {
        let prefix: String = prefix.chars().take(58).collect();
        loop {
            let suffix = (0..5).filter_map(|_| fastrand::choice(b"bcdfghjklmnpqrstvwxz2456789"));
            let name: String = prefix
                .chars()
                .chain(suffix.map(|byte| char::from(*byte)))
                .collect();
            if cluster
                .store
                .get(&self.resource.key(&self.key.namespace, &name))
                .is_none()
            {
                return name;
            }
        }
    }
}

/// Zero if the object has none.
fn resource_version(object: &Value) -> Result<u64> {
    match object.text("metadata.resourceVersion") {
        "" => Ok(0),
        text => text.parse().map_err(|_| {
            Status::unclassified(format!(
                "strconv.ParseUint: parsing {text:?}: invalid syntax"
            ))
        }),
    }
}

/// An apply whose every change is undone by defaults or respelling still stamps its entry. The
/// server takes that back, but only if the stamp did not reorder the entries.
fn differs_in_times_alone(object: &Value, live: &Value) -> bool {
    fn same_but(field: &str, left: &Value, right: &Value) -> bool {
        let rest = |value| Value::entries(value, "").filter(|(name, _)| *name != field);
        rest(left).eq(rest(right))
    }
    let [new, old] = [object, live].map(|it| it.items("metadata.managedFields"));
    new.len() == old.len()
        && new
            .iter()
            .zip(old)
            .all(|(new, old)| same_but("time", new, old))
        && same_but("managedFields", object.at("metadata"), live.at("metadata"))
        && same_but("metadata", object, live)
}
