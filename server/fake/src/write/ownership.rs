//! Keeps managedFields, through the merge crate.

use applyd_merge::{
    ApplyFailure, ApplyParams, Conflict, Path, UpdateParams, Violation, ViolationKind,
};
use applyd_validation::Invalid;
use http::StatusCode;
use serde_json::Value;

use super::request::Write;
use crate::catalog::{Resource, Typing};
use crate::clock;
use crate::json::Dotted;
use crate::kinds::lifecycle;
use crate::phrases::{CONFLICT_WITH, REMOVED_VERSION, UNDECLARED, UNTYPED};
use crate::status::{Result, Status};

impl Write<'_> {
    /// The live object with a manifest applied to it.
    pub(super) fn merge_applied(
        &self,
        typing: &Typing,
        live: Option<&Value>,
        config: &Value,
    ) -> Result<Value> {
        let (api_version, kind) = (config.text("apiVersion"), config.text("kind"));
        if api_version != self.resource.api_version || kind != self.resource.kind {
            let Resource {
                api_version, kind, ..
            } = self.resource;
            return Err(Status::bad_request(format!(
                "the manifest must say that it is a {kind} of {api_version}"
            )));
        }
        if let Some(gone) = live.and_then(|live| self.version_that_is_gone(live)) {
            return Err(unconvertible(gone));
        }
        if let Some(live) = live
            && let Some(refusal) = self.unfit_for_entries(live, config)
            && typing.schema.check(config).is_empty()
        {
            return Err(Status::unclassified(refusal));
        }
        let applied = typing.schema.apply(ApplyParams {
            live,
            config,
            manager: &self.options.manager,
            subresource: self.part.subresource(),
            force: self.options.force,
            now: &clock::now(),
            ignored: &lifecycle::unowned(self.resource, self.part),
        });
        applied.map_err(|failure| match &failure {
            ApplyFailure::Conflicts(conflicts) => {
                let causes: Vec<_> = conflicts.iter().map(cause).collect();
                Status::new(StatusCode::CONFLICT, &failure).causes(&causes)
            }
            ApplyFailure::Violations(violations) => mistyped(violations),
            ApplyFailure::ManagedFieldsInConfig => Status::bad_request(failure),
            ApplyFailure::UnreadableOwners(_) => Status::unclassified(failure),
        })
    }

    /// The object that a create, replace or patch wants, with its new managedFields.
    pub(super) fn record_update(
        &self,
        typing: &Typing,
        live: Option<&Value>,
        object: Value,
    ) -> Value {
        let mut recorded = typing.schema.update(UpdateParams {
            live,
            object: &object,
            manager: &self.options.manager,
            subresource: self.part.subresource(),
            now: &clock::now(),
            ignored: &lifecycle::unowned(self.resource, self.part),
        });
        // Only an apply fails over its ownership. Any other write goes through without it.
        let sets_entries =
            self.part.subresource().is_empty() && object.has("metadata.managedFields");
        let owned = live.filter(|_| !sets_entries).unwrap_or(&object);
        let mut objects = live.into_iter().chain([&object]);
        let is_unfit = objects.any(|it| self.unfit_entries(owned, it).next().is_some());
        let lacks_key = |it: &Violation| matches!(it.kind, ViolationKind::MissingKey { .. });
        let is_unfit = is_unfit || typing.schema.check(&object).iter().any(lacks_key);
        if is_unfit || self.version_that_is_gone(&recorded).is_some() {
            recorded.unset("metadata.managedFields");
        }
        recorded
    }

    /// The apiVersion of an entry whose version has been removed from the CRD.
    fn version_that_is_gone<'a>(&self, object: &'a Value) -> Option<&'a str> {
        let definition = self.resource.definition()?;
        let mut versions = object
            .items("metadata.managedFields")
            .iter()
            .map(|entry| entry.text("apiVersion"));
        versions.find(|version| definition.version(version).is_none())
    }

    /// The entries of `owned` whose version `object` does not fit, each with what it lacks.
    fn unfit_entries<'a>(
        &'a self,
        owned: &'a Value,
        object: &'a Value,
    ) -> impl Iterator<Item = (&'a Value, String)> {
        let entries = owned.items("metadata.managedFields").iter();
        entries.filter_map(move |entry| {
            let definition = self.resource.definition()?;
            let paths = definition.undeclared_in(entry.text("apiVersion"), object);
            let lines: Vec<_> = paths.iter().map(undeclared).collect();
            (!lines.is_empty()).then(|| (entry, lines.join("; ")))
        })
    }

    /// Why an apply fails over the version of an entry.
    fn unfit_for_entries(&self, live: &Value, config: &Value) -> Option<String> {
        let mut unfit = self
            .unfit_entries(live, live)
            .chain(self.unfit_entries(live, config));
        let (entry, complaint) = unfit.next()?;

        let (version, manager) = (entry.text("apiVersion"), entry.at("manager"));
        Some(format!(
            "the object does not fit {version}, in which {manager} has written: {complaint}"
        ))
    }
}

fn mistyped(violations: &[Violation]) -> Status {
    let lines = violations.iter().map(|it| match it.kind {
        ViolationKind::UnknownField => undeclared(&it.path),
        _ => it.to_string(),
    });
    Status::unclassified(format!(
        "{UNTYPED} values from the manifest: {}",
        Vec::from_iter(lines).join("; ")
    ))
}

fn undeclared(path: &Path) -> String {
    format!("{}: {UNDECLARED}", path.server_spelling())
}

pub fn unconvertible(api_version: &str) -> Status {
    Status::unclassified(format!("{REMOVED_VERSION}: {api_version}"))
}

fn cause(conflict: &Conflict) -> Invalid {
    Invalid {
        field: conflict.path.server_spelling(),
        reason: "FieldManagerConflict",
        message: format!("{CONFLICT_WITH} {}", conflict.owner()),
    }
}
