//! Lets a test play the parts of the cluster that the fake lacks.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::catalog::Resource;
use crate::cluster::Cluster;
use crate::fake::Fake;
use crate::faults::Fault;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::{Part, next_generation};
use crate::kinds::plugins::CLAIM_SIZE;
use crate::outcomes;
use crate::status::Status;
use crate::write::Change;

const DRIVER: &str = "fake.applyd.io";

/// Names an object in the fake.
#[derive(Clone, Debug)]
pub struct ObjectKey {
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// Empty means `default`. Ignored for a cluster-scoped kind.
    pub namespace: String,
    /// The object's name.
    pub name: String,
}

/// Why the fake did not do what a test asked.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ControlError {
    /// There is no such object, or no such kind.
    #[error("{0}")]
    NotFound(String),
    /// The request makes no sense, or none for that object.
    #[error("{0}")]
    Unsupported(String),
}

impl From<Status> for ControlError {
    fn from(status: Status) -> Self {
        Self::Unsupported(status.message)
    }
}

impl Fake {
    /// Gives an object the status that its controller would on success.
    pub fn mark_ready(&self, object: &ObjectKey) -> Result<(), ControlError> {
        self.change(|cluster| {
            let (resource, key) = cluster.locate(object)?;
            match resource.builtin_kind() {
                "PersistentVolumeClaim" => drop(cluster.bind(&key)?),
                "" if !keeps_status(&resource, "conditions")?
                    && !keeps_status(&resource, "observedGeneration")? =>
                {
                    let why =
                        "its schema has neither status.conditions nor status.observedGeneration";
                    return Err(ControlError::Unsupported(format!(
                        "a {} cannot be marked ready: {why}",
                        object.kind
                    )));
                }
                kind => cluster.mark(&resource, &key, |object| outcomes::ready(kind, object))?,
            }
            Ok(())
        })
    }

    /// Gives an object the status that its controller would on giving up.
    pub fn mark_failed(&self, object: &ObjectKey, message: &str) -> Result<(), ControlError> {
        self.change(|cluster| {
            let (resource, key) = cluster.locate(object)?;
            let refusal = |why| {
                ControlError::Unsupported(format!(
                    "a {} cannot be marked failed: {why}",
                    object.kind
                ))
            };
            let kind = resource.builtin_kind();
            if !outcomes::can_fail(kind) {
                return Err(refusal("its status has no way to say so"));
            }
            if !keeps_status(&resource, "conditions")? {
                return Err(refusal("its schema lacks status.conditions"));
            }
            Ok(cluster.mark(&resource, &key, |object| {
                outcomes::failed(kind, object, message)
            })?)
        })
    }

    /// Binds a PersistentVolumeClaim to a new volume, and returns the volume's name. A claim that is
    /// bound already keeps its volume, and gets the capacity that it now asks for.
    pub fn bind_claim(&self, namespace: &str, name: &str) -> Result<String, ControlError> {
        let [api_version, kind, namespace, name] =
            ["v1", "PersistentVolumeClaim", namespace, name].map(str::to_owned);
        self.change(|cluster| {
            let (_, key) = cluster.locate(&ObjectKey {
                api_version,
                kind,
                namespace,
                name,
            })?;
            Ok(cluster.bind(&key)?)
        })
    }

    /// Makes the next matching requests fail, whoever sends them.
    pub fn fail_requests(&self, fault: Fault) -> Result<(), ControlError> {
        let cluster = &mut *self.cluster.lock();

        cluster
            .faults
            .add(fault, &cluster.catalog)
            .map_err(ControlError::Unsupported)
    }
}

impl Cluster {
    fn locate(&self, object: &ObjectKey) -> Result<(Arc<Resource>, Key), ControlError> {
        let ObjectKey {
            api_version,
            kind,
            namespace,
            name,
        } = object;
        let resource = self.catalog.find_kind(api_version, kind);
        let resource = resource.ok_or_else(|| {
            ControlError::NotFound(format!("there is no kind {kind} in {api_version}"))
        })?;
        let key = resource.key(
            if namespace.is_empty() {
                "default"
            } else {
                namespace
            },
            name,
        );
        match self.store.get(&key) {
            Some(_) => Ok((resource, key)),
            None => Err(ControlError::NotFound(resource.not_found(name).message)),
        }
    }

    fn mark(
        &mut self,
        resource: &Resource,
        key: &Key,
        mark: impl FnOnce(&mut Value),
    ) -> Result<(), Status> {
        self.edit(key, Part::Status, |object| {
            // Without the subresource, this very write makes the generation that it has to have observed.
            if !resource.has_subresource("status") {
                next_generation(object);
            }
            mark(object);
        })?;
        Ok(())
    }

    pub(crate) fn bind(&mut self, key: &Key) -> Result<String, Status> {
        let claim = self.edit(key, Part::Whole, |claim| {
            claim.set_if_absent(
                "spec.volumeName",
                format!("pvc-{}", claim.text("metadata.uid")),
            );
            claim.insert_at(
                "metadata.annotations",
                "pv.kubernetes.io/bind-completed",
                "yes",
            );
        })?;
        let name = claim.text("spec.volumeName");
        let volumes = self
            .catalog
            .find_kind("v1", "PersistentVolume")
            .ok_or_else(Status::no_such_path)?;
        let volume = volumes.key("", name);
        if self.store.get(&volume).is_none() {
            self.write_as(
                "provisioner",
                &volumes,
                &volume,
                Part::Whole,
                Change::Create(volume_for(&claim)),
            )?;
        }
        self.edit(&volume, Part::Whole, |volume| {
            volume.set("spec.claimRef", reference_to(&claim));
            // A volume that the test made keeps its size.
            if volume.text("spec.csi.driver") == DRIVER {
                volume.set("spec.capacity.storage", claim.at(CLAIM_SIZE).clone());
            }
        })?;
        self.edit(&volume, Part::Status, |volume| {
            volume.set("status.phase", "Bound")
        })?;
        let capacity = json!({"storage": claim.at(CLAIM_SIZE)});
        let status = json!({"phase": "Bound", "accessModes": claim.at("spec.accessModes"), "capacity": capacity});
        self.edit(key, Part::Status, |claim| claim.set("status", status))?;
        Ok(name.to_owned())
    }
}

/// Whether the kind's schema has room for that field of a status.
fn keeps_status(resource: &Resource, field: &str) -> Result<bool, Status> {
    let mut probe = json!({"status": {field: []}});
    resource.typing()?.schema.prune_unknown(&mut probe);
    Ok(probe.at("status").has(field))
}

fn volume_for(claim: &Value) -> Value {
    let spec = claim.at("spec");
    json!({
        "metadata": {"name": spec.at("volumeName")},
        "spec": {
            "accessModes": spec.at("accessModes"), "capacity": {"storage": claim.at(CLAIM_SIZE)},
            "storageClassName": spec.at("storageClassName"), "volumeMode": spec.at("volumeMode"),
            "csi": {"driver": DRIVER, "volumeHandle": spec.at("volumeName")},
        },
    })
}

fn reference_to(claim: &Value) -> Value {
    let [namespace, name, uid] =
        ["namespace", "name", "uid"].map(|field| claim.at("metadata").at(field));
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": namespace, "name": name, "uid": uid})
}
