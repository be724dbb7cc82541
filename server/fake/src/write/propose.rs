//! From a request's body and the live object to the object that the request wants.

use serde_json::{Value, json};

use super::request::{Change, UnknownFields, Write};
use super::{json_patch, strategic};
use crate::catalog::{Resource, Typing};
use crate::causes::Causes;
use crate::go::{self, Decoder, Overflow};
use crate::json::Dotted;
use crate::kinds::{defaults, immutable};
use crate::phrases::FAILED_TO_CONVERT;
use crate::status::{Result, Status};

pub struct Proposal {
    pub object: Value,
    /// Whether all its labels came from defaults.
    pub labels_defaulted: bool,
    pub by_create: bool,
    /// The null and empty fields that an apply left in a custom resource's metadata. Only storage drops them.
    pub hollow_metadata: Vec<(String, Value)>,
}

/// How the wanted object came about, which decides the error when it does not fit its kind.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Body,
    Patch,
    StrategicPatch,
    Apply,
}

impl Write<'_> {
    pub(super) fn propose(
        &self,
        typing: &Typing,
        live: Option<&Value>,
        change: Change,
    ) -> Result<Proposal> {
        let by_create = matches!(change, Change::Create(_));
        let (mut object, origin) = self.combine(typing, live, change)?;
        let keeps_hollow = origin == Origin::Apply && self.resource.definition().is_some();
        let hollow = object
            .entries("metadata")
            .filter(|(_, value)| keeps_hollow && go::is_empty(value));
        let hollow_metadata = hollow
            .map(|(field, value)| (field.clone(), value.clone()))
            .collect();
        let emptied = live
            .and_then(|live| immutable::emptied_map(self.resource.builtin_kind(), &object, live));
        self.decode(typing, &mut object, origin)?;
        let labels_defaulted = !object.has("metadata.labels");
        match self.resource.definition() {
            None => defaults::fill(typing.go, &mut object),
            Some(_) => typing.schema.fill_defaults(&mut object),
        }
        if !by_create {
            self.check_uid(&object, live, origin)?;
        }
        self.check_identity(&mut object)?;
        if origin != Origin::Apply {
            object = self.record_update(typing, live, object);
        }
        if let Some(field) = emptied {
            object.set_if_absent(field, json!({}));
        }
        Ok(Proposal {
            object,
            labels_defaulted,
            by_create,
            hollow_metadata,
        })
    }

    /// Decodes a body of another kind than the resource's, or one that is never stored.
    pub fn read_as(self, resource: &Resource, body: &mut Value) -> Result<()> {
        Write { resource, ..self }.decode(&resource.typing()?, body, Origin::Body)
    }

    fn combine(
        &self,
        typing: &Typing,
        live: Option<&Value>,
        change: Change,
    ) -> Result<(Value, Origin)> {
        Ok(match change {
            Change::Create(body) | Change::Replace(body) => (body, Origin::Body),
            Change::Apply(config) => (self.merge_applied(typing, live, &config)?, Origin::Apply),
            Change::JsonPatch(patch) => (
                json_patch::apply(live.cloned().unwrap_or_default(), patch)?,
                Origin::Patch,
            ),
            Change::MergePatch(patch) => {
                let mut object = live.cloned().unwrap_or_default();
                ::json_patch::merge(&mut object, &patch);
                (object, Origin::Patch)
            }
            Change::StrategicPatch(patch) => {
                let mut object = live.cloned().unwrap_or_default();
                strategic::merge(Some(typing.schema.root()), &mut object, &patch)?;
                (object, Origin::StrategicPatch)
            }
        })
    }

    /// Brings an object into the form that its kind has in the server.
    fn decode(&self, typing: &Typing, object: &mut Value, origin: Origin) -> Result<()> {
        self.check_custom_kind(object)?;
        self.check_type(object)
            .map_err(|why| self.undecodable(origin, &why))?;
        let wraps = matches!(origin, Origin::Apply | Origin::StrategicPatch);
        let mut decoder = Decoder::new(if wraps {
            Overflow::Wrap
        } else {
            Overflow::Refuse
        });
        let decoded = if self.resource.definition().is_some() {
            let mut metadata = object.unset("metadata").unwrap_or_default();
            // An apply's result is not decoded again, so its nulls stay for validation to find.
            if origin != Origin::Apply {
                decoder.unknown.extend(self.prune(typing, object));
            }
            let decoded = decoder.decode(typing.go, "metadata", &mut metadata);
            object.set("metadata", metadata);
            decoded
        } else {
            // Both ask to clear the list, and only this one survives decoding.
            if object
                .at("metadata.managedFields")
                .as_array()
                .is_some_and(Vec::is_empty)
                && origin != Origin::Apply
            {
                object.set("metadata.managedFields", json!([{}]));
            }
            decoder.decode(typing.go, "", object)
        };
        decoded.map_err(|why| self.undecodable(origin, &why))?;

        let unknown = decoder
            .unknown
            .iter()
            .map(|path| format!("unknown field {path:?}"));
        match self.options.unknown_fields {
            UnknownFields::Refuse if !decoder.unknown.is_empty() => {
                return Err(self.undecodable(origin, &Vec::from_iter(unknown).join(", ")));
            }
            UnknownFields::Warn => unknown.for_each(|it| self.warnings.add(it)),
            _ => {}
        }
        Ok(())
    }

    fn prune(&self, typing: &Typing, object: &mut Value) -> Vec<String> {
        let unknown = typing.schema.prune_unknown(object);
        typing.schema.drop_nulls(object);
        unknown
            .iter()
            .map(|path| path.server_spelling().trim_start_matches('.').to_owned())
            .collect()
    }

    /// A custom resource of another kind can be decoded, so it is validation that refuses it.
    fn check_custom_kind(&self, object: &Value) -> Result<()> {
        let (resource, kind) = (self.resource, object.text("kind"));
        let is_decodable =
            resource.definition().is_some() && object.text("apiVersion") == resource.api_version;
        let mut causes = Causes::default();
        if is_decodable && !kind.is_empty() && kind != resource.kind {
            causes
                .at("", object)
                .invalid("kind", format!("must be {}", resource.kind));
        }
        causes.refuse(&resource.group, kind, object.text("metadata.name"))
    }

    /// A built-in object may leave its apiVersion and kind to the URL.
    fn check_type(&self, object: &mut Value) -> Result<(), String> {
        if !object.is_object() {
            return Err("the body is not an object".to_owned());
        }
        for (field, expected) in [
            ("apiVersion", &self.resource.api_version),
            ("kind", &self.resource.kind),
        ] {
            if self.resource.definition().is_none()
                && (!object.has(field) || object.at(field) == "")
            {
                object.set(field, expected.as_str());
            }
            if object.text(field) != expected {
                return Err(format!(
                    "its {field} is {}, where {expected:?} is expected",
                    object.at(field)
                ));
            }
        }
        Ok(())
    }

    fn undecodable(&self, origin: Origin, why: &str) -> Status {
        let kind = &self.resource.kind;
        match origin {
            Origin::Body => Status::bad_request(format!("the body is no {kind}: {why}")),
            Origin::Apply => {
                Status::unclassified(format!("{FAILED_TO_CONVERT} the result to a {kind}: {why}"))
            }
            Origin::Patch | Origin::StrategicPatch => {
                let mut causes = Causes::default();
                causes
                    .at("patch", &Value::Null)
                    .invalid_value("", &"".into(), why);
                causes.into_status("", "", "")
            }
        }
    }

    /// A uid is a precondition of a replace, and of an apply that would create.
    fn check_uid(&self, object: &Value, live: Option<&Value>, origin: Origin) -> Result<()> {
        let (wanted, actual) = (
            object.text("metadata.uid"),
            live.map_or("", |live| live.text("metadata.uid")),
        );
        let why = match origin {
            _ if wanted.is_empty() || wanted == actual => return Ok(()),
            Origin::Body => {
                format!("the body has the uid {wanted}, and the object {actual:?}")
            }
            _ if live.is_some() => return Ok(()),
            _ => format!("the body has the uid {wanted}, and there is no such object"),
        };
        Err(Status::conflict(
            &self.resource.group,
            &self.resource.plural,
            &self.key.name,
            why,
        ))
    }

    pub(super) fn check_identity(&self, object: &mut Value) -> Result<()> {
        self.name_in(object)?;
        if self.key.namespace.is_empty() {
            object.unset("metadata.namespace");
            return Ok(());
        }
        object.set_if_absent("metadata.namespace", self.key.namespace.as_str());
        if object.text("metadata.namespace") != self.key.namespace {
            let message = "the body has another namespace than the URL";
            return Err(Status::bad_request(message));
        }
        Ok(())
    }
}
