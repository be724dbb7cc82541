//! Where objects live on the API server.

use std::sync::Arc;

use applyd_api::v1::ApplyError;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::{
    failure::invalid,
    identity::{Kind, Name, Subresource},
    object::Object,
};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A kind as the cluster serves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Resource {
    pub kind: Kind,
    pub plural: String,
    pub namespaced: bool,
    pub has_status: bool,
    pub has_scale: bool,
}

impl Resource {
    /// What a CustomResourceDefinition serves, a resource for each version.
    pub fn defined_by(crd: &Value) -> impl Iterator<Item = Self> {
        let spec = &crd["spec"];
        spec["versions"]
            .items()
            .iter()
            .filter(|version| version["served"] == true)
            .filter_map(|version| {
                let api_version = format!("{}/{}", spec["group"].text(), version["name"].text());
                Some(Self {
                    kind: Kind::parse(&api_version, spec["names"]["kind"].text()).ok()?,
                    plural: spec["names"]["plural"].text().to_owned(),
                    namespaced: spec["scope"] != "Cluster",
                    has_status: version["subresources"]["status"].is_object(),
                    has_scale: version["subresources"]["scale"].is_object(),
                })
            })
    }

    pub fn require(&self, subresource: Subresource) -> Result<(), ApplyError> {
        match subresource {
            Subresource::Status if self.has_status => Ok(()),
            Subresource::Scale if self.has_scale => Ok(()),
            Subresource::None => Ok(()),
            _ => Err(invalid(format!(
                "{} has no {} subresource; write to the object itself",
                self.kind,
                subresource.as_str()
            ))),
        }
    }
}

/// The objects of one resource in one namespace, or in none if it is cluster-scoped.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Collection {
    pub resource: Arc<Resource>,
    pub namespace: String,
}

impl Collection {
    /// Scope comes from the resource: a cluster-scoped one drops the namespace.
    pub fn new(resource: Arc<Resource>, namespace: &str) -> Self {
        let namespace = if resource.namespaced { namespace } else { "" };
        Self {
            resource,
            namespace: namespace.to_owned(),
        }
    }

    pub fn address(&self, name: &str) -> Address {
        Address {
            collection: self.clone(),
            name: name.to_owned(),
            subresource: Subresource::None,
        }
    }

    pub(super) fn path(&self) -> String {
        let root = group_version_path(&self.resource.kind);
        match self.namespace.as_str() {
            "" => format!("{root}/{}", segment(&self.resource.plural)),
            namespace => {
                format!(
                    "{root}/namespaces/{}/{}",
                    segment(namespace),
                    segment(&self.resource.plural)
                )
            }
        }
    }
}

/// One object, or one of its subresources.
#[derive(Clone, Debug)]
pub struct Address {
    pub collection: Collection,
    pub name: String,
    pub subresource: Subresource,
}

impl Address {
    pub fn resource(&self) -> &Resource {
        &self.collection.resource
    }

    pub fn kind(&self) -> &Kind {
        &self.resource().kind
    }

    pub fn to_name(&self) -> Name {
        Name {
            kind: self.kind().clone(),
            namespace: self.collection.namespace.clone(),
            name: self.name.clone(),
        }
    }

    pub fn with(&self, subresource: Subresource) -> Self {
        Self {
            subresource,
            ..self.clone()
        }
    }

    /// The object itself, without the subresource.
    pub fn object(&self) -> Self {
        self.with(Subresource::None)
    }

    /// Whether a write here leaves `.status` alone.
    pub fn ignores_status(&self) -> bool {
        self.resource().has_status && self.subresource != Subresource::Status
    }

    pub(super) fn path(&self) -> String {
        let object = format!("{}/{}", self.collection.path(), segment(&self.name));
        match self.subresource {
            Subresource::None => object,
            subresource => format!("{object}/{}", subresource.as_str()),
        }
    }
}

pub(super) fn group_version_path(kind: &Kind) -> String {
    match kind.group.as_str() {
        "" => format!("/api/{}", segment(&kind.version)),
        group => format!("/apis/{}/{}", segment(group), segment(&kind.version)),
    }
}

pub(super) fn segment(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, ESCAPED)
}
