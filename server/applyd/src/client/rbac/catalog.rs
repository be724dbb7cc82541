//! The kinds that `applyd rbac` knows without a cluster.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use applyd_api::v1::Manifest;
use applyd_decide::address::Resource;
use applyd_decide::identity::{GroupKind, Kind};
use applyd_decide::plan::{self, Resources};
use applyd_fake::Fake;
use applyd_manifest::Limits;
use kube::discovery::{Discovery, Scope};

pub struct Catalog(Vec<Arc<Resource>>);

impl Catalog {
    /// The built-in kinds, as the fake serves them.
    pub async fn built_in() -> anyhow::Result<Self> {
        let client = kube::Client::new(Fake::new(), "default");
        let discovery = Discovery::new(client).run().await;
        let discovery = discovery.context("cannot read the built-in kinds")?;

        let mut resources = Vec::new();
        for group in discovery.groups() {
            let versions = group.versions();

            for (listed, abilities) in versions.flat_map(|it| group.versioned_resources(it)) {
                let has = |name| {
                    abilities
                        .subresources
                        .iter()
                        .any(|(it, _)| it.plural == name)
                };
                resources.push(Arc::new(Resource {
                    kind: Kind::parse(&listed.api_version, &listed.kind)?,
                    plural: listed.plural,
                    namespaced: abilities.scope == Scope::Namespaced,
                    has_status: has("status"),
                    has_scale: has("scale"),
                }));
            }
        }
        Ok(Self(resources))
    }

    /// Adds what the CRDs in `files` define, and returns that. Other objects are passed over.
    pub fn define(&mut self, files: Vec<Manifest>) -> anyhow::Result<Vec<Arc<Resource>>> {
        let items = plan::read(files, Limits::default())?;
        let defined = plan::defined_resources(&items).into_values();

        let mut defined: Vec<_> = defined.flatten().collect();
        defined.sort();
        self.0.extend_from_slice(&defined);
        Ok(defined)
    }

    /// The same for a file that has to define one kind.
    pub fn define_one(&mut self, file: Manifest) -> anyhow::Result<Arc<Resource>> {
        let source = file.source.clone();
        let defined = self.define(vec![file])?;

        let first = defined.first();
        let first = first.with_context(|| format!("{source} holds no CustomResourceDefinition"))?;
        let is_same = |it: &Arc<Resource>| it.kind.group_kind() == first.kind.group_kind();
        ensure!(
            defined.iter().all(is_same),
            "{source} defines several kinds; pass it with --crd, and name the kind"
        );
        Ok(Arc::clone(first))
    }

    /// In any version, since a right is for all of them.
    pub fn find(&self, kind: GroupKind<'_>) -> anyhow::Result<Arc<Resource>> {
        let found = self.0.iter().find(|it| it.kind.group_kind() == kind);

        found.cloned().ok_or_else(|| {
            let (group, name) = kind;
            let dot = if group.is_empty() { "" } else { "." };
            anyhow!("{name}{dot}{group} is not built in; pass its CRD with --crd")
        })
    }

    /// The same for each of these kinds, in its own version.
    pub fn find_all<'a>(&self, kinds: impl Iterator<Item = &'a Kind>) -> anyhow::Result<Resources> {
        let mut resources = Resources::new();

        for kind in kinds {
            let resource = Resource {
                kind: kind.clone(),
                ..Resource::clone(&*self.find(kind.group_kind())?)
            };
            resources.insert(kind.clone(), Ok(Arc::new(resource)));
        }
        Ok(resources)
    }
}
