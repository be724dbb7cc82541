//! All that the fake holds.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::catalog::{Catalog, Resource};
use crate::faults::Faults;
use crate::json::Dotted;
use crate::kinds::NAMESPACES;
use crate::kinds::lifecycle::Part;
use crate::kinds::service::Allocations;
use crate::status::{Result, Status};
use crate::store::{Key, Store};
use crate::stored::Stored;
use crate::write::{Change, Options, Write};

const INITIAL_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

#[derive(Default)]
pub struct Cluster {
    pub store: Store,
    pub catalog: Catalog,
    pub allocations: Allocations,
    pub faults: Faults,
    /// The uids of the objects that have been deleted.
    pub departed: HashSet<String>,
}

impl Cluster {
    /// Leaves only the initial namespaces. Open watches see every object go.
    pub fn reset(&mut self) {
        let mut store = std::mem::take(&mut self.store);
        for key in store.keys().cloned().collect::<Vec<_>>() {
            store.remove(&key);
        }
        for name in INITIAL_NAMESPACES {
            let metadata = json!({
                "name": name, "labels": {"kubernetes.io/metadata.name": name},
                "uid": uuid::Uuid::new_v4().to_string(), "creationTimestamp": crate::clock::now(),
            });
            let namespace = json!({
                "apiVersion": "v1", "kind": "Namespace", "metadata": metadata,
                "spec": {"finalizers": ["kubernetes"]}, "status": {"phase": "Active"},
            });
            // Only an object that is too large is refused.
            let _ = store.put(Key::new(NAMESPACES, "", name), namespace);
        }
        while store.next_unhandled().is_some() {}
        *self = Self {
            store,
            ..Self::default()
        };
    }

    /// Changes a stored object as a controller would: by reading it and replacing that part.
    pub fn edit(&mut self, key: &Key, part: Part, edit: impl FnOnce(&mut Value)) -> Result<Stored> {
        let stored = self.store.get(key).ok_or_else(Status::no_such_path)?;
        let versions = || {
            self.catalog
                .resources()
                .filter(|it| it.collection == key.collection)
        };
        let resource = versions()
            .find(|it| it.api_version == stored.text("apiVersion"))
            .or(versions().next());
        let resource = resource.cloned().ok_or_else(Status::no_such_path)?;
        let mut object = resource.view(&stored)?.into_value();
        edit(&mut object);
        let part = if resource.has_subresource(part.subresource()) {
            part
        } else {
            Part::Whole
        };
        self.write_as(
            "kube-controller-manager",
            &resource,
            key,
            part,
            Change::Replace(object),
        )
    }

    /// A write by a part of the control plane, which forces what it applies.
    pub fn write_as(
        &mut self,
        manager: &str,
        resource: &Resource,
        key: &Key,
        part: Part,
        change: Change,
    ) -> Result<Stored> {
        let options = &Options {
            manager: manager.to_owned(),
            force: true,
            ..Options::default()
        };
        Write {
            resource,
            key,
            part,
            options,
            warnings: &mut Vec::new(),
        }
        .run(self, change)
        .map(|it| it.object)
    }
}
