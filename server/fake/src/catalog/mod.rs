//! The kinds that the server has: those of the snapshot, and those that CRDs define.

mod conversion;
mod custom;
mod definition;
pub mod discovery;
pub mod openapi;
mod resource;
pub mod snapshot;
mod swagger;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

pub use resource::{Model, Resource, Typing};

use crate::json::Dotted;

static BUILTIN: LazyLock<Vec<Arc<Resource>>> = LazyLock::new(|| {
    let mut resources = Vec::new();
    for group in snapshot::SERVER.items("groups") {
        for version in group.items("versions") {
            let (name, served) = (group.text("metadata.name"), version.text("version"));
            let described = version.items("resources").iter();
            resources.extend(
                described.map(|entry| Resource::new(name, served, entry, Model::Builtin).into()),
            );
        }
    }
    resources
});

#[derive(Clone, Default)]
pub struct Catalog {
    /// The served versions of each CRD, by its name.
    custom: BTreeMap<String, Vec<Arc<Resource>>>,
}

impl Catalog {
    pub fn resources(&self) -> impl Iterator<Item = &Arc<Resource>> {
        BUILTIN.iter().chain(self.custom.values().flatten())
    }

    pub fn find(&self, api_version: &str, plural: &str) -> Option<Arc<Resource>> {
        self.resources()
            .find(|it| it.plural == plural && it.api_version == api_version)
            .cloned()
    }

    pub fn find_kind(&self, api_version: &str, kind: &str) -> Option<Arc<Resource>> {
        self.resources()
            .find(|it| it.kind == kind && it.api_version == api_version)
            .cloned()
    }

    /// Serves a CRD's kind, in place of what an earlier form of that CRD defined.
    pub fn define(&mut self, crd: &Value) {
        self.custom
            .insert(crd.text("metadata.name").to_owned(), custom::resources(crd));
    }

    pub fn forget(&mut self, crd_name: &str) {
        self.custom.remove(crd_name);
    }
}
