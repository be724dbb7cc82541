//! Admits, validates and stores a proposed object.

use std::collections::HashSet;

use serde_json::Value;

use super::admit::{self, admission};
use super::delete;
use super::propose::Proposal;
use super::request::Write;
use crate::access::escalation;
use crate::catalog::Typing;
use crate::causes::Causes;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::{self, Part};
use crate::kinds::service::Allocate;
use crate::kinds::{defaults, left_out, plugins, validate};
use crate::lock::Held;
use crate::phrases::FAILED_TO_CONVERT;
use crate::status::{Result, Status};
use crate::store::new_uid;
use crate::stored::Stored;
use crate::{clock, kinds};

impl Write<'_> {
    pub(super) fn commit_new(
        self,
        cluster: &mut Held,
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
        let admission = admission(cluster, self.attempt(None));
        plugins::admit_new(&cluster.store, resource, &mut object)?;
        admission.mutate(cluster, &mut object, |it| self.retype(it))?;
        escalation::check(cluster, self, &object, None)?;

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
            let name = self.generate_name(cluster, object.text("metadata.generateName"));
            object.set("metadata.name", name);
        }
        lifecycle::prepare_new(resource, &mut object, &typing.blank);
        // A Job's default labels are its template's, and that has just gained some.
        if labels_defaulted && resource.builtin_kind() == "Job" {
            object.unset("metadata.labels");
        }
        self.complete(cluster, typing, &mut object, None)?;
        validate(self, typing, &object, None)?;
        admission.validate(cluster, &object)?;

        if by_create && version != 0 && !self.options.dry_run {
            return Err(Status::unclassified("a new object has no resourceVersion"));
        }
        self.converting(cluster, || resource.convert_for_storage(&mut object))?;

        // A webhook may have taken its time.
        plugins::check_place(&cluster.store, resource, &object)?;
        let key = resource.key(&self.key.namespace, object.text("metadata.name"));
        if let Some(existing) = cluster.store.get(&key) {
            let mut status = resource.already_exists(&key.name);
            if existing.has("metadata.deletionTimestamp") {
                status.message += ", and is being deleted";
            }
            return Err(status);
        }
        self.store(cluster, key, object, None)
    }

    pub(super) fn commit_change(
        self,
        cluster: &mut Held,
        typing: &Typing,
        mut object: Value,
        live: &Value,
    ) -> Result<Stored> {
        let resource = self.resource;
        // A Scale has been admitted as such.
        let attempt = self
            .attempt(Some(live))
            .filter(|_| self.part != Part::Scale);
        let admission = admission(cluster, attempt);
        plugins::complete_change(resource, &mut object, live);
        admission.mutate(cluster, &mut object, |it| self.retype(it))?;

        self.check_resource_version(&object, live)?;
        keep_system_fields(&mut object, live);
        escalation::check(cluster, self, &object, Some(live))?;
        lifecycle::prepare_changed(resource, self.part, &mut object, live);
        self.complete(cluster, typing, &mut object, Some(live))?;
        validate(self, typing, &object, Some(live))?;
        plugins::admit_change(&cluster.store, resource, &object, live)?;
        admission.validate(cluster, &object)?;

        if live.has("metadata.deletionTimestamp") && delete::is_released(self.key, &object) {
            self.check_not_overtaken(cluster, live)?;
            if !self.options.dry_run {
                cluster.store.remove(self.key);
            }
            return Ok(object.into());
        }
        if differs_in_times_alone(&object, live) {
            object = live.clone();
        }
        self.converting(cluster, || resource.convert_for_storage(&mut object))?;
        self.check_not_overtaken(cluster, live)?;
        self.store(cluster, self.key.clone(), object, Some(live))
    }

    fn retype(self, object: &mut Value) -> Result<()> {
        admit::retype(self.resource, object)?;
        self.check_identity(object)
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
    fn store(
        self,
        cluster: &mut Held,
        key: Key,
        object: Value,
        live: Option<&Value>,
    ) -> Result<Stored> {
        let is_unchanged = cluster
            .store
            .get(&key)
            .is_some_and(|stored| *stored == object);
        let stored = if self.options.dry_run || is_unchanged {
            object.into()
        } else if key.collection == kinds::SERVICES && !cluster.allocations.are_free(&object, live)
        {
            return Err(self
                .resource
                .changed_meanwhile(&key.name)
                .worth_another_try());
        } else {
            cluster.store.put(key, object)?
        };

        let object = self.converting(cluster, || self.resource.view(&stored))?;
        if self.part == Part::Whole {
            left_out::warn(self.resource, &object, self.warnings);
        }
        Ok(object)
    }

    fn check_resource_version(&self, object: &Value, live: &Value) -> Result<()> {
        let (resource, name) = (self.resource, &self.key.name);
        match resource_version(object)? {
            0 if lifecycle::needs_resource_version(resource) => {
                let mut causes = Causes::default();
                let detail = "a replace of this kind needs one";
                causes
                    .at("", object)
                    .invalid_value("metadata.resourceVersion", &0.into(), detail);
                causes.refuse(&resource.group, &resource.plural, name)
            }
            version if version != 0 && version != resource_version(live)? => {
                Err(resource.changed_meanwhile(name))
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

fn keep_system_fields(object: &mut Value, live: &Value) {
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
}

/// Zero if the object has none.
fn resource_version(object: &Value) -> Result<u64> {
    match object.text("metadata.resourceVersion") {
        "" => Ok(0),
        text => text.parse().map_err(|_| {
            Status::unclassified(format!(
                "{FAILED_TO_CONVERT} the resourceVersion {text:?} to a number"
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
