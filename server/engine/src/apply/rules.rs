//! Field rules: which policy holds for a path.

use std::collections::{HashMap, HashSet};

use applyd_api::v1::{ApplyError, FieldPolicy, FieldRule};
use applyd_merge::{Path, Schema, Step};

use crate::{
    cluster::{Freshness, Session},
    failure::{Detail, invalid},
    identity::{CRD, Kind},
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
            let path: Path = rule
                .path
                .parse()
                .map_err(|error| invalid(shortened(format!("the rule for {:?}: {error}", rule.path))))?;
            let problem = match rule.policy() {
                _ if path.steps().is_empty() => "names no field",
                FieldPolicy::Unspecified => "needs a policy",
                policy if *policies.entry(path.clone()).or_insert(policy) != policy => "has two policies",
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
        Self(self.0.iter().map(|(path, policy)| (stored_path(path, kind), *policy)).collect())
    }

    /// That of the longest rule that covers `path`; of equally long ones, the one with fewer wildcards.
    pub fn policy(&self, path: &Path) -> Option<FieldPolicy> {
        let precision = |rule: &Path| {
            let steps = rule.steps();
            (steps.len(), steps.iter().filter(|step| **step != Step::AnyItem).count())
        };
        let covering = self.0.iter().filter(|(rule, _)| rule.covers(path));
        covering.max_by_key(|(rule, _)| precision(rule)).map(|&(_, policy)| policy)
    }

    pub fn paths_with(&self, wanted: FieldPolicy) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(move |(_, policy)| *policy == wanted).map(|(path, _)| path)
    }
}

/// Refuses a rule that fits none of the objects that it is given for: a misspelt KEEP_LIVE would
/// otherwise rotate a password in silence.
pub async fn check_paths(session: &Session, items: &[Item]) -> Result<(), ApplyError> {
    let mut unmatched = unmatched(session, items, Freshness::Recent).await?;
    if unmatched.is_some() {
        unmatched = self::unmatched(session, items, session.this_call()).await?;
    }
    let Some((item, path)) = unmatched else { return Ok(()) };
    let problem = format!("the rule for {path} names no field of {}", item.name.kind);
    Err(invalid(problem).at([path]).about(&item.origin))
}

async fn unmatched<'a>(
    session: &Session,
    items: &'a [Item],
    freshness: Freshness,
) -> Result<Option<(&'a Item, &'a Path)>, ApplyError> {
    let mut schemas: HashMap<&Kind, Schema> = HashMap::new();
    let mut matched = HashSet::new();
    let mut given = Vec::new();
    for item in items {
        let (kind, rules) = (&item.name.kind, &item.options.rules.0);
        if !rules.is_empty() && !schemas.contains_key(kind) {
            schemas.insert(kind, schema_of(session, item, items, freshness).await?);
        }
        for (path, _) in rules {
            if schemas[kind].at(path).is_some() {
                matched.insert(path);
            } else {
                given.push((item, path));
            }
        }
    }
    Ok(given.into_iter().find(|(_, path)| !matched.contains(path)))
}

async fn schema_of(
    session: &Session,
    item: &Item,
    items: &[Item],
    freshness: Freshness,
) -> Result<Schema, ApplyError> {
    let kind = &item.name.kind;
    let defines_it =
        |crd: &&Item| crd.name.kind.group_kind() == CRD && defined_kind(&crd.object) == kind.group_kind();
    // An object that cannot be located, or whose CRD is faulty, fails later with a better message.
    match items.iter().find(defines_it) {
        Some(crd) => Ok(Schema::from_crd(&crd.object, &kind.version).unwrap_or_else(|_| Schema::untyped())),
        None if item.address.is_err() => Ok(Schema::untyped()),
        None => Ok(session.schema(kind, freshness).await?),
    }
}
