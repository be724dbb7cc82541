//! The documents under `/api` and `/apis`, aggregated and legacy.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::{Catalog, Resource};
use crate::json::Dotted;
use crate::names::api_version;

/// The answer for `/api` or `/apis` alone.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Core,
    Named,
}

impl Catalog {
    pub fn aggregated(&self, root: Root) -> Value {
        let group = |name: &str| {
            let version = |version: &str| {
                let resources: Vec<_> =
                    self.served(name, version).map(|it| &it.discovery).collect();
                json!({"version": version, "resources": resources, "freshness": "Current"})
            };
            let metadata = if name.is_empty() {
                json!({})
            } else {
                json!({"name": name})
            };
            json!({"metadata": metadata, "versions": self.versions(name).into_iter().map(version).collect::<Value>()})
        };
        let items: Value = self.groups(root).into_iter().map(group).collect();
        json!({"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2", "metadata": {}, "items": items})
    }

    pub fn legacy(&self, root: Root) -> Value {
        match root {
            Root::Core => {
                json!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []})
            }
            Root::Named => {
                let groups: Value = self
                    .groups(root)
                    .into_iter()
                    .filter_map(|it| self.group_entry(it))
                    .collect();
                json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
            }
        }
    }

    pub fn legacy_group(&self, group: &str) -> Option<Value> {
        let mut entry = self.group_entry(group)?;
        entry.set("kind", "APIGroup");
        entry.set("apiVersion", "v1");
        Some(entry)
    }

    pub fn legacy_resources(&self, group: &str, version: &str) -> Option<Value> {
        let resources: Vec<_> = self
            .served(group, version)
            .flat_map(legacy_entries)
            .collect();
        let group_version = api_version(group, version);
        (!resources.is_empty()).then(|| {
            json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": group_version, "resources": resources})
        })
    }

    pub(super) fn served(&self, group: &str, version: &str) -> impl Iterator<Item = &Resource> {
        self.resources()
            .map(|it| &**it)
            .filter(move |it| it.group == group && it.version == version)
    }

    fn group_entry(&self, group: &str) -> Option<Value> {
        let entry =
            |version| json!({"groupVersion": api_version(group, version), "version": version});
        let versions: Vec<_> = self.versions(group).into_iter().map(entry).collect();
        Some(json!({"name": group, "preferredVersion": versions.first()?, "versions": versions}))
    }

    fn groups(&self, root: Root) -> Vec<&str> {
        let mut groups = Vec::new();
        for group in self.resources().map(|it| it.group.as_str()) {
            if group.is_empty() == (root == Root::Core) && !groups.contains(&group) {
                groups.push(group);
            }
        }
        groups
    }

    /// A group's versions, the preferred one first.
    fn versions(&self, group: &str) -> Vec<&str> {
        let in_group = self.resources().filter(|it| it.group == group);
        let mut versions: Vec<_> = in_group.map(|it| it.version.as_str()).collect();
        versions.sort_by_key(|version| (Reverse(maturity(version)), *version));
        versions.dedup();
        versions
    }
}

/// Orders `v2` over `v1` over `v3beta1` over `v3alpha1`, and all those over other names.
fn maturity(version: &str) -> Option<(u8, u32, u32)> {
    let number = version.strip_prefix('v')?;
    let (stage, (major, minor)) = match (number.split_once("alpha"), number.split_once("beta")) {
        (Some(parts), _) => (0, parts),
        (_, Some(parts)) => (1, parts),
        _ => (2, (number, "0")),
    };
    Some((stage, major.parse().ok()?, minor.parse().ok()?))
}

fn legacy_entries(resource: &Resource) -> Vec<Value> {
    let entry = |name: String, described: &Value| {
        let mut entry = json!({
            "name": name, "singularName": described.text("singularResource"), "namespaced": resource.namespaced,
            "kind": described.at("responseKind.kind"), "verbs": described.at("verbs"),
        });
        entry.copy_from(described, "shortNames");
        entry.copy_from(described, "categories");
        let kind = described.at("responseKind");
        if !kind.text("group").is_empty() && kind.text("group") != resource.group {
            entry.copy_from(kind, "group");
            entry.copy_from(kind, "version");
        }
        entry
    };
    let subresources = resource.discovery.items("subresources").iter();
    let subresources = subresources.map(|it| {
        entry(
            format!("{}/{}", resource.plural, it.text("subresource")),
            it,
        )
    });
    [entry(resource.plural.clone(), &resource.discovery)]
        .into_iter()
        .chain(subresources)
        .collect()
}
