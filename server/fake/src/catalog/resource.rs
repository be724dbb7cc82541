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
use crate::kinds::{EVENTS, events};
use crate::names::{api_version, qualified};
use crate::status::{Result, Status, not_found, subject};
use crate::stored::Stored;

pub struct Resource {
    pub group: String,
    pub version: String,
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    /// Its plural with its group, which all its versions share: `deployments.apps`.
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

    /// A kind that is only ever the body of a subresource.
    pub fn of_body(group: &str, kind: &str) -> Self {
        let discovery = json!({"resource": kind.to_lowercase(), "responseKind": {"kind": kind}});
        Self::new(group, "v1", &discovery, Model::Builtin)
    }

    /// The kind of every scale subresource's bodies.
    pub fn scale() -> &'static Self {
        static SCALE: LazyLock<Resource> =
            LazyLock::new(|| Resource::of_body("autoscaling", "Scale"));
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

    /// The name of its objects in the store.
    pub fn stored_in(&self) -> &str {
        if self.is_newer_event() {
            EVENTS
        } else {
            &self.collection
        }
    }

    fn is_newer_event(&self) -> bool {
        self.api_version == events::NEWER_API && self.definition().is_none()
    }

    pub fn key(&self, namespace: &str, name: &str) -> Key {
        Key::new(
            self.stored_in(),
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
        let standard = || {
            format!(
                "the CRD calls {} in {} deprecated",
                self.kind, self.api_version
            )
        };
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
        if self.definition().is_none() && !self.is_newer_event() {
            return Ok(stored.clone());
        }
        self.view_owned(Value::clone(stored)).map(Stored::from)
    }

    pub fn view_owned(&self, mut stored: Value) -> Result<Value> {
        match self.definition() {
            None => self.convert(&mut stored).and(Ok(stored)),
            Some(definition) => definition.read(stored, &self.api_version),
        }
    }

    /// Brings an object from another version into this one.
    pub fn convert(&self, object: &mut Value) -> Result<()> {
        match self.definition() {
            Some(definition) => definition.convert(object, &self.api_version),
            None if self.kind == "Event" => events::convert(object, &self.api_version),
            None => Ok(()),
        }
    }

    pub fn convert_for_storage(&self, object: &mut Value) -> Result<()> {
        match self.definition() {
            Some(definition) => definition.convert_for_storage(object),
            None if self.is_newer_event() => events::convert(object, "v1"),
            None => Ok(()),
        }
    }

    pub fn converts_by_webhook(&self) -> bool {
        self.definition().is_some_and(|it| it.webhook.is_some())
    }

    pub fn not_found(&self, name: &str) -> Status {
        not_found(&self.group, &self.plural, name)
    }

    pub fn changed_meanwhile(&self, name: &str) -> Status {
        let why = "it has changed since it was read; read it again";
        Status::conflict(&self.group, &self.plural, name, why)
    }

    pub fn already_exists(&self, name: &str) -> Status {
        self.refusal(StatusCode::CONFLICT, name, "exists already")
            .reason("AlreadyExists")
    }

    pub fn forbidden(&self, name: &str, why: impl Display) -> Status {
        let predicate = format!("is refused: {why}");
        self.refusal(StatusCode::FORBIDDEN, name, &predicate)
    }

    fn refusal(&self, code: StatusCode, name: &str, predicate: &str) -> Status {
        let message = format!("{} {name:?} {predicate}", self.collection);
        Status::new(code, message).details(subject(&self.group, &self.plural, name))
    }
}
