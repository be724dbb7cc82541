//! Which kinds the cluster serves.
//!
//! Each group and version is asked on first use, so a broken APIService harms only its own kinds.
//! A miss is asked again, which is how a new CRD is noticed.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Address, Answer, Collection, Freshness, Resource, Session,
    address::{group_version_path, segment},
    transport::Request,
    verbs::found,
};
use crate::{
    failure::failure,
    identity::{Kind, Name, Subresource},
    object::Object,
};

#[derive(Deserialize)]
struct ResourceList {
    resources: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    kind: String,
    namespaced: bool,
}

impl Session {
    /// The resource of a kind. What is remembered is trusted only if it has `subresource`.
    pub async fn resource(
        &self,
        kind: &Kind,
        subresource: Subresource,
    ) -> Answer<Option<Arc<Resource>>> {
        match self.resource_as_of(kind, Freshness::Recent).await? {
            Some(resource) if resource.require(subresource).is_ok() => Ok(Some(resource)),
            _ => self.resource_as_of(kind, self.this_call()).await,
        }
    }

    pub async fn resource_as_of(
        &self,
        kind: &Kind,
        freshness: Freshness,
    ) -> Answer<Option<Arc<Resource>>> {
        let path = group_version_path(kind);
        let fetch = || self.discover(&path, kind);
        let resources = self
            .cluster
            .resources
            .get(&path, freshness, self.deadline, fetch)
            .await?;
        Ok(resources
            .iter()
            .find(|resource| resource.kind == *kind)
            .cloned())
    }

    /// The resource of a kind at the most preferred version that has it.
    pub async fn preferred_resource(
        &self,
        (group, kind): (&str, &str),
    ) -> Answer<Option<Arc<Resource>>> {
        let versions = if group.is_empty() {
            vec!["v1".to_owned()]
        } else {
            self.versions(group).await?
        };
        for version in versions {
            let kind = Kind {
                group: group.to_owned(),
                version,
                name: kind.to_owned(),
            };
            if let Some(resource) = self.resource(&kind, Subresource::None).await? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// The address of one object, for the verbs that take no plan.
    pub async fn locate(
        &self,
        name: &Name,
        subresource: Subresource,
    ) -> Result<Address, ApplyError> {
        let Some(resource) = self.resource(&name.kind, subresource).await? else {
            return Err(self.unknown_kind(&name.kind).await);
        };
        resource.require(subresource)?;
        let namespace = if name.namespace.is_empty() {
            self.default_namespace()
        } else {
            &name.namespace
        };
        Ok(Collection::new(resource, namespace)
            .address(&name.name)
            .with(subresource))
    }

    pub async fn unknown_kind(&self, kind: &Kind) -> ApplyError {
        let cure = match self.preferred_resource(kind.group_kind()).await {
            Ok(Some(other)) => format!("use apiVersion {}", other.kind.api_version()),
            _ => "check the spelling, or install its CRD".to_owned(),
        };
        failure(
            ErrorKind::UnknownKind,
            format!("the cluster does not serve {kind}; {cure}"),
        )
    }

    pub fn forget_resources(&self, kind: &Kind) {
        self.cluster.resources.remove(&group_version_path(kind));
    }

    async fn versions(&self, group: &str) -> Answer<Vec<String>> {
        let request = Request::read("get", &format!("/apis/{}", segment(group)), &[]);
        let group: Value = found(self.fetch(&request).await)?.unwrap_or_default();
        Ok(group["versions"]
            .items()
            .iter()
            .map(|entry| entry["version"].text().to_owned())
            .collect())
    }

    async fn discover(&self, path: &str, like: &Kind) -> Answer<Arc<[Arc<Resource>]>> {
        let list: Option<ResourceList> = found(self.fetch(&Request::read("get", path, &[])).await)?;
        let listed = list.and_then(|list| list.resources).unwrap_or_default();
        let has = |plural: &str, subresource: &str| {
            listed
                .iter()
                .any(|other| other.name.split_once('/') == Some((plural, subresource)))
        };
        let resources = listed
            .iter()
            .filter(|entry| !entry.name.contains('/'))
            .map(|entry| Resource {
                kind: Kind {
                    name: entry.kind.clone(),
                    ..like.clone()
                },
                plural: entry.name.clone(),
                namespaced: entry.namespaced,
                has_status: has(&entry.name, "status"),
                has_scale: has(&entry.name, "scale"),
            });
        Ok(resources.map(Arc::new).collect())
    }
}
