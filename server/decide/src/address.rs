//! Where objects live on the API server.

use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_merge::Path;
use serde_json::Value;

use crate::error::invalid;
use crate::identity::{GroupKind, Kind, Name, Subresource};
use crate::object::Object;

/// A kind as the cluster serves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Resource {
    /// Its group, version and kind.
    pub kind: Kind,
    /// Its name in URLs and in RBAC, such as `deployments`.
    pub plural: String,
    /// Whether its objects are in namespaces.
    pub namespaced: bool,
    /// Whether it has the status subresource.
    pub has_status: bool,
    /// Whether it has the scale subresource.
    pub has_scale: bool,
}

impl Resource {
    /// What a CustomResourceDefinition serves, a resource for each version.
    pub fn defined_by(crd: &Value) -> impl Iterator<Item = Self> {
        let spec = &crd["spec"];
        let (group, kind) = defined_kind(crd);

        let versions = spec["versions"].items().iter();
        let served = versions.filter(|version| version["served"] == true);
        served.filter_map(move |version| {
            let api_version = format!("{group}/{}", version["name"].text());
            Some(Self {
                kind: Kind::parse(&api_version, kind).ok()?,
                plural: spec["names"]["plural"].text().to_owned(),
                namespaced: spec["scope"] != "Cluster",
                has_status: version["subresources"]["status"].is_object(),
                has_scale: version["subresources"]["scale"].is_object(),
            })
        })
    }

    /// Fails unless it has this subresource.
    pub fn require(&self, subresource: Subresource) -> Result<(), ApplyError> {
        match subresource {
            Subresource::None => Ok(()),
            Subresource::Status if self.has_status => Ok(()),
            Subresource::Scale if self.has_scale => Ok(()),
            _ => Err(invalid(format!(
                "{} has no {} subresource; write to the object itself",
                self.kind,
                subresource.as_str()
            ))),
        }
    }
}

/// The group and kind that a CRD defines.
pub(crate) fn defined_kind(crd: &Value) -> GroupKind<'_> {
    let spec = &crd["spec"];
    (spec["group"].text(), spec["names"]["kind"].text())
}

/// The objects of one resource in one namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Collection {
    /// What they are.
    pub resource: Arc<Resource>,
    /// Empty for a cluster-scoped resource.
    pub namespace: String,
}

impl Collection {
    /// A cluster-scoped resource drops the namespace.
    pub fn new(resource: Arc<Resource>, namespace: &str) -> Self {
        let namespace = if resource.namespaced { namespace } else { "" };

        Self {
            resource,
            namespace: namespace.to_owned(),
        }
    }

    /// The ConfigMaps of a namespace.
    pub fn config_maps(namespace: &str) -> Self {
        Self::core("ConfigMap", "configmaps", namespace)
    }

    pub(crate) fn secrets(namespace: &str) -> Self {
        Self::core("Secret", "secrets", namespace)
    }

    pub(crate) fn claims(namespace: &str) -> Self {
        Self::core("PersistentVolumeClaim", "persistentvolumeclaims", namespace)
    }

    /// Those about an object in `namespace`. The API server wants those of a
    /// cluster-scoped object in `default`.
    pub(crate) fn events(namespace: &str) -> Self {
        match namespace {
            "" => Self::core("Event", "events", "default"),
            _ => Self::core("Event", "events", namespace),
        }
    }

    pub(crate) fn namespaces() -> Self {
        Self::core("Namespace", "namespaces", "")
    }

    /// For what applyd itself stores or looks at, which needs no discovery.
    fn core(kind: &str, plural: &str, namespace: &str) -> Self {
        let resource = Resource {
            kind: Kind {
                group: String::new(),
                version: "v1".to_owned(),
                name: kind.to_owned(),
            },
            plural: plural.to_owned(),
            namespaced: !namespace.is_empty(),
            has_status: false,
            has_scale: false,
        };

        Self::new(Arc::new(resource), namespace)
    }

    /// One of its objects.
    pub fn address(&self, name: &str) -> Address {
        Address {
            collection: self.clone(),
            name: name.to_owned(),
            subresource: Subresource::None,
        }
    }
}

/// One object, or one of its subresources.
#[derive(Clone, Debug)]
pub struct Address {
    /// Its resource and namespace.
    pub collection: Collection,
    /// Its `metadata.name`.
    pub name: String,
    /// The part of it that is meant.
    pub subresource: Subresource,
}

impl Address {
    /// How its kind is served.
    pub fn resource(&self) -> &Resource {
        &self.collection.resource
    }

    /// Its group, version and kind.
    pub fn kind(&self) -> &Kind {
        &self.resource().kind
    }

    /// How a request would name it.
    pub fn to_name(&self) -> Name {
        Name {
            kind: self.kind().clone(),
            namespace: self.collection.namespace.clone(),
            name: self.name.clone(),
        }
    }

    /// A part of the same object.
    pub fn with(&self, subresource: Subresource) -> Self {
        Self {
            subresource,
            ..self.clone()
        }
    }

    /// The same object as a request in another version of its kind finds it.
    pub(crate) fn in_version(&self, kind: Kind) -> Self {
        let mut address = self.clone();
        Arc::make_mut(&mut address.collection.resource).kind = kind;
        address
    }

    /// The object itself, without the subresource.
    pub fn object(&self) -> Self {
        self.with(Subresource::None)
    }

    /// Whether it is the object itself.
    pub fn is_object(&self) -> bool {
        self.subresource == Subresource::None
    }

    /// Whether a write here leaves `.status` alone.
    pub fn ignores_status(&self) -> bool {
        self.resource().has_status && self.subresource != Subresource::Status
    }

    /// The fields that a write here neither changes nor comes to own.
    pub(crate) fn ignored_fields(&self) -> Vec<Path> {
        if self.ignores_status() {
            vec![Path::fields(["status"])]
        } else {
            Vec::new()
        }
    }
}
