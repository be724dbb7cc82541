//! Which kinds the cluster serves.
//!
//! Each group and version is asked on first use, so a broken APIService harms
//! only its own kinds. A miss is asked again, which is how a new CRD is noticed.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind};
use applyd_decide::address::{Address, Collection, Resource};
use applyd_decide::error::failure;
use applyd_decide::identity::{GroupKind, Kind, Name, Subresource};
use applyd_decide::refusal::Refusal;

use super::cache::Freshness;
use super::listed::{ApiGroup, ApiResource, ApiResourceList};
use super::reply::{Answer, found};
use super::request::{Request, Target, group_version_path, segment};
use super::session::Session;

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

        let (cache, freshness) = (
            &self.cluster.resources,
            self.cluster.vouched.relax(kind, freshness),
        );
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

    /// Takes "it does not exist" for an answer, unless only the version is gone:
    /// its objects then live on in another.
    pub(super) async fn found<T>(&self, kind: &Kind, answer: Answer<T>) -> Answer<Option<T>> {
        let is_unserved = answer.as_ref().is_err_and(|it| it.is_unserved());

        if is_unserved && self.has_moved(kind).await? {
            let message = format!("{kind} has just ceased to be served at this URL");
            return Err(Refusal::new(410, message).into());
        }
        found(answer)
    }

    /// A version that the cache never had is yet to come, as in the dry run of
    /// a CRD. The answer holds for the whole call, though it clears that cache.
    async fn has_moved(&self, kind: &Kind) -> Answer<bool> {
        let fetch = || async {
            let cached = self.resource_as_of(kind, Freshness::Recent).await?;
            if cached.is_none() {
                return Ok(false);
            }

            self.forget_resources(kind);
            Ok(self.preferred_resource(kind.group_kind()).await?.is_some())
        };

        let (cache, freshness) = (&self.cluster.moved, self.this_call());
        cache.get(kind, freshness, self.deadline(), fetch).await
    }

    async fn versions(&self, group: &str) -> Answer<Vec<String>> {
        if group.is_empty() {
            return Ok(vec!["v1".to_owned()]);
        }

        let path = format!("/apis/{}", segment(group));
        let request = Request::get(&path, Target::Group(group.to_owned()));
        let group: Option<ApiGroup> = found(self.fetch(&request).await)?;

        let versions = group.into_iter().flat_map(|group| group.versions);
        Ok(versions.map(|it| it.version).collect())
    }

    async fn discover(&self, path: &str, like: &Kind) -> Answer<Arc<[Arc<Resource>]>> {
        let request = Request::get(path, Target::Version(like.clone()));
        let list: Option<ApiResourceList> = found(self.fetch(&request).await)?;
        let mut listed = list.and_then(|list| list.resources).unwrap_or_default();

        // The first resource of a kind is used. OpenShift lists the create-only
        // `processedtemplates` before `templates`.
        listed.sort_by_key(|entry| {
            let lacks = |verb| !entry.verbs.iter().flatten().any(|it| it == verb);
            (lacks("patch"), lacks("get"))
        });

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
