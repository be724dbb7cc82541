//! A Patch request, validated.

use applyd_api::v1::patch_request::Patch;
use applyd_api::v1::{ApplyError, ObjectRef, PatchRequest};
use applyd_manifest::Limits;
use serde_json::Value;

use super::target::Target;
use crate::address::Address;
use crate::error::{Detail, invalid};
use crate::features;
use crate::identity::{Name, Subresource, check_field_manager, check_namespace};
use crate::plan::unreadable;
use crate::write::PatchType;

/// What is to change.
#[derive(Debug)]
pub enum Change {
    /// The object as it was read, and as it should be.
    Edit(Value, Value),
    /// A patch that the caller wrote.
    Given(PatchType, Value),
}

/// All of a Patch but its change.
#[derive(Debug)]
#[non_exhaustive]
pub struct PatchOptions {
    /// The object.
    pub name: Name,
    /// The part of it that is patched.
    pub subresource: Subresource,
    /// The result holds the patched object.
    pub return_object: bool,
    manager: String,
    dry_run: bool,
    reference: ObjectRef,
}

impl PatchOptions {
    /// Reads the request's text within `limits`.
    pub fn parse(request: PatchRequest, limits: Limits) -> Result<(Self, Change), ApplyError> {
        // No `..`: a field that is added to the API cannot be overlooked.
        let PatchRequest {
            object,
            patch,
            field_manager: manager,
            subresource,
            dry_run,
            return_object,
            required_features,
        } = request;

        features::require(&required_features)?;
        check_field_manager(&manager)?;
        let subresource = Subresource::parse(&subresource)?;
        let change = Change::read(patch, limits)?;

        let options = Self {
            name: change.object(object.as_ref())?,
            subresource,
            return_object,
            manager,
            dry_run,
            reference: object.unwrap_or_default(),
        };
        Ok((options, change))
    }

    /// The target, now that the object's address is known.
    pub fn at(self, address: Address) -> Target {
        Target {
            address,
            preconditions: self.name.with_preconditions(&self.reference),
            manager: self.manager,
            dry_run: self.dry_run,
        }
    }
}

impl Change {
    fn read(patch: Option<Patch>, limits: Limits) -> Result<Self, ApplyError> {
        let read = |source: &str, text: &str| {
            applyd_manifest::read_value(text, limits).map_err(|it| unreadable(source, it))
        };

        let (kind, source, text) = match patch {
            Some(Patch::MergePatch(text)) => (PatchType::Merge, "merge_patch", text),
            Some(Patch::JsonPatch(text)) => (PatchType::Json, "json_patch", text),
            Some(Patch::StrategicMergePatch(text)) => {
                (PatchType::Strategic, "strategic_merge_patch", text)
            }
            Some(Patch::Edit(edit)) => {
                let original = read("original", &edit.original)?;
                return Ok(Self::Edit(original, read("modified", &edit.modified)?));
            }
            None => {
                return Err(invalid(
                    "give one of edit, merge_patch, json_patch and strategic_merge_patch",
                ));
            }
        };

        let patch = read(source, &text)?;
        match kind {
            PatchType::Json if !patch.is_array() => Err(invalid("json_patch must be a list")),
            PatchType::Merge | PatchType::Strategic if !patch.is_object() => {
                Err(invalid("a merge patch must be a map"))
            }
            _ => Ok(Self::Given(kind, patch)),
        }
    }

    fn object(&self, reference: Option<&ObjectRef>) -> Result<Name, ApplyError> {
        let name = match (reference, self) {
            (Some(reference), _) => Name::from_reference(reference)?,
            (None, Self::Edit(original, _)) => {
                Name::of(original).map_err(|it| it.about("original"))?
            }
            (None, Self::Given(..)) => return Err(invalid("object is required")),
        };

        match self {
            Self::Edit(original, modified) => edited_object(name, original, modified),
            Self::Given(..) => Ok(name),
        }
    }
}

/// Both versions must be about `name`, and the original may give its namespace.
fn edited_object(mut name: Name, original: &Value, modified: &Value) -> Result<Name, ApplyError> {
    let named = name.bare_manifest();
    let agree_on = |pointer: &str| {
        let versions = [&named, original, modified].into_iter();
        let given: Vec<_> = versions
            .filter_map(|it| it.pointer(pointer)?.as_str())
            .collect();
        given.windows(2).all(|pair| pair[0] == pair[1])
    };

    let identity = [
        "/apiVersion",
        "/kind",
        "/metadata/name",
        "/metadata/namespace",
    ];
    if !original.is_object() || !modified.is_object() || !identity.into_iter().all(agree_on) {
        return Err(invalid(
            "original and modified must be two versions of the one object that is patched",
        ));
    }

    if let Some(namespace) = original["metadata"]["namespace"].as_str() {
        check_namespace(namespace)?;
        namespace.clone_into(&mut name.namespace);
    }
    Ok(name)
}
