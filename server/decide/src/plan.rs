//! From the text of a request to the objects to work on.
//!
//! Nothing is written yet, so any fault found here refuses the whole call.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use applyd_api::v1::{ApplyError, ErrorKind, Manifest};
use applyd_manifest::{Limits, Reader};

use crate::address::{Collection, Resource};
use crate::annotations;
use crate::error::{Detail, failure, invalid, shortened};
use crate::identity::{CRD, Kind, STATEFUL_SET, Subresource};
use crate::item::{Item, ManifestOptions};
use crate::object::Object;
use crate::order::{self, Outsiders};
use crate::request::ApplyOptions;
use crate::restart;

/// The memory that the options in one call's annotations may take.
const MOST_OPTION_BYTES: usize = 32 << 20;

/// How the cluster serves each kind of a call, or why it does not.
pub type Resources = HashMap<Kind, Result<Arc<Resource>, ApplyError>>;

/// The objects in a request's manifests.
pub fn read(manifests: Vec<Manifest>, limits: Limits) -> Result<Vec<Item>, ApplyError> {
    read_with(&manifests, &mut Reader::new(limits))
}

/// The same with a reader that can then be asked what it took.
pub fn read_with(manifests: &[Manifest], reader: &mut Reader) -> Result<Vec<Item>, ApplyError> {
    let mut items = Vec::new();

    for (manifest, index) in manifests.iter().zip(0..) {
        items.extend(read_manifest(reader, manifest, index)?);
    }

    let mut option_bytes = 0;
    for item in &mut items {
        annotations::read(item).map_err(|error| item.blame(error))?;

        option_bytes += item.option_bytes;
        if option_bytes > MOST_OPTION_BYTES {
            let message = "the options in the call's annotations take too much memory";
            return Err(item.blame(failure(ErrorKind::TooLarge, message)));
        }
    }
    Ok(items)
}

fn read_manifest(
    reader: &mut Reader,
    manifest: &Manifest,
    index: u32,
) -> Result<Vec<Item>, ApplyError> {
    let source = match manifest.source.as_str() {
        "" => format!("manifests[{index}]"),
        source => shortened(source.replace(char::is_control, " ")),
    };

    let options = ManifestOptions::parse(manifest).map_err(|it| it.about(&source))?;
    let options = Arc::new(options);

    let documents = reader.objects(&manifest.content);
    let documents = documents.map_err(|error| unreadable(&source, error))?;
    if !manifest.observed_resource_version.is_empty() && documents.len() != 1 {
        let problem = "observed_resource_version needs a manifest with exactly one object";
        return Err(invalid(problem).about(&source));
    }

    let items = documents.into_iter().map(|document| {
        let origin = format!("{source}:{}", document.line);
        Ok(Item {
            options: Arc::clone(&options),
            observed_resource_version: manifest.observed_resource_version.clone(),
            manifest_index: Some(index),
            warnings: document.warnings,
            ..Item::new(document.object, origin)?
        })
    });
    items.collect()
}

pub(crate) fn unreadable(source: &str, error: applyd_manifest::Error) -> ApplyError {
    let kind = match error.kind {
        applyd_manifest::ErrorKind::Unreadable => ErrorKind::Invalid,
        applyd_manifest::ErrorKind::TooLarge => ErrorKind::TooLarge,
    };

    failure(kind, error.message).about(format!("{source}:{}", error.line))
}

/// What the CRDs among `items` define. The cluster may not serve it yet.
pub fn defined_resources(items: &[Item]) -> Resources {
    items
        .iter()
        .filter(|item| item.name.kind.group_kind() == CRD)
        .flat_map(|crd| Resource::defined_by(&crd.object))
        .map(|resource| (resource.kind.clone(), Ok(Arc::new(resource))))
        .collect()
}

/// What discovery has to be asked for, beside the resources that are `known`.
pub fn undiscovered(items: &[Item], known: &Resources) -> BTreeSet<(Kind, Subresource)> {
    items
        .iter()
        .filter(|item| !known.contains_key(&item.name.kind))
        .map(|item| (item.name.kind.clone(), item.options.subresource))
        .collect()
}

/// Finds each item's address, merges exact duplicates, and puts the items in
/// the order of work. `resources` has the kind of each item.
pub fn arrange(
    mut items: Vec<Item>,
    resources: &Resources,
    namespace: &str,
    outsiders: Outsiders,
) -> Result<Vec<Item>, ApplyError> {
    for item in &mut items {
        // It stays on an object of unknown scope, which may need its Namespace.
        if item.name.namespace.is_empty() {
            namespace.clone_into(&mut item.name.namespace);
        }

        match &resources[&item.name.kind] {
            Ok(resource) => locate(item, resource),
            Err(error) => item.address = Err(error.clone()),
        }
    }

    order::arrange(without_duplicates(items)?, outsiders)
}

/// Refuses an option that is given for an object which it does not fit.
pub fn check_options(call: &ApplyOptions, items: &[Item]) -> Result<(), ApplyError> {
    for item in items {
        let (options, kind) = (&item.options, &item.name.kind);

        let problem = if options.run_once && !kind.finishes() {
            "run_once is for a Job or a Pod"
        } else if options.grow_claims && kind.group_kind() != STATEFUL_SET {
            "grow_claims is for a StatefulSet"
        } else if !options.restart_on.is_empty() && restart::template(&item.object).is_none() {
            "restart_on is for an object with a pod template"
        } else if options.adopt && call.owner.is_none() && call.prune.is_none() {
            "adopt needs an owner or prune; without them, any object can be applied to"
        } else {
            continue;
        };
        return Err(item.blame(invalid(problem)));
    }
    Ok(())
}

fn locate(item: &mut Item, resource: &Arc<Resource>) {
    let subresource = item.options.subresource;
    let collection = Collection::new(Arc::clone(resource), &item.name.namespace);
    let address = collection.address(&item.name.name).with(subresource);

    item.name = address.to_name();
    item.address = resource.require(subresource).map(|()| address);

    if resource.namespaced {
        item.object.set_metadata("namespace", collection.namespace);
    } else {
        item.object.take_at(&["metadata", "namespace"]);
    }
}

fn without_duplicates(items: Vec<Item>) -> Result<Vec<Item>, ApplyError> {
    let mut unique: Vec<Item> = Vec::with_capacity(items.len());
    let mut seen = HashMap::new();

    for item in items {
        match seen.entry((item.name.identity(), item.options.subresource)) {
            Entry::Occupied(first) => merge_duplicate(&mut unique[*first.get()], &item)?,
            Entry::Vacant(entry) => {
                entry.insert(unique.len());
                unique.push(item);
            }
        }
    }
    Ok(unique)
}

fn merge_duplicate(first: &mut Item, again: &Item) -> Result<(), ApplyError> {
    if first.object != again.object || first.options != again.options {
        let problem = format!(
            "{} is given twice with different content, first at {}; merge the two",
            again.name, first.origin
        );
        return Err(invalid(problem).about(&again.origin));
    }

    first.warnings.push(format!(
        "it is given twice: at {} and again at {}",
        first.origin, again.origin
    ));
    Ok(())
}
