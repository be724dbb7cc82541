//! One object of a call, with the options that were given for it.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, Manifest, Recreate};
use serde_json::Value;

use crate::address::Address;
use crate::error::{Detail, invalid};
use crate::field_rules::FieldRules;
use crate::identity::{Name, Subresource};
use crate::stage::{Stage, Wave};

/// The options of a `Manifest`, which hold for each of its objects. Their hash
/// is part of what tells a repeated request from a new one.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct ManifestOptions {
    /// The part of the object that is applied.
    pub subresource: Subresource,
    /// How single fields are shared with other writers.
    pub rules: FieldRules,
    /// An existing object's content is left alone.
    pub create_only: bool,
    /// The object stays when its owner or set goes.
    pub retain: bool,
    /// Set only if it is enabled.
    pub recreate: Option<Recreate>,
}

impl ManifestOptions {
    pub(crate) fn parse(manifest: &Manifest) -> Result<Self, ApplyError> {
        // No `..`: a field that is added to the API cannot be overlooked.
        let Manifest {
            content: _,
            source: _,
            observed_resource_version: _,
            subresource,
            rules,
            create_only,
            retain,
            recreate,
        } = manifest;

        let options = Self {
            subresource: Subresource::parse(subresource)?,
            rules: FieldRules::parse(rules)?,
            create_only: *create_only,
            retain: *retain,
            recreate: recreate.filter(|recreate| recreate.enabled),
        };

        let may_create = options.create_only || options.recreate.is_some();
        if may_create && options.subresource != Subresource::None {
            return Err(invalid(
                "a subresource is never created, so create_only and recreate do not go with it",
            ));
        }
        if options.create_only && options.recreate.is_some() {
            return Err(invalid(
                "create_only leaves an existing object alone, so recreate does not go with it",
            ));
        }
        Ok(options)
    }
}

/// One object of a call.
#[derive(Debug)]
#[non_exhaustive]
pub struct Item {
    /// Its kind, namespace and name.
    pub name: Name,
    /// An error here, such as an unknown kind, fails this object alone.
    pub address: Result<Address, ApplyError>,
    /// The manifest, as the caller gave it.
    pub object: Value,
    /// Shared with the other objects of its `Manifest`.
    pub options: Arc<ManifestOptions>,
    /// The version in the caller's cache, or empty.
    pub observed_resource_version: String,
    /// Which of the request's manifests held it.
    pub manifest_index: Option<u32>,
    /// Its source and line.
    pub origin: String,
    /// What reading it brought up.
    pub warnings: Vec<String>,
    /// Its place in the order of work.
    pub position: usize,
    /// The objects that it is worked on together with.
    pub wave: Wave,
    /// The positions of the items that must succeed first.
    pub needs: Vec<usize>,
}

impl Item {
    /// With no options, and not yet located or ordered.
    pub(crate) fn new(object: Value, origin: String) -> Result<Self, ApplyError> {
        Ok(Self {
            name: Name::of(&object).map_err(|error| error.about(&origin))?,
            address: Err(ApplyError::default()),
            object,
            options: Arc::default(),
            observed_resource_version: String::new(),
            manifest_index: None,
            origin,
            warnings: Vec::new(),
            position: 0,
            wave: (Stage::Workloads, 0),
            needs: Vec::new(),
        })
    }

    /// Whether it is for the object itself, and not for a subresource.
    pub fn is_object(&self) -> bool {
        self.options.subresource == Subresource::None
    }
}
