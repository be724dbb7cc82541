//! Creates, replaces, patches and deletes. A write is first *proposed*, which yields the wanted
//! object with its new managedFields, and then *committed*, which may still refuse it.

mod commit;
pub mod delete;
mod json_patch;
mod ownership;
mod propose;
pub mod scale;
mod strategic;

use http::StatusCode;
use serde_json::Value;

use crate::catalog::Resource;
use crate::causes::Causes;
use crate::cluster::Cluster;
use crate::json::Dotted;
use crate::kinds::lifecycle::{self, Part};
use crate::status::{Result, Status};
use crate::store::Key;
use crate::stored::Stored;

/// What a request asks for, with its body.
pub enum Change {
    Create(Value),
    Replace(Value),
    Apply(Value),
    MergePatch(Value),
    JsonPatch(Value),
    StrategicPatch(Value),
}

#[derive(Clone, Default)]
pub struct Options {
    pub manager: String,
    pub dry_run: bool,
    pub force: bool,
    pub unknown_fields: UnknownFields,
}

/// The request's `fieldValidation`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum UnknownFields {
    Ignore,
    #[default]
    Warn,
    Refuse,
}

/// Reads the `dryRun` list of the options of that kind.
pub fn is_dry_run(options_kind: &str, values: &Value) -> Result<bool> {
    let mut causes = Causes::default();
    if values.items("").iter().any(|value| value != "All") {
        causes
            .at("", values)
            .unsupported("dryRun", values, &["All"]);
    }
    causes
        .refuse("meta.k8s.io", options_kind, "")
        .map(|()| !values.items("").is_empty())
}

pub struct Write<'a> {
    pub resource: &'a Resource,
    /// Its name is empty in a create.
    pub key: &'a Key,
    pub part: Part,
    pub options: &'a Options,
    pub warnings: &'a mut Vec<String>,
}

pub struct Written {
    pub object: Stored,
    pub created: bool,
}

impl Write<'_> {
    pub fn run(mut self, cluster: &mut Cluster, change: Change) -> Result<Written> {
        let may_create = self.part == Part::Whole
            && match change {
                Change::Create(_) | Change::Apply(_) => true,
                Change::Replace(_) => lifecycle::is_created_by_replace(self.resource),
                _ => false,
            };
        let typing = self.resource.typing()?;
        let Some(stored) = cluster.store.get(self.key) else {
            if !may_create {
                // The body of a replace is read before its object is looked for.
                if let (Change::Replace(_), Part::Whole | Part::Status) = (&change, self.part)
                    && let Err(refusal) = self.propose(&typing, None, change)
                    && refusal.code == StatusCode::BAD_REQUEST
                {
                    return Err(refusal);
                }
                return Err(Status::not_found(self.resource, &self.key.name));
            }
            let proposal = self.propose(&typing, None, change)?;
            return Ok(Written {
                object: self.commit_new(cluster, &typing, proposal)?,
                created: true,
            });
        };
        let live = self.resource.view(&stored)?;
        if self.part == Part::Scale {
            let wanted = self.propose_scale(&live, change)?;
            let parent = self.commit_change(cluster, &typing, wanted, &live)?;
            return Ok(Written {
                object: scale::view(self.resource, &parent).into(),
                created: false,
            });
        }
        let proposal = self.propose(&typing, Some(&live), change)?;
        let mut object = self.commit_change(cluster, &typing, proposal.object, &live)?;
        // The write that drops the last finalizer is answered with an object that was never stored.
        if live.has("metadata.deletionTimestamp") && delete::is_released(self.key, &object) {
            let mut answer = object.into_value();
            for (field, value) in proposal.hollow_metadata {
                answer.set_if_absent(&format!("metadata.{field}"), value);
            }
            object = answer.into();
        }
        Ok(Written {
            object,
            created: false,
        })
    }
}
