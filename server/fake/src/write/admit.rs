//! Shows a write to admission, and notes it once it is made.

use serde_json::Value;

use super::request::Write;
use crate::activity::WriteRecord;
use crate::admission::{Admission, Attempt};
use crate::catalog::Resource;
use crate::cluster::Cluster;
use crate::control::ObjectKey;
use crate::go::{Decoder, Overflow};
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::defaults;
use crate::lock::Held;
use crate::status::{Result, Status};

impl<'a> Write<'a> {
    /// None for the control plane's own writes, which cannot let go of the cluster to wait for a webhook.
    pub(super) fn attempt(self, old: Option<&'a Value>) -> Option<Attempt<'a>> {
        Some(Attempt {
            resource: self.resource,
            subresource: self.part.subresource(),
            body: None,
            key: self.key,
            operation: if old.is_some() { "UPDATE" } else { "CREATE" },
            old,
            user: self.user?,
            options: self.options,
            warnings: self.warnings,
        })
    }

    /// For a subresource whose body has a kind of its own.
    pub fn admit_body(
        self,
        cluster: &mut Held,
        (subresource, kind): (&'a str, &'a Resource),
        old: Option<&'a Value>,
        body: &mut Value,
    ) -> Result<()> {
        let attempt = self.attempt(old).map(|it| Attempt {
            subresource,
            body: Some(kind),
            ..it
        });
        let admission = admission(cluster, attempt);

        admission.mutate(cluster, body, |body| retype(kind, body))?;
        admission.validate(cluster, body)
    }

    /// The name in a body, which has to be that in the URL if there is one.
    pub fn name_in(self, body: &Value) -> Result<&str> {
        let (name, in_url) = (body.text("metadata.name"), &self.key.name);

        if !in_url.is_empty() && name != in_url {
            return Err(Status::bad_request(format!(
                "the body names {name:?}, and the URL {in_url:?}"
            )));
        }
        Ok(name)
    }

    pub fn note(
        self,
        cluster: &mut Cluster,
        verb: &'static str,
        key: &Key,
        subresource: &'static str,
        changed: bool,
    ) {
        let Some(user) = self.user.filter(|_| !self.options.dry_run) else {
            return;
        };

        let kind = if subresource == "binding" {
            "Pod"
        } else {
            &self.resource.kind
        };
        cluster.activity.note_write(WriteRecord {
            verb,
            object: ObjectKey {
                api_version: self.resource.api_version.clone(),
                kind: kind.to_owned(),
                namespace: key.namespace.clone(),
                name: key.name.clone(),
            },
            subresource,
            field_manager: self.options.manager.clone(),
            user: user.name.clone(),
            changed,
        });
    }
}

pub(super) fn admission<'a>(cluster: &Cluster, attempt: Option<Attempt<'a>>) -> Admission<'a> {
    attempt
        .map(|it| Admission::of(cluster, it))
        .unwrap_or_default()
}

/// Gives an object that a webhook has patched its kind's form and defaults again.
pub(super) fn retype(resource: &Resource, object: &mut Value) -> Result<()> {
    let typing = resource.typing()?;
    let mut decoder = Decoder::new(Overflow::Refuse);
    if object.text("kind") != resource.kind || object.text("apiVersion") != resource.api_version {
        return Err(Status::internal("it changes the kind or the version"));
    }

    if resource.definition().is_none() {
        decoder
            .decode(typing.go, "", object)
            .map_err(Status::internal)?;
        defaults::fill(typing.go, object);
        return Ok(());
    }

    let mut metadata = object.unset("metadata").unwrap_or_default();
    decoder
        .decode(typing.go, "metadata", &mut metadata)
        .map_err(Status::internal)?;
    typing.schema.prune_unknown(object);
    typing.schema.drop_nulls(object);
    typing.schema.fill_defaults(object);
    object.set("metadata", metadata);
    Ok(())
}
