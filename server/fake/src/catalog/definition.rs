//! What a CustomResourceDefinition defines.

use applyd_merge::{Path, Schema, ViolationKind};
use serde_json::Value;

use super::conversion;
use crate::json::Dotted;
use crate::names::api_version;
use crate::status::Result;

pub struct Definition {
    pub list_kind: String,
    /// Tells this form of the CRD from all others.
    pub revision: String,
    /// Its `spec.conversion.webhook`, if it has one.
    pub(super) webhook: Option<Value>,
    versions: Vec<Version>,
}

pub struct Version {
    api_version: String,
    /// Its entry in the CRD's `spec.versions`.
    pub declared: Value,
    pub schema: Schema,
}

impl Definition {
    pub(super) fn new(crd: &Value) -> Self {
        let version = |declared: &Value| {
            let name = declared.text("name");

            Some(Version {
                api_version: api_version(crd.text("spec.group"), name),
                declared: declared.clone(),
                schema: Schema::from_crd(crd, name).ok()?,
            })
        };

        Self {
            list_kind: crd.text("spec.names.listKind").to_owned(),
            revision: crd.text("metadata.resourceVersion").to_owned(),
            webhook: crd.at("spec.conversion").get("webhook").cloned(),
            versions: crd
                .items("spec.versions")
                .iter()
                .filter_map(version)
                .collect(),
        }
    }

    pub(super) fn served_versions(&self) -> impl Iterator<Item = &Version> {
        self.versions
            .iter()
            .filter(|version| version.declared.is_true("served"))
    }

    pub fn version(&self, api_version: &str) -> Option<&Version> {
        self.versions
            .iter()
            .find(|version| version.api_version == api_version)
    }

    /// The fields of an object that another version lacks. Ownership reads an object in the
    /// version of each entry, and without a webhook that changes nothing but its apiVersion.
    pub fn undeclared_in(&self, api_version: &str, object: &Value) -> Vec<Path> {
        let is_other = self.webhook.is_none() && object.text("apiVersion") != api_version;
        let Some(version) = self.version(api_version).filter(|_| is_other) else {
            return Vec::new();
        };

        let violations = version.schema.check(object).into_iter();
        let unknown = violations.filter(|it| it.kind == ViolationKind::UnknownField);
        unknown.map(|it| it.path).collect()
    }

    /// A stored object in another version, with the defaults that its schema has by now.
    pub fn read(&self, mut object: Value, api_version: &str) -> Result<Value> {
        if let Some(version) = self.version(object.text("apiVersion")) {
            version.schema.prune_unknown(&mut object);
            version.schema.drop_nulls(&mut object);
            version.schema.fill_defaults(&mut object);
        }
        self.convert(&mut object, api_version)?;
        Ok(object)
    }

    pub(super) fn convert_for_storage(&self, object: &mut Value) -> Result<()> {
        let storage = self
            .versions
            .iter()
            .find(|version| version.declared.is_true("storage"));
        storage.map_or(Ok(()), |version| self.convert(object, &version.api_version))
    }

    pub(super) fn convert(&self, object: &mut Value, api_version: &str) -> Result<()> {
        if object.text("apiVersion") == api_version {
            return Ok(());
        }
        match &self.webhook {
            Some(webhook) => *object = conversion::convert(webhook, object, api_version)?,
            None => object.set("apiVersion", api_version),
        }
        if let Some(version) = self.version(api_version) {
            version.schema.prune_unknown(object);
        }
        Ok(())
    }
}
