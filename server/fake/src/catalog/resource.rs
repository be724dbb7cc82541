//! One kind at one version.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::{Arc, LazyLock};

use applyd_merge::Schema;
use http::StatusCode;
use serde_json::{Value, json};

use super::definition::Definition;
use super::snapshot::{Package, meta_type};
use crate::go::{Decoder, GoType, Overflow};
use crate::json::Dotted;
use crate::key::Key;
use crate::names::{api_version, qualified};
use crate::status::{Result, Status, subject};
use crate::stored::Stored;

pub struct Resource {
    pub group: String,
    pub version: String,
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    /// The name of its objects in the store, which all its versions share: `deployments.apps`.
    pub collection: String,
    pub namespaced: bool,
    /// Its entry in aggregated discovery.
    pub discovery: Value,
    pub model: Model,
}

pub enum Model {
    Builtin,
    Custom(Arc<Definition>),
}

/// What reading and merging an object takes.
pub struct Typing {
    pub schema: Schema,
    /// The struct of the whole object for a built-in kind, and of its metadata for a custom one.
    pub go: GoType,
    /// The kind's object with nothing set, which a create is a change to.
    pub blank: Value,
}

/// Where the scale subresource finds its numbers, as dotted paths.
pub struct ScalePaths<'a> {
    pub spec_replicas: &'a str,
    pub status_replicas: &'a str,
    pub selector: Option<&'a str>,
}

impl Resource {
    pub fn new(group: &str, version: &str, discovery: &Value, model: Model) -> Self {
        let plural = discovery.text("resource");
        Self {
            group: group.to_owned(),
            version: version.to_owned(),
            api_version: api_version(group, version),
            kind: discovery.text("responseKind.kind").to_owned(),
            plural: plural.to_owned(),
            collection: qualified(plural, group),
            namespaced: discovery.text("scope") == "Namespaced",
            discovery: discovery.clone(),
            model,
        }
    }

    /// The kind of every scale subresource's bodies.
    pub fn scale() -> &'static Self {
        static SCALE: LazyLock<Resource> = LazyLock::new(|| {
            let discovery = json!({"resource": "scale", "responseKind": {"kind": "Scale"}});
            Resource::new("autoscaling", "v1", &discovery, Model::Builtin)
        });
        &SCALE
    }

    pub fn definition(&self) -> Option<&Definition> {
        match &self.model {
            Model::Builtin => None,
            Model::Custom(definition) => Some(definition),
        }
    }

    /// The kind for the rules of built-in kinds to match on. A CRD may reuse their names, so it has none.
    pub fn builtin_kind(&self) -> &str {
        if self.definition().is_some() {
            ""
        } else {
            &self.kind
        }
    }

    pub fn list_kind(&self) -> Cow<'_, str> {
        self.definition().map_or_else(
            || format!("{}List", self.kind).into(),
            |it| it.list_kind.as_str().into(),
        )
    }

    pub fn key(&self, namespace: &str, name: &str) -> Key {
        Key::new(
            &self.collection,
            if self.namespaced { namespace } else { "" },
            name,
        )
    }

    pub fn has_subresource(&self, name: &str) -> bool {
        self.discovery
            .items("subresources")
            .iter()
            .any(|it| it.text("subresource") == name)
    }

    /// The warning for every request to a version that its CRD calls deprecated.
    pub fn deprecation(&self) -> Option<String> {
        let declared = &self.definition()?.version(&self.api_version)?.declared;
        let standard = || format!("{} {} is deprecated", self.api_version, self.kind);
        let own = declared.at("deprecationWarning").as_str();
        declared
            .is_true("deprecated")
            .then(|| own.map_or_else(standard, str::to_owned))
    }

    pub fn scale_paths(&self) -> ScalePaths<'_> {
        let Some(version) = self
            .definition()
            .and_then(|it| it.version(&self.api_version))
        else {
            let selector = Some("spec.selector");
            return ScalePaths {
                spec_replicas: "spec.replicas",
                status_replicas: "status.replicas",
                selector,
            };
        };
        let scale = version.declared.at("subresources.scale");
        ScalePaths {
            spec_replicas: scale.text("specReplicasPath"),
            status_replicas: scale.text("statusReplicasPath"),
            selector: scale.at("labelSelectorPath").as_str(),
        }
    }

    pub fn typing(&self) -> Result<Typing> {
        let mut blank = json!({"apiVersion": self.api_version, "kind": self.kind});
        let typing = match self.definition() {
            None => Package::of_kind(&self.api_version, &self.kind)
                .map(Package::parsed)
                .and_then(|(schemas, types)| {
                    let schema = schemas.kind(&self.group, &self.version, &self.kind)?;
                    let go = types.named(&self.kind)?;
                    Decoder::new(Overflow::Refuse)
                        .decode(go, "", &mut blank)
                        .ok()?;
                    Some(Typing {
                        schema: schema.with_blank(blank.clone()),
                        go,
                        blank,
                    })
                }),
            Some(definition) => definition.version(&self.api_version).and_then(|version| {
                Some(Typing {
                    schema: version.schema.clone(),
                    go: meta_type("ObjectMeta")?,
                    blank,
                })
            }),
        };
        typing.ok_or_else(|| Status::not_modelled(format!("the schema of {}", self.collection)))
    }

    /// A stored object as a request for this version gets it.
    pub fn view(&self, stored: &Stored) -> Result<Stored> {
        match self.definition() {
            None => Ok(stored.clone()),
            Some(_) => self.view_owned(Value::clone(stored)).map(Stored::from),
        }
    }

    pub fn view_owned(&self, stored: Value) -> Result<Value> {
        match self.definition() {
            None => Ok(stored),
            Some(definition) => definition.read(stored, &self.api_version),
        }
    }

    pub fn not_found(&self, name: &str) -> Status {
        self.refusal(StatusCode::NOT_FOUND, name, "not found")
    }

    pub fn already_exists(&self, name: &str) -> Status {
        self.refusal(StatusCode::CONFLICT, name, "already exists")
            .reason("AlreadyExists")
    }

    pub fn forbidden(&self, name: &str, why: impl Display) -> Status {
        let predicate = format!("is forbidden: {why}");
        self.refusal(StatusCode::FORBIDDEN, name, &predicate)
    }

    fn refusal(&self, code: StatusCode, name: &str, predicate: &str) -> Status {
        let message = format!("{} {name:?} {predicate}", self.collection);
        Status::new(code, message).details(subject(&self.group, &self.plural, name))
    }
}
