//! The scale subresource: a small object of its own whose one field stands for the parent's replicas.

use std::mem::take;

use applyd_merge::{Entry, FieldSet, ManagedFields, Operation, Path};
use serde_json::{Value, json};

use super::ownership::unconvertible;
use super::{Change, Write};
use crate::catalog::Resource;
use crate::causes::Causes;
use crate::json::Dotted;
use crate::selector::LabelSelector;
use crate::status::{Result, Status};

/// Stands for replicas that a custom resource does not have, so that a patch must set them.
const UNSET: i64 = i32::MIN as i64;

pub fn view(resource: &Resource, parent: &Value) -> Value {
    let paths = resource.scale_paths();
    let status = json!({"replicas": parent.number(paths.status_replicas)});
    let mut scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "spec": {}, "status": status});
    for field in ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"] {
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
    /// The parent that a change to its Scale wants.
    pub(super) fn propose_scale(&mut self, parent: &Value, change: Change) -> Result<Value> {
        let (resource, replicas) = (self.resource, self.resource.scale_paths().spec_replicas);
        let path = Path::fields(replicas.split('.').filter(|step| !step.is_empty()));
        let entries = ManagedFields::of(parent).unwrap_or_default().entries;

        let mut live = view(resource, parent);
        if !parent.has(replicas) {
            live.set("spec.replicas", UNSET);
        }
        let owners = entries.iter().filter(|entry| entry.fields.contains(&path));
        set_entries(&mut live, owners.map(|entry| owning(scale_path(), "autoscaling/v1", entry)).collect());
        let mut write = Write { resource: Resource::scale(), warnings: self.warnings, ..*self };
        // To a custom resource's Scale, Kubernetes 1.34 can apply only the replicas that someone owns already.
        let is_fragile = matches!(change, Change::Apply(_)) && resource.definition().is_some();
        if is_fragile && !live.has("metadata.managedFields") {
            return Err(unconvertible("autoscaling/v1"));
        }
        let scale = write.propose(&Resource::scale().typing()?, Some(&live), change)?.object;
        if is_fragile && !(scale.has("spec.replicas") && scale.at("spec") == live.at("spec")) {
            return Err(unconvertible("autoscaling/v1"));
        }

        if scale.number("spec.replicas") == UNSET {
            return Err(Status::bad_request(format!("the spec replicas field {replicas:?} cannot be empty")));
        }
        let mut causes = Causes::default();
        causes.at("", &scale).not_negative(&["spec.replicas"]);
        causes.refuse("autoscaling", "Scale", &self.key.name)?;

        let mut wanted = parent.clone();
        wanted.set(replicas, scale.number("spec.replicas"));
        if scale.has("metadata.resourceVersion") {
            wanted.copy_from(&scale, "metadata.resourceVersion");
        }
        let scale_entries = ManagedFields::of(&scale).unwrap_or_default().entries;
        set_entries(&mut wanted, hand_over(entries, &scale_entries, &path, &resource.api_version));
        Ok(wanted)
    }
}

fn set_entries(object: &mut Value, entries: Vec<Entry>) {
    ManagedFields { entries }.write_to(object);
}

fn scale_path() -> Path {
    Path::fields(["spec", "replicas"])
}

fn owning(path: Path, api_version: &str, entry: &Entry) -> Entry {
    Entry { api_version: api_version.to_owned(), fields: FieldSet::from_iter([path]), ..entry.clone() }
}

/// The parent's entries, with `path` owned by those who now own the Scale's replicas.
fn hand_over(mut parent: Vec<Entry>, scale: &[Entry], path: &Path, api_version: &str) -> Vec<Entry> {
    let mut owners: Vec<_> = scale.iter().filter(|entry| entry.fields.contains(&scale_path())).collect();
    let replicas = FieldSet::from_iter([path.clone()]);
    for entry in parent.iter_mut().filter(|entry| entry.fields.contains(path)) {
        // An updater is known by its apiVersion too, so the Scale's is never the parent's, and gets a second entry.
        let is_applier = entry.manager.operation == Operation::Apply;
        match owners.iter().position(|owner| is_applier && owner.manager == entry.manager) {
            Some(position) => drop(owners.remove(position)),
            None => entry.fields = take(&mut entry.fields).difference(&replicas),
        }
    }
    parent.retain(|entry| !entry.fields.is_empty());
    for owner in owners {
        // An applier has one entry for each subresource.
        parent.retain(|entry| entry.manager != owner.manager || entry.manager.operation == Operation::Update);
        parent.push(Entry { time: None, ..owning(path.clone(), api_version, owner) });
    }
    parent
}
