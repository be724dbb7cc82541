//! What a CustomResourceDefinition defines.

use std::sync::Arc;

use applyd_merge::Schema;
use serde_json::{Value, json};

use super::{Model, Resource, api_version};
use crate::json::Dotted;
use crate::status::{Result, Status};

pub struct Definition {
    pub list_kind: String,
    /// Tells this form of the CRD from all others.
    pub revision: String,
    converts_by_webhook: bool,
    versions: Vec<Version>,
}

pub struct Version {
    api_version: String,
    /// Its entry in the CRD's `spec.versions`.
    pub declared: Value,
    pub schema: Schema,
}

impl Definition {
    /// A resource for each version that a valid CRD serves.
    pub(super) fn resources(crd: &Value) -> Vec<Arc<Resource>> {
        let group = crd.text("spec.group");
        let versions = crd.items("spec.versions").iter().filter_map(|declared| {
            let name = declared.text("name");
            let schema = Schema::from_crd(crd, name).ok()?;
            Some(Version {
                api_version: api_version(group, name),
                declared: declared.clone(),
                schema,
            })
        });
        let definition = Arc::new(Self {
            list_kind: crd.text("spec.names.listKind").to_owned(),
            revision: crd.text("metadata.resourceVersion").to_owned(),
            converts_by_webhook: crd.text("spec.conversion.strategy") == "Webhook",
            versions: versions.collect(),
        });
        let served = definition
            .versions
            .iter()
            .map(|it| &it.declared)
            .filter(|it| it.is_true("served"));
        let model = || Model::Custom(definition.clone());
        served
            .map(|it| Resource::new(group, it.text("name"), &discovery(crd, it), model()).into())
            .collect()
    }

    pub fn version(&self, api_version: &str) -> Option<&Version> {
        self.versions
            .iter()
            .find(|version| version.api_version == api_version)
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

    pub fn convert_for_storage(&self, object: &mut Value) -> Result<()> {
        let storage = self
            .versions
            .iter()
            .find(|version| version.declared.is_true("storage"));
        storage.map_or(Ok(()), |version| self.convert(object, &version.api_version))
    }

    fn convert(&self, object: &mut Value, api_version: &str) -> Result<()> {
        if object.text("apiVersion") == api_version {
            return Ok(());
        }
        if self.converts_by_webhook {
            return Err(Status::not_modelled(
                "conversion webhooks: use the CRD's storage version",
            ));
        }
        object.set("apiVersion", api_version);
        if let Some(version) = self.version(api_version) {
            version.schema.prune_unknown(object);
        }
        Ok(())
    }
}

fn discovery(crd: &Value, version: &Value) -> Value {
    let names = crd.at("spec.names");
    let kind = json!({"group": crd.at("spec.group"), "version": version.at("name"), "kind": names.at("kind")});
    let scale = json!({"group": "autoscaling", "version": "v1", "kind": "Scale"});
    let mut entry = json!({
        "resource": names.at("plural"), "singularResource": names.at("singular"),
        "responseKind": kind, "scope": crd.at("spec.scope"),
        "verbs": ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"],
    });
    entry.copy_from(names, "shortNames");
    entry.copy_from(names, "categories");
    for (name, kind) in [("status", kind), ("scale", scale)] {
        if version.at("subresources").has(name) {
            let verbs = ["get", "patch", "update"];
            entry.push(
                "subresources",
                json!({"subresource": name, "responseKind": kind, "verbs": verbs}),
            );
        }
    }
    entry
}
