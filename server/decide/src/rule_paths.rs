//! Refusing a rule that fits none of the objects that it is given for.
//!
//! A misspelt KEEP_LIVE would otherwise rotate a password in silence.

use std::collections::{BTreeMap, HashMap, HashSet};

use applyd_api::v1::{ApplyError, FieldPolicy};
use applyd_merge::{Node, Path, Schema, Shape, Step};
use serde_json::Value;

use crate::address::defined_kind;
use crate::error::{Detail, invalid};
use crate::field_rules::bad_rule;
use crate::identity::{CRD, Kind, SECRET};
use crate::item::Item;
use crate::object::ancestors;

/// Each kind that has rules, with its schema unless the cluster must be asked.
pub fn kinds_with_rules(items: &[Item]) -> Vec<(&Kind, Option<Schema>)> {
    let mut seen = HashSet::new();

    items
        .iter()
        .filter(|item| !item.options.rules.is_empty() || !item.options.watch_fields.is_empty())
        .filter(|item| seen.insert(&item.name.kind))
        .map(|item| (&item.name.kind, schema_within_call(item, items)))
        .collect()
}

/// An object that cannot be located, or whose CRD is faulty, is taken as
/// untyped here: it fails later, with a better message.
fn schema_within_call(item: &Item, items: &[Item]) -> Option<Schema> {
    let kind = &item.name.kind;
    let mut crds = items.iter().filter(|it| it.name.kind.group_kind() == CRD);

    if let Some(crd) = crds.find(|crd| defined_kind(&crd.object) == kind.group_kind()) {
        let schema = Schema::from_crd(&crd.object, &kind.version);
        return Some(schema.unwrap_or_else(|_| Schema::untyped()));
    }
    item.address.is_err().then(Schema::untyped)
}

/// Checks each rule's path. `schemas` has all of [`kinds_with_rules`].
pub fn check(items: &[Item], schemas: &HashMap<&Kind, Schema>) -> Result<(), ApplyError> {
    let mut matched = HashSet::new();
    let mut missed = Vec::new();

    for item in items {
        for (path, policy) in item.options.rules.iter() {
            let schema = &schemas[&item.name.kind];
            if schema.at(path).is_none() {
                missed.push((item, path));
                continue;
            }
            matched.insert(path);

            // A conflict is never about part of an atomic value, so no rule
            // for such a part could settle it.
            if policy != FieldPolicy::KeepLive
                && let Some(whole) = atomic_ancestor(schema, path)
            {
                let problem = format!("lies within {whole}, which is owned as a whole; name that");
                return Err(bad_rule(path, &problem).about(&item.origin));
            }
        }
    }

    match missed.into_iter().find(|(_, path)| !matched.contains(path)) {
        Some((item, path)) => {
            let problem = format!("names no field of {}", item.name.kind);
            Err(bad_rule(path, &problem).about(&item.origin))
        }
        None => check_watch_fields(items, schemas),
    }
}

/// A misspelt one would never trigger.
fn check_watch_fields(items: &[Item], schemas: &HashMap<&Kind, Schema>) -> Result<(), ApplyError> {
    let given = items.iter().flat_map(|item| {
        let paths = item.options.watch_fields.iter();
        paths.map(move |path| (item, path))
    });
    let (matched, missed): (Vec<_>, Vec<_>) =
        given.partition(|(item, path)| schemas[&item.name.kind].at(path).is_some());
    let matched: HashSet<&Path> = matched.into_iter().map(|(_, path)| path).collect();

    match missed.into_iter().find(|(_, path)| !matched.contains(path)) {
        Some((item, path)) => {
            let problem = format!("watch_fields: {path} names no field of {}", item.name.kind);
            Err(invalid(problem).at([path]).about(&item.origin))
        }
        None => Ok(()),
    }
}

fn atomic_ancestor(schema: &Schema, path: &Path) -> Option<Path> {
    let is_atomic = |node: Node<'_>| node.is_atomic() && node.shape() != Shape::Any;

    ancestors(path)
        .filter(|ancestor| schema.at(ancestor).is_some_and(is_atomic))
        .last()
}

/// A key that KEEP_LIVE names and no manifest has. Any key fits a Secret's
/// schema, so only the cluster can tell whether this one is misspelt.
#[derive(Debug)]
pub struct KeptKey<'a> {
    key: &'a str,
    path: &'a Path,
    items: Vec<&'a Item>,
}

impl<'a> KeptKey<'a> {
    /// All such keys of a call.
    pub fn in_no_manifest(items: &'a [Item]) -> Vec<Self> {
        let mut keys = BTreeMap::new();

        for item in items {
            for path in item.options.rules.paths_with(FieldPolicy::KeepLive) {
                if let [Step::Field(map), Step::Field(key)] = path.steps()
                    && matches!(map.as_str(), "data" | "stringData")
                {
                    let items = Vec::new();
                    let kept = keys.entry(key).or_insert(Self { key, path, items });
                    kept.items.push(item);
                }
            }
        }

        keys.into_values()
            .filter(|kept| !kept.items.iter().any(|it| kept.is_in(&it.object)))
            .collect()
    }

    /// The Secrets that the rule is given for. If any of them exists, one of
    /// them has to have the key.
    pub fn secrets(&self) -> Vec<&'a Item> {
        let is_secret = |item: &&Item| item.name.kind.group_kind() == SECRET;
        self.items.iter().copied().filter(is_secret).collect()
    }

    /// Whether `secret` has the key.
    pub fn is_in(&self, secret: &Value) -> bool {
        let has_key = |map: &&str| secret[map].get(self.key).is_some();
        ["data", "stringData"].iter().any(has_key)
    }

    /// The refusal, for a Secret that exists and lacks the key.
    pub fn missing_from(&self, secret: &Item) -> ApplyError {
        let problem = format!("names a key that {} has nowhere", secret.name);
        bad_rule(self.path, &problem).about(&secret.origin)
    }
}
