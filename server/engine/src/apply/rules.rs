//! Field rules: which policy holds for a path.

use std::collections::{BTreeMap, HashMap, HashSet};

use applyd_api::v1::{ApplyError, FieldPolicy, FieldRule};
use applyd_merge::{Node, Path, Schema, Shape, Step};
use serde_json::Value;

use crate::{
    cluster::{Freshness, Session},
    failure::{Detail, invalid},
    identity::{CRD, Kind, SECRET},
    normalise::stored_path,
    order::defined_kind,
    plan::Item,
    report::shortened,
};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Rules(Vec<(Path, FieldPolicy)>);

impl Rules {
    pub fn parse(rules: &[FieldRule]) -> Result<Self, ApplyError> {
        let mut policies = HashMap::new();
        let mut parsed = Vec::new();
        for rule in rules {
            let path: Path = rule.path.parse().map_err(|error| {
                invalid(shortened(format!("the rule for {:?}: {error}", rule.path)))
            })?;
            let problem = match rule.policy() {
                _ if path.steps().is_empty() => "names no field",
                FieldPolicy::Unspecified => "needs a policy",
                policy if *policies.entry(path.clone()).or_insert(policy) != policy => {
                    "has two policies"
                }
                policy => {
                    parsed.push((path, policy));
                    continue;
                }
            };
            return Err(invalid(format!("the rule for {path} {problem}")).at([&path]));
        }
        Ok(Self(parsed))
    }

    /// The rules as they bear on a normalised object.
    pub fn for_kind(&self, kind: &Kind) -> Self {
        Self(
            self.0
                .iter()
                .map(|(path, policy)| (stored_path(path, kind), *policy))
                .collect(),
        )
    }

    /// That of the longest rule that covers `path`; of equally long ones, the one with fewer wildcards.
    pub fn policy(&self, path: &Path) -> Option<FieldPolicy> {
        let precision = |rule: &Path| {
            let steps = rule.steps();
            (
                steps.len(),
                steps.iter().filter(|step| **step != Step::AnyItem).count(),
            )
        };
        let covering = self.0.iter().filter(|(rule, _)| rule.covers(path));
        covering
            .max_by_key(|(rule, _)| precision(rule))
            .map(|&(_, policy)| policy)
    }

    pub fn paths_with(&self, wanted: FieldPolicy) -> impl Iterator<Item = &Path> {
        self.0
            .iter()
            .filter(move |(_, policy)| *policy == wanted)
            .map(|(path, _)| path)
    }
}

/// Refuses a rule that fits none of the objects that it is given for: a misspelt KEEP_LIVE would
/// otherwise rotate a password in silence.
pub async fn check_paths(session: &Session, items: &[Item]) -> Result<(), ApplyError> {
    if check_against_schemas(session, items, Freshness::Recent)
        .await
        .is_err()
    {
        check_against_schemas(session, items, session.this_call()).await?;
    }
    check_secret_keys(session, items).await
}

async fn check_against_schemas(
    session: &Session,
    items: &[Item],
    freshness: Freshness,
) -> Result<(), ApplyError> {
    let mut schemas: HashMap<&Kind, Schema> = HashMap::new();
    let mut matched = HashSet::new();
    let mut missed = Vec::new();
    for item in items {
        let (kind, rules) = (&item.name.kind, &item.options.rules.0);
        if !rules.is_empty() && !schemas.contains_key(kind) {
            schemas.insert(kind, schema_of(session, item, items, freshness).await?);
        }
        for (path, policy) in rules {
            let schema = &schemas[kind];
            if schema.at(path).is_none() {
                missed.push((item, path));
                continue;
            }
            matched.insert(path);
            if let Some(whole) =
                atomic_ancestor(schema, path).filter(|_| *policy != FieldPolicy::KeepLive)
            {
                return Err(misplaced(
                    item,
                    path,
                    format!("lies within {whole}, which is owned as a whole; name that"),
                ));
            }
        }
    }
    match missed.into_iter().find(|(_, path)| !matched.contains(path)) {
        Some((item, path)) => Err(misplaced(
            item,
            path,
            format!("names no field of {}", item.name.kind),
        )),
        None => Ok(()),
    }
}

/// A conflict is never about part of an atomic value, so no rule for such a part could settle it.
fn atomic_ancestor(schema: &Schema, path: &Path) -> Option<Path> {
    let ancestors = std::iter::successors(path.parent(), Path::parent);
    let is_atomic = |node: Node<'_>| node.is_atomic() && node.shape() != Shape::Any;
    ancestors
        .filter(|ancestor| schema.at(ancestor).is_some_and(is_atomic))
        .last()
}

/// Any key fits a Secret's schema, so there a kept key has to be in a manifest or in the cluster.
async fn check_secret_keys(session: &Session, items: &[Item]) -> Result<(), ApplyError> {
    let has = |object: &Value, key: &str| {
        object["data"]
            .get(key)
            .or(object["stringData"].get(key))
            .is_some()
    };
    let mut keepers: BTreeMap<&str, (&Path, Vec<&Item>)> = BTreeMap::new();
    for item in items {
        for path in item.options.rules.paths_with(FieldPolicy::KeepLive) {
            if let [Step::Field(map), Step::Field(key)] = path.steps()
                && matches!(map.as_str(), "data" | "stringData")
            {
                keepers
                    .entry(key)
                    .or_insert((path, Vec::new()))
                    .1
                    .push(item);
            }
        }
    }
    'keys: for (key, (path, items)) in keepers {
        if items.iter().any(|item| has(&item.object, key)) {
            continue;
        }
        let mut at_risk = None;
        for item in items
            .into_iter()
            .filter(|item| item.name.kind.group_kind() == SECRET)
        {
            let Ok(address) = &item.address else { continue };
            match session.get(&address.object()).await? {
                Some(live) if has(&live, key) => continue 'keys,
                Some(_) => at_risk = Some(item),
                None => {}
            }
        }
        if let Some(item) = at_risk {
            return Err(misplaced(
                item,
                path,
                format!("names a key that {} has nowhere", item.name),
            ));
        }
    }
    Ok(())
}

fn misplaced(item: &Item, path: &Path, problem: String) -> ApplyError {
    invalid(format!("the rule for {path} {problem}"))
        .at([path])
        .about(&item.origin)
}

async fn schema_of(
    session: &Session,
    item: &Item,
    items: &[Item],
    freshness: Freshness,
) -> Result<Schema, ApplyError> {
    let kind = &item.name.kind;
    let defines_it = |crd: &&Item| {
        crd.name.kind.group_kind() == CRD && defined_kind(&crd.object) == kind.group_kind()
    };
    // An object that cannot be located, or whose CRD is faulty, fails later with a better message.
    match items.iter().find(defines_it) {
        Some(crd) => {
            Ok(Schema::from_crd(&crd.object, &kind.version).unwrap_or_else(|_| Schema::untyped()))
        }
        None if item.address.is_err() => Ok(Schema::untyped()),
        None => Ok(session.schema(kind, freshness).await?),
    }
}
