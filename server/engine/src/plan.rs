//! From the text of a request to the objects to work on. Nothing is written yet, so any fault
//! found here refuses the whole call.

use std::{
    collections::{BTreeSet, HashMap, hash_map::Entry},
    sync::Arc,
    time::Duration,
};

use applyd_api::v1::{ApplyError, ErrorKind, Manifest, Recreate};
use applyd_manifest::{Limits, Reader};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use crate::{
    apply::Rules,
    cluster::{Address, Collection, Resource, Session},
    failure::{Detail, failure, invalid},
    identity::{CRD, Kind, Name, Subresource, check_namespace},
    object::Object,
    order::{self, Outsiders, Rank, Stage},
    report::shortened,
};

/// Less text than this is read in well under a millisecond, and is not worth another thread.
const READ_INLINE_BYTES: usize = 32 << 10;
const PARALLEL_DISCOVERIES: usize = 8;

/// The options of a `Manifest`, which hold for each of its objects.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct ManifestOptions {
    pub subresource: Subresource,
    pub rules: Rules,
    pub create_only: bool,
    pub retain: bool,
    /// Set only if it is enabled.
    pub recreate: Option<Recreate>,
}

/// One object of a call.
pub struct Item {
    pub name: Name,
    /// An error here, such as an unknown kind, fails this object alone.
    pub address: Result<Address, ApplyError>,
    pub object: Value,
    pub options: Arc<ManifestOptions>,
    pub observed_resource_version: String,
    pub manifest_index: Option<u32>,
    /// Its source and line.
    pub origin: String,
    pub warnings: Vec<String>,
    /// Its place in the order of work.
    pub position: usize,
    pub wave: Rank,
    /// The positions of the items that must succeed first.
    pub needs: Vec<usize>,
}

