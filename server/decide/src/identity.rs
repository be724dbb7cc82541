//! What names an object, checked before any of it can enter a URL.

use std::fmt;

use applyd_api::v1::{ApplyError, ObjectRef};
use applyd_merge::Schema;
use serde_json::{Value, json};

use crate::error::{invalid, shortened};
use crate::object::Object;

const MAX_NAME_BYTES: usize = 1024;
const MAX_MANAGER_BYTES: usize = 128;

/// A group and a kind, without a version.
pub type GroupKind<'a> = (&'a str, &'a str);

/// Namespaces.
pub const NAMESPACE: GroupKind = ("", "Namespace");
/// Secrets.
pub const SECRET: GroupKind = ("", "Secret");
/// ConfigMaps.
pub const CONFIG_MAP: GroupKind = ("", "ConfigMap");
/// ServiceAccounts.
pub const SERVICE_ACCOUNT: GroupKind = ("", "ServiceAccount");
/// Services.
pub const SERVICE: GroupKind = ("", "Service");
/// Pods.
pub const POD: GroupKind = ("", "Pod");
/// Jobs.
pub const JOB: GroupKind = ("batch", "Job");
/// PersistentVolumeClaims.
pub const CLAIM: GroupKind = ("", "PersistentVolumeClaim");
/// StatefulSets.
pub const STATEFUL_SET: GroupKind = ("apps", "StatefulSet");
/// StorageClasses.
pub const STORAGE_CLASS: GroupKind = ("storage.k8s.io", "StorageClass");
/// CustomResourceDefinitions.
pub const CRD: GroupKind = ("apiextensions.k8s.io", "CustomResourceDefinition");

/// A group, version and kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    /// Empty for the core group.
    pub group: String,
    /// Such as `v1`.
    pub version: String,
    /// Such as `Deployment`.
    pub name: String,
}

impl Kind {
    /// From a manifest's `apiVersion` and `kind`.
    pub fn parse(api_version: &str, name: &str) -> Result<Self, ApplyError> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let has_bad_group = api_version.contains('/') && !is_dns_name(group);

        if has_bad_group || !is_dns_label(version) {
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

    /// Such as `v1` or `apps/v1`.
    pub fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// The kind in any version.
    pub fn group_kind(&self) -> GroupKind<'_> {
        (&self.group, &self.name)
    }

    /// Whether the API server decodes it into a Go type, which drops empty
    /// values and respells others. The group alone does not say: Gateway API
    /// and volume snapshots are CRDs in `k8s.io` groups.
    pub fn is_built_in(&self, schema: &Schema) -> bool {
        self.has_reserved_group() && !schema.is_custom()
    }

    /// Whether Kubernetes itself lacks its group, so that an operator may have
    /// to release its objects. This needs no schema.
    pub fn is_custom(&self) -> bool {
        const OWN: &str = "admissionregistration apiextensions apiregistration certificates \
            coordination discovery events flowcontrol.apiserver internal.apiserver networking \
            node rbac.authorization resource scheduling storage storagemigration";

        match self.group.strip_suffix(".k8s.io") {
            Some(name) => !OWN.split(' ').any(|it| it == name),
            None => self.group.contains('.'),
        }
    }

    /// Whether its objects run to an end.
    pub fn finishes(&self) -> bool {
        matches!(self.group_kind(), JOB | POD)
    }

    /// Whether `text`, which is `KIND` or `KIND.GROUP` in any case, means it.
    pub(crate) fn is_named(&self, text: &str) -> bool {
        match text.split_once('.') {
            Some((kind, group)) => kind.eq_ignore_ascii_case(&self.name) && group == self.group,
            None => text.eq_ignore_ascii_case(&self.name),
        }
    }

    /// Whether its group is one of those that Kubernetes keeps for itself.
    pub(crate) fn has_reserved_group(&self) -> bool {
        !self.group.contains('.') || self.group.ends_with(".k8s.io")
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.api_version(), self.name)
    }
}

/// The part of an object that a request is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subresource {
    /// The object itself.
    #[default]
    None,
    /// `/status`.
    Status,
    /// `/scale`.
    Scale,
}

impl Subresource {
    /// From its name in a request.
    pub fn parse(text: &str) -> Result<Self, ApplyError> {
        match text {
            "" => Ok(Self::None),
            "status" => Ok(Self::Status),
            "scale" => Ok(Self::Scale),
            _ => Err(invalid(r#"subresource must be "status", "scale" or empty"#)),
        }
    }

    /// Its name in a URL and in managedFields.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Status => "status",
            Self::Scale => "scale",
        }
    }
}

/// What makes two names the same object: all but the version.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    group: String,
    kind: String,
    namespace: String,
    name: String,
}

