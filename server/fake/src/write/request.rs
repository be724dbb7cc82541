//! What a write asks for.

use applyd_validation::Stop;
use serde_json::Value;

use crate::access::User;
use crate::catalog::Resource;
use crate::causes::Causes;
use crate::json::Dotted;
use crate::key::Key;
use crate::kinds::lifecycle::Part;
use crate::status::Result;
use crate::warnings::Warnings;

/// What a request asks for, with its body.
#[derive(Clone)]
pub enum Change {
    Create(Value),
    Replace(Value),
    Apply(Value),
    MergePatch(Value),
    JsonPatch(Value),
    StrategicPatch(Value),
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Create(_) => "create",
            Self::Replace(_) => "update",
            _ => "patch",
        }
    }
}

#[derive(Clone, Default)]
pub struct Options {
    /// What a webhook is shown of them.
    pub as_sent: Value,
    pub manager: String,
    pub dry_run: bool,
    pub force: bool,
    pub unknown_fields: UnknownFields,
    /// Raised when the client has gone.
    pub stop: Stop,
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
    causes.refuse("meta.k8s.io", options_kind, "")?;

    Ok(!values.items("").is_empty())
}

#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub resource: &'a Resource,
    /// Its name is empty in a create.
    pub key: &'a Key,
    pub part: Part,
    pub options: &'a Options,
    /// None for the control plane itself.
    pub user: Option<&'a User>,
    pub warnings: &'a Warnings,
}
