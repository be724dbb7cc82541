//! The API server's own lists of what it serves.
//!
//! A 404 that names no object may come from anything on the way. It means
//! "gone" only if the list one level up lacks what was asked for.

use std::collections::HashMap;

use applyd_decide::address::Address;
use applyd_decide::identity::Kind;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::reply::{Answer, parse, read_whole};
use super::request::{Request, Target, group_version_path};
use super::session::Session;

// Each list has a field without a default, so that other JSON does not pass
// for an empty one.

#[derive(Deserialize)]
pub struct ApiResourceList {
    #[serde(rename = "groupVersion")]
    _group_version: IgnoredAny,
    pub resources: Option<Vec<ApiResource>>,
}

#[derive(Deserialize)]
pub struct ApiResource {
    pub name: String,
    pub kind: String,
    pub namespaced: bool,
    pub verbs: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct ApiGroup {
    name: String,
    pub versions: Vec<GroupVersion>,
}

#[derive(Deserialize)]
pub struct GroupVersion {
    pub version: String,
}

#[derive(Deserialize)]
struct ApiGroupList {
    groups: Vec<ApiGroup>,
}

#[derive(Deserialize)]
struct ApiVersions {
    versions: Vec<String>,
}

#[derive(Deserialize)]
struct OpenApiIndex {
    paths: HashMap<String, IgnoredAny>,
}

impl Session {
    /// Asks afresh, with one attempt at each list.
    pub(super) async fn is_listed(&self, target: &Target) -> Answer<bool> {
        match target {
            Target::Server => Ok(true),
            Target::Group(name) => Ok(self.listed_group(name).await?.is_some()),
            Target::Version(kind) => self.lists_version(kind).await,
            Target::Document(kind) => self.lists_document(kind).await,
            Target::Object(address) => self.lists_resource(address).await,
        }
    }

    async fn lists_resource(&self, address: &Address) -> Answer<bool> {
        let resource = address.resource();
        let path = group_version_path(&resource.kind);
        let list: ApiResourceList = match self.read_list(&path).await {
            Err(it) if it.is_unexplained() => return self.lists_version(&resource.kind).await,
            answer => answer?,
        };

        let name = match address.subresource.as_str() {
            "" => resource.plural.clone(),
            subresource => format!("{}/{subresource}", resource.plural),
        };
        let mut listed = list.resources.iter().flatten();
        Ok(listed.any(|it| it.name == name && it.namespaced == resource.namespaced))
    }

    async fn lists_version(&self, kind: &Kind) -> Answer<bool> {
        if kind.group.is_empty() {
            let core: ApiVersions = self.read_list("/api").await?;
            return Ok(core.versions.contains(&kind.version));
        }

        let group = self.listed_group(&kind.group).await?;
        let mut versions = group.iter().flat_map(|group| &group.versions);
        Ok(versions.any(|it| it.version == kind.version))
    }

    async fn listed_group(&self, name: &str) -> Answer<Option<ApiGroup>> {
        let list: ApiGroupList = self.read_list("/apis").await?;
        Ok(list.groups.into_iter().find(|group| group.name == name))
    }

    async fn lists_document(&self, kind: &Kind) -> Answer<bool> {
        let index: OpenApiIndex = match self.read_list("/openapi/v3").await {
            // A server that publishes no OpenAPI at all still has discovery.
            Err(it) if it.is_unexplained() => {
                self.read_list::<ApiGroupList>("/apis").await?;
                return Ok(false);
            }
            answer => answer?,
        };

        let path = group_version_path(kind);
        Ok(index.paths.contains_key(path.trim_start_matches('/')))
    }

    async fn read_list<T: DeserializeOwned>(&self, path: &str) -> Answer<T> {
        let response = self.exchange(&Request::get(path, Target::Server)).await?;
        parse(read_whole(response, usize::MAX).await?.body())
    }
}
