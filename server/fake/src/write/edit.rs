//! The writes of the control plane itself.

use serde_json::Value;

use super::request::{Change, Options, Write};
use crate::catalog::Resource;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::lock::Held;
use crate::status::{Result, Status};
use crate::stored::Stored;
use crate::warnings::Warnings;

const CONTROLLER_MANAGER: &str = "kube-controller-manager";

impl Cluster {
    /// Changes a stored object as a controller would: by reading it and
    /// replacing that part.
    pub fn edit(
        &mut self,
        key: &Key,
        mut part: Part,
        edit: impl FnOnce(&mut Value),
    ) -> Result<Stored> {
        let stored = self.store.get(key).ok_or_else(Status::no_such_path)?;

        let versions = || {
            self.catalog
                .resources()
                .filter(|it| it.collection == key.collection)
        };
        let resource = versions()
            .find(|it| it.api_version == stored.text("apiVersion"))
            .or(versions().next())
            .cloned()
            .ok_or_else(Status::no_such_path)?;
        if !resource.has_subresource(part.subresource()) {
            part = Part::Whole;
        }

        let mut object = resource.view(&stored)?.into_value();
        edit(&mut object);

        let change = Change::Replace(object);
        self.write_as(CONTROLLER_MANAGER, &resource, key, part, change)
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
        let write = Write {
            resource,
            key,
            part,
            options,
            user: None,
            warnings: &Warnings::default(),
        };

        Ok(write.run(&mut Held::ByController(self), change)?.object)
    }
}