impl Identity {
    /// The namespace is empty for a cluster-scoped object.
    pub fn new((group, kind): GroupKind, namespace: &str, name: &str) -> Self {
        Self {
            group: group.into(),
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

/// One object, as a request names it.
#[derive(Clone, Debug)]
pub struct Name {
    /// Its group, version and kind.
    pub kind: Kind,
    /// Empty if it has none, or none was given.
    pub namespace: String,
    /// Its `metadata.name`.
    pub name: String,
}

impl Name {
    /// The name in a manifest.
    pub fn of(object: &Value) -> Result<Self, ApplyError> {
        if object["apiVersion"].is_null() && !object["api_version"].is_null() {
            return Err(invalid(
                "api_version is not a field; did you mean apiVersion? Use wire names",
            ));
        }
        for field in ["apiVersion", "kind"] {
            if object[field].is_null() {
                return Err(invalid(format!("the object has no {field}")));
            }
        }

        let metadata = &object["metadata"];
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

    /// The name in a request.
    pub fn from_reference(reference: &ObjectRef) -> Result<Self, ApplyError> {
        let kind = Kind::parse(&reference.api_version, &reference.kind)?;
        Self::new(kind, &reference.namespace, &reference.name)
    }

    fn new(kind: Kind, namespace: &str, name: &str) -> Result<Self, ApplyError> {
        check_namespace(namespace)?;
        if name.is_empty() {
            let kind = kind.name;
            return Err(invalid(format!("the {kind} has no metadata.name")));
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
        let is_unfit = |c: &char| matches!(c, '/' | '%') || c.is_control();
        if let Some(unfit) = name.chars().find(is_unfit) {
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

    /// The object in any version.
    pub fn identity(&self) -> Identity {
        Identity::new(self.kind.group_kind(), &self.namespace, &self.name)
    }

    /// Whether the two have one identity.
    pub fn is_same_object(&self, other: &Self) -> bool {
        (&self.name, &self.namespace, self.kind.group_kind())
            == (&other.name, &other.namespace, other.kind.group_kind())
    }

    /// The API's form, with the uid and resourceVersion of `live` if it is given.
    pub fn reference(&self, live: Option<&Value>) -> ObjectRef {
        let live = live.unwrap_or(&Value::Null);

        ObjectRef {
            api_version: self.kind.api_version(),
            kind: self.kind.name.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            uid: live.uid().to_owned(),
            resource_version: live.resource_version().to_owned(),
        }
    }

    /// The manifest that names this object and says nothing else.
    pub fn bare_manifest(&self) -> Value {
        let mut manifest = json!({
            "apiVersion": self.kind.api_version(),
            "kind": self.kind.name,
            "metadata": {"name": self.name},
        });

        if !self.namespace.is_empty() {
            manifest.set_metadata("namespace", self.namespace.as_str());
        }
        manifest
    }

    /// The bare manifest, with the uid and resourceVersion that `reference` has.
    pub fn with_preconditions(&self, reference: &ObjectRef) -> Value {
        let mut manifest = self.bare_manifest();
        let preconditions = [
            ("uid", &reference.uid),
            ("resourceVersion", &reference.resource_version),
        ];

        for (field, value) in preconditions {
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
pub(crate) fn check_namespace(namespace: &str) -> Result<(), ApplyError> {
    if namespace.is_empty() || is_dns_label(namespace) {
        return Ok(());
    }

    Err(invalid(
        "a namespace is at most 63 lower-case letters, digits and inner dashes",
    ))
}

pub(crate) fn check_field_manager(name: &str) -> Result<(), ApplyError> {
    if name.is_empty() {
        return Err(invalid(
            "field_manager is required: give the name that should own the fields",
        ));
    }

    let is_unprintable = |c: char| c.is_control() || (c.is_whitespace() && c != ' ');
    if name.len() > MAX_MANAGER_BYTES || name.contains(is_unprintable) {
        return Err(invalid(format!(
            "field_manager must be at most {MAX_MANAGER_BYTES} bytes, all printable"
        )));
    }
    Ok(())
}

/// The group and kind in `KIND.GROUP`, or in `KIND` for the core group.
pub fn parse_group_kind(text: &str) -> Option<(String, String)> {
    let (name, api_version) = match text.split_once('.') {
        Some((name, group)) => (name, format!("{group}/v1")),
        None => (text, "v1".to_owned()),
    };

    let kind = Kind::parse(&api_version, name).ok()?;
    Some((kind.group, kind.name))
}

pub(crate) fn is_dns_name(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

fn is_dns_label(text: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');

    (1..=63).contains(&text.len())
        && text.bytes().all(is_allowed)
        && !text.starts_with('-')
        && !text.ends_with('-')
}
