//! What names an object, checked before any of it can enter a URL.

use std::fmt;

use applyd_api::v1::{ApplyError, ObjectRef};
use serde_json::Value;

use crate::{failure::invalid, object::Object, report::shortened};

const MAX_NAME_BYTES: usize = 1024;
const MAX_MANAGER_BYTES: usize = 128;

/// A group, version and kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    pub group: String,
    pub version: String,
    pub name: String,
}

impl Kind {
    pub fn parse(api_version: &str, name: &str) -> Result<Self, ApplyError> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        if !is_dns_label(version) || (api_version.contains('/') && !is_dns_name(group)) {
            return Err(invalid(shortened(format!(
                "apiVersion must be such as v1 or apps/v1, not {api_version:?}"
            ))));
        }
        if !is_dns_label(&name.to_ascii_lowercase()) {
            return Err(invalid(shortened(format!(
                "kind must be a word such as Deployment, not {name:?}"
            ))));
        }
        Ok(Self {
            group: group.to_owned(),
            version: version.to_owned(),
            name: name.to_owned(),
        })
    }

    pub fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    pub fn group_kind(&self) -> (&str, &str) {
        (&self.group, &self.name)
    }

    /// Whether the API server decodes it into a Go type, which drops empty values and respells
    /// others. Discovery does not say; a few custom kinds in `k8s.io` groups pass for built in.
    pub fn is_built_in(&self) -> bool {
        !self.group.contains('.') || self.group.ends_with(".k8s.io")
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.api_version(), self.name)
    }
}

pub const NAMESPACE: (&str, &str) = ("", "Namespace");
pub const SECRET: (&str, &str) = ("", "Secret");
pub const CLAIM: (&str, &str) = ("", "PersistentVolumeClaim");
pub const STATEFUL_SET: (&str, &str) = ("apps", "StatefulSet");
pub const STORAGE_CLASS: (&str, &str) = ("storage.k8s.io", "StorageClass");
pub const CRD: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subresource {
    #[default]
    None,
    Status,
    Scale,
}

impl Subresource {
    pub fn parse(text: &str) -> Result<Self, ApplyError> {
        match text {
            "" => Ok(Self::None),
            "status" => Ok(Self::Status),
            "scale" => Ok(Self::Scale),
            _ => Err(invalid(
                "subresource must be \"status\", \"scale\" or empty",
            )),
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Status => "status",
            Self::Scale => "scale",
        }
    }
}

/// One object, as a request names it.
#[derive(Clone, Debug)]
pub struct Name {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

/// What makes two names the same object: all but the version.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Identity {
    pub fn new((group, kind): (&str, &str), namespace: &str, name: &str) -> Self {
        Self {
            group: group.into(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

impl Name {
    pub fn of(object: &Value) -> Result<Self, ApplyError> {
        let metadata = &object["metadata"];
        if object["apiVersion"].is_null() && !object["api_version"].is_null() {
            return Err(invalid(
                "api_version is not a field; did you mean apiVersion? Use wire names",
            ));
        }
        for (field, value) in [
            ("apiVersion", &object["apiVersion"]),
            ("kind", &object["kind"]),
        ] {
            if value.is_null() {
                return Err(invalid(format!("the object has no {field}")));
            }
        }
        if metadata["name"].is_null() && !metadata["generateName"].is_null() {
            return Err(invalid(
                "apply needs metadata.name; generateName cannot name an object twice",
            ));
        }
        for field in ["name", "namespace", "uid", "resourceVersion"] {
            if !metadata[field].is_null() && !metadata[field].is_string() {
                return Err(invalid(format!(
                    "metadata.{field} must be a string; quote the value"
                )));
            }
        }
        let kind = Kind::parse(object["apiVersion"].text(), object["kind"].text())?;
        Self::new(kind, metadata["namespace"].text(), object.name())
    }

    pub fn from_reference(reference: &ObjectRef) -> Result<Self, ApplyError> {
        let kind = Kind::parse(&reference.api_version, &reference.kind)?;
        Self::new(kind, &reference.namespace, &reference.name)
    }

    fn new(kind: Kind, namespace: &str, name: &str) -> Result<Self, ApplyError> {
        check_namespace(namespace)?;
        if name.is_empty() {
            return Err(invalid(format!("the {} has no metadata.name", kind.name)));
        }
        if name.len() > MAX_NAME_BYTES {
            return Err(invalid(format!(
                "metadata.name is longer than {MAX_NAME_BYTES} bytes"
            )));
        }
        // Such a name would point at another path, however it is encoded.
        if matches!(name, "." | "..") {
            return Err(invalid(format!("metadata.name may not be {name:?}")));
        }
        if let Some(unfit) = name
            .chars()
            .find(|&c| c == '/' || c == '%' || c.is_control())
        {
            return Err(invalid(format!(
                "the name {name:?} may not contain {unfit:?}"
            )));
        }
        Ok(Self {
            kind,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    }

    pub fn identity(&self) -> Identity {
        Identity::new(self.kind.group_kind(), &self.namespace, &self.name)
    }

    /// The API's form, with the uid and resourceVersion of `live` if it is given.
    pub fn reference(&self, live: Option<&Value>) -> ObjectRef {
        ObjectRef {
            api_version: self.kind.api_version(),
            kind: self.kind.name.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            uid: live.map(Value::uid).unwrap_or_default().to_owned(),
            resource_version: live
                .map(Value::resource_version)
                .unwrap_or_default()
                .to_owned(),
        }
    }

    /// The manifest that names this object and says nothing else.
    pub fn bare_manifest(&self) -> Value {
        let mut manifest =
            serde_json::json!({"apiVersion": self.kind.api_version(), "kind": self.kind.name});
        manifest.set_metadata("name", self.name.as_str());
        if !self.namespace.is_empty() {
            manifest.set_metadata("namespace", self.namespace.as_str());
        }
        manifest
    }

    /// The bare manifest, with the uid and resourceVersion that `reference` has.
    pub fn with_preconditions(&self, reference: &ObjectRef) -> Value {
        let mut manifest = self.bare_manifest();
        for (field, value) in [
            ("uid", &reference.uid),
            ("resourceVersion", &reference.resource_version),
        ] {
            if !value.is_empty() {
                manifest.set_metadata(field, value.as_str());
            }
        }
        manifest
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reference(None).fmt(f)
    }
}

/// Accepts a namespace's name, or none.
pub fn check_namespace(namespace: &str) -> Result<(), ApplyError> {
    if namespace.is_empty() || is_dns_label(namespace) {
        return Ok(());
    }
    Err(invalid(
        "a namespace is at most 63 lower-case letters, digits and inner dashes",
    ))
}

pub fn check_field_manager(name: &str) -> Result<(), ApplyError> {
    if name.is_empty() {
        return Err(invalid(
            "field_manager is required: give the name that should own the fields",
        ));
    }
    if name.len() > MAX_MANAGER_BYTES
        || name.contains(|c: char| c.is_control() || (c.is_whitespace() && c != ' '))
    {
        return Err(invalid(format!(
            "field_manager must be at most {MAX_MANAGER_BYTES} bytes, all printable"
        )));
    }
    Ok(())
}

pub fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

fn is_dns_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !text.starts_with('-')
        && !text.ends_with('-')
}
