//! Keeps managedFields, through the merge crate.

use applyd_merge::{ApplyFailure, ApplyParams, Conflict, Path, UpdateParams, Violation};
use applyd_validation::Invalid;
use http::StatusCode;
use serde_json::Value;

use super::request::Write;
use crate::catalog::Typing;
use crate::clock;
use crate::json::Dotted;
use crate::kinds::lifecycle;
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
            let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
            return Err(Status::bad_request(format!(
                "invalid object type: {group}/{version}, Kind={kind}"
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
            ApplyFailure::Violations(violations) => self.mistyped(typing, config, violations),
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
        if is_unfit || self.version_that_is_gone(&recorded).is_some() {
            recorded.unset("metadata.managedFields");
        }
        recorded
    }

    /// How the server names an object in the errors of an apply.
    pub(super) fn label(&self, namespace: &str, name: &str) -> String {
        let resource = self.resource;
        format!(
            "{namespace}/{name}; {}/{}, Kind={}",
            resource.group, resource.version, resource.kind
        )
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

    /// The entries of `owned` whose version `object` does not fit, each with the server's complaint.
    fn unfit_entries<'a>(
        &'a self,
        owned: &'a Value,
        object: &'a Value,
    ) -> impl Iterator<Item = (&'a Value, String)> {
        let entries = owned.items("metadata.managedFields").iter();
        entries.filter_map(move |entry| {
            let definition = self.resource.definition()?;
            let paths = definition.undeclared_in(entry.text("apiVersion"), object);
            let line =
                |it: &Path| format!("{}: field not declared in schema", it.server_spelling());
            let lines: Vec<_> = paths.iter().map(line).collect();
            (!lines.is_empty()).then(|| (entry, error_list(&lines)))
        })
    }

    /// Why an apply fails over the version of an entry. The words depend on the step that meets it.
    fn unfit_for_entries(&self, live: &Value, config: &Value) -> Option<String> {
        if let Some((_, complaint)) = self.unfit_entries(live, live).next() {
            return Some(complaint);
        }

        let is_ours = |entry: &Value| {
            entry.text("manager") == self.options.manager
                && entry.text("operation") == "Apply"
                && entry.text("subresource") == self.part.subresource()
        };
        let unfit = self.unfit_entries(live, config);
        let (entry, complaint) = unfit.min_by_key(|(entry, _)| !is_ours(entry))?;

        let step = if is_ours(entry) {
            "failed to prune fields: failed to convert merged object to last applied version".into()
        } else if live.items("metadata.managedFields").iter().any(is_ours) {
            format!(
                "failed to prune fields: failed add back owned items: \
                 failed to convert merged object at version {}",
                entry.text("apiVersion")
            )
        } else {
            "failed to convert new object".into()
        };
        Some(format!("{step}: {complaint}"))
    }

    fn mistyped(&self, typing: &Typing, config: &Value, violations: &[Violation]) -> Status {
        let values = typing.schema.finder(config);
        let lines: Vec<_> = violations
            .iter()
            .map(|it| it.server_message(&typing.schema, &values))
            .collect();
        let label = self.label(
            config.text("metadata.namespace"),
            config.text("metadata.name"),
        );
        Status::unclassified(format!(
            "failed to create typed patch object ({label}): {}",
            error_list(&lines)
        ))
    }
}

fn error_list(lines: &[String]) -> String {
    let heading = if lines.len() > 1 { "errors:\n  " } else { "" };
    format!("{heading}{}", lines.join("\n  "))
}

pub fn unconvertible(api_version: &str) -> Status {
    Status::unclassified(format!(
        "request to convert CR to an invalid group/version: {api_version}"
    ))
}

fn cause(conflict: &Conflict) -> Invalid {
    Invalid {
        field: conflict.path.server_spelling(),
        reason: "FieldManagerConflict",
        message: format!("conflict with {}", conflict.owner()),
    }
}
