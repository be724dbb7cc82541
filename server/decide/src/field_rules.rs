//! Field rules: which policy holds for a path.

use std::collections::HashMap;

use applyd_api::v1::{ApplyError, FieldPolicy, FieldRule};
use applyd_merge::{Path, Patterns, Step};

use crate::error::{Detail, invalid, shortened};
use crate::identity::Kind;
use crate::normalise::stored_path;

/// How the fields of one object are shared with other writers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldRules {
    rules: Vec<(Path, FieldPolicy)>,
    /// The same paths. There may be one for each item of a long list.
    patterns: Patterns,
}

impl FieldRules {
    fn new(rules: Vec<(Path, FieldPolicy)>) -> Self {
        let patterns = rules.iter().map(|(path, _)| path).collect();
        Self { rules, patterns }
    }

    /// The memory that a rule takes: its path is parsed to steps and indexed,
    /// for the call and for an object.
    pub fn weight(rule: &FieldRule) -> usize {
        Self::weight_of_path(&rule.path)
    }

    /// The same for a path alone.
    pub fn weight_of_path(path: &str) -> usize {
        (2 << 10) + 64 * path.len()
    }

    pub(crate) fn parse(rules: &[FieldRule]) -> Result<Self, ApplyError> {
        let mut policies = HashMap::new();
        let mut parsed = Vec::new();

        for rule in rules {
            let path: Path = rule.path.parse().map_err(|error| {
                invalid(shortened(format!("the rule for {:?}: {error}", rule.path)))
            })?;
            let policy = rule.policy();

            if path.steps().is_empty() {
                return Err(bad_rule(&path, "names no field"));
            }
            if policy == FieldPolicy::Unspecified {
                return Err(bad_rule(&path, "needs a policy"));
            }
            if *policies.entry(path.clone()).or_insert(policy) != policy {
                return Err(bad_rule(&path, "has two policies"));
            }
            parsed.push((path, policy));
        }
        Ok(Self::new(parsed))
    }

    /// The rules as they bear on a normalised object.
    pub(crate) fn for_kind(&self, kind: &Kind) -> Self {
        let rules = self.iter().map(|(path, it)| (stored_path(path, kind), it));
        Self::new(rules.collect())
    }

    pub(crate) fn forcing(mut self, path: Path) -> Self {
        self.rules.push((path, FieldPolicy::Force));
        Self::new(self.rules)
    }

    /// The policy of the longest rule that covers `path`. Of equally long
    /// ones, that with fewer wildcards wins.
    pub(crate) fn policy(&self, path: &Path) -> Option<FieldPolicy> {
        let precision = |rule: &Path| {
            let named = rule.steps().iter().filter(|it| **it != Step::AnyItem);
            (rule.steps().len(), named.count())
        };

        let covering = self.patterns.covering(path);
        let covering = covering.iter().filter_map(|it| self.rules.get(*it));
        let (_, policy) = covering.max_by_key(|(rule, _)| precision(rule))?;
        Some(*policy)
    }

    pub(crate) fn paths_with(&self, wanted: FieldPolicy) -> impl Iterator<Item = &Path> {
        let rules = self.iter().filter(move |(_, policy)| *policy == wanted);
        rules.map(|(path, _)| path)
    }

    pub(crate) fn has(&self, policy: FieldPolicy) -> bool {
        self.paths_with(policy).next().is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Path, FieldPolicy)> {
        self.rules.iter().map(|(path, policy)| (path, *policy))
    }
}

pub(crate) fn bad_rule(path: &Path, problem: &str) -> ApplyError {
    invalid(format!("the rule for {path} {problem}")).at([path])
}
