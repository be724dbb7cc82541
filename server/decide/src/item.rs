//! One object of a call, with the options that were given for it.

use std::sync::Arc;

use applyd_api::v1::{ApplyError, Manifest, Recreate};
use applyd_merge::Path;
use serde_json::Value;

use crate::address::Address;
use crate::error::{Detail, invalid, shortened};
use crate::field_rules::FieldRules;
use crate::hook::Hook;
use crate::identity::{Name, Subresource};
use crate::readiness::Criteria;
use crate::stage::{Stage, Wave};

/// Each name is an edge for every object of a manifest.
const MOST_NAMES: usize = 100;
const MOST_PATH_BYTES: usize = 512;

/// The options of a `Manifest`, which hold for each of its objects. Their hash
/// is part of what tells a repeated request from a new one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ManifestOptions {
    /// The part of the object that is applied.
    pub subresource: Subresource,
    /// How single fields are shared with other writers.
    pub rules: Arc<FieldRules>,
    /// An existing object's content is left alone.
    pub create_only: bool,
    /// The object stays when its owner or set goes.
    pub retain: bool,
    /// Set only if it is enabled.
    pub recreate: Option<Recreate>,
    /// The objects that must be ready first, as the caller wrote them.
    pub after: Vec<String>,
    /// CEL, or empty.
    pub ready_when: String,
    /// CEL, or empty.
    pub failed_when: String,
    /// A Job or Pod runs once for each content.
    pub run_once: bool,
    /// The ConfigMaps and Secrets whose change rolls the pods.
    pub restart_on: Vec<String>,
    /// A StatefulSet's claims grow with its templates.
    pub grow_claims: bool,
    /// The object is accepted if it belongs to nobody.
    pub adopt: bool,
    /// The fields whose change triggers a Watch, whoever sets them.
    pub watch_fields: Vec<Path>,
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
            after,
            ready_when,
            failed_when,
            run_once,
            restart_on,
            grow_claims,
            adopt,
            watch_fields,
        } = manifest;

        let options = Self {
            subresource: Subresource::parse(subresource)?,
            rules: Arc::new(FieldRules::parse(rules)?),
            create_only: *create_only,
            retain: *retain,
            recreate: recreate.filter(|recreate| recreate.enabled),
            after: after.clone(),
            ready_when: ready_when.trim().to_owned(),
            failed_when: failed_when.trim().to_owned(),
            run_once: *run_once,
            restart_on: restart_on.clone(),
            grow_claims: *grow_claims,
            adopt: *adopt,
            watch_fields: watch_fields
                .iter()
                .take(MOST_NAMES + 1)
                .map(|it| watch_field(it))
                .collect::<Result<_, _>>()?,
        };
        options.check()?;
        Ok(options)
    }

    /// Fails for options that do not go together.
    pub(crate) fn check(&self) -> Result<(), ApplyError> {
        let may_create = self.create_only || self.recreate.is_some();
        let changes_object = self.run_once || self.grow_claims || !self.restart_on.is_empty();
        let is_subresource = self.subresource != Subresource::None;

        let problem = if may_create && is_subresource {
            "a subresource is never created, so create_only and recreate do not go with it"
        } else if self.create_only && self.recreate.is_some() {
            "create_only leaves an existing object alone, so recreate does not go with it"
        } else if changes_object && (is_subresource || self.create_only) {
            "run_once, restart_on and grow_claims change the object itself, so \
             they go with neither a subresource nor create_only"
        } else if self.after.len().max(self.restart_on.len()) > MOST_NAMES {
            return Err(invalid(format!(
                "after and restart_on each take at most {MOST_NAMES} names"
            )));
        } else if self.watch_fields.len() > MOST_NAMES {
            return Err(invalid(format!(
                "watch_fields takes at most {MOST_NAMES} paths"
            )));
        } else {
            return Ok(());
        };
        Err(invalid(problem))
    }
}

pub(crate) fn watch_field(text: &str) -> Result<Path, ApplyError> {
    let refuse = |problem: String| invalid(shortened(format!("watch_fields: {text:?}: {problem}")));
    if text.len() > MOST_PATH_BYTES {
        return Err(refuse(format!("it is longer than {MOST_PATH_BYTES} bytes")));
    }

    match text.parse::<Path>() {
        Ok(path) if path.steps().is_empty() => Err(refuse("it names no field".to_owned())),
        parsed => parsed.map_err(|error| refuse(error.to_string())),
    }
}

/// One object of a call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// Its kind, namespace and name.
    pub name: Name,
    /// An error here, such as an unknown kind, fails this object alone.
    pub address: Result<Address, ApplyError>,
    /// The manifest, as the caller gave it.
    pub object: Value,
    /// Shared with the other objects of its `Manifest`, unless its annotations
    /// add to them.
    pub options: Arc<ManifestOptions>,
    /// The memory that options of its own take.
    pub option_bytes: usize,
    /// What its readiness is judged by.
    pub criteria: Criteria,
    /// Set if the call runs it as a Helm hook.
    pub hook: Option<Hook>,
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
    /// Those of them that must also be ready.
    pub after: Vec<usize>,
    /// Those of them whose change rolls its pods.
    pub restart_on: Vec<usize>,
    /// For a webhook configuration or APIService, those of the Services and
    /// workloads behind it.
    pub backends: Vec<usize>,
    /// Whether its change rolls the pods of another.
    pub restarts_others: bool,
}

impl Item {
    /// With no options, and not yet located or ordered.
    pub(crate) fn new(object: Value, origin: String) -> Result<Self, ApplyError> {
        Ok(Self {
            name: Name::of(&object).map_err(|error| error.about(&origin))?,
            address: Err(ApplyError::default()),
            object,
            options: Arc::default(),
            option_bytes: 0,
            criteria: Criteria::default(),
            hook: None,
            observed_resource_version: String::new(),
            manifest_index: None,
            origin,
            warnings: Vec::new(),
            position: 0,
            wave: Wave::first(Stage::Workloads),
            needs: Vec::new(),
            after: Vec::new(),
            restart_on: Vec::new(),
            backends: Vec::new(),
            restarts_others: false,
        })
    }

    /// Whether it is for the object itself, and not for a subresource.
    pub fn is_object(&self) -> bool {
        self.options.subresource == Subresource::None
    }

    /// Leads an error that refuses the call with the object's place and name.
    pub fn blame(&self, error: ApplyError) -> ApplyError {
        error.about(&self.name).about(&self.origin)
    }

    /// The same with other options.
    pub(crate) fn with_options(&self, change: impl FnOnce(&mut ManifestOptions)) -> Self {
        let mut item = self.clone();
        change(Arc::make_mut(&mut item.options));
        item
    }
}