impl Item {
    pub fn new(object: Value, origin: String) -> Result<Self, ApplyError> {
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
}

pub async fn read(manifests: Vec<Manifest>, limits: Limits) -> Result<Vec<Item>, ApplyError> {
    let bytes: usize = manifests
        .iter()
        .map(|manifest| manifest.content.len())
        .sum();
    let read_all = move || {
        let mut reader = Reader::new(limits);
        let mut items = Vec::new();
        for (manifest, index) in manifests.into_iter().zip(0..) {
            items.extend(read_manifest(&mut reader, manifest, index)?);
        }
        Ok(items)
    };
    if bytes < READ_INLINE_BYTES {
        return read_all();
    }
    tokio::task::spawn_blocking(read_all)
        .await
        .map_err(|_| failure(ErrorKind::Unavailable, "applyd is stopping"))?
}

fn read_manifest(
    reader: &mut Reader,
    manifest: Manifest,
    index: u32,
) -> Result<Vec<Item>, ApplyError> {
    let source = match manifest.source.as_str() {
        "" => format!("manifests[{index}]"),
        source => shortened(source.replace(char::is_control, " ")),
    };
    let options =
        Arc::new(ManifestOptions::parse(&manifest).map_err(|error| error.about(&source))?);
    let documents = reader
        .objects(&manifest.content)
        .map_err(|error| unreadable(&source, error))?;
    if !manifest.observed_resource_version.is_empty() && documents.len() != 1 {
        return Err(
            invalid("observed_resource_version needs a manifest with exactly one object")
                .about(&source),
        );
    }
    let items = documents.into_iter().map(|document| {
        Ok(Item {
            options: Arc::clone(&options),
            observed_resource_version: manifest.observed_resource_version.clone(),
            manifest_index: Some(index),
            warnings: document.warnings,
            ..Item::new(document.object, format!("{source}:{}", document.line))?
        })
    });
    items.collect()
}

pub fn unreadable(source: &str, error: applyd_manifest::Error) -> ApplyError {
    let kind = match error.kind {
        applyd_manifest::ErrorKind::Unreadable => ErrorKind::Invalid,
        applyd_manifest::ErrorKind::TooLarge => ErrorKind::TooLarge,
    };
    failure(kind, error.message).about(format!("{source}:{}", error.line))
}

impl ManifestOptions {
    fn parse(manifest: &Manifest) -> Result<Self, ApplyError> {
        let options = Self {
            subresource: Subresource::parse(&manifest.subresource)?,
            rules: Rules::parse(&manifest.rules)?,
            create_only: manifest.create_only,
            retain: manifest.retain,
            recreate: manifest.recreate.filter(|recreate| recreate.enabled),
        };
        if options.subresource != Subresource::None
            && (options.create_only || options.recreate.is_some())
        {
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

/// The namespace for objects that name none.
pub fn default_namespace(
    session: &Session,
    requested: &str,
    owners: Option<&str>,
) -> Result<String, ApplyError> {
    check_namespace(requested)?;
    check_namespace(owners.unwrap_or_default())?;
    let candidates = [
        requested,
        owners.unwrap_or_default(),
        session.default_namespace(),
    ];
    Ok(candidates
        .into_iter()
        .find(|namespace| !namespace.is_empty())
        .unwrap_or("default")
        .to_owned())
}

/// None for no wait.
pub fn wait_limit(wait: Option<prost_types::Duration>) -> Result<Option<Duration>, ApplyError> {
    let limit = wait
        .map(Duration::try_from)
        .transpose()
        .map_err(|_| invalid("wait may not be negative"))?;
    Ok(limit.filter(|limit| !limit.is_zero()))
}

/// Finds each item's address, merges exact duplicates, and puts the items in the order of work.
pub async fn arrange(
    session: &Session,
    mut items: Vec<Item>,
    namespace: &str,
    outsiders: Outsiders,
) -> Result<Vec<Item>, ApplyError> {
    let resources = resources(session, &items).await?;
    for item in &mut items {
        let subresource = item.options.subresource;
        // It stays on an object whose scope is unknown, which may thus need its Namespace.
        if item.name.namespace.is_empty() {
            namespace.clone_into(&mut item.name.namespace);
        }
        item.address = resources[&item.name.kind].clone().map(|resource| {
            Collection::new(resource, &item.name.namespace)
                .address(&item.name.name)
                .with(subresource)
        });
        let Ok(address) = &item.address else { continue };
        item.name = address.to_name();
        match item.name.namespace.as_str() {
            "" => drop(item.object.take_at(&["metadata", "namespace"])),
            namespace => item.object.set_metadata("namespace", namespace),
        }
        if let Err(error) = address.resource().require(subresource) {
            item.address = Err(error);
        }
    }
    order::arrange(without_duplicates(items)?, outsiders)
}

type Resolved = Result<Arc<Resource>, ApplyError>;

/// A CRD among the items speaks for its kinds, since the cluster may not serve them yet.
async fn resources(
    session: &Session,
    items: &[Item],
) -> Result<HashMap<Kind, Resolved>, ApplyError> {
    let crds = items
        .iter()
        .filter(|item| item.name.kind.group_kind() == CRD);
    let mut resolved: HashMap<Kind, Resolved> = crds
        .flat_map(|crd| Resource::defined_by(&crd.object))
        .map(|resource| (resource.kind.clone(), Ok(Arc::new(resource))))
        .collect();
    let wanted: BTreeSet<(Kind, Subresource)> = items
        .iter()
        .filter(|item| !resolved.contains_key(&item.name.kind))
        .map(|item| (item.name.kind.clone(), item.options.subresource))
        .collect();
    let discover = |(kind, subresource): (Kind, Subresource)| async move {
        let resource = match session.resource(&kind, subresource).await {
            Ok(Some(resource)) => Ok(resource),
            Ok(None) => Err(session.unknown_kind(&kind).await),
            // With no cluster to talk to, one line says more than a failure for each object.
            Err(refusal) if refusal.is_unanswered() || refusal.code == 401 => {
                return Err(refusal.to_error());
            }
            Err(refusal) => Err(refusal.to_error()),
        };
        Ok((kind, resource))
    };
    let discovered: Vec<_> = stream::iter(wanted)
        .map(discover)
        .buffered(PARALLEL_DISCOVERIES)
        .try_collect()
        .await?;
    resolved.extend(discovered);
    Ok(resolved)
}

fn without_duplicates(items: Vec<Item>) -> Result<Vec<Item>, ApplyError> {
    let mut unique: Vec<Item> = Vec::with_capacity(items.len());
    let mut seen = HashMap::new();
    for item in items {
        let first = match seen.entry((item.name.identity(), item.options.subresource)) {
            Entry::Occupied(entry) => &mut unique[*entry.get()],
            Entry::Vacant(entry) => {
                entry.insert(unique.len());
                unique.push(item);
                continue;
            }
        };
        if first.object != item.object || first.options != item.options {
            let (name, other) = (&item.name, &first.origin);
            let problem = format!(
                "{name} is given twice with different content, first at {other}; merge the two"
            );
            return Err(invalid(problem).about(&item.origin));
        }
        first.warnings.push(format!(
            "it is given twice: at {} and again at {}",
            first.origin, item.origin
        ));
    }
    Ok(unique)
}
