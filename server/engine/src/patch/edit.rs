//! Edit: sending only the difference between two versions of an object.
//!
//! The first patch goes out without a read, and carries tests for what it changes. Only if one
//! fails is the object read, and the edit merged into it.

use applyd_api::v1::{ApplyError, Basis, ErrorKind, ObjectRef, ResultAction};
use applyd_merge::Schema;
use serde_json::{Value, json};

use super::{Job, operations::Operations, rebase::rebase};
use crate::{
    cluster::{Freshness, PatchType},
    failure::{Detail, contended, failure, invalid},
    identity::{Name, check_namespace},
    normalise::{normalise_values, strip_ignored_parts, strip_server_metadata},
    object::Object,
    removal::ROUNDS,
};

/// The object that both versions, and the request if it names one, are about.
pub fn target(
    original: &Value,
    modified: &Value,
    object: Option<&ObjectRef>,
) -> Result<Name, ApplyError> {
    let name = match object {
        Some(object) => Name::from_reference(object)?,
        None => Name::of(original).map_err(|error| error.about("original"))?,
    };
    let bare = name.bare_manifest();
    for pointer in [
        "/apiVersion",
        "/kind",
        "/metadata/name",
        "/metadata/namespace",
    ] {
        let mut given = [&bare, original, modified]
            .into_iter()
            .filter_map(|it| it.pointer(pointer)?.as_str());
        let first = given.next();
        if !original.is_object() || !modified.is_object() || given.any(|other| Some(other) != first)
        {
            return Err(invalid(
                "original and modified must be two versions of the one object that is patched",
            ));
        }
    }
    let namespace = [&bare, original]
        .into_iter()
        .find_map(|it| it["metadata"]["namespace"].as_str());
    check_namespace(namespace.unwrap_or_default())?;
    Ok(Name {
        namespace: namespace.unwrap_or_default().to_owned(),
        ..name
    })
}

impl Job<'_> {
    pub async fn edit(&mut self, original: Value, modified: Value) -> Result<(), ApplyError> {
        self.seen.extend([original.clone(), modified.clone()]);
        let schema = self
            .session
            .schema(self.address.kind(), Freshness::Recent)
            .await?;
        if self.preconditions.uid().is_empty() && !original.uid().is_empty() {
            self.preconditions.set_metadata("uid", original.uid());
        }
        let mut version = original.resource_version().to_owned();
        let status_differs = original["status"] != modified["status"];
        let (original, _) = self.editable(original, &schema)?;
        let (modified, ignored) = self.editable(modified, &schema)?;
        self.report
            .warnings
            .extend(ignored.filter(|_| status_differs && self.address.ignores_status()));

        let mut operations = Operations::between(schema.root(), &original, &modified);
        for _ in 0..ROUNDS {
            if operations.is_empty() {
                return self.finish_unsent().await;
            }
            if (!operations.needs_version || !version.is_empty())
                && self.send(operations, &version, &modified).await?
            {
                return Ok(());
            }
            let live = self.read().await?;
            version = live.resource_version().to_owned();
            let (base, _) = self.editable(live, &schema)?;
            let merged = rebase(schema.root(), &original, &modified, &base).map_err(|path| {
                let message =
                    format!("{path} has changed since the object was read; read it again");
                failure(ErrorKind::Stale, message).at([&path])
            })?;
            operations = Operations::between(schema.root(), &base, &merged);
        }
        Err(contended())
    }

    /// The part of an object that an edit can change, and a warning if that leaves something out.
    fn editable(
        &self,
        mut object: Value,
        schema: &Schema,
    ) -> Result<(Value, Option<String>), ApplyError> {
        strip_server_metadata(&mut object);
        let ignored = strip_ignored_parts(&mut object, &self.address);
        normalise_values(&mut object, self.address.kind(), schema)?;
        for field in ["name", "namespace", "uid", "resourceVersion"] {
            object.take_at(&["metadata", field]);
        }
        object.take_at(&["apiVersion"]);
        object.take_at(&["kind"]);
        object.map_at(&["metadata"]);
        Ok((object, ignored))
    }

    /// False if the object is not as the operations expect, or if their fate is unknown.
    async fn send(
        &mut self,
        operations: Operations,
        version: &str,
        modified: &Value,
    ) -> Result<bool, ApplyError> {
        let version = match self.preconditions.resource_version() {
            "" if operations.needs_version => version,
            given => given,
        };
        let guards = [
            ("uid", self.preconditions.uid()),
            ("resourceVersion", version),
        ];
        let guards = guards.into_iter().filter(|(_, value)| !value.is_empty());
        let tests = guards.map(
            |(field, value)| json!({"op": "test", "path": format!("/metadata/{field}"), "value": value}),
        );
        self.sent = tests.chain(operations.list).collect();
        let answer = match self.report.returns_object {
            true => {
                self.session
                    .patch(&self.address, PatchType::Json, &self.sent, self.write)
                    .await
            }
            false => {
                self.session
                    .patch_thinly(&self.address, &self.sent, self.write)
                    .await
            }
        };
        let configured = Ok((ResultAction::Configured, Basis::Server));
        match answer {
            Ok(written) => {
                self.report.ending = configured;
                self.report.warnings.extend(written.warnings);
                self.report.live = Some(written.object);
                Ok(true)
            }
            // If the next read shows the edit in place, it was this patch that put it there.
            Err(refusal) if refusal.may_have_landed => {
                self.report.ending = configured;
                Ok(false)
            }
            Err(refusal) if refusal.is_misfit_patch() || refusal.is_stale() => Ok(false),
            Err(refusal) => Err(self.explain(&refusal, modified).await),
        }
    }

    /// With nothing left to send, the object is read only if the caller wants it or set conditions on it.
    async fn finish_unsent(&mut self) -> Result<(), ApplyError> {
        if self.report.action() == ResultAction::Unchanged {
            self.sent = Value::Null;
        }
        if self.report.returns_object || !self.preconditions.resource_version().is_empty() {
            self.report.live = Some(self.read().await?);
        }
        Ok(())
    }
}
