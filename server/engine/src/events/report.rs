//! All that is to be said about one object, and its result.

use applyd_api::v1::{
    ApplyError, Basis, ErrorKind, ObjectRef, ObjectResult, OwnedField, Readiness, ReadyState,
    ResultAction,
};
use applyd_decide::conflict::Conflict;
use applyd_decide::diff::Diff;
use applyd_decide::error::{Detail, shortened};
use applyd_decide::identity::{Name, Subresource};
use applyd_decide::item::Item;
use applyd_decide::live::Live;
use applyd_decide::object::Object;
use applyd_decide::readiness::readiness;
use serde_json::Value;

use super::bounds::PAYLOAD_BYTES;
use super::mask::Mask;

const MAX_WARNINGS: usize = 100;

/// Whose results these are, for the log.
pub struct Writer {
    /// Empty for a Delete.
    pub manager: String,
    pub dry_run: bool,
}

/// What became of one object. Its secrets are still in it.
pub struct Report {
    pub name: Name,
    pub subresource: Subresource,
    pub manifest_index: Option<u32>,
    /// Its place in the order of work, which decides whose error the Summary has.
    pub position: usize,
    pub result: Result<(ResultAction, Basis), ApplyError>,
    pub warnings: Vec<String>,
    pub conflicts: Vec<Conflict>,
    pub diff: Option<Diff>,
    pub drift: Vec<OwnedField>,
    pub readiness: Option<Readiness>,
    /// The object as it was last seen.
    pub live: Option<Live>,
    /// After a skip that did not parse it, `live` has only its uid and resourceVersion.
    pub is_unread: bool,
    /// The object as the record of its recreate has it.
    pub recorded: Option<Value>,
    /// Whether `live` goes to the caller, unmasked.
    pub returns_object: bool,
}

impl Report {
    /// It is unchanged until more is known.
    pub fn new(name: Name) -> Self {
        Self {
            name,
            subresource: Subresource::None,
            manifest_index: None,
            position: usize::MAX,
            result: Ok((ResultAction::Unchanged, Basis::Server)),
            warnings: Vec::new(),
            conflicts: Vec::new(),
            diff: None,
            drift: Vec::new(),
            readiness: None,
            live: None,
            is_unread: false,
            recorded: None,
            returns_object: false,
        }
    }

    pub fn of(item: &Item) -> Self {
        Self {
            subresource: item.options.subresource,
            manifest_index: item.manifest_index,
            position: item.position,
            warnings: item.warnings.clone(),
            ..Self::new(item.name.clone())
        }
    }

    /// For an object that is left alone on purpose.
    pub fn skipped(mut self, reason: impl Into<String>) -> Self {
        self.result = Ok((ResultAction::Skipped, Basis::Unspecified));
        self.warnings.push(reason.into());
        self
    }

    /// For an object that a later call is to apply or prune.
    pub fn waiting(mut self, reason: impl Into<String>) -> Self {
        self.result = Ok((ResultAction::Waiting, Basis::Unspecified));
        self.readiness = Some(readiness(ReadyState::InProgress, shortened(reason.into())));
        self
    }

    pub fn failed(mut self, error: ApplyError) -> Self {
        self.result = Err(error);
        self.readiness = None;
        self
    }

    pub fn has_error(&self, kind: ErrorKind) -> bool {
        self.result
            .as_ref()
            .is_err_and(|error| error.kind() == kind)
    }

    pub fn action(&self) -> ResultAction {
        match self.result {
            Ok((action, _)) => action,
            Err(_) => ResultAction::Failed,
        }
    }

    pub(super) fn reference(&self) -> ObjectRef {
        // The uid of an object that a dry run creates is made up, and it has no
        // resourceVersion.
        let stored = self
            .live
            .as_deref()
            .filter(|it| !it.resource_version().is_empty());
        self.name.reference(stored)
    }

    /// `sent` is what the caller gave for this object.
    pub(super) fn mask<'a>(&'a self, sent: &'a Value) -> Mask<'a> {
        let before = self.diff.as_ref().and_then(|diff| diff.before.as_ref());
        let versions = [
            Some(sent),
            self.live.as_deref(),
            before,
            self.recorded.as_ref(),
        ];

        Mask::new(&self.name.kind, versions.into_iter().flatten())
    }

    /// The masked result. It is logged if it stands for a write.
    pub(super) fn conclude(&self, sent: &Value, writer: &Writer) -> ObjectResult {
        self.log(writer);

        let mask = self.mask(sent);
        let safe = |text: &String| shortened(mask.text(text));
        let mut warnings: Vec<_> = self.warnings.iter().take(MAX_WARNINGS).map(safe).collect();

        let mut object_json = match &self.live {
            Some(live) if self.returns_object && self.result.is_ok() => live.to_string(),
            _ => String::new(),
        };
        if object_json.len() > PAYLOAD_BYTES {
            object_json.clear();
            warnings.push("the object is too large for an event, and is not returned".into());
        }

        let (basis, error) = match &self.result {
            Ok((_, basis)) => (*basis, None),
            Err(error) => {
                let error = ApplyError {
                    message: safe(&error.message),
                    paths: error.paths.iter().cloned().map(shortened).collect(),
                    ..error.clone()
                };
                (Basis::Unspecified, Some(error.about(&self.name)))
            }
        };

        ObjectResult {
            object: Some(self.reference()),
            action: self.action().into(),
            manifest_index: self.manifest_index,
            basis: basis.into(),
            error,
            warnings,
            readiness: self.readiness.clone(),
            object_json,
            subresource: self.subresource.as_str().to_owned(),
        }
    }

    pub(super) fn log(&self, writer: &Writer) {
        let action = match self.action() {
            _ if writer.dry_run => return,
            ResultAction::Created => "created",
            ResultAction::Configured => "configured",
            ResultAction::Recreated => "recreated",
            ResultAction::Deleted => "deleted",
            _ => return,
        };

        let [subresource, manager] =
            [self.subresource.as_str(), &writer.manager].map(|it| (!it.is_empty()).then_some(it));
        tracing::info!(object = %self.name, subresource, action, manager, "wrote an object");
    }
}
