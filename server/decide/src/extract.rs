//! One manager's part of an object, as a manifest.

use std::borrow::Cow;

use applyd_api::v1::{ApplyError, ExtractRequest, OwnedField};
use applyd_merge::{FieldSet, Manager, Node, Schema, Shape};
use serde_json::{Value, json};

use crate::address::Address;
use crate::error::invalid;
use crate::features;
use crate::identity::{Kind, Name, Subresource, check_field_manager};
use crate::live::Live;
use crate::managers::{Managers, applier, owned_field};
use crate::normalise::stored_fields;
use crate::object::Object;
use crate::write;

/// The object, the subresource and the manager that a request asks about. The
/// manager's name is empty if it asks only who owns what.
pub fn parse(request: ExtractRequest) -> Result<(Name, Subresource, Manager), ApplyError> {
    let ExtractRequest {
        object,
        field_manager,
        subresource,
        required_features,
    } = request;

    features::require(&required_features)?;
    let object = object.ok_or_else(|| invalid("object is required"))?;
    let name = Name::from_reference(&object)?;
    let subresource = Subresource::parse(&subresource)?;
    if !field_manager.is_empty() {
        check_field_manager(&field_manager)?;
    }

    Ok((name, subresource, applier(&field_manager, subresource)))
}

/// Every field of an object, once for each of its managers.
pub fn owned_fields(live: &Live) -> impl Iterator<Item = OwnedField> {
    let mut fields = Vec::new();
    for entry in &live.managed_fields().entries {
        let leaves = entry.fields.leaves().into_iter();
        fields.extend(leaves.map(|path| (path, &entry.manager)));
    }

    fields.sort();
    fields.dedup();
    fields.into_iter().map(|(path, it)| owned_field(&path, it))
}

/// What one manager has applied to one object.
#[derive(Clone, Copy)]
pub struct Extraction<'a> {
    /// The manager.
    pub manager: &'a Manager,
    /// The object or subresource that it applied to.
    pub address: &'a Address,
    /// The object.
    pub live: &'a Live,
}

impl<'a> Extraction<'a> {
    /// What `manager` has applied to `address`, whose object is `live`.
    pub fn new(manager: &'a Manager, address: &'a Address, live: &'a Live) -> Self {
        Self {
            manager,
            address,
            live,
        }
    }

    /// Whether the manager has applied anything.
    pub fn has_entry(self) -> bool {
        self.live.managed_fields().entry(self.manager).is_some()
    }

    /// The kind as it was applied, if that was in another version. An entry's
    /// paths are those of its own version.
    pub fn other_version(self) -> Option<Kind> {
        let entry = self.live.managed_fields().entry(self.manager)?;
        let kind = self.address.kind();

        let applied = Kind::parse(&entry.api_version, &kind.name).ok()?;
        (applied != *kind).then_some(applied)
    }

    /// The manifest that has only the object's name and uid.
    pub fn naming(self) -> Value {
        let mut manifest = self.address.to_name().bare_manifest();
        manifest.set_metadata("uid", self.live.uid());
        manifest
    }

    /// The manager's fields, under the object's name and uid.
    pub fn manifest(self, schema: &Schema) -> Value {
        let mut manifest = schema.extract(self.live, &self.fields());

        let naming = self.naming();
        let naming_fields = Schema::untyped().field_set(&naming).leaves();
        schema.copy(&naming, &mut manifest, naming_fields);
        manifest
    }

    /// A dry run of `manifest` with its empty values put back, if it lacks any.
    ///
    /// A built-in kind does not store `value: ""` or `readOnly: false`, though
    /// the manager owns them. The server has to confirm that they change
    /// nothing: an absent field could also stem from a null, and
    /// `runAsUser: 0` is not the same.
    pub fn with_empty_values(self, schema: &Schema, manifest: &Value) -> Option<write::Apply<'a>> {
        if !self.address.kind().is_built_in(schema) {
            return None;
        }

        let mut filled = manifest.clone();
        schema.fill(&mut filled, self.fields().leaves(), empty_value);
        if filled == *manifest {
            return None;
        }

        Some(write::Apply {
            address: self.address,
            manager: &self.manager.name,
            body: Cow::Owned(filled),
            force: false,
            dry_run: true,
        })
    }

    fn fields(self) -> FieldSet {
        let owned = self.live.managed_fields().fields_of(self.manager);
        stored_fields(&owned, self.address.kind())
    }
}

fn empty_value(node: Node<'_>) -> Option<Value> {
    match node.shape() {
        Shape::String => Some(json!("")),
        Shape::Integer | Shape::Number => Some(json!(0)),
        Shape::Boolean => Some(json!(false)),
        Shape::List => Some(json!([])),
        Shape::Object => Some(json!({})),
        Shape::IntOrString | Shape::Quantity | Shape::Any => None,
    }
}
