//! What the caller wants of one object.

use std::sync::Arc;

use applyd_api::v1::ApplyError;
use applyd_merge::{Manager, Schema};
use serde_json::Value;

use crate::address::Address;
use crate::applyset::set_label;
use crate::earlier::EarlierChanges;
use crate::field_rules::FieldRules;
use crate::identity::Kind;
use crate::item::{Item, ManifestOptions};
use crate::managers::applier;
use crate::normalise::normalise;
use crate::owner::reference_path;
use crate::request::ApplyOptions;

/// One pass over a call's objects, as the next wave finds it.
#[derive(Clone)]
pub struct Pass {
    /// The options of the call.
    pub call: Arc<ApplyOptions>,
    /// What the waves before have done.
    pub earlier: Arc<EarlierChanges>,
    /// Also true in the preflight of a real call.
    pub dry_run: bool,
}

/// One manifest with its options, validated and normalised. It stays the same
/// however often the object is tried.
pub struct Intent {
    pass: Pass,
    item: Arc<Item>,
    address: Address,
    manager: Manager,
    schema: Schema,
    rules: FieldRules,
    manifest: Value,
    warnings: Vec<String>,
}

impl Intent {
    /// Fails if the item has no address, or a value that cannot be sent.
    pub fn new(pass: &Pass, item: &Arc<Item>, schema: Schema) -> Result<Self, ApplyError> {
        let address = item.address.clone()?;

        let mut manifest = item.object.clone();
        let warnings = normalise(&mut manifest, &address, &schema)?;

        // A previous manager's label has another value, and no migration takes
        // it from an object whose content is left alone.
        let mut rules = item.options.rules.for_kind(address.kind());
        if pass.call.previous_managers().next().is_some() {
            rules = rules.forcing(set_label());
        }
        // The same holds for a former operator's reference.
        if let (Some(owner), Some(_)) = (&pass.call.owner, &pass.call.take_over) {
            rules = rules.forcing(reference_path(&owner.uid));
        }

        Ok(Self {
            pass: pass.clone(),
            item: Arc::clone(item),
            manager: applier(&pass.call.manager, address.subresource),
            rules,
            address,
            schema,
            manifest,
            warnings,
        })
    }

    /// Whether the manifest has only fields and types that the schema has.
    pub fn fits_schema(&self) -> bool {
        self.schema.check(&self.manifest).is_empty()
    }

    /// What normalising left out.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The options of the call.
    pub fn call(&self) -> &ApplyOptions {
        &self.pass.call
    }

    /// The object's place in the call.
    pub fn item(&self) -> &Item {
        &self.item
    }

    /// The options of the object.
    pub fn options(&self) -> &ManifestOptions {
        &self.item.options
    }

    /// The object or subresource that is applied.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The object's group, version and kind.
    pub fn kind(&self) -> &Kind {
        self.address.kind()
    }

    /// The identity under which the fields are owned.
    pub fn manager(&self) -> &Manager {
        &self.manager
    }

    /// The schema of the kind.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The manifest, normalised.
    pub fn manifest(&self) -> &Value {
        &self.manifest
    }

    /// Whether nothing may be written.
    pub fn is_dry_run(&self) -> bool {
        self.pass.dry_run
    }

    /// Whether the call creates or changes the kind's CRD.
    pub fn is_redefined(&self) -> bool {
        self.earlier().redefined(self.kind()).is_some()
    }

    pub(crate) fn earlier(&self) -> &EarlierChanges {
        &self.pass.earlier
    }

    pub(crate) fn rules(&self) -> &FieldRules {
        &self.rules
    }

    /// Whether the manifest has nothing but the object's name.
    pub(crate) fn only_names_it(&self) -> bool {
        self.manifest == self.address.to_name().bare_manifest()
    }

    /// Whether the object is the call's owner.
    pub(crate) fn is_owner(&self) -> bool {
        self.call().is_owner(&self.item)
    }
}
