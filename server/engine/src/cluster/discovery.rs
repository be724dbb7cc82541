//! Which kinds the cluster serves.
//!
//! Each group and version is asked on first use, so a broken APIService harms
//! only its own kinds. A miss is asked again, which is how a new CRD is noticed.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::error::failure;
use applyd_decide::identity::{GroupKind, Kind, Name, Subresource};
use applyd_decide::object::Object;
use serde::Deserialize;
use serde_json::Value;

use super::cache::Freshness;
use super::reply::{Answer, found};
use super::request::{Request, group_version_path, segment};
use super::session::Session;

#[derive(Deserialize)]
struct ApiResourceList {
    resources: Option<Vec<ApiResource>>,
}

#[derive(Deserialize)]
struct ApiResource {
    name: String,
    kind: String,
    namespaced: bool,
}

impl Session {
    /// The resource of a kind. The cache is trusted only if it has `subresource`.
    pub async fn resource(
        &self,
        kind: &Kind,
        subresource: Subresource,
    ) -> Answer<Option<Arc<Resource>>> {
        match self.resource_as_of(kind, Freshness::Recent).await? {
            Some(cached) if cached.require(subresource).is_ok() => Ok(Some(cached)),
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

        let cache = &self.cluster.resources;
        let resources = cache.get(&path, freshness, self.deadline(), fetch).await?;
        Ok(resources.iter().find(|it| it.kind == *kind).cloned())
    }

    /// The resource of a kind at the most preferred version that has it.
    pub async fn preferred_resource(
        &self,
        (group, name): GroupKind<'_>,
    ) -> Answer<Option<Arc<Resource>>> {
        for version in self.versions(group).await? {
            let kind = Kind {
                group: group.to_owned(),
                version,
                name: name.to_owned(),
            };

            if let Some(resource) = self.resource(&kind, Subresource::None).await? {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// The address of one object, for the verbs that make no plan.
    pub async fn locate(
        &self,
        name: &Name,
        subresource: Subresource,
    ) -> Result<Address, ApplyError> {
        let Some(resource) = self.resource(&name.kind, subresource).await? else {
            return Err(self.unknown_kind(&name.kind).await);
        };
        resource.require(subresource)?;

        let namespace = match name.namespace.as_str() {
            "" => self.default_namespace(),
            given => given,
        };
        let collection = Collection::new(resource, namespace);
        Ok(collection.address(&name.name).with(subresource))
    }

    pub async fn unknown_kind(&self, kind: &Kind) -> ApplyError {
        let advice = match self.preferred_resource(kind.group_kind()).await {
            Ok(Some(other)) => format!("use apiVersion {}", other.kind.api_version()),
            _ => "check the spelling, or install its CRD".to_owned(),
        };

        let message = format!("the cluster does not serve {kind}; {advice}");
        failure(ErrorKind::UnknownKind, message)
    }

    pub fn forget_resources(&self, kind: &Kind) {
        self.cluster.resources.remove(&group_version_path(kind));
    }

    async fn versions(&self, group: &str) -> Answer<Vec<String>> {
        if group.is_empty() {
            return Ok(vec!["v1".to_owned()]);
        }

        let request = Request::get(&format!("/apis/{}", segment(group)));
        let group: Value = found(self.fetch(&request).await)?.unwrap_or_default();

        let versions = group["versions"].items().iter();
        Ok(versions.map(|it| it["version"].text().to_owned()).collect())
    }

    async fn discover(&self, path: &str, like: &Kind) -> Answer<Arc<[Arc<Resource>]>> {
        let list: Option<ApiResourceList> = found(self.fetch(&Request::get(path)).await)?;
        let listed = list.and_then(|list| list.resources).unwrap_or_default();

        let has = |plural: &str, subresource: &str| {
            let mut names = listed.iter().map(|other| other.name.split_once('/'));
            names.any(|name| name == Some((plural, subresource)))
        };
        let resource = |entry: &ApiResource| Resource {
            kind: Kind {
                name: entry.kind.clone(),
                ..like.clone()
            },
            plural: entry.name.clone(),
            namespaced: entry.namespaced,
            has_status: has(&entry.name, "status"),
            has_scale: has(&entry.name, "scale"),
        };

        let objects = listed.iter().filter(|entry| !entry.name.contains('/'));
        Ok(objects.map(resource).map(Arc::new).collect())
    }
}
