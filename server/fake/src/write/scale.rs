//! The scale subresource: a small object of its own whose one field stands for the parent's replicas.

use std::mem::take;

use applyd_merge::{Entry, FieldSet, ManagedFields, Operation, Path};
use serde_json::{Value, json};

use super::ownership::unconvertible;
use super::request::{Change, Write};
use crate::catalog::Resource;
use crate::causes::Causes;
use crate::json::Dotted;
use crate::lock::Held;
use crate::selector::LabelSelector;
use crate::status::{Result, Status};

const REPLICAS: &str = "spec.replicas";
/// What a patch finds as the count of a parent that has none.
const NO_COUNT: i32 = i32::MIN;

pub fn view(resource: &Resource, parent: &Value) -> Value {
    let paths = resource.scale_paths();
    let status = json!({"replicas": parent.number(paths.status_replicas)});
    let mut scale =
        json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "spec": {}, "status": status});
    for field in [
        "name",
        "namespace",
        "uid",
        "resourceVersion",
        "creationTimestamp",
    ] {
        scale.copy_from(parent, &format!("metadata.{field}"));
    }
    if parent.number(paths.spec_replicas) != 0 {
        scale.set("spec.replicas", parent.number(paths.spec_replicas));
    }
    let selector = match paths.selector.map(|path| parent.at(path)) {
        Some(labels) if resource.builtin_kind() == "ReplicationController" => {
            LabelSelector::of(&json!({"matchLabels": labels})).to_query()
        }
        Some(selector @ Value::Object(_)) => LabelSelector::of(selector).to_query(),
        other => other.map_or("", |text| text.text("")).to_owned(),
    };
    if !selector.is_empty() {
        scale.set("status.selector", selector);
    }
    scale
}

impl Write<'_> {
    /// The parent as it should be after a change to its Scale.
    pub(super) fn propose_scale(
        &self,
        cluster: &mut Held,
        parent: &Value,
        change: Change,
    ) -> Result<Value> {
        let count_path = self.resource.scale_paths().spec_replicas;
        let in_parent = Count::at(count_path, &self.resource.api_version);
        let in_scale = Count::at(REPLICAS, &Resource::scale().api_version);
        let mut managed = ManagedFields::of(parent).unwrap_or_default();

        let mut before = view(self.resource, parent);
        let entries = in_parent
            .owners(&managed)
            .map(|owner| in_scale.entry_for(owner))
            .collect();
        ManagedFields { entries }.write_to(&mut before);
        let must_set_count = !parent.has(count_path) && !matches!(change, Change::Replace(_));
        if must_set_count {
            before.set(REPLICAS, NO_COUNT);
        }

        let mut after = self.change_scale(&before, change)?;
        if must_set_count && after.at(REPLICAS) == NO_COUNT {
            return Err(Status::bad_request(format!(
                "the object has nothing at {count_path}, so the patch must set the replicas"
            )));
        }
        let owners = ManagedFields::of(&after).unwrap_or_default();
        before.unset("metadata.managedFields");
        after.unset("metadata.managedFields");
        self.admit_body(
            cluster,
            ("scale", Resource::scale()),
            Some(&before),
            &mut after,
        )?;

        let mut causes = Causes::default();
        causes.at("", &after).not_negative(&[REPLICAS]);
        causes.refuse("autoscaling", "Scale", &self.key.name)?;

        let mut wanted = parent.clone();
        wanted.set(count_path, after.number(REPLICAS));
        if after.has("metadata.resourceVersion") {
            wanted.copy_from(&after, "metadata.resourceVersion");
        }
        in_parent.give_to(in_scale.owners(&owners), &mut managed);
        managed.write_to(&mut wanted);
        Ok(wanted)
    }

    /// An ordinary write, with the Scale for its object.
    fn change_scale(&self, before: &Value, change: Change) -> Result<Value> {
        let resource = Resource::scale();
        // On a custom resource, the real server fails any apply that does more than join the count's owners.
        let may_only_join =
            self.resource.definition().is_some() && matches!(change, Change::Apply(_));
        if may_only_join && !before.has("metadata.managedFields") {
            return Err(unconvertible(&resource.api_version));
        }
        let write = Write { resource, ..*self };
        let after = write
            .propose(&resource.typing()?, Some(before), change)?
            .object;
        if may_only_join && !(after.has(REPLICAS) && after.at("spec") == before.at("spec")) {
            return Err(unconvertible(&resource.api_version));
        }
        Ok(after)
    }
}

/// The replica count as managedFields name it, in a Scale or in its parent.
struct Count<'a> {
    path: Path,
    api_version: &'a str,
}

impl<'a> Count<'a> {
    fn at(dotted: &str, api_version: &'a str) -> Self {
        Self {
            path: Path::fields(dotted.trim_start_matches('.').split('.')),
            api_version,
        }
    }

    fn alone(&self) -> FieldSet {
        FieldSet::from_iter([self.path.clone()])
    }

    fn owners<'m>(&self, managed: &'m ManagedFields) -> impl Iterator<Item = &'m Entry> {
        managed
            .entries
            .iter()
            .filter(|entry| entry.fields.contains(&self.path))
    }

    /// An entry by which `owner` owns the count and nothing else.
    fn entry_for(&self, owner: &Entry) -> Entry {
        Entry {
            api_version: self.api_version.to_owned(),
            fields: self.alone(),
            ..owner.clone()
        }
    }

    /// Makes `owners` the count's only ones.
    fn give_to<'m>(&self, owners: impl Iterator<Item = &'m Entry>, managed: &mut ManagedFields) {
        let before = managed.clone();
        for entry in &mut managed.entries {
            entry.fields = take(&mut entry.fields).difference(&self.alone());
        }
        for owner in owners {
            let mut entry = Entry {
                time: None,
                ..self.entry_for(owner)
            };
            if owner.manager.operation == Operation::Apply {
                managed.entries.retain(|it| it.manager != owner.manager);
                entry = self
                    .owners(&before)
                    .find(|it| it.manager == owner.manager)
                    .cloned()
                    .unwrap_or(entry);
            }
            managed.entries.push(entry);
        }
        managed.entries.retain(|entry| !entry.fields.is_empty());
    }
}
